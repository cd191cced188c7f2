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
