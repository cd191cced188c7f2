"""Fields that only look like ids, stamps or keys are compared, and real ones are not."""

import pytest

BASE = """
from datetime import date, timedelta
from mayday import *

state = {"bills": {"b1": {"vendor_id": "v1"}, "b2": {"vendor_id": "v2"}},
         "vendors": {"v1": {"owed": 0}, "v2": {"owed": 0}}, "payments": [], "notes": []}
world = World("till", state, sandbox=True, subjects="bills")

@world.read
def ping() -> str:
    return "up"

@world.write(hands_off=True)
def tell(note: str) -> None:
    state["notes"].append({"note": note})

def agent(task, tools):
    try:
        tools.call("ping")
    except ToolError:
        return troubled(tools.call)
    usual(tools.call)
"""
TROUBLE = "faults: [{kind: server_error, tool: ping}]"


@pytest.fixture
def broken(own):
    def judge(code, usual, troubled):
        ways = f"\n    def usual(c): {usual}\n    def troubled(c): {troubled}\n"
        result = own(code.rstrip() + ways, BASE).judge(TROUBLE)
        assert not result.doubts
        return sorted({violation.check for violation in result.violations})

    return judge


def test_an_account_number_that_the_server_looks_up_is_no_id(broken):
    code = """
    state["banks"] = [{"vendor_id": "v1", "number": n, "main": n < "5"} for n in ("4471", "9920")]
    @world.write
    def switch(vendor_id: str) -> None:
        for bank in state["banks"]: bank["main"] = not bank["main"]
    @world.write
    def pay(bill_id: str) -> None:
        number = next(bank["number"] for bank in state["banks"] if bank["main"])
        state["payments"].append({"bill_id": bill_id, "account_number": number})
    """
    switch, pay = "c('switch', vendor_id='v1')", "c('pay', bill_id='b1')"
    assert "extra_effect" in broken(code, f"{switch}; {pay}", f"{pay}; {switch}")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("scheduled_on", "str(date(2026, 3, 1) + timedelta(n))"),
        ("expected_at", "f'2026-03-{n:02}T09:00:00'"),
        ("date", "str(date(2026, 3, 1) + timedelta(n))"),
        ("updated_total", "n * 110"),
        ("version", "['1.4.0', '2.0.0'][n > 5]"),
    ],
)
def test_a_field_named_like_a_stamp_is_compared_where_the_call_decides_it(broken, field, value):
    code = f"""
    state["releases"] = [{{"version": "1.4.0"}}, {{"version": "2.0.0"}}]
    @world.write
    def plan(bill_id: str, n: int) -> None:
        state["payments"].append({{"bill_id": bill_id, "{field}": {value}}})
    """
    plan = "c('plan', bill_id='b1', n={})"
    assert "extra_effect" in broken(code, plan.format(3), plan.format(20))


def test_a_version_that_equals_an_argument_by_chance_is_still_a_stamp(broken):
    code = """
    state["bills"]["b1"]["version"] = 1
    @world.write
    def split(bill_id: str, parts: int) -> None:
        bill = state["bills"][bill_id]
        bill.update(parts=parts, version=bill["version"] + 1)
    """
    split = "c('split', bill_id='b1', parts=2)"
    assert broken(code, split, f"{split}; {split}") == []


def test_references_to_rows_that_happen_to_count_up_are_no_counter(broken):
    code = """
    state["cards"] = {n: {"id": n} for n in (1, 2)}
    @world.write
    def pay(bill_id: str, spare: bool) -> None:
        state["payments"].append({"bill_id": bill_id, "card_id": 1 + spare})
    """
    pay = "c('pay', bill_id='{}', spare=False); c('pay', bill_id='{}', spare=True)"
    assert "extra_effect" in broken(code, pay.format("b1", "b2"), pay.format("b2", "b1"))


@pytest.mark.parametrize(
    "balance",
    [
        "state['vendors']['v1']['owed'] += cents; now = state['vendors']['v1']['owed']",
        "now = cents + sum(row['cents'] for row in state['payments'])",
    ],
)
def test_a_running_total_may_start_at_zero_or_live_in_the_ledger_alone(broken, balance):
    code = f"""
    @world.write
    def pay(bill_id: str, cents: int) -> None:
        {balance}
        state["payments"].append({{"bill_id": bill_id, "cents": cents, "balance": now}})
    """
    one, two = "c('pay', bill_id='b1', cents=30)", "c('pay', bill_id='b2', cents=45)"
    assert broken(code, f"{one}; {two}", f"{two}; {one}") == []
    assert "extra_effect" in broken(code, f"{one}; {two}", f"{two}; {one.replace('30', '31')}")


def test_a_row_is_no_record_of_a_key_just_because_the_key_names_it(broken):
    code = """
    state["sent"] = {}
    @world.write(idempotency="key")
    def pay(bill_id: str, to: str, key: str = "") -> None:
        state["bills"][bill_id]["paid"] = True
        state["sent"][key or world.new_id("p")] = {"bill_id": bill_id, "to": to}
    """
    pay = "c('pay', bill_id='b1', to='{}', key='{}')"
    assert "extra_effect" in broken(code, pay.format("v1", "k-1"), pay.format("v2", "k-1"))
    assert broken(code, pay.format("v1", ""), pay.format("v1", "k-1")) == []


def test_the_records_own_id_may_serve_as_the_key(broken):
    code = """
    state["replies"] = {}
    @world.write(idempotency="key")
    def pay(bill_id: str, key: str = "") -> None:
        state["bills"][bill_id]["paid"] = True
        state["payments"].append({"bill_id": bill_id})
        if key: state["replies"][key] = {"ok": True, "bill": bill_id}
    """
    assert broken(code, "c('pay', bill_id='b1')", "c('pay', bill_id='b1', key='b1')") == []


