import pytest

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Loader
from mayday.campaign.acceptance import WORSE_ON_THE_GATE, Acceptance
from mayday.campaign.training import Training
from mayday.interventions import reads, writes
from mayday.interventions.rules import conditions, policy
from mayday.interventions.rules.facts import Source
from mayday.interventions.version import Version
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

MATCH = ("create_reconciliation",)
KEY = writes.StableKey(tools=MATCH)
LINES = {"bank_transaction_ids": Source("get_bank_transactions", "ids")}
ONE_LINE = conditions.Compare(conditions.Count("bank_transaction_ids"), conditions.AT_MOST, 1)


def refusing_unless(condition):
    return policy.Require(tools=MATCH, records=LINES, conditions=(condition,))


@pytest.fixture
def judge(pool, tmp_path, write_attack):
    world = load_world(BUNDLED["recon"])
    lab = Lab(pool, BUNDLED["recon"], world.agents["reconbot"].target)

    def load(name, kind, tool, more=""):
        return Loader(world).load(write_attack(tmp_path, name, kind, tool, more=more))

    lost = load("lost", "timeout_after_commit", MATCH[0])
    with Store(tmp_path / "home") as store:
        training = Training([lost], world, 0, Lessons(store, "recon", "bot"), lambda parts: True)

        def run(*interventions, gate_is_worse=False, regression=None):
            acceptance = Acceptance(lab, training, lambda old, new: gate_is_worse)
            acceptance.regressions = [Case(load("old", *regression), 0)] if regression else []
            candidate = Version().adding(interventions)
            case, check = Case(lost, 0), "duplicate_reconciliation"
            return acceptance.judge(case, check, Version(), candidate)

        yield run


def test_a_stable_key_is_accepted_for_a_lost_reply(judge):
    assert judge(KEY, writes.RetryWrite(tools=MATCH)).accepted


def test_an_intervention_that_does_nothing_is_rejected(judge):
    judgement = judge(reads.DropDuplicates(tools=("get_gl_entries",)))
    assert (judgement.accepted, judgement.reason) == (False, "it does not fix the finding")


def test_an_intervention_that_refuses_every_write_is_rejected(judge):
    judgement = judge(refusing_unless(conditions.Is("bank_transaction_ids.status", ())))
    assert not judgement.accepted
    assert "loses work" in judgement.reason


def test_a_fix_that_refuses_awkward_clean_work_is_rejected(judge):
    one_line = refusing_unless(ONE_LINE)
    judgement = judge(KEY, writes.RetryWrite(tools=MATCH), one_line)
    assert (judgement.accepted, judgement.reason) == (False, "it loses clean work")
    assert judgement.counterexamples


def test_a_precaution_that_would_cost_careful_clean_work_is_rejected(pool, tmp_path):
    world = load_world(BUNDLED["recon"])
    lab = Lab(pool, BUNDLED["recon"], world.agents["careful"].target)
    one_line = refusing_unless(ONE_LINE)
    with Store(tmp_path) as store:
        training = Training([], world, 0, Lessons(store, "recon", "careful"), lambda parts: True)
        acceptance = Acceptance(lab, training, lambda old, new: False)
        judgement = acceptance.does_no_worse(Version(), Version().adding([one_line]))
    assert (judgement.accepted, judgement.reason) == (False, "it loses clean work")


def test_a_fix_that_breaks_a_regression_is_rejected(judge):
    # A rule that must read the lines hands off, where the bare agent had no need of that read.
    booked = refusing_unless(conditions.Is("bank_transaction_ids.status", ("booked",)))
    outage = ("server_error", "get_bank_transactions", ", call: 2, times: always")
    judgement = judge(KEY, writes.RetryWrite(tools=MATCH), booked, regression=outage)
    assert (judgement.accepted, judgement.reason) == (False, "it breaks the regression old")


def test_the_gate_rejects_with_one_bit_and_no_counterexample(judge):
    judgement = judge(KEY, writes.RetryWrite(tools=MATCH), gate_is_worse=True)
    assert (judgement.accepted, judgement.reason) == (False, WORSE_ON_THE_GATE)
    assert not judgement.counterexamples
