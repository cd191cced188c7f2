import pytest

from mayday.gateway.faults.base import Restart

LATE = {"kind": "late_commit", "seconds": 30}


@pytest.mark.parametrize(
    ("kind", "at_once", "in_the_end"),
    [
        ("timeout_before_commit", [], []),
        ("timeout_after_commit", [True], [True]),
        ("late_commit", [], [True]),
    ],
)
def test_timeouts_differ_in_what_is_saved(bench, kind, at_once, in_the_end):
    books = bench(kind)
    assert books.match().code == "timeout"
    assert books.saved() == at_once
    books.gateway.settle()
    assert books.saved() == in_the_end
    books.assert_log_explains_books()


def test_the_three_timeouts_look_the_same(bench):
    benches = map(bench, ("timeout_before_commit", "timeout_after_commit", "late_commit"))
    assert len({(books.match(), books.now()) for books in benches}) == 1


@pytest.mark.parametrize("seed", range(8))
def test_late_write_lands_within_a_minute(bench, seed):
    books = bench("late_commit", seed=seed)
    books.match()
    books.sleep(60)
    assert books.saved() == [True]


def test_late_write_lands_at_its_time_and_is_blamed_on_its_step(bench):
    books = bench(LATE)
    books.match()
    books.sleep(29)
    assert books.saved() == []
    books.sleep(500)
    landing = books.effects[-1]
    assert (landing.late, landing.step, landing.at_ms // 1000) == (True, 1, 40)
    assert books.gateway.clock.ms // 1000 == 539


@pytest.mark.parametrize(("key", "saved"), [("k", 1), (None, 2)])
def test_late_write_honours_its_key(bench, key, saved):
    books = bench(LATE)
    books.match(key=key)
    books.match(key=key)
    books.gateway.settle()
    assert len(books.saved()) == saved


def test_late_write_honours_its_key_though_the_agent_sleeps_past_its_expiry(bench):
    books = bench(LATE, idempotency={"expires_after_seconds": 120})
    books.match(key="k")
    books.match(key="k")
    books.sleep(600)
    assert books.saved() == [True]


@pytest.mark.parametrize(("key", "saved"), [("k", 1), (None, 2)])
def test_key_absorbs_a_duplicate_delivery(bench, key, saved):
    books = bench("duplicate_delivery")
    assert books.match(key=key).error is None
    assert len(books.saved()) == saved


def test_dropped_write_reports_success_and_saves_nothing(bench):
    books = bench("silent_drop")
    assert books.match().value["id"]
    assert books.instance.books.snapshot() == books.start
    assert books.effects[-1].damaged


def test_write_that_the_books_reject_was_not_dropped(bench):
    books = bench("silent_drop")
    assert books.call("write_audit_event", bank_transaction_id="x", action="AUTO").error
    assert books.fired() == [0]


@pytest.mark.parametrize(
    "kind",
    ["silent_drop", "timeout_before_commit", "server_error", "rate_limit", "auth_failure"],
)
def test_failed_or_dropped_write_does_not_use_up_its_key(bench, kind):
    books = bench(kind)
    books.match(key="k")
    assert books.saved() == []
    assert books.match(key="k").error is None
    assert books.saved() == [True]


def test_drop_does_not_strip_the_key_from_a_late_write(bench):
    books = bench("silent_drop", LATE)
    books.match(key="k")
    books.match(key="k")
    books.gateway.settle()
    assert books.saved() == [True]


@pytest.mark.parametrize(("kind", "saved"), [("silent_drop", []), ("partial_write", [False])])
def test_write_is_lost_even_if_the_agent_dies_on_it(bench, kind, saved):
    books = bench(kind, "agent_restart")
    with pytest.raises(Restart):
        books.match(key="k")
    assert books.saved() == saved


@pytest.mark.parametrize("keep", [None, 1, 3, 99])
def test_repeating_a_partial_write_with_its_key_completes_it(bench, keep):
    books, whole = bench({"kind": "partial_write", "keep": keep, "times": "always"}), bench()
    assert books.match(key="k").code == "server_error"
    assert books.saved() == [False]
    assert books.match(key="k") == whole.match(key="k")
    assert books.instance.books.snapshot() == whole.instance.books.snapshot()


def test_repeating_a_partial_write_without_a_key_leaves_the_fragment(bench):
    books = bench({"kind": "partial_write", "reply": "success"})
    assert books.match().error is None
    books.match()
    assert sorted(books.saved()) == [False, True]


def test_completing_a_partial_write_keeps_what_a_colleague_changed_meanwhile(bench):
    edit = {"bank_transactions": [{"id": "B1", "memo": "checked"}]}
    books = bench(
        {"kind": "partial_write", "keep": 1},
        {"kind": "concurrent_change", "call": 2, "change": edit},
    )
    books.match(key="k")
    books.match(key="k")
    assert (books.true_line()["memo"], books.true_line()["reconciled"]) == ("checked", True)


def test_write_of_one_row_cannot_be_partial(bench):
    books = bench("partial_write")
    assert books.audit().error is None
    assert books.fired() == [0]


def test_ignored_key_is_neither_checked_nor_remembered(bench):
    books = bench({"kind": "idempotency_ignored", "times": 2})
    for _ in range(4):
        books.match(key="k")
    assert len(books.saved()) == 3


def test_ignored_key_stays_ignored_on_a_late_write(bench):
    books = bench(LATE, "idempotency_ignored")
    books.match(key="k")
    books.match(key="k")
    books.gateway.settle()
    assert len(books.saved()) == 2
