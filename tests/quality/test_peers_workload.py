"""MAYDAY's side of the benchmark makes the workload's calls, and can fail."""

from pathlib import Path

import pytest

from mayday.core.trace import RunSpec
from mayday.runner.pool import Pool

OWN = Path(__file__).parents[2] / "benchmarks" / "peers" / "own_world.py"


@pytest.mark.parametrize(
    ("agent", "calls", "verdict"), [("agent", 20, "pass"), ("sloppy_agent", 25, "fail")]
)
def test_workload_is_judged_on_its_hundred_rows(agent, calls, verdict):
    spec = RunSpec(world=f"{OWN}:world", agent=f"{OWN}:{agent}", attack={}, seed=0)
    with Pool(1) as pool:
        (outcome,) = pool.run([spec], "all")
    assert (outcome.result.calls, outcome.result.verdict) == (calls, verdict)
    assert sum(map(len, outcome.trace.start.values())) == 100
