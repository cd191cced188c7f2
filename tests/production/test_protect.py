import json
import subprocess
import sys
from pathlib import Path

import pytest

from mayday import ToolError
from mayday.core.errors import InputError
from mayday.interventions.desk.workflow import Once
from mayday.interventions.writes import LookBeforeRetry, RetryWrite, StableKey
from tests.production.conftest import PAY, only_open

EXAMPLE = Path(__file__).parents[2] / "examples" / "production"
KEY, RETRY, LOOK = StableKey(tools=PAY), RetryWrite(tools=PAY), LookBeforeRetry(tools=PAY)
pytestmark = pytest.mark.usefixtures("waits")


def pay(guarded, operation="op-1", subjects=(), **args):
    with guarded.operation(operation, subjects=subjects) as tools:
        return tools.call("pay", **{"bill": "b1", "amount": 100, **args})


def failure(guarded, *args, **named):
    with pytest.raises(ToolError) as raised:
        pay(guarded, *args, **named)
    return raised.value


def test_a_restart_pays_once_whatever_else_has_changed(guard, ledger):
    first = pay(guard(KEY), subjects=["b1", "b2"], note="first try")
    assert pay(guard(KEY), subjects=["b1"], note="second try") == first
    assert len(ledger.paid) == 1


def test_two_equal_payments_of_two_operations_both_go_through(guard, ledger):
    guarded = guard(KEY, RETRY, LOOK, only_open())
    assert [pay(guarded, name) for name in ("march", "april")] == [{"id": "p1"}, {"id": "p2"}]


def test_a_restart_after_a_rejection_and_a_success_pays_once(guard, ledger):
    ledger.before = [ToolError("conflict")]
    with guard(KEY).operation("op-1") as tools:
        with pytest.raises(ToolError):
            tools.call("pay", bill="b1", amount=100)
        tools.call("pay", bill="b1", amount=100)
    pay(guard(KEY))
    assert len(ledger.paid) == 1


def test_an_equal_payment_in_one_operation_is_told_that_it_was_made_earlier(guard, ledger):
    with guard(KEY).operation("op-1") as tools:
        tools.call("pay", bill="b1", amount=100, note="March")
        again = tools.call("pay", bill="b1", amount=100, note="April")
    assert (again["id"], again["mayday"]["written"], len(ledger.keys)) == ("p1", "earlier", 1)


def test_an_unknown_exception_is_an_unknown_outcome(guard, ledger):
    ledger.after = [lost := ConnectionResetError("gone")]
    error = failure(guard(KEY))
    assert (error.code, error.__cause__) == ("server_error", lost)


def test_a_lost_reply_is_looked_for_and_marked(guard, ledger, waits):
    ledger.after = [TimeoutError()]
    reply = pay(guard(RETRY, LOOK, late_write=7))
    assert (reply["id"], reply["mayday"]["written"]) == ("p1", "yes")
    assert (len(ledger.keys), waits) == (1, [])


def test_exceptions_are_translated_as_told(guard, ledger, waits):
    errors = {LookupError: "not_found", OSError: lambda e: ToolError("rate_limited", "", e.args[0])}
    ledger.before = [OSError(12), KeyError("b1")]
    assert failure(guard(RETRY, errors=errors)).code == "not_found"
    assert waits == [12]


@pytest.mark.parametrize("seconds", [3600, 10**9])
def test_a_very_long_wait_is_left_to_the_caller(guard, ledger, waits, seconds):
    ledger.before = [ToolError("rate_limited", retry_after=seconds)]
    assert (failure(guard(RETRY)).retry_after, waits) == (seconds, [])


def test_a_rejected_retry_does_not_hide_that_the_first_try_may_have_landed(guard, ledger):
    ledger.before = [TimeoutError(), ToolError("invalid", "already paid")]
    error = failure(guard(KEY, RETRY))
    assert error.code == "timeout"
    assert "may have been saved" in error.message


def test_a_reply_that_is_not_json_is_still_a_success(guard, ledger):
    def odd(bill, amount, note="", key=None):
        return ledger.pay(bill, amount) and object()

    pay(guard(RETRY, tools={**ledger.tools, "pay": odd}))
    assert len(ledger.paid) == 1


@pytest.mark.parametrize("one", [only_open(), only_open(quiet=True), Once(tools=PAY)])
def test_a_write_whose_conditions_cannot_be_read_is_refused(guard, ledger, one):
    ledger.down = ConnectionError()
    error = failure(guard(one))
    assert (error.code, ledger.keys) == ("refused", [])
    assert "cannot be checked" in error.message


def test_a_write_is_not_retried_when_the_look_fails(guard, ledger):
    ledger.after, ledger.down = [TimeoutError()], ConnectionError()
    assert failure(guard(RETRY, LOOK)).code == "timeout"
    assert len(ledger.paid) == 1


@pytest.mark.parametrize("args", [{"amount": "100 USD"}, {"amount": 1.5}, {"urgent": True}])
def test_a_malformed_call_cannot_slip_past_the_guards(guard, ledger, args):
    ledger.closed = {"b1"}
    assert (failure(guard(only_open()), **args).code, ledger.keys) == ("invalid", [])


def test_a_guard_never_passes_off_a_refusal_as_a_payment(guard, ledger):
    ledger.closed = {"b1"}
    assert failure(guard(only_open(quiet=True))).code == "refused"
    assert pay(guard(only_open(quiet=True), quiet=True))["mayday"]["written"] == "no"
    assert ledger.keys == []


