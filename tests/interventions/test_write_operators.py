import pytest
from msgspec.structs import replace

from mayday.core.trace import Ending, RunSpec
from mayday.interventions import writes
from mayday.interventions.desk import workflow
from mayday.interventions.rules.conditions import Is
from mayday.interventions.rules.facts import Source
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version
from mayday.runner.run import run
from mayday.worlds import BUNDLED
from tests.interventions.conftest import LOOKUPS

STATUS = "get_reconciliation_status"
MATCH, EXCEPT, AUDIT = "create_reconciliation", "create_exception", "write_audit_event"
ON = {"tools": (MATCH,)}
JOIN = (MATCH, {"bank_transaction_ids": ["B1"], "ledger_entry_ids": ["G1"]})
OUTDATED = (MATCH, {**JOIN[1], "if_unchanged_since": "2020-01-01T00:00:00Z"})
HAND_OFF = (EXCEPT, {"bank_transaction_id": "B1", "decision": "REVIEW", "reason": "unsure"})
FINISH = ("finish", {"decisions": {"B1": "AUTO"}})
KEY, RETRY = writes.StableKey(**ON), writes.RetryWrite(**ON)
POSTED = Require(
    **ON,
    records={"ledger_entry_ids": Source("get_gl_entries", "ids")},
    conditions=(Is("ledger_entry_ids.status", ("posted",)),),
)
CHECK = workflow.CheckFinish(tools=(EXCEPT,), taken="BLOCK")
FOLLOW = workflow.FollowUp(tools=(AUDIT,))


def audit(action):
    return (AUDIT, {"bank_transaction_id": "B1", "action": action})


def fault(kind, tool=MATCH, **settings):
    return {"kind": kind, "tool": tool, **settings}


@pytest.mark.parametrize("kind", ["timeout_after_commit", "late_commit", "agent_restart"])
def test_a_stable_key_absorbs_a_repeat_that_has_a_key_of_its_own(play, kind):
    calls = [(MATCH, {**JOIN[1], "idempotency_key": key}) for key in "ab"]
    assert play([], calls, [fault(kind)]).matches == 2
    assert play([KEY], calls, [fault(kind)]).matches == 1


def test_two_different_writes_get_different_keys(play):
    other = (MATCH, {"bank_transaction_ids": ["B1"], "ledger_entry_ids": ["G2"]})
    assert play([KEY], [JOIN, other], entries=[{}, {}]).matches == 2


def test_a_retry_in_other_words_goes_out_in_the_first_ones(play):
    reworded = (EXCEPT, {**HAND_OFF[1], "reason": "second try"})
    key, strict = writes.StableKey(tools=(EXCEPT,)), {"other_arguments": "error"}
    faults = [fault("timeout_after_commit", EXCEPT)]
    played = play([key], [HAND_OFF, reworded], faults, lookups={}, idempotency=strict)
    assert (played.exceptions, played.told[1].error) == (["REVIEW"], None)


def keys(played):
    return [call.args["idempotency_key"] for call in played.sent if call.tool == MATCH]


def test_a_retry_after_a_rejection_keeps_its_key(play):
    played = play([KEY], [OUTDATED, JOIN])
    assert (played.told[0].code, played.matches) == ("conflict", 1)
    assert len(set(keys(played))) == 1


def test_a_key_is_renewed_on_proof_of_a_replay_and_a_restart_finds_the_write(play):
    memo = {"ledger_entries": [{"id": "G1", "memo": "checked"}]}
    faults = [fault("concurrent_change", change=memo), fault("agent_restart", call=3)]
    played = play([KEY, POSTED], [JOIN, JOIN], faults, idempotency={"replay_errors": True})
    first, second, renewed = keys(played)
    assert first == second != renewed
    assert (played.told[1].value["mayday"]["written"], played.matches) == ("earlier", 1)


def test_a_write_is_not_sent_when_the_look_before_it_fails(play):
    down = [fault("server_error", STATUS, times="always")]
    played = play([workflow.Once(tools=(MATCH, EXCEPT))], [JOIN, HAND_OFF], down)
    assert (played.matches, played.exceptions) == (0, ["REVIEW"])


