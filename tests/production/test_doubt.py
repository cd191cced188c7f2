"""What follows an unknown outcome, for each kind of write, around real functions."""

from decimal import Decimal

import pytest

import mayday
from mayday import ToolError
from mayday.core.errors import InputError
from mayday.interventions.writes import HoldRepeats, LookBeforeRetry, RetryWrite, StableKey
from tests.production.conftest import PAY, only_open
from tests.production.test_protect import EXAMPLE, failure, pay

KEY, RETRY, LOOK = StableKey(tools=PAY), RetryWrite(tools=PAY), LookBeforeRetry(tools=PAY)
LAST_MONTH = {"id": "p0", "bill": "b1", "amount": 100, "key": None}
pytestmark = pytest.mark.usefixtures("waits")


def twice(guarded):
    """An agent that asks again after an error. The answers, with `in_doubt` for an error."""
    told = []
    with guarded.operation("op-1", subjects=["b1"]) as tools:
        for _ in range(2):
            try:
                told.append(tools.call("pay", bill="b1", amount=100)["id"])
                break
            except ToolError as error:
                told.append(error.in_doubt)
    return told, tools.report


def test_a_lost_write_is_resent_only_once_declared_bounds_have_passed(guard, ledger, waits):
    ledger.before = [TimeoutError()]
    assert pay(guard(RETRY, LOOK, late_write=20, read_lag=5)) == {"id": "p1"}
    assert 25 <= sum(waits) < 26
    assert waits[:3] == sorted(waits[:3])


def test_with_no_bounds_only_the_agents_own_retry_passes_and_after_the_wait(guard, ledger, waits):
    ledger.before = [TimeoutError()]
    assert twice(guard(RETRY, LOOK, late_write=None)) == ([True, "p1"], {})
    assert (len(ledger.keys), round(sum(waits))) == (2, 60)


def test_with_hold_the_agents_retry_waits_for_a_person(guard, ledger):
    ledger.before = [TimeoutError()]
    assert twice(guard(RETRY, LOOK, in_doubt="hold")) == ([True, True], {"in_doubt": ["b1"]})
    assert len(ledger.keys) == 1


def test_a_blind_write_is_never_sent_again(guard, ledger):
    ledger.after = [TimeoutError()]
    assert twice(guard(RETRY, HoldRepeats(tools=PAY))) == ([True, True], {"in_doubt": ["b1"]})
    assert len(ledger.keys) == 1


def test_last_months_payment_is_not_taken_for_this_one(guard, ledger):
    ledger.paid, ledger.before = [LAST_MONTH], [TimeoutError()]
    assert pay(guard(RETRY, LOOK, read_lag=0)) == {"id": "p2"}


def test_a_row_under_the_id_of_a_deleted_one_is_a_witness(guard, ledger):
    guarded = guard(RETRY, LOOK, read_lag=0, late_write=1)
    assert pay(guarded, "last week") == {"id": "p1"}
    ledger.paid.clear()
    with guarded.operation("today") as tools:
        tools.sleep(60)
        ledger.after = [TimeoutError()]
        tools.call("pay", bill="b1", amount=100)
    assert [row["id"] for row in ledger.paid] == ["p1"]


def test_a_row_that_differs_may_be_ours_so_nothing_is_resent(guard, ledger):
    def net_of_a_fee(bill, amount, note="", key=None):
        return ledger.pay(bill, amount - 3)

    ledger.after = [TimeoutError()]
    guarded = guard(RETRY, LOOK, read_lag=0, tools={**ledger.tools, "pay": net_of_a_fee})
    assert (twice(guarded)[0], len(ledger.paid)) == ([True, True], 1)


def test_a_row_that_is_only_pending_proves_nothing(guard, ledger):
    def payments(bill):
        return {"rows": [{**row, "status": "pending"} for row in ledger.paid]}

    ledger.after = [TimeoutError()]
    assert failure(guard(LOOK, tools={**ledger.tools, "payments": payments})).in_doubt


