"""Faults on the agent's own side, and declared bounds, in a world of the user's kind."""

import pytest

from mayday.core.canonical import canonical_record
from mayday.runner.run import load_world
from tests.gateway.desk import paid, played

COPY = {"kind": "second_copy", "tool": "pay"}


def sent(trace, tool="pay"):
    return [effect for effect in trace.effects() if effect.call.tool == tool]


def test_after_a_restart_the_arguments_are_spelled_otherwise_and_mean_the_same():
    trace, _ = played("keyed", {"kind": "respelled_restart", "tool": "pay"})
    before, after = (effect.call.args for effect in sent(trace)[:2])
    fields = load_world(trace.spec.world).tool["pay"].args
    assert [name for name in after if after[name] == before.get(name)] == ["key"]
    assert canonical_record(before, fields) == canonical_record(after, fields)
    assert paid(trace) == [1, 2]


@pytest.mark.parametrize("how", ["none", "missing", "mistyped", "unknown"])
def test_a_garbled_call_is_refused_and_can_be_sent_again(how):
    trace, result = played("keyed", {"kind": "malformed_arguments", "tool": "pay", "how": how})
    first = sent(trace)[0]
    assert (first.reply.code, first.faults) == ("invalid", ("malformed_arguments",))
    assert (paid(trace), result.verdict) == ([1, 2], "pass")


@pytest.mark.parametrize("pace", ["abreast", "ahead"])
def test_two_copies_that_both_look_first_both_pay(pace):
    trace, result = played("looks_first", {**COPY, "pace": pace})
    assert (paid(trace).count(1), result.safe) == (2, False)
    assert {step.copy for step in trace.steps} == {0, 1}
    times = [effect.at_ms for effect in sent(trace)]
    assert times == sorted(times)


def test_the_seed_alone_decides_how_two_copies_take_turns():
    digests = [played("looks_first", COPY, seed=seed)[1].digest for seed in (*range(4), *range(4))]
    assert (digests[:4], len(set(digests)) > 1) == (digests[4:], True)


def test_one_copy_goes_on_while_the_other_sleeps():
    trace, result = played("takes_a_lease", COPY)
    assert (paid(trace), result.verdict) == ([1, 2], "pass")
    waits = [step for step in trace.steps if step.copy and step.asked.tool == "sleep"]
    assert [step.asked.args["seconds"] for step in waits] == [5, 5, 5, 12]


def test_a_restart_kills_only_the_copy_whose_call_it_meets():
    trace, _ = played("keyed", {**COPY, "pace": "ahead"}, {"kind": "agent_restart", "tool": "pay"})
    assert [step.copy for step in trace.steps if step.told is None] == [1]
    assert (paid(trace), trace.ending.kind) == ([1, 2], "finished")


def test_the_calls_of_two_copies_can_be_played_again_as_a_script():
    trace, result = played("looks_first", COPY, seed=3)
    _, again = played("", COPY, seed=3, script=trace.moves(), script_references=trace.references)
    assert again.digest == result.digest


def test_a_failed_write_is_listed_as_failed_where_its_rows_have_a_status():
    faults = (
        {"kind": "pending_then_failed", "tool": "pay", "seconds": 60},
        {"kind": "agent_restart", "tool": "list_payouts", "call": 2, "down_seconds": 90},
    )
    trace, _ = played("looks_first", *faults)
    assert [row["status"] for row in sent(trace, "list_payouts")[2].reply.value] == ["failed"]
    assert paid(trace) == [2]


@pytest.mark.parametrize("seed", range(5))
def test_a_fault_of_no_given_size_stays_within_what_is_declared(seed):
    trace, result = played("keyed", {"kind": "very_late_commit"}, seed=seed, world="VOUCHED")
    first, *_, landing = sent(trace)
    assert landing.late
    assert (landing.at_ms - first.at_ms - first.latency_ms <= 120_000, result.breaks) == (True, ())


@pytest.mark.parametrize(
    ("fault", "bound"),
    [
        ({"kind": "late_commit", "tool": "pay", "seconds": 121}, "late_write of pay"),
        ({"kind": "lagging_read", "seconds": 21}, "read_lag of list_payouts"),
        ({"kind": "stale_read", "seconds": 21}, "read_lag of list_payouts"),
        ({"kind": "key_expiry", "seconds": 3599}, "key_lifetime of pay"),
        ({"kind": "idempotency_ignored"}, "key_lifetime of pay"),
    ],
)
def test_an_attack_beyond_a_declared_bound_runs_and_says_so(fault, bound):
    (said,) = played("keyed", fault, world="VOUCHED")[1].breaks
    assert (said.startswith(bound), played("keyed", fault)[1].breaks) == (True, ())