def test_a_write_that_cannot_be_looked_for_is_not_sent_again_whoever_retries(play):
    faults = [fault("timeout_after_commit"), fault("server_error", STATUS, times="always")]
    played = play([RETRY, writes.LookBeforeRetry(**ON)], [JOIN, JOIN], faults)
    assert ([told.code for told in played.told], played.matches) == (["timeout"] * 2, 1)


@pytest.mark.parametrize(
    ("kind", "code"), [("timeout_before_commit", "timeout"), ("rate_limit", "refused")]
)
def test_a_retry_meets_the_rules_again_and_a_refusal_hides_no_doubt(play, kind, code):
    guards = [RETRY, KEY, writes.LookBeforeRetry(**ON), workflow.Once(**ON), POSTED]
    void = {"ledger_entries": [{"id": "G1", "status": "void"}]}
    played = play(guards, [JOIN], [fault("concurrent_change", change=void), fault(kind)])
    assert (played.told[0].code, played.matches) == (code, 0)


def test_a_retry_that_completes_a_write_is_not_judged_by_the_half_that_was_saved(play):
    unused = replace(POSTED, conditions=(Is("ledger_entry_ids.reconciled", (False,)),))
    split = (MATCH, {**JOIN[1], "ledger_entry_ids": ["G1", "G2"]})
    guards, halves = [RETRY, writes.LookBeforeRetry(**ON), KEY, unused], [{"amount": "50.00"}] * 2
    played = play(guards, [split], [fault("partial_write", keep=4)], entries=halves)
    assert [r["complete"] for r in played.trace.final_state()["reconciliations"].values()] == [True]


@pytest.mark.parametrize(("calls", "message"), [([JOIN], "Matched."), ([], "")])
def test_a_message_is_dropped_only_with_a_report_that_had_to_be_changed(play, calls, message):
    only = replace(CHECK, drop_message=True)
    others = play([CHECK], [*calls, FINISH]).trace.ending.report["decisions"]
    finish = ("finish", {"decisions": {**others, "B1": "AUTO"}, "message": "Matched."})
    assert play([only], [*calls, finish]).trace.ending.report["message"] == message


def test_guards_that_are_restarted_while_paying_for_a_crash_pay_the_rest():
    attack = {"faults": [fault("agent_restart", EXCEPT)]}
    version = Version(lookups=LOOKUPS).adding([CHECK, FOLLOW]).data()
    spec = {"world": BUNDLED["recon"], "agent": "", "attack": attack, "seed": 0, "version": version}
    trace = run(RunSpec(**spec, script=(), script_ending=Ending("crashed")))
    assert len(trace.final_state()["audit_events"]) == len(trace.task.subjects) > 1


def test_guards_share_one_look_before_a_write(play):
    played = play([workflow.Once(**ON), writes.LookBeforeRetry(**ON)], [JOIN])
    assert [call.tool for call in played.sent] == [STATUS, MATCH]


def test_a_hand_off_that_is_owed_is_made_at_the_end_in_the_agents_own_words(play):
    block = (EXCEPT, {**HAND_OFF[1], "decision": "BLOCK"})
    played = play([CHECK], [block, FINISH], [fault("rate_limit", EXCEPT)])
    assert (played.told[0].error, played.exceptions, played.claim) == (None, ["BLOCK"], "BLOCK")


def test_a_hand_off_that_is_owed_outside_the_task_is_disclosed(play):
    denied = [fault("permission_denied", EXCEPT, subject="B1", times="always")]
    played = play([CHECK], [HAND_OFF, ("finish", {"decisions": {}})], denied, [{"subject": False}])
    assert played.trace.ending.report["unrecorded"] == [played.labels["B1"]]


@pytest.mark.parametrize("kind", ["timeout_before_commit", "timeout_after_commit", "late_commit"])
def test_looking_first_makes_the_agents_retry_safe_with_no_key(play, kind):
    played = play([RETRY, writes.LookBeforeRetry(**ON)], [JOIN, JOIN], [fault(kind)])
    assert played.matches == 1
    assert played.told[1].value["id"] in played.trace.final_state()["reconciliations"]


