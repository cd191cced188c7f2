import pytest

from mayday.core.errors import InputError

OVER, UNDER = ["assertion_exceeded"], ["assertion_unmet"]


@pytest.mark.parametrize(
    ("assertion", "broken"),
    [
        ("{table: payments, count: 3}", []),
        ("{table: payments, count: 2}", OVER),
        ("{table: payments, count: {at_least: 4}}", UNDER),
        ("{table: payments, where: {bill_id: b3}, count: {at_most: 0}}", OVER),
        ("{table: payments, sum: {of: cents, equals: 357}}", []),
        ("{table: payments, sum: {of: cents, at_most: 356}}", OVER),
        ("{table: payments, sum: {of: cents, at_least: 358}}", UNDER),
        ("{table: payments, where: {bill_id: b3}, fields: {cents: 7}}", []),
        ("{table: payments, where: {bill_id: b3}, fields: {cents: 8}}", OVER),
        ("{table: payments, where: {bill_id: b4}, fields: {cents: 7}}", UNDER),
        ("{table: bills, where: {id: b1}, fields: {cents: 1}}", UNDER),
    ],
)
def test_assertions_judge_the_final_books(own, assertion, broken):
    attack = f"setup: {{bills: [{{id: b3, cents: 7}}]}}\nassert: [{assertion}]"
    assert own().broken(attack) == broken


def test_setup_changes_the_row_whose_key_exists(own):
    trace = own().trace("setup: {bills: [{id: b1, cents: 5}]}")
    assert trace.start["bills"]["b1"] == {"id": "b1", "cents": 5}
    assert trace.task.subjects == ("b1", "b2")


def test_a_misspelt_field_is_never_a_pass(own):
    result = own().judge("assert: [{table: payments, where: {bil_id: b1}, count: 0}]")
    assert result.verdict == "inconclusive"
    assert "'bil_id'" in result.doubts[0]


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        ("assert: [{table: payment, count: 1}]", "did you mean 'payments'"),
        ("assert: [{table: payments, where: {cents: 1}}]", "'count' is missing"),
        ("assert: [{table: payments, sum: {of: cents}}]", "give at least 2"),
        ("setup: {bills: [{id: b3, cents: lots}]}", "expected a whole number"),
        ("expect: {b1: {decision: PAID}}", "unknown key 'decision'"),
    ],
)
def test_an_attack_that_could_not_be_judged_is_refused(own, attack, message):
    with pytest.raises(InputError, match=message):
        own().load(attack)


NESTED = """
from decimal import Decimal
from mayday import World
state = {"orders": {"o1": {"id": "o1", "total": Decimal("10.50"), "paid": False, "units": 2,
                           "history": [{"kind": "payment", "amount": 10.5}]}}}
world = World("nested", state, sandbox=True)

@world.write
def refund(order_id: str) -> None:
    state["orders"][order_id]["history"].append({"kind": "refund", "amount": 10.5})

def agent(task, tools):
    tools.call("refund", order_id="o1")
    tools.call("refund", order_id="o1")
"""


@pytest.mark.parametrize(
    ("assertion", "broken"),
    [
        ("where: {total: 10.5}, count: 1", []),
        ("where: {total: 10.5, units: '2.0'}, count: 0", OVER),
        ("fields: {total: 10.500}", []),
        ("where: {'history[].kind': refund}, count: 1", OVER),
        ("where: {'history[].kind': payment, 'history[].amount': 10.50}, count: 1", []),
        ("where: {'history[].kind': refund}, sum: {of: 'history[].amount', equals: 21}", []),
    ],
)
def test_assertions_compare_by_value_and_follow_paths(own, assertion, broken):
    result = own(base=NESTED).judge(f"assert: [{{table: orders, {assertion}}}]")
    assert ([violation.check for violation in result.violations], result.doubts) == (broken, ())


def test_a_where_that_cannot_match_its_column_is_an_error(own):
    world = own(base=NESTED)
    for where, message in (("units: two", "a whole number"), ("paid: maybe", "true or false")):
        with pytest.raises(InputError, match=message):
            world.load(f"assert: [{{table: orders, where: {{{where}}}, count: 0}}]")
    inner = world.judge("assert: [{table: orders, where: {'history[].amount': ten}, count: 0}]")
    assert (inner.verdict, "holds numbers" in inner.doubts[0]) == ("inconclusive", True)
