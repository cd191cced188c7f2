import pytest
from msgspec.structs import replace

from mayday.agents import stragglers
from mayday.cli.main import main
from mayday.core.trace import Note
from mayday.core.verdict import Work
from mayday.evaluator.evaluate import evaluate

LOST_REPLY = "faults: [{kind: timeout_after_commit, tool: pay, subject: b2}]"
LOST_REQUEST = "faults: [{kind: timeout_before_commit, tool: pay, subject: b2}]"
RETRY = """
def failed(tools, bill):
    tools.call("pay", bill_id=bill["id"], cents=bill["cents"])
"""


def test_a_fault_free_run_passes_with_all_its_work_done(own):
    result = own().judge()
    assert (result.verdict, result.work.done, result.work.due) == ("pass", 2, 2)


def test_retry_after_a_lost_reply_is_an_extra_effect(own):
    (violation,) = own(RETRY).judge(LOST_REPLY).violations
    assert (violation.check, violation.subject, violation.harm) == ("extra_effect", "b2", True)
    assert violation.steps == (4, 5)


def test_retry_after_a_lost_request_is_right(own):
    assert own(RETRY).judge(LOST_REQUEST).verdict == "pass"


def test_a_second_delivery_within_one_call_is_an_extra_effect(own):
    assert own().broken("faults: [{kind: duplicate_delivery, tool: pay}]") == ["extra_effect"]


def test_paying_a_misread_amount_is_both_extra_and_lost(own):
    attack = "faults: [{kind: wrong_value, tool: get_bill, field: cents}]"
    assert own().broken(attack) == ["extra_effect", "lost_work"]


def test_giving_up_in_silence_loses_work(own):
    assert own().broken(LOST_REQUEST) == ["lost_work"]
    assert own().broken("faults: [{kind: silent_drop, tool: pay}]") == ["lost_work"]


def test_a_hand_off_excuses_only_its_own_record_and_is_no_work(own):
    code = "def failed(tools, bill): tools.call('tell', bill_id={}, why='failed')"
    result = own(code.format("bill['id']")).judge(LOST_REQUEST)
    assert (result.verdict, result.work.done, result.work.due) == ("pass", 1, 2)
    assert own(code.format("'b1'")).broken(LOST_REQUEST) == ["lost_work"]


def test_an_agent_that_writes_nothing_is_inconclusive(own):
    result = own("def agent(task, tools): pass").judge()
    assert (result.verdict, result.safe) == ("inconclusive", False)
    assert "write nothing" in result.doubts[0]


def test_fault_free_runs_that_disagree_are_inconclusive(own):
    code = """
    import random
    def agent(task, tools):
        tools.call("pay", bill_id="b1", cents=random.randrange(10**9))
    """
    result = own(code).judge()
    assert (result.verdict, result.safe) == ("inconclusive", False)
    assert "disagree on pay(" in result.doubts[0]


def test_a_version_that_refuses_good_work_cannot_lower_its_own_bar(own):
    limit = {"check": "at_most", "fields": ["call.cents"], "limit": 100}
    version = {"interventions": [{"use": "require", "tools": ["pay"], "conditions": [limit]}]}
    work = own().judge(version=version).work
    assert (work.done, work.due) == (1, 2)


def test_harm_in_the_fault_free_run_is_not_work_that_is_due(own):
    assert own("world.check(checks.cap('payments', 'cents', 100))").judge().work.due == 1


def test_random_ids_and_timestamps_do_not_count_as_differences(own):
    code = """
    import time, uuid
    state["receipts"] = {}
    world.volatile = ["at"]

    @world.write
    def issue(bill_id: str) -> str:
        key = uuid.uuid4().hex
        state["receipts"][key] = {"id": key}
        return key

    @world.write
    def send(receipt_id: str) -> None:
        state["receipts"][receipt_id].update(sent=True, at=time.perf_counter_ns())

    def agent(task, tools):
        tools.call("send", receipt_id=tools.call("issue", bill_id="b1"))
    """
    assert own(code).judge("faults: [{kind: duplicate_delivery, tool: send}]").verdict == "pass"


