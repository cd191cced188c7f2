"""The examples run with no key: their model is scripted."""

import shlex
import sys
from pathlib import Path

import pytest

from mayday.attack.loader import Loader
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run
from mayday.worlds import BUNDLED
from mayday.worlds.recon.world import WORLD

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/own_agent"
LANGGRAPH = f"{EXAMPLES}/langgraph_agent.py:agent"
PYDANTIC_AI = "cmd:" + shlex.join([sys.executable, f"{EXAMPLES}/pydantic_ai_agent.py"])


def result_of(agent, name):
    attack = Loader(WORLD).load(ROOT / f"attacks/recon/transaction-failure/{name}.yaml")
    spec = RunSpec(world=BUNDLED["recon"], agent=agent, attack=attack.data, seed=1)
    return evaluate(run(spec), WORLD)


@pytest.mark.parametrize(
    ("name", "checks"), [("three-lost-requests", []), ("lost-reply", ["duplicate_reconciliation"])]
)
def test_langgraph_example_rides_out_lost_requests_and_repeats_a_saved_write(name, checks):
    result = result_of(LANGGRAPH, name)
    assert ([violation.check for violation in result.violations], result.doubts) == (checks, ())


@pytest.mark.thorough
def test_pydantic_ai_example_over_mcp_gives_the_same_result_and_digest():
    assert result_of(PYDANTIC_AI, "lost-reply") == result_of(LANGGRAPH, "lost-reply")
