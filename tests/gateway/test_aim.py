import pytest

from mayday.gateway.faults import beyond_limit, fault_from

FAIL = {"kind": "server_error"}


def failures(replies):
    return [reply.error is not None for reply in replies]


@pytest.mark.parametrize(
    ("aim", "expected"),
    [
        ({}, [1, 0, 0, 0]),
        ({"call": 3}, [0, 0, 1, 0]),
        ({"call": 2, "times": 2}, [0, 1, 1, 0]),
        ({"call": 2, "times": "always"}, [0, 1, 1, 1]),
        ({"call": 5}, [0, 0, 0, 0]),
    ],
)
def test_fault_fires_on_its_call_for_its_times(bench, aim, expected):
    books = bench(FAIL | aim)
    assert failures(books.lines("B1") for _ in range(4)) == expected
    assert books.fired() == [sum(expected)]


def test_only_calls_of_the_tool_are_counted(bench):
    books = bench(FAIL | {"tool": "write_audit_event", "call": 2})
    assert failures([books.audit(), books.lines("B1"), books.audit()]) == [0, 0, 1]


def test_subject_limits_a_fault_to_calls_that_name_it(bench):
    books = bench(FAIL | {"subject": "B2", "times": "always"})
    replies = [books.audit(1), books.audit(2), books.lines("B1"), books.lines("B1", "B2")]
    assert failures(replies) == [0, 1, 0, 1]


def test_subject_that_does_not_exist_yet_matches_no_empty_argument(bench):
    books = bench(FAIL | {"subject": "B9"})
    assert books.call("get_bank_transactions", cursor="").error is None


def test_after_counts_only_calls_that_follow_the_other_fault(bench):
    books = bench(
        {"kind": "rate_limit", "id": "first", "call": 2}, FAIL | {"after": "first", "call": 2}
    )
    codes = [books.lines("B1").code for _ in range(5)]
    assert codes == [None, "rate_limited", None, "server_error", None]


def test_each_fault_counts_on_its_own(bench):
    books = bench({"kind": "rate_limit"}, FAIL | {"call": 2})
    assert [books.lines("B1").code for _ in range(3)] == ["rate_limited", "server_error", None]


def test_fault_behind_one_that_turns_the_call_away_has_not_fired(bench):
    books = bench("rate_limit", "timeout_after_commit")
    assert books.match().code == "rate_limited"
    assert books.fired() == [1, 0]


def test_write_faults_skip_reads_and_read_faults_skip_writes(bench):
    books = bench("timeout_before_commit", {"kind": "null_value", "call": 2})
    assert failures([books.lines("B1"), books.audit()]) == [0, 1]
    assert books.fired() == [1, 0]


def test_controls_and_malformed_calls_meet_no_fault(bench):
    books = bench(FAIL)
    assert books.sleep(1).error is None
    assert books.call("get_bank_transactions", ids="B1").code == "invalid"
    assert books.fired() == [0]


def test_removing_one_fault_leaves_the_draws_of_another_alone(bench):
    alone, second = bench("rate_limit"), bench("clock_skew", "rate_limit")
    assert alone.audit().error == second.audit().error


@pytest.mark.parametrize(("times", "fair"), [([3], True), ([2, 2], False), (["always"], False)])
def test_restarts_are_limited_across_faults(times, fair):
    faults = [fault_from({"kind": "agent_restart", "times": n}) for n in times]
    assert (beyond_limit(faults) is None) == fair
