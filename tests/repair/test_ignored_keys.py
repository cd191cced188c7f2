import pytest

from benchmarks.hunt.inline import InlinePool
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.interventions.lookups import Lookup
from mayday.interventions.version import Version
from mayday.interventions.writes import RetryWrite, StableKey
from mayday.repair.knowledge import Knowledge
from mayday.repair.proposals import proposals
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

PAY = ("issue_refund",)
LOOKUP = Lookup(subject="request_id", read="get_refund_status", by="request_id", rows="refunds")


@pytest.mark.parametrize("kind", ["timeout_after_commit", "late_commit"])
@pytest.mark.parametrize("ignored", [True, False])
def test_a_look_is_proposed_where_a_write_lands_twice_under_one_key(kind, ignored):
    world = load_world(BUNDLED["refunds"])
    lab = Lab(InlinePool(), BUNDLED["refunds"], world.agents["refundbot"].target)
    setup = {
        "orders": [{"id": "O1", "paid_cents": 19000}],
        "requests": [{"id": "R1", "order_id": "O1", "asked_cents": 500}],
    }
    faults = [
        {"kind": one, "tool": PAY[0], "subject": "R1"}
        for one in (kind, *["idempotency_ignored"] * ignored)
    ]
    keyed = Version().adding([StableKey(tools=PAY), RetryWrite(tools=PAY)])
    ((_, trace),) = lab.traced(
        [Case(Attack({"id": "a", "setup": setup, "faults": faults}), 0)], keyed
    )
    known = Knowledge(lab)
    known.lookups = {PAY[0]: LOOKUP}
    found = [one.name for one in proposals([trace], world, known, keyed)]
    assert ("look_before_retry" in found) == ignored