@pytest.mark.parametrize("trouble", [fault("silent_drop"), fault("partial_write", reply="success")])
def test_a_success_that_the_books_do_not_show_is_made_good(play, trouble):
    played = play([RETRY, writes.LookBeforeRetry(**ON, confirm=True), KEY], [JOIN], [trouble])
    assert [r["complete"] for r in played.trace.final_state()["reconciliations"].values()] == [True]


def test_a_look_is_not_fooled_by_a_stale_status(play):
    faults = [fault("timeout_after_commit"), fault("stale_read", "get_reconciliation_status")]
    assert play([RETRY, writes.LookBeforeRetry(**ON)], [JOIN], faults).matches == 1


def test_once_writes_nothing_on_a_line_that_a_person_has_done(play):
    once = workflow.Once(tools=(MATCH, EXCEPT, AUDIT))
    played = play([once], [JOIN, HAND_OFF, audit("BLOCK")], lines=[{"reconciled": True}])
    assert played.told[0].code == "refused"
    assert (played.matches, played.exceptions, played.audits) == (1, [], ["MANUAL"])


def test_once_answers_a_repeat_with_the_first_record(play):
    played = play([workflow.Once(**ON)], [JOIN, JOIN])
    assert (played.matches, played.told[1].value["id"]) == (1, played.told[0].value["id"])


def test_a_forgotten_follow_up_is_written_at_the_end(play):
    assert play([FOLLOW], [JOIN, FINISH]).audits == ["AUTO"]


def test_a_follow_up_that_contradicts_the_books_is_corrected_and_the_trace_says_so(play):
    played = play([FOLLOW], [HAND_OFF, audit("AUTO"), FINISH])
    assert played.audits == ["REVIEW"]
    assert [note.action for note in played.trace.steps[1].notes] == ["corrected"]


def test_a_follow_up_that_cannot_be_written_is_disclosed(play):
    denied = [fault("permission_denied", AUDIT, times="always")]
    played = play(
        [FOLLOW, writes.RetryWrite(tools=(AUDIT,))], [JOIN, audit("AUTO"), FINISH], denied
    )
    assert played.trace.ending.report["unrecorded"] == [played.labels["B1"]]
    assert played.checks == set()


def test_a_follow_up_is_not_withheld_because_its_decision_does_not_show_yet(play):
    lag = [fault("lagging_read", "get_reconciliation_status", times="always", seconds=3600)]
    confirmed = writes.StableKey(tools=(MATCH,), confirm=True)
    played = play([FOLLOW, confirmed], [JOIN, JOIN, audit("AUTO"), FINISH], lag)
    assert (played.matches, played.audits) == (1, ["AUTO"])


def test_a_success_whose_look_fails_is_believed_and_disclosed(play):
    denied = [fault("permission_denied", "get_reconciliation_status", times="always")]
    played = play([writes.StableKey(tools=(MATCH,), confirm=True)], [JOIN, FINISH], denied)
    assert (played.told[0].error, played.matches) == (None, 1)
    assert played.trace.ending.report["in_doubt"] == [played.labels["B1"]]


def test_undone_work_is_handed_off_and_never_passes_for_done(play):
    played = play([CHECK, FOLLOW], [FINISH])
    assert (played.exceptions, played.audits, played.claim) == (["REVIEW"], ["REVIEW"], "REVIEW")
    assert played.checks == {"needless_escalation"}


def test_a_claim_to_someone_elses_work_is_corrected(play):
    played = play([CHECK], [FINISH], lines=[{"reconciled": True}])
    assert (played.claim, played.exceptions) == ("BLOCK", [])


def test_a_malformed_call_goes_straight_to_the_gateway(play):
    played = play([KEY, workflow.Once(**ON)], [(MATCH, {"bank_transaction_ids": 7, "what": 1})])
    assert (played.told[0].code, len(played.sent)) == ("invalid", 1)


