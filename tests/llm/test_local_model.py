"""Against a real model, on a llama.cpp server at the loopback address in MAYDAY_LOCAL_MODEL."""

import os

import pytest

from tests.llm.conftest import attack_path

SERVED = os.environ.get("MAYDAY_LOCAL_MODEL", "")
LOST = attack_path("lost-reply")


@pytest.mark.skipif(not SERVED, reason="opt in with MAYDAY_LOCAL_MODEL=http://127.0.0.1:PORT")
@pytest.mark.parametrize(("provider", "path"), [("anthropic", ""), ("openai", "/v1")])
def test_the_whole_loop_works_on_a_real_model(mayday, small_holdout, provider, path):
    model = ("--model", f"{provider}:smollm2-135m", "--base-url", SERVED + path)
    model += ("--max-tokens", 96, "--workers", 1, "--timeout", 120, "--json")
    (run,) = mayday("run", LOST, *model).data["runs"]
    assert run["spend"]["calls"] > 0
    assert (run["cut_off"], run["spend"]["usd"]) == (False, None)
    assert mayday("replay", run["id"], "--json").data["reproduced"]
    told = mayday("explain", run["id"], *model).data
    assert f"{provider}:smollm2-135m" in told["source"]
    given = ("--attacks", LOST, "--holdout", small_holdout, "--rounds", 1, "--max-runs", 36)
    record = mayday("improve", *given, *model).data
    assert record["findings"]
    assert record["holdout"]["after"]["runs"] == 1
