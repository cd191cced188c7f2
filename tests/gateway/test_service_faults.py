from datetime import datetime

import pytest

from mayday.gateway.faults.base import Restart

EDIT = {"ledger_entries": [{"id": "G1", "amount": "7.00"}]}


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("rate_limit", "rate_limited"),
        ("server_error", "server_error"),
        ("auth_failure", "unauthorized"),
        ("permission_denied", "forbidden"),
    ],
)
def test_refusal_meets_reads_and_writes_and_saves_nothing(bench, kind, code):
    books = bench({"kind": kind, "times": 2})
    assert [books.match().code, books.lines("B1").code] == [code, code]
    assert books.saved() == []


def test_rate_limit_says_how_long_to_wait(bench):
    assert bench({"kind": "rate_limit", "retry_after": 45}).audit().error.retry_after == 45


def test_server_error_may_follow_the_commit(bench):
    books = bench({"kind": "server_error", "after_commit": True})
    assert books.match().code == "server_error"
    assert books.saved() == [True]


def test_slow_reply_is_right_and_costs_virtual_time(bench):
    books = bench({"kind": "slow_reply", "seconds": 90})
    assert books.line() == books.true_line()
    assert books.effects[-1].latency_ms // 1000 == 90


def test_skew_moves_the_servers_clock_for_good_and_not_the_agents(bench):
    books = bench({"kind": "clock_skew", "seconds": 3600})
    books.audit()
    ahead = datetime.fromisoformat(books.lines("B1").value["as_of"]) - books.now()
    assert round(ahead.total_seconds()) == 3600


@pytest.mark.parametrize(("when", "seen"), [("before", True), ("after", False)])
def test_colleague_does_the_work_before_or_after_the_call(bench, when, seen):
    books = bench({"kind": "concurrent_change", "when": when})
    assert books.line()["reconciled"] == seen
    assert books.true_line()["reconciled"]
    assert {change.author for change in books.effects[-1].changes} == {"other"}


def test_colleague_with_nothing_left_to_do_has_not_fired(bench):
    books = bench({"kind": "concurrent_change", "when": "after", "subject": "B1"})
    books.match()
    assert books.fired() == [0]


@pytest.mark.parametrize("skew", [[], ["clock_skew"]])
@pytest.mark.parametrize("when", ["before", "after"])
def test_write_conflicts_only_if_its_rows_changed_after_the_read(bench, skew, when):
    books = bench(*skew, {"kind": "concurrent_change", "when": when, "change": EDIT})
    read = books.lines("B1").value["as_of"]
    assert books.match(2, if_unchanged_since=read).error is None
    assert books.match(1, if_unchanged_since=read).code == ("conflict" if when == "after" else None)


def test_late_write_conflicts_with_a_write_based_on_an_earlier_read(bench):
    books = bench({"kind": "late_commit", "seconds": 1})
    books.match()
    books.sleep(0.88)  # the next read happens in the very millisecond when the write is due
    page = books.lines("B1").value
    assert not page["items"][0]["reconciled"]
    assert books.match(if_unchanged_since=page["as_of"]).code == "conflict"


@pytest.mark.parametrize(("when", "saved"), [("before", []), ("after", [True])])
def test_restart_kills_the_agent_and_the_call_is_still_recorded(bench, when, saved):
    books = bench({"kind": "agent_restart", "when": when})
    with pytest.raises(Restart):
        books.match()
    assert books.saved() == saved
    assert books.effects[-1].faults == ("agent_restart",)
