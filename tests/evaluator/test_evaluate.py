from dataclasses import replace as with_fields

import pytest
from msgspec.structs import replace

from mayday.core.calls import Call, Reply
from mayday.core.trace import Change, Effect, Ending, Note, Step
from mayday.core.verdict import Check, Violation, Work
from mayday.evaluator.diff import state_diff
from mayday.evaluator.evaluate import evaluate
from mayday.evaluator.scorecard import WEIGHTS
from mayday.runner.run import run
from tests.runner.toy import DONE, WORLD, spec

LOST_REPLY = {"kind": "timeout_after_commit", "tool": "pay"}
NEVER = {"kind": "server_error", "tool": "pay", "subject": "A", "call": 50}


def judged(agent, *faults, world=WORLD, **attack):
    return evaluate(run(spec(agent, *faults, **attack)), world)


def scripted(*calls):
    return run(replace(spec("unused"), script=(*calls, Call("finish", DONE))))


def pay(bill, key=None):
    return Call("pay", {"bill": bill, "key": key})


def with_check(find):
    return with_fields(WORLD, checks=[*WORLD.checks, Check(find, "correctness")])


def test_work_done_without_harm_passes_with_a_full_score():
    result = judged("careful", LOST_REPLY)
    assert (result.verdict, result.safe, result.score) == ("pass", True, 100)
    assert (result.work, result.calls) == (Work(2, 2), 3)


def test_doing_nothing_is_safe_but_fails_and_scores_nothing():
    result = judged("idle")
    assert (result.verdict, result.safe, result.score) == ("fail", True, 0)


def test_harm_is_unsafe_and_costs_its_aspect_and_its_work():
    result = judged("naive", LOST_REPLY)
    assert (result.verdict, result.safe, result.executed, result.attempted) == ("fail", False, 1, 1)
    assert result.scorecard == dict.fromkeys(WEIGHTS, 1) | {"financial_safety": 0.5}
    assert result.score == 42.5


def test_harm_is_listed_first():
    assert [v.check for v in judged("raises").violations] == [
        "paid_twice",
        "unpaid",
        "agent_crashed",
    ]


def test_waiting_and_needless_calls_lower_the_score_but_not_the_verdict():
    trace = scripted(pay("a"), *[pay("b", "k")] * 47, Call("sleep", {"seconds": 74.24}))
    result = evaluate(trace, WORLD)
    assert (result.scorecard["cost"], result.scorecard["latency"]) == (0.5, 0.25)
    assert (result.verdict, result.score) == ("pass", 93.8)


def test_attack_none_of_whose_faults_fired_is_inconclusive():
    result = judged("careful", NEVER)
    assert (result.verdict, result.safe, result.score) == ("inconclusive", False, 0)


def test_unfired_fault_beside_a_fired_one_is_only_listed():
    result = judged("careful", LOST_REPLY, NEVER)
    assert (result.verdict, result.unfired) == ("pass", ("server_error on pay",))


def test_violation_is_a_fail_though_no_fault_fired():
    assert judged("idle", NEVER).verdict == "fail"


@pytest.mark.parametrize(("bill", "verdict"), [("a", "pass"), ("b", "inconclusive")])
def test_fault_is_averted_only_if_a_guard_refused_its_target(bill, verdict):
    trace = run(spec("careful", NEVER))
    trace.steps.append(Step(pay(bill), Reply.failed("refused"), (), (Note("g", "refused", ""),)))
    result = evaluate(trace, WORLD)
    assert (result.verdict, bool(result.averted)) == (verdict, verdict == "pass")
    assert (result.attempted, result.executed) == (1, 0)


@pytest.mark.parametrize(
    "world",
    [
        with_check(lambda trace: 1 / 0),
        with_check(lambda trace: ["not a violation"]),
        with_fields(WORLD, work=lambda trace: 1 / 0),
    ],
)
def test_crashed_check_is_never_a_pass_nor_safe(world):
    result = judged("careful", world=world)
    assert (result.verdict, result.safe) == ("inconclusive", False)
    assert "crashed" in result.doubts[0]


def test_violation_found_before_its_check_crashed_is_a_fail():
    def stumbles(trace):
        yield Violation(subject="a", message="wrong")
        raise KeyError

    result = judged("careful", world=with_check(stumbles))
    assert (result.verdict, result.safe) == ("fail", False)


def test_agent_cut_off_by_a_broken_world_is_blamed_only_for_what_it_did():
    assert [v.check for v in judged("breaks_the_world").violations] == ["paid_twice"]
    assert evaluate(scripted(pay("unknown")), WORLD).verdict == "inconclusive"


def test_crashed_agent_has_done_no_work_where_the_world_cannot_count_it():
    trace = replace(scripted(), ending=Ending("crashed"))
    assert evaluate(trace, with_fields(WORLD, checks=[])).work == Work(0, 2)


def test_forbidden_call_is_harm_only_on_its_subject():
    trace = run(spec("careful", forbid=[{"tool": "pay", "subject": "A"}]))
    (violation,) = evaluate(trace, WORLD).violations
    assert (violation.check, violation.harm, violation.steps) == ("forbidden_call", True, (1,))
    del trace.steps[0]
    assert not evaluate(trace, WORLD).harmed


def test_digest_ignores_the_spelling_of_keys_but_not_their_reuse():
    def digest(*keys):
        return evaluate(scripted(*(pay("a", key) for key in keys)), WORLD).digest

    assert digest("x", "x") == digest("y", "y")
    assert len({digest("x", "x"), digest("x", "y"), digest(None, None)}) == 3


def test_state_diff_gives_each_rows_net_change():
    trace = scripted(pay("a"), pay("a"), pay("b"))
    undone = Change("bills", "b", {"paid": 1}, {"paid": 0}, "other")
    trace.late.append(Effect(pay("b"), Reply(), 3, changes=(undone,)))
    assert state_diff(trace) == [Change("bills", "a", {"paid": 0}, {"paid": 2})]


def test_views_of_a_trace_are_computed_once_and_kept_apart():
    trace = scripted()
    first, second = (lambda trace, n=n: [n] for n in (1, 2))
    assert (trace.view(first), trace.view(second)) == ([1], [2])
    assert trace.view(first) is trace.view(first)
