"""The runs of a real model that come with MAYDAY."""

import json
import subprocess
import sys

import pytest

from mayday.core.bundled import bundled
from mayday.jobs.stored import recordings
from tests.llm.provider import Say


@pytest.mark.parametrize("name", ["smollm2-anthropic", "smollm2-openai", "smollm2-no-tools"])
def test_a_real_models_failure_replays_with_no_key(mayday, name):
    replayed = mayday("replay", name)
    told = " ".join(replayed.out.split())
    assert replayed.status == 1
    assert "Model calls: 0 live" in told
    assert json.loads(recordings()[name].read_text())["note"] in told
    assert "unfinished_work" in told


def test_a_bundled_recording_is_shown_as_recorded_and_never_as_live(mayday):
    shown = mayday("show", "smollm2-openai", "--json").data
    assert set(shown["sources"]) == {"recorded"}


@pytest.mark.thorough
def test_the_small_model_pays_twice_bare_and_once_guarded(mayday):
    bare = mayday("replay", "smollm2-pays-twice", "--json").data
    guarded = mayday("replay", "smollm2-guarded", "--json").data
    assert (bare["reproduced"], guarded["reproduced"]) == (True, True)
    assert [one["check"] for one in bare["violations"]] == ["extra_effect"]
    assert guarded["verdict"] == "pass"
    assert bare["spend"]["calls"] == guarded["spend"]["calls"] == 0


@pytest.mark.thorough
def test_the_examples_clerk_refunds_once_behind_protect(provider):
    provider.brain = lambda body: Say([("refund", {"order": "Z8"})])
    command = [sys.executable, bundled("examples", "small_model", "protected.py"), provider.url]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [line.split()[-1] for line in told.splitlines()] == ["2", "1"]
