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