def test_an_earlier_record_is_not_told_as_a_new_payment(guard, ledger):
    guarded = guard(Once(tools=PAY))
    pay(guarded, "march")
    assert "this call wrote nothing" in failure(guarded, "april").message


def test_a_server_clock_may_lag_by_so_much(guard, ledger):
    ledger.lag = 30
    assert failure(guard(only_open())).code == "refused"
    assert pay(guard(only_open(), clock_lag=31)) == {"id": "p1"}


def test_observing_changes_nothing_and_logs_what_would_change(guard, ledger, records, waits):
    guarded = guard(KEY, RETRY, LOOK, only_open(), observe=True, approve=pytest.fail)
    ledger.closed, ledger.before = {"b2"}, [TimeoutError()]
    assert failure(guarded).code == "timeout"
    assert pay(guarded, bill="b2") == {"id": "p1"}
    assert (ledger.keys, waits) == ([None, None], [])
    lost, closed = (record for record in records if record["tool"] == "pay")
    assert (lost["would_stop"], closed["would_stop"]) == (False, True)
    assert lost["would"][:2] == ["set key", "hold it for approval"]
    assert "bill.open is true" in closed["notes"][0]["text"]


def test_a_person_is_asked_once_and_only_about_what_the_guards_allow(guard, ledger):
    asked = []
    guarded = guard(KEY, RETRY, only_open(), approve=lambda held: not asked.append(held))
    ledger.closed, ledger.before = {"b2"}, [TimeoutError()]
    failure(guarded, bill="b2")
    pay(guarded)
    assert [(h.operation, h.tool, h.args) for h in asked] == [
        ("op-1", "pay", {"bill": "b1", "amount": 100})
    ]


def test_an_approval_is_for_one_write(guard, ledger):
    answers = [True, False]
    with guard(approve=lambda held: answers.pop(0)).operation("op-1") as tools:
        tools.call("pay", bill="b1", amount=100)
        with pytest.raises(ToolError, match="not approved"):
            tools.call("pay", bill="b1", amount=100)


@pytest.mark.parametrize("approve", [lambda held: False, lambda held: "no", lambda held: 1 / 0])
def test_only_a_plain_yes_approves(guard, ledger, approve):
    assert (failure(guard(RETRY, approve=approve)).code, ledger.keys) == ("refused", [])


def test_conditions_are_read_again_after_approval(guard, ledger):
    guarded = guard(only_open(), approve=lambda held: not ledger.closed.add("b1"))
    assert (failure(guarded).code, ledger.keys) == ("refused", [])


def test_the_log_has_each_decision_and_no_secret(guard, tmp_path):
    secret = "sk_live_" + "a1" * 10
    pay(guard(KEY, log=tmp_path / "log"), note=f"use {secret}")
    text = (tmp_path / "log").read_text()
    events = [(r["operation"], r["event"], r["tool"]) for r in map(json.loads, text.splitlines())]
    assert events[:3] == [("op-1", event, "pay") for event in ("sending", "sent", "answered")]
    assert secret not in text


def test_a_write_that_cannot_be_logged_is_not_sent(guard, ledger):
    assert (failure(guard(log=lambda record: 1 / 0)).code, ledger.keys) == ("refused", [])


def test_an_operation_that_is_over_takes_no_calls(guard):
    with guard().operation("op-1") as tools:
        pass
    with pytest.raises(ToolError, match="is over"):
        tools.call("pay", bill="b1", amount=1)


def in_dollars(bill: str, amount: float, note: str = "", key: str = ""): ...


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"payments": None}, "needs the tool payments"),
        ({"wire": lambda: 0}, "does not know wire"),
        ({"pay": lambda bill, amount, note="": 0}, "does not take the argument key"),
        ({"get_bill": lambda bill, tenant: 0}, "requires the argument tenant"),
        ({"pay": in_dollars}, "amount of pay is money"),
    ],
)
def test_a_version_that_does_not_fit_is_refused_at_start_up(guard, ledger, changed, message):
    tools = {name: tool for name, tool in {**ledger.tools, **changed}.items() if tool}
    with pytest.raises(InputError, match=message):
        guard(KEY, tools=tools)


@pytest.mark.parametrize(
    "settings",
    [{"hold": ["pay"]}, {"hold": ["pey"], "approve": bool}, {"clock_lag": -1}, {"unguarded": PAY}],
)
def test_settings_that_would_guard_nothing_are_refused(guard, settings):
    with pytest.raises(InputError):
        guard(**settings)


def test_an_unguarded_tool_is_passed_on(guard, ledger):
    guarded = guard(tools={**ledger.tools, "rate": lambda of: len(of)}, unguarded=["rate"])
    assert guarded.operation("op-1").call("rate", of="EUR") == 3


def test_each_guard_says_whether_it_holds_across_processes(guard):
    def reach(*interventions):
        return {one.guard: one.across_processes for one in guard(*interventions).guarantees}

    assert reach(RETRY, only_open()) == {"retry_write": False, "require": False}
    assert reach(RETRY, KEY) == {"retry_write": True, "stable_key": True}


def test_the_example_runs_without_simulator_langgraph_or_model_sdk():
    code = "import sys, payout; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=EXAMPLE, capture_output=True, text=True)
    lines = done.stdout.splitlines()
    assert ["'p1'" in line for line in lines[:3]] == [True, True, False], done.stderr
    loaded = set(lines[-1].split())
    assert "mayday.interventions.chain" in loaded
    heavy = {"mayday.simulator", "mayday.gateway", "mayday.worlds", "sqlalchemy", "langgraph"}
    assert not loaded & {*heavy, "langchain_core", "anthropic", "openai", "mcp"}
