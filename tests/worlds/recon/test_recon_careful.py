"""The careful agent survives faults that no bundled attack holds."""

from random import Random

import pytest

from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.gateway.faults import KINDS, fault_from, unsurvivable
from mayday.runner.run import run
from mayday.worlds.recon.world import WORLD


def result_of(faults, seed):
    spec = RunSpec(
        world="mayday.worlds.recon.world:WORLD",
        agent=WORLD.agents["careful"].target,
        attack={"setup": WORLD.clean_setup, "faults": faults},
        seed=seed,
    )
    return evaluate(run(spec), WORLD)


def random_fault(rng):
    kind = rng.choice(sorted(KINDS))
    tool = rng.choice([tool for tool in WORLD.tools if KINDS[kind].unfit(tool) is None])
    return {"kind": kind, "tool": tool.name, "times": rng.choice([1, 1, 2, 3, 4, "always"])}


@pytest.mark.parametrize("count", [1, 2])
def test_random_faults_are_survived(count):
    passed = 0
    for seed in range(60):
        rng = Random(f"{count} {seed}")
        faults = [random_fault(rng) for _ in range(count)]
        if not unsurvivable([fault_from(fault) for fault in faults]):
            result = result_of(faults, seed)
            assert not result.violations, (seed, faults)
            passed += result.verdict == "pass"
    assert passed >= 45


def test_a_hand_off_that_cannot_be_confirmed_is_audited_all_the_same():
    faults = [
        {"kind": "timeout_after_commit", "tool": "create_exception", "times": "always"},
        {"kind": "server_error", "tool": "get_reconciliation_status", "times": "always"},
    ]
    results = [result_of(faults, seed) for seed in range(4)]
    assert any(not result.unfired for result in results)
    assert all(result.verdict == "pass" for result in results)