def test_a_success_that_does_not_show_is_disclosed_and_not_sent_again(guard, ledger):
    lagging = {**ledger.tools, "payments": lambda bill: {"rows": []}}
    guarded = guard(RETRY, LookBeforeRetry(tools=PAY, confirm=True), tools=lagging, read_lag=0)
    assert twice(guarded) == (["p1"], {"in_doubt": ["b1"]})
    assert len(ledger.paid) == 1


@pytest.mark.parametrize(("guards", "reads"), [([KEY, RETRY], 0), ([LOOK, RETRY], 1)])
def test_a_clean_write_costs_no_read_with_a_key_and_one_without(
    guard, ledger, records, guards, reads
):
    pay(guard(*guards))
    assert [record["reads"] for record in records if record["event"] == "answered"] == [reads, 0]


def test_a_baseline_is_taken_from_what_the_agent_has_just_read(guard, records):
    with guard(LOOK).operation("op-1") as tools:
        tools.call("payments", bill="b1")
        tools.call("pay", bill="b1", amount=100)
    assert [record["reads"] for record in records if record["event"] == "answered"] == [1, 0, 0]


def test_a_key_that_the_agent_gives_is_kept_so_that_it_still_spans_operations(guard, ledger):
    guarded = guard(KEY)
    assert [pay(guarded, name, key="bill-1")["id"] for name in ("one", "two")] == ["p1", "p1"]


def test_a_retry_under_a_new_key_of_the_agents_goes_out_under_the_first(guard, ledger):
    ledger.after = [TimeoutError()]
    with guard(KEY).operation("op-1") as tools:
        with pytest.raises(ToolError):
            tools.call("pay", bill="b1", amount=100, key="first")
        tools.call("pay", bill="b1", amount="100", key="second")
    assert (ledger.keys, len(ledger.paid)) == (["first", "first"], 1)


def test_a_new_optional_argument_passes_through_and_tells_writes_apart(guard, ledger):
    def later(bill: str, amount: int, note: str = "", key: str = "", currency: str = "USD"):
        return ledger.pay(f"{bill} {currency}", amount, note, key)

    with guard(KEY, only_open(), tools={**ledger.tools, "pay": later}).operation("op") as tools:
        for more in ({}, {"currency": "USD"}, {"currency": "EUR"}):
            tools.call("pay", bill="b1", amount=100, **more)
    assert [row["bill"] for row in ledger.paid] == ["b1 USD", "b1 EUR"]


def test_with_no_ledger_a_warning_names_the_writes_that_a_restart_could_repeat(guard, caplog):
    guard(KEY, key_lifetime=3600)
    assert not caplog.records
    guard(LOOK)
    assert "a restart could repeat these writes: pay" in caplog.text


@pytest.mark.parametrize(
    "settings",
    [{"read_lag": -1}, {"key_lifetime": "1h"}, {"late_write": {"pey": 1}}, {"in_doubt": "wait"}],
)
def test_a_bound_that_means_nothing_is_refused(guard, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        guard(KEY, **settings)


def test_a_version_of_format_1_sends_the_key_that_it_always_did():
    keys = []

    def get_supplier(supplier_id):
        return {"id": supplier_id, "active": True, "owed": 125}

    def pay(supplier_id, amount, key=None):
        keys.append(key)
        return {"id": "p", "amount": amount, "supplier_id": supplier_id}

    with mayday.protect([get_supplier, pay], EXAMPLE / "version.yaml").operation("march") as tools:
        tools.call("pay", supplier_id="norda", amount=125)
        with pytest.raises(ToolError, match="an operation id of its own"):
            tools.call("pay", supplier_id="norda", amount=Decimal("125.0"))
    assert keys == ["6a6c61902148f4c8ab5375ad7601fedd"]  # as the release of format 2 sent it
