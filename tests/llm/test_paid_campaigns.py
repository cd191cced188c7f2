"""Campaigns on agents that vary or cost money."""

import json
from types import SimpleNamespace

import pytest

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack, Loader
from mayday.campaign.frugal import FrugalCampaign, varies
from mayday.campaign.paired import Undecided, worse_cases
from mayday.campaign.paired_acceptance import PairedAcceptance
from mayday.campaign.plan import Plan
from mayday.campaign.resume.earlier import recorded
from mayday.core.bundled import bundled
from mayday.core.errors import InputError, Paused
from mayday.core.seeds import stream
from mayday.core.spend import Spend
from mayday.core.verdict import Result, Violation, Work
from mayday.llm.meter import Budget, Meter
from mayday.memory.store import Store
from mayday.runner.pool import Pool
from mayday.runner.switchboard import MODEL_AGENT, Switchboard
from tests.llm.brains import AUDIT, Clerk, is_analysis, with_analyst
from tests.llm.conftest import HAIKU, MARKER, OWN, RECON, attack_path
from tests.llm.provider import error

CURE = "Record every decision in the audit trail."
TWELVE = sorted(bundled("attacks", "recon").rglob("*.yaml"))[::4][:12]


def planned(lab, paths, holdout, **more):
    attacks = Loader(lab.world).load_all(paths)
    common = {"agent_name": "a", "agent_label": "test", "model": lab.pool.models.name, "rounds": 1}
    return Plan(attacks=attacks, holdout=holdout, varies=True, **common, **more)


def improve(lab, home, paths, holdout, **more):
    lab.pool.runs = 0
    with Store(home) as store:
        return FrugalCampaign(planned(lab, paths, holdout, **more), lab, store).run()


def moody_lab(pool, budget=None, cost_per_run=None):
    target, meter = f"{OWN}:moody", Meter(budget or Budget())
    pool.models = Switchboard(target, meter=meter, is_own=True, cost_per_run=cost_per_run)
    return Lab(pool, RECON, target)


@pytest.mark.thorough
def test_a_varying_agent_is_repaired_and_scored_within_500_runs(model_pool, tmp_path):
    lab, holdout = moody_lab(model_pool), bundled("holdout", "recon")
    assert varies(lab, planned(lab, TWELVE, holdout))
    record = improve(lab, tmp_path, TWELVE, holdout)
    assert record.episodes <= 500
    assert "paired runs" in record.accepted[0].reason
    assert record.holdout.after.runs == record.holdout.after.attacks > 0


@pytest.mark.thorough
def test_a_campaign_with_several_trials_is_reported_again(model_pool, tmp_path, small_holdout):
    lab = moody_lab(model_pool)
    record = improve(lab, tmp_path, TWELVE[:1], small_holdout, trials=2, max_runs=40)
    assert record.holdout.after.runs == 2 * record.holdout.after.attacks > 0
    assert list(record.holdout.reliability[1].pass_k) == [1, 2]
    with Store(tmp_path) as store:
        assert recorded(store, None).holdout.reliability == record.holdout.reliability


@pytest.mark.thorough
def test_the_scoring_is_paid_for_first(model_pool, tmp_path, small_holdout):
    record = improve(moody_lab(model_pool, Budget(usd=4), 0.1), tmp_path, TWELVE[:3], small_holdout)
    assert record.spend.usd <= 4
    with Store(tmp_path) as store:
        assert recorded(store, None).holdout.reliability == record.holdout.reliability
    assert "budget of $4" in record.stopped
    assert [one.after.inconclusive for one in (record.holdout, record.clean_work)] == [0, 0]
    with pytest.raises(InputError, match="does not cover the final scoring"):
        improve(moody_lab(model_pool, Budget(usd=1), 0.1), tmp_path, TWELVE[:3], small_holdout)