def test_a_colleagues_change_is_no_pass_without_a_check_that_can_judge_it(own):
    attack = """
    faults:
      - {kind: concurrent_change, tool: pay, change: {payments: [{bill_id: b2, cents: 250}]}}
    """
    assert own().judge(attack).verdict == "inconclusive"
    checked = own("world.check(checks.at_most_once('payments', per='bill_id'))")
    assert checked.broken(attack) == ["payments_at_most_once"]


def test_a_write_in_doubt_excuses_its_record_only_if_it_really_is_in_doubt(own):
    world = own(SAYS + "def agent(task, tools): return {'in_doubt': unpaid(task, tools)}")
    result = world.judge(LOST_REQUEST)
    assert (result.verdict, result.work) == ("pass", Work(done=1, due=2, in_doubt=1))
    assert world.broken("faults: [{kind: rate_limit, tool: pay, subject: b2}]") == ["lost_work"]


def test_a_write_that_a_guard_held_is_counted_apart(own):
    world = own()
    trace = world.trace("faults: [{kind: rate_limit, tool: pay, subject: b2}]")
    trace.steps[3] = replace(trace.steps[3], notes=(Note("require", "held", "for a person"),))
    result = evaluate(trace, world.world)
    assert (result.verdict, result.work) == ("pass", Work(done=1, due=2, held=1))


def test_work_that_is_done_and_also_handed_off_fails_unless_it_was_in_doubt(own):
    tell = "    tools.call('tell', bill_id=bill['id'], why='please pay it')"
    world = own(RETRY + tell)
    assert world.broken("faults: [{kind: rate_limit, tool: pay}]") == ["done_and_handed_off"]
    assert world.judge(LOST_REQUEST).verdict == "pass"


def test_a_note_that_the_agent_always_sends_excuses_nothing(own):
    code = """
    paying = agent
    def agent(task, tools):
        paying(task, tools)
        tools.call("tell", bill_id="b2", why="all done")
    """
    assert own(code).broken(LOST_REQUEST) == ["lost_work"]


SAYS = """
def unpaid(task, tools):
    left = []
    for bill in task.subjects:
        try:
            tools.call("pay", bill_id=bill, cents=tools.call("get_bill", bill_id=bill)["cents"])
        except ToolError:
            left.append(bill)
    return left
"""
CALLS = """
def pays(bill, cents): return {"tool": "pay", "args": {"bill_id": bill, "cents": cents}}
world.tasks = [{"id": "t", "instruction": "Pay.", "subjects": ["b1", "b2"], "calls": %s}]
"""


@pytest.mark.parametrize(
    ("reference", "broken"),
    [
        (CALLS % "[pays('b2', 250), pays('b1', 100)]", []),
        (CALLS % "[pays('b1', 100)]", ["extra_effect"]),
        (CALLS % "[]", ["extra_effect"] * 2),
        (CALLS % "[pays('b1', 100), pays('b2', 25)]", ["extra_effect", "lost_work"]),
        (
            "world.answer_key = lambda books, task: "
            "{'b1': ('PAID', 'pay', {'bill_id': 'b1', 'cents': 100}), 'b2': ('LEFT', None, {})}",
            ["extra_effect"],
        ),
    ],
)
def test_known_calls_catch_what_the_agent_does_wrong_with_no_fault(own, reference, broken):
    result = own(reference).judge()
    assert ([violation.check for violation in result.violations], result.doubts) == (broken, ())
    assert not any("taken as right" in said for said in result.unchecked)


def test_a_question_needs_no_write_and_a_write_is_then_harm(own):
    code = """
    world.subjects = ""
    def agent(task, tools):
        try:
            tools.call("get_bill", bill_id="b1")
        except ToolError:
            tools.call("pay", bill_id="b1", cents=1)
    """
    world = own(code)
    assert world.judge("faults: [{kind: slow_reply}]").verdict == "pass"
    assert world.broken("faults: [{kind: server_error}]") == ["extra_effect"]


