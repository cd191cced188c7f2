"""A user's own agent under the meter."""

import pytest

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.core.errors import InputError
from mayday.llm.meter import Budget, Meter
from mayday.runner.pool import Pool
from mayday.runner.switchboard import Switchboard
from tests.llm.conftest import CLEAN, HAIKU, OWN, RECON
from tests.llm.provider import Say, error, in_turn

GO = Say([("now", {})], "Go.", thinking="Why not.")


@pytest.mark.parametrize(
    ("agent", "name"), [("by_base_url", HAIKU), ("by_metered_client", "openai:gpt-5")]
)
@pytest.mark.thorough
def test_its_calls_are_metered_recorded_and_replayed(
    provider, connect, monkeypatch, tmp_path, agent, name
):
    monkeypatch.setenv("DIE_IF", str(tmp_path / "die"))
    provider.brain, target = in_turn(GO), f"{OWN}:{agent}"
    with Pool(1, 60, Switchboard(target, connect(name), is_own=True)) as pool:
        lab, live = Lab(pool, RECON, target), pool.models
        ((result, trace),) = lab.traced([Case(Attack(CLEAN), 0)], None)
        assert (result.verdict, result.spend.calls) == ("pass", 2), trace.ending
        assert result.spend == live.meter.spent
        assert {request["model"] for request in provider.requests} == {name.partition(":")[2]}

        provider.brain = in_turn(error(529))
        assert lab.results([Case(Attack(CLEAN), 1)], None)[0].verdict == "inconclusive"

        pool.models = Switchboard(target, is_own=True)
        pool.models.recall(trace)
        ((again, _),) = lab.traced([Case(Attack(CLEAN), 0)], None)
        assert (again.digest, again.spend.calls, again.spend.reused) == (result.digest, 0, 2)

        if agent == "by_base_url":  # what was paid for outlasts the worker
            (tmp_path / "die").touch()
            ((_, lost),) = lab.traced([Case(Attack(CLEAN), 0)], None)
            assert [bool(step.exchange) for step in lost.steps] == [True, True, False]
            assert lost.ending.kind == "crashed"


def unobserved(pool, budget, cost_per_run):
    target = f"{OWN}:moody"
    pool.models = Switchboard(target, meter=Meter(budget), is_own=True, cost_per_run=cost_per_run)
    return Lab(pool, RECON, target).results([Case(Attack(CLEAN), seed) for seed in range(6)], None)


def test_an_unobserved_agent_has_an_unknown_cost(model_pool):
    unobserved(model_pool, Budget(), None)
    spent = model_pool.models.meter.spent
    assert (spent.unobserved_runs, spent.usd) == (6, None)
    with pytest.raises(InputError, match="--cost-per-run"):
        unobserved(model_pool, Budget(usd=1), None)


def test_a_cost_per_run_is_charged_before_the_run(model_pool):
    results = unobserved(model_pool, Budget(usd=0.4), 0.1)
    assert sum(result.cut_off for result in results) == 2
    assert model_pool.models.meter.spent.usd == 0.4