@pytest.mark.thorough
def test_a_models_prompt_is_validated_and_no_holdout_reaches_it(
    provider, model_lab, tmp_path, small_holdout, gentle
):
    lab = model_lab(analyzes=True)
    proposed = [{"tools": [AUDIT], "text": CURE}]
    provider.brain = with_analyst(Clerk(forgets=0.9, cure=CURE), prompts=proposed)
    paths = [gentle, attack_path("lost-reply")]
    record = improve(lab, tmp_path, paths, small_holdout, max_runs=110)
    assert record.accepted[0].interventions == [{"use": "prompt", **proposed[0]}]
    assert record.clean_work.after.passed > record.clean_work.before.passed
    assert record.spend.tokens == provider.input_tokens + provider.output_tokens
    marked = [MARKER.lower() in json.dumps(body).lower() for body in provider.requests]
    analyses = [place for place, body in enumerate(provider.requests) if is_analysis(body)]
    assert marked.index(True) < analyses[-1], "the analyzer was asked after the gate had been"
    assert not any(marked[place] for place in analyses)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("workers", "budget"), [(1, Budget(usd=0.75)), (6, Budget(tokens=700_000))]
)
def test_a_campaign_never_overspends(provider, connect, tmp_path, small_holdout, workers, budget):
    provider.brain = with_analyst(Clerk(forgets=0.2))
    model = connect(HAIKU, budget, max_tokens=1000, concurrency=workers)
    with Pool(workers, 60, Switchboard(MODEL_AGENT, model, analyzer=model)) as pool:
        record = improve(Lab(pool, RECON, MODEL_AGENT), tmp_path, TWELVE[:2], small_holdout)
    billed = Spend(
        input_tokens=provider.input_tokens + provider.output_tokens,
        usd=(provider.input_tokens + 5 * provider.output_tokens) / 1e6,
    )
    assert budget.holds(billed)
    assert "budget" in record.stopped
    assert record.holdout.after.runs > record.holdout.after.inconclusive == 0


@pytest.mark.thorough
def test_a_varying_model_is_repaired_and_scored_within_500_runs(provider, model_lab, tmp_path):
    provider.brain = Clerk(forgets=0.05)
    record = improve(model_lab(), tmp_path, TWELVE, bundled("holdout", "recon"))
    assert record.episodes <= 500
    assert record.accepted
    assert record.holdout.measured


def test_a_spent_quota_pauses_with_the_sealed_set_shut(
    provider, model_lab, tmp_path, small_holdout
):
    clerk, spent = Clerk(), error(429, "insufficient_quota")
    provider.brain = lambda body: clerk(body) if len(provider.requests) < 9 else spent
    with pytest.raises(Paused, match=r"quota.*not opened.*was spent"):
        improve(model_lab(), tmp_path, TWELVE[:2], small_holdout)
    assert len(provider.requests) <= 10
    assert MARKER not in json.dumps(provider.requests)


class Dice:
    """A lab whose runs fail by chance. A version is a function from a case to that chance."""

    def __init__(self, seed, trial=0, cut_off=False):
        self.seed, self.trial, self.cut_off = seed, trial, cut_off

    def on_trial(self, trial):
        return Dice(self.seed, trial)

    def results(self, cases, version):
        draws = (stream(self.seed, self.trial, case, version.__name__).random() for case in cases)
        return [self._result(draw < version(case)) for case, draw in zip(cases, draws, strict=True)]

    def _result(self, failed):
        return Result(
            verdict="fail" if failed else "pass",
            safe=not failed,
            violations=(Violation(subject=None, message="", check="c", harm=True),) * failed,
            work=Work(1, 1),
            cut_off=self.cut_off,
            **dict.fromkeys(("score", "attempted", "executed", "calls"), 0),
            **dict.fromkeys(("scorecard", "unfired", "averted", "doubts", "digest"), ()),
        )


def cases(attack=None, purpose=None, count=18):
    return [Case(Attack({}), seed) for seed in range(count)]


def current(case):
    return 0.5


def share_accepted(candidate):
    judges = (PairedAcceptance(Dice(n), SimpleNamespace(fresh=cases), None) for n in range(200))
    return sum(j._fix(Case(Attack({}), 0), "c", current, candidate).accepted for j in judges) / 200


def test_luck_is_seldom_taken_for_a_repair_and_a_repair_is_seldom_missed():
    assert share_accepted(lambda case: 0.5) <= 0.05
    assert share_accepted(lambda case: 0.0) >= 0.9


def test_one_case_that_is_always_spoiled_is_found_among_gains():
    def before(case):
        return 0.0 if case.seed == 3 else 0.8

    assert worse_cases(Dice(0), cases(), before, lambda case: case.seed == 3) == [
        Case(Attack({}), 3)
    ]


def test_outages_decide_nothing():
    with pytest.raises(Undecided):
        worse_cases(Dice(0, cut_off=True), cases(), current, current)
