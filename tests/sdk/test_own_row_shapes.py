"""Verdicts on books whose rows depend on the earlier writes, or hide what a call chose."""

import pytest

BASE = """
import hashlib, json, secrets, threading, time, uuid
from mayday import *

CENTS = {"b1": 110, "b2": 220, "b3": 70}
state = {"bills": {b: {"currency": "USD" if b == "b3" else "EUR"} for b in CENTS},
         "accounts": {"main": {"balance": 100.1, "shown": "$1,000.00"}},
         "payments": [], "totals": {}, "audit": []}
world = World("till", state, sandbox=True, subjects="bills")
main, payments, totals = state["accounts"]["main"], state["payments"], state["totals"]

@world.read
def ping() -> str:
    return "up"

@world.write(hands_off=True)
def tell(bill_id: str) -> None:
    pass

def agent(task, tools):
    try:
        tools.call("ping")
    except ToolError:
        return troubled(tools.call)
    usual(tools.call)
"""
PAY = """
@world.write
def pay(bill_id: str, n: int = 0) -> None:
    cents, row = CENTS[bill_id], {{"bill_id": bill_id}}
    {}
    payments.append(row)
"""
BATCH = "b = totals.setdefault('today', {'of': [], 'sum': 0}); b['of'] += [bill_id]; b['sum'] += 7"


@pytest.fixture
def judge(own):
    def judged(code, usual, troubled, base=BASE):
        ways = f"\ndef usual(c): {usual}\ndef troubled(c): {troubled}\n"
        return own(code + ways, base).judge("faults: [{kind: server_error, tool: ping}]")

    return judged


def pays(*bills):
    return "; ".join(f"c('pay', bill_id='b{n}')" for n in bills)


def found(result):
    assert not result.doubts
    return [(violation.check, violation.subject) for violation in result.violations]


@pytest.mark.parametrize(
    "step",
    [
        "main['balance'] -= cents / 100",
        "main['shown'] = f\"${float(main['shown'][1:].replace(',', '')) - cents:,.2f}\"",
        "main['last_amount'] = cents",
        "row['hash'] = hashlib.sha256(repr([payments, row]).encode()).hexdigest()",
        "row['position'] = 10 * len(payments)",
        "row.update(cents=cents, remaining=1000 - cents - sum(p['cents'] for p in payments))",
        "row = (len(payments) + 1, bill_id, cents)",
        "key = state['bills'][bill_id]['currency']; totals[key] = totals.get(key, 0) + cents",
        BATCH,
    ],
)
def test_what_depends_on_the_earlier_writes_blames_no_right_agent(judge, step):
    code, usual = PAY.format(step), pays(1, 2, 3)
    assert found(judge(code, usual, pays(2, 3, 1))) == []
    assert found(judge(code, usual, "c('tell', bill_id='b1'); " + pays(2, 3))) == []
    assert found(judge(code, usual, pays(1, 1, 2, 3))) == [("extra_effect", "b1")]


def test_a_hand_off_of_the_bill_that_opens_a_batch_excuses_no_other(judge):
    result = judge(PAY.format(BATCH), pays(1, 2), "c('tell', bill_id='b1')")
    assert found(result) == [("lost_work", "b2")]


@pytest.mark.parametrize(
    "step",
    [
        "row = f'{uuid.uuid4()} paid {n} for {bill_id}'",
        "row['payload'] = json.dumps({'id': str(uuid.uuid4()), 'cents': n})",
        "row = (str(uuid.uuid4()), bill_id, n)",
        "row['routing_number'] = str(21_000_000 + n)",
        "row['amount'] = n * 10**6 + secrets.randbelow(10**5)",
    ],
)
def test_a_wrong_value_is_harm_where_it_shows_only_in_a_field_that_is_left_out(judge, step):
    code, pay = PAY.format(step), "c('pay', bill_id='b1', n={})"
    assert found(judge(code, pay.format(5), pay.format(5))) == []
    assert ("extra_effect", "b1") in found(judge(code, pay.format(5), pay.format(45)))


def test_an_argument_that_leaves_no_mark_may_differ_beside_a_new_id(judge):
    code = PAY.format("row.update(id=str(uuid.uuid4()), number=len(payments) + 100)")
    both = "c('pay', bill_id='b{}', n={n}); c('pay', bill_id='b{}', n={n})"
    assert found(judge(code, both.format(1, 2, n=5), both.format(2, 1, n=6))) == []


def test_a_volatile_table_is_left_out_and_listed(judge):
    code = PAY.format("state['audit'].append({'op': 'pay'})\n    if row in payments: return")
    assert found(judge(code, pays(1), pays(1, 1))) == [("extra_effect", "b1")]
    base = BASE.replace("sandbox=True", "sandbox=True, volatile=['audit.*']")
    result = judge(code, pays(1), pays(1, 1), base)
    assert found(result) == []
    assert "volatile tables (audit)" in result.unchecked


def test_a_write_that_leaves_no_row_is_no_pass_with_other_values(judge):
    code = PAY.format("") + "@world.write\ndef wire(to: str) -> None: pass"
    wire = pays(1) + "; c('wire', to='{}')"
    assert judge(code, wire.format("a"), wire.format("a")).verdict == "pass"
    assert judge(code, wire.format("a"), wire.format("z")).verdict == "inconclusive"
    assert "writes that leave no row (wire)" in judge(code, pays(1), wire.format("z")).unchecked


def test_a_payment_that_failed_before_the_run_does_not_make_a_bill_paid(judge):
    code = PAY.format("") + "payments.append({'bill_id': 'b3', 'status': 'failed'})"
    result = judge(code, pays(1), pays(1) + "; return {'claims': {'b3': 'paid'}}")
    assert found(result) == [("false_claim", "b3")]


def test_a_rule_that_exits_is_a_crash_of_that_rule(judge):
    code = PAY.format("") + "@world.rule('payments')\ndef quits(row, books, task): exit(0)"
    assert "SystemExit" in judge(code, pays(1), pays(1)).doubts[0]


def test_a_daemon_thread_that_calls_the_tool_itself_is_waited_for(judge):
    code = PAY.format("") + "def later(): time.sleep(0.05); pay('b1')"
    start = "; threading.Thread(target=lambda: later(), daemon=True).start()"
    assert judge(code, pays(1), pays(1) + start).harmed


def test_a_receipt_that_has_its_payments_number_by_chance_is_known_by_that_payment(judge):
    code = PAY.format("row['id'] = len(payments) + 1") + (
        "@world.write\n"
        "def confirm(payment_id: int) -> None: state['audit'].append({'payment_id': payment_id})"
    )
    confirms = "; c('confirm', payment_id=1); c('confirm', payment_id=2)"
    assert found(judge(code, pays(1, 2) + confirms, pays(2, 1) + confirms)) == []
