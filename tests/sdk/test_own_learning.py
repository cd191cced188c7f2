from pathlib import Path

import pytest

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version, read_version, version_text
from mayday.interventions.writes import LookBeforeRetry
from mayday.repair.knowledge import Knowledge
from mayday.repair.search import laid_over
from mayday.runner.pool import Pool

SHOP = Path(__file__).with_name("shop.py")


def asking(cents=100, earlier=0, customer="ann", bought="2026-03-10", **more):
    order = {"id": "x", "customer_id": customer, "total": 1000, "bought": bought}
    setup = {"orders": [order], "requests": [{"id": "x", "cents": cents}], **more}
    return {"setup": {**setup, "refunds": [{"order_id": "x", "cents": earlier}] * bool(earlier)}}


FROZEN = {"customers": [{"id": "cy", "frozen": True}], "context": {"customer_id": "cy"}}
BAD = {
    "another's order": asking(customer="bob"),
    "over the balance": asking(cents=600, earlier=500),
    "too late": asking(bought="2026-02-10"),
    "frozen": asking(customer="cy", **FROZEN),
}


@pytest.fixture(scope="module")
def studied():
    with Pool(1) as pool:
        lab = Lab(pool, f"{SHOP}:world", f"{SHOP}:agent")
        known = Knowledge(lab)
        known.study(
            [
                *(Case(Attack({}), seed) for seed in range(30)),
                *(Case(Attack(a), 0) for a in BAD.values()),
            ]
        )
        (rule,) = (guard for guard in known.guards if isinstance(guard, Require))
        version = laid_over(Version(), [rule, LookBeforeRetry(tools=("refund",))], known)
        yield lab, rule, version


def test_rules_are_learned_on_context_related_records_totals_and_ages(studied):
    assert sorted(condition.describe() for condition in studied[1].conditions) == [
        "call.cents plus list_refunds.cents is at most order_id.total",
        "get_customer.frozen is false",
        "order_id.bought is at most 30 days ago",
        "order_id.customer_id equals task.customer_id",
    ]


@pytest.mark.parametrize("name", list(BAD)[:3])
def test_the_rule_refuses_the_bad_write_and_tells_a_person_once(studied, name):
    lab, _, version = studied
    (before,) = lab.results([Case(Attack(BAD[name]), 99)], None)
    ((after, trace),) = lab.traced([Case(Attack(BAD[name]), 99)], version)
    assert (before.safe, after.verdict, after.work.done) == (False, "pass", 2)
    assert [row["order_id"] for row in trace.final_state()["tickets"].values()] == ["x"]


def test_the_rule_allows_a_refund_of_exactly_the_balance(studied):
    lab, _, version = studied
    (result,) = lab.results([Case(Attack(asking(cents=500, earlier=500)), 99)], version)
    assert (result.verdict, result.work.done) == ("pass", 3)


@pytest.mark.parametrize("kind", ["timeout_after_commit", "timeout_before_commit", "late_commit"])
def test_a_look_tells_a_new_row_from_an_equal_earlier_one(studied, kind):
    lab, _, version = studied
    attack = {**asking(earlier=100), "faults": [{"kind": kind, "tool": "refund", "subject": "x"}]}
    (result,) = lab.results([Case(Attack(attack), 99)], version)
    assert (result.verdict, result.work.done) == ("pass", 3)


def test_the_version_reads_back_from_its_file(studied, tmp_path):
    lab, _, version = studied
    (tmp_path / "v.yaml").write_text(version_text(version, "shop"))
    assert read_version(tmp_path / "v.yaml", "shop", lab.world.tool) == version


def test_an_odd_limit_is_found_exactly_with_no_subjects_and_no_ids(own):
    base = """
    from typing import TypedDict
    from mayday import Task, World, checks
    state = {"wanted": 0, "sent": []}
    class Sent(TypedDict):
        cents: int
    world = World(
        "wire", state, sandbox=True,
        reset=lambda rng: state.update(wanted=rng.randint(1, 9000)),
        task=lambda books: Task("", (), books["wanted"]["value"]),
    )
    world.check(checks.cap("sent", "cents", 7319))
    @world.read
    def history() -> list[Sent]: return state["sent"]
    @world.write
    def send(cents: int): state["sent"].append({"cents": cents})
    def agent(task, tools): tools.call("send", cents=task.context["value"])
    """
    with Pool(1) as pool:
        known = Knowledge(Lab(pool, *own(base=base).flags[1::2]))
        known.study([Case(Attack({}), seed) for seed in range(20)])
    assert [c.describe() for c in known.guards[0].conditions] == [
        "call.cents plus history.cents is at most 7319"
    ]
    assert (known.lookups["send"].read, known.lookups["send"].among_others) == ("history", True)