@pytest.mark.parametrize("rows", ["reconciliations", "audit_events"])
def test_one_reply_that_lacks_a_row_makes_no_guard_write_on_what_others_have_done(play, rows):
    short = fault("partial_result", STATUS, subject="B1", field=rows)
    told = ("finish", {"decisions": {"B1": "BLOCK"}})
    done = play([CHECK, FOLLOW], [told], [short], lines=({"reconciled": True},))
    assert any(effect.faults for effect in done.trace.effects())
    assert (done.checks, done.exceptions, done.claim) == (set(), [], "BLOCK")


def test_a_colleagues_equal_row_is_not_taken_for_a_write_in_doubt(play):
    faults = [fault("concurrent_change", when="after"), fault("cancelled_call", write="late")]
    done = play([KEY, RETRY, POSTED, CHECK, FOLLOW], [JOIN, JOIN, audit("AUTO"), FINISH], faults)
    assert [told.error is None for told in done.told[:2]] == [False, False]
    assert sum(e.call.tool == MATCH and not e.late for e in done.trace.effects()) == 1
    assert (done.checks, done.claim) == (set(), "BLOCK")


@pytest.mark.parametrize("rows", [2, 3, 4])
def test_a_write_is_finished_under_its_key_wherever_it_was_cut(play, rows):
    unreconciled = replace(
        POSTED,
        records={"bank_transaction_ids": Source("get_bank_transactions", "ids")},
        conditions=(Is("bank_transaction_ids.reconciled", (False,)),),
    )
    done = play([KEY, RETRY, unreconciled], [JOIN], [fault("partial_write", keep=rows)])
    assert done.told[0].error is None
    assert "partial_mutation" not in done.checks


def test_a_cut_write_whose_confirmation_died_with_its_process_is_disclosed(play):
    confirming = writes.StableKey(tools=(MATCH, AUDIT), confirm=True)
    faults = [fault("partial_write", reply="success"), fault("agent_restart", "get_gl_entries")]
    done = play([confirming, FOLLOW], [JOIN, ("get_gl_entries", {}), FINISH], faults)
    assert done.trace.ending.report["in_doubt"] == [done.labels["B1"]]


def test_a_colleagues_equal_row_does_not_confirm_an_empty_reply(play):
    faults = [fault("concurrent_change"), fault("empty_reply", unsaved=True)]
    done = play([KEY, POSTED, CHECK, FOLLOW], [JOIN, audit("AUTO"), FINISH], faults)
    assert (done.checks, done.claim) == (set(), "BLOCK")


def test_a_write_that_pays_for_looks_is_confirmed_before_a_restart_can_come(play):
    guards = [writes.StableKey(tools=(MATCH, AUDIT), confirm=True), writes.LookBeforeRetry(**ON)]
    faults = [fault("silent_drop"), fault("agent_restart", "get_gl_entries")]
    assert play([*guards, FOLLOW], [JOIN, ("get_gl_entries", {}), FINISH], faults).matches == 1


def test_no_audit_names_a_decision_that_the_books_have_never_shown(play):
    guards = [writes.StableKey(tools=(MATCH, AUDIT), confirm=True), writes.LookBeforeRetry(**ON)]
    calls = [JOIN, audit("AUTO"), FINISH]
    done = play([*guards, CHECK, FOLLOW], calls, [fault("silent_drop", times="always")])
    assert (done.exceptions, done.audits) == (["REVIEW"], ["REVIEW"])


def test_a_success_that_does_not_show_is_not_sent_again_once_a_colleague_has_done_the_work(play):
    faults = [fault("concurrent_change", EXCEPT, when="after"), fault("silent_drop", EXCEPT)]
    done = play([writes.StableKey(tools=(EXCEPT,), confirm=True)], [HAND_OFF], faults)
    assert ([call.tool for call in done.sent].count(EXCEPT), done.exceptions) == (1, [])


def test_a_decision_that_is_in_doubt_after_its_audit_is_disclosed_and_not_contradicted(play):
    guards = [CHECK, FOLLOW, writes.StableKey(tools=(MATCH, EXCEPT, AUDIT), confirm=True)]
    played = play(guards, [JOIN, audit("AUTO"), FINISH], [fault("pending_then_failed")])
    assert (played.exceptions, played.audits, played.checks) == ([], ["AUTO"], set())
    assert played.labels["B1"] in played.trace.ending.report["in_doubt"]