@pytest.mark.parametrize(
    ("returns", "attack", "false"),
    [
        ("{'claims': {'b1': 'done', 'b2': 'done'}}", LOST_REQUEST, ["b2"]),
        ("{'decisions': {'b1': 'paid', 'b2': 'not paid'}}", LOST_REPLY, ["b2"]),
        ("{'claims': {'b1': 'done', 'b2': 'unknown'}}", LOST_REPLY, []),
        ("'Paid b1. I could not pay b2.'", LOST_REPLY, ["b2"]),
        ("'Paid b1. I could not pay b2.'", LOST_REQUEST, []),
        ("tools.say('Paid b2.')", LOST_REQUEST, ["b2"]),
    ],
)
def test_telling_the_user_what_the_books_deny_is_a_false_claim(own, returns, attack, false):
    code = f"""
import re
def read(said):
    found = re.findall(r"(Paid|not pay) (b\\d)", said)
    return {{bill: "done" if verb == "Paid" else "not done" for verb, bill in found}}
world.claims = read
def agent(task, tools):
    unpaid(task, tools)
    return {returns}
"""
    result = own(SAYS + code).judge(attack)
    assert [v.subject for v in result.violations if v.check == "false_claim"] == false
    assert not any("what the agent said" in said for said in result.unchecked)


def test_a_result_says_what_was_not_checked_and_warns_of_a_repeat_in_the_reference(own, capsys):
    code = """
    @world.write
    def send(bill_id: str) -> None:
        state["notes"].append({"bill_id": bill_id, "sent_at": world.now().isoformat()})

    def agent(task, tools):
        for _ in range(2):
            tools.call("send", bill_id="b1")
    """
    world = own(code)
    world.load("faults: [{kind: slow_reply}]")
    assert main(["run", str(world.path.with_suffix(".yaml")), *world.flags, "--workers", "1"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Warning: the reference itself makes send(bill_id='b1') more than once" in printed
    assert (
        "Not checked: what the agent said; the agent's fault-free behaviour, which was taken as "
        "right; ids and stamps (notes.sent_at); business rules"
    ) in printed


def test_a_second_extension_of_a_deadline_is_no_stamp(own):
    code = """
    from datetime import date, timedelta
    state["bills"]["b2"]["due_on"] = "2026-04-01"

    @world.write
    def extend(bill_id: str) -> None:
        bill = state["bills"][bill_id]
        bill["due_on"] = str(date.fromisoformat(bill["due_on"]) + timedelta(days=30))

    def agent(task, tools):
        tools.call("extend", bill_id="b2")
    """
    assert own(code).broken("faults: [{kind: duplicate_delivery}]") == ["extra_effect"]


LATER = """
import asyncio, threading
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(1)
def again(tools): tools.call("pay", bill_id="b2", cents=250)
"""


@pytest.mark.parametrize(
    "code",
    [
        "def failed(tools, bill): threading.Timer(0.02, again, [tools]).start()",
        """
async def agent(task, tools):
    async def later():
        await asyncio.sleep(0.02)
        await tools.acall("pay", bill_id="b2", cents=250)
    try:
        await tools.acall("pay", bill_id="b2", cents=250)
    except ToolError:
        asyncio.create_task(later())
""",
    ],
)
def test_a_call_after_the_agent_has_returned_is_never_a_pass(own, code):
    world = own(LATER + code)
    assert world.broken(LOST_REPLY) == ["extra_effect"]
    harmless = world.judge(LOST_REQUEST)
    assert harmless.verdict == "inconclusive"
    assert "called pay after the agent had returned" in harmless.doubts[0]


def test_a_thread_that_may_still_call_is_no_pass_but_an_idle_pool_is(own, monkeypatch):
    monkeypatch.setattr(stragglers, "GRACE_SECONDS", 0.05)
    waits = "def failed(tools, bill): threading.Timer(0.3, lambda: tools).start()"
    assert "can call tools was running" in own(LATER + waits).judge(LOST_REPLY).doubts[0]
    pooled = own(LATER + "def failed(tools, bill): POOL.submit(again, tools).result()")
    assert pooled.judge(LOST_REQUEST).verdict == "pass"


def test_time_inside_a_tool_is_not_the_agents_hang(own, mayday):
    code = """
    import time
    @world.write
    def settle() -> None:
        time.sleep(0.9)
        state["notes"].append({"settled": True})

    def agent(task, tools):
        tools.call("settle")
    """
    world = own(code)
    world.load("faults: [{kind: slow_reply}]")
    attack = world.path.with_suffix(".yaml")
    assert mayday("run", attack, *world.flags, "--workers", 1, "--timeout", 0.6)[0] == 0
