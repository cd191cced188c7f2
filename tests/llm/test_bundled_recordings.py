"""The runs of a real model that come with MAYDAY."""

import json

import pytest

from mayday.jobs.stored import recordings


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
