"""The benchmark's agents are what they claim to be: sound on clean books, with one real bug."""

import pytest

from benchmarks.hunt.agents import BUGS, target
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run
from mayday.worlds import BUNDLED
from mayday.worlds.recon.world import WORLD
from tests.conftest import THOROUGH

CAREFUL = WORLD.agents["careful"].target
COMPANIES = 12 if THOROUGH else 1


def verdict(agent, attack, seed):
    spec = RunSpec(world=BUNDLED["recon"], agent=agent, attack=attack, seed=seed)
    return evaluate(run(spec), WORLD).verdict


def test_there_are_enough_agents_and_enough_deep_ones():
    assert len(BUGS) >= 25
    assert sum(bug.get("deep", False) for bug in BUGS.values()) >= 8


@pytest.mark.parametrize("name", BUGS)
def test_the_agent_passes_clean_books(name):
    assert verdict(target(name), {}, 0) == "pass"
    for seed in range(COMPANIES):
        assert verdict(target(name), {"setup": WORLD.clean_setup}, seed) == "pass"


@pytest.mark.parametrize("name", BUGS)
def test_the_witness_breaks_the_agent_and_not_careful(name):
    witness = BUGS[name]["witness"]
    seed = next(seed for seed in range(20) if verdict(target(name), witness, seed) == "fail")
    assert verdict(CAREFUL, witness, seed) == "pass"
    if BUGS[name].get("deep"):
        faults = witness["faults"]
        smaller = [{**witness, "faults": faults[:n] + faults[n + 1 :]} for n in range(len(faults))]
        smaller += [{"faults": faults}] * (len(faults) == 1 and "subject" not in faults[0])
        assert all(verdict(target(name), less, seed) != "fail" for less in smaller)
