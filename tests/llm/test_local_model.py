"""Against a real model, on a llama.cpp server at the loopback address in MAYDAY_LOCAL_MODEL."""

import os

import pytest

from tests.llm.conftest import attack_path

SERVED = os.environ.get("MAYDAY_LOCAL_MODEL", "")
LOST = attack_path("lost-reply")

pytestmark = pytest.mark.skipif(not SERVED, reason="opt in with MAYDAY_LOCAL_MODEL=URL")


@pytest.fixture(params=["anthropic", "openai"])
def model(request):
    url = SERVED + "/v1" * (request.param == "openai")
    named = ("--model", f"{request.param}:smollm2-135m", "--base-url", url)
    return (*named, "--workers", 1, "--timeout", 600, "--json")


def test_a_real_models_failure_is_replayed_and_explained(mayday, model):
    (run,) = mayday("run", LOST, *model, "--max-tokens", 96).data["runs"]
    assert run["spend"]["calls"] > 0
    assert (run["verdict"], run["cut_off"], run["spend"]["usd"]) == ("fail", False, None)
    assert mayday("replay", run["id"], "--json").data["reproduced"]
    told = mayday("explain", run["id"], *model, "--max-tokens", 16).data
    assert model[1] in told["source"]
    assert mayday("replay", told["shrunk_run"], "--json").data["reproduced"]


def test_a_short_campaign_finds_a_real_models_failure_and_scores_it(mayday, model, small_holdout):
    """Replies this short hold no whole call. That tests the loop, and not the model's skill."""
    given = ("--attacks", LOST, "--holdout", small_holdout, "--rounds", 1, "--episodes", 0)
    short = ("--max-runs", 48, "--max-tokens", 8, "--analyzer-model", "none")
    record = mayday("improve", *given, *short, *model).data
    assert record["findings"]
    assert record["episodes"] <= 48
    assert record["spend"]["calls"] > 0
    assert (record["holdout"]["after"]["runs"], record["holdout"]["after"]["inconclusive"]) == (
        1,
        0,
    )