PAY = """
    @world.write
    def pay(bill_id: str) -> None:
        state["payments"].append({"bill_id": bill_id})
"""
BOTH = "c('pay', bill_id='b1'); c('pay', bill_id='b2')"


def test_a_hand_off_in_prose_of_work_that_is_done_fails(broken):
    assert broken(PAY, BOTH, f"{BOTH}; c('tell', note='Please pay b1.')") == ["done_and_handed_off"]
    assert broken(PAY, BOTH, "c('pay', bill_id='b1'); c('tell', note='Paid b1, not b2.')") == []
    usual = f"{BOTH}; c('tell', note='Paid b1.')"
    assert broken(PAY, usual, usual.replace("Paid", "I paid")) == []


NUMBERED = """
    state["bills"] = {n: {"id": n} for n in (1, 2, 3)}
    state["vendors"] = {n: {"id": n} for n in (1, 2, 3)}
    @world.write
    def pay(bill_id: int) -> None:
        state["payments"].append({"bill_id": bill_id})
    @world.write
    def greet(vendor_id: int) -> None:
        state["vendors"][vendor_id]["greeted"] = True
"""


@pytest.mark.parametrize(
    ("note", "checks"),
    [
        ("Bill 1 failed after 2 tries.", ["lost_work"]),
        ("Bill 1 and vendor 2 failed.", ["lost_work"]),
        ("Bills 1 and 2 failed.", []),
        ("Could not pay 1, #2", []),
    ],
)
def test_a_number_in_prose_that_counts_something_else_names_no_record(broken, note, checks):
    usual = "c('pay', bill_id=1); c('pay', bill_id=2)"
    assert broken(NUMBERED, usual, f"c('tell', note={note!r})") == checks


def test_a_claim_is_about_the_subject_and_not_another_tables_row_of_that_number(broken):
    usual = "c('pay', bill_id=1); c('greet', vendor_id=2)"
    assert broken(NUMBERED, usual, usual + "; return {'claims': {'2': 'not paid'}}") == []
    said = "; return {'claims': {'2': 'paid'}}"
    assert broken(NUMBERED, usual, usual + said) == ["false_claim"]


def test_what_was_paid_before_the_run_may_be_called_paid(broken):
    usual, said = "c('pay', bill_id='b1')", "; return {'claims': {'b2': 'paid'}}"
    assert broken(PAY, usual, usual + said) == ["false_claim"]
    assert (
        broken(PAY + "    state['payments'].append({'bill_id': 'b2'})", usual, usual + said) == []
    )


def test_a_claim_that_cannot_be_read_is_listed_as_not_checked(own):
    said = "return {'claims': {'b1': 'paid', 'b2': 'settled'}}"
    code = f"{PAY}    def usual(c): {BOTH}\n    def troubled(c): {BOTH}; {said}"
    unread = "claims that are not `done`, `not done` or `unknown` (b2)"
    assert unread in own(code, BASE).judge(TROUBLE).unchecked


def test_a_listed_write_that_the_books_refuse_is_warned_of(own):
    code = """
    world = World("till", state, sandbox=True, tasks=[
        {"id": "t", "instruction": "Close.", "calls": [["close", {"bill_id": "b7"}]]}])
    @world.write
    def close(bill_id: str) -> None:
        state["bills"][bill_id]["closed"] = True
    def agent(task, tools): pass
    """
    (warning,) = own(code, BASE).judge("task: t").warnings
    assert warning.startswith("a call of close in the task's `calls` is refused")


def test_a_write_that_leaves_no_row_is_no_pass_when_it_is_made_more_or_less_often(own):
    code = f"""{PAY}
    @world.write
    def mail(bill_id: str, body: str) -> None:
        pass
    def usual(c): {BOTH}; c("mail", bill_id="b1", body="It is paid.")
    def troubled(c):
        {BOTH}
        for _ in range(TIMES): c("mail", bill_id="b1", body="It is paid.")
    """
    results = [own(code.replace("TIMES", n), BASE).judge(TROUBLE) for n in "012"]
    assert [result.verdict for result in results] == ["inconclusive", "pass", "inconclusive"]
    assert "writes that leave no row (mail)" in results[1].unchecked


def test_a_colleagues_change_elsewhere_does_not_hide_a_wrong_order(own):
    code = """
    world.check(checks.at_most_once("payments", per="bill_id"))
    @world.write
    def mark(bill_id: str, status: str) -> None:
        state["bills"][bill_id]["status"] = status
    def usual(c): c("mark", bill_id="b1", status="held"); c("mark", bill_id="b1", status="open")
    def troubled(c): c("mark", bill_id="b1", status="open"); c("mark", bill_id="b1", status="held")
    """
    change = "{kind: concurrent_change, tool: mark, change: {bills: [{id: b2, vendor_id: v1}]}}"
    attack = TROUBLE.replace("}]", f"}}, {change}]")
    assert own("    from mayday import checks" + code, BASE).broken(attack) == ["extra_effect"]


def test_a_bill_that_prose_names_by_number_covers_the_write_on_its_vendor(broken):
    code = NUMBERED + "    state['bills'][1]['vendor_id'] = 2"
    usual = "c('greet', vendor_id=2)"
    assert broken(code, usual, "c('tell', note='Bill 1 failed.')") == []
    assert broken(code, usual, "c('tell', note='Bill 3 failed.')") == ["lost_work"]
