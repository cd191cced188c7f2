"""Faults that no reply owns up to: lag, lateness, forgotten keys, pending writes and cut lists."""

import json
from datetime import datetime

import pytest

ALWAYS = {"times": "always"}


def status(books, n=1):
    return books.call("get_reconciliation_status", bank_transaction_id=books.ids[f"B{n}"]).value


def test_a_lagging_read_hides_a_write_until_the_lag_has_passed_and_looks_fresh(bench):
    books = bench({"kind": "lagging_read", "seconds": 600, **ALWAYS})
    assert (status(books)["reconciliations"], books.fired()) == ([], [0])
    books.match()
    began, shown = books.now(), status(books)
    assert (shown["reconciliations"], books.fired()) == ([], [1])
    assert datetime.fromisoformat(shown["as_of"]) >= began
    books.sleep(600)
    assert len(status(books)["reconciliations"]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_very_late_write_looks_like_any_timeout_and_lands_after_the_first_minute(bench, seed):
    books = bench("very_late_commit", seed=seed)
    assert books.match() == bench("timeout_before_commit").match()
    books.sleep(80)
    assert books.saved() == []
    books.sleep(6 * 3600)
    assert books.saved() == [True]


def test_a_key_absorbs_repeats_until_it_expires_and_again_once_it_is_used_anew(bench):
    books = bench({"kind": "key_expiry", "seconds": 360})
    first = books.match(key="k")
    books.sleep(300)
    assert books.match(key="k") == first
    books.sleep(61)
    second = books.match(key="k")
    assert (second != first, books.match(key="k"), books.saved()) == (True, second, [True, True])


def test_a_late_write_meets_a_key_that_has_expired_meanwhile(bench):
    books = bench({"kind": "late_commit", "seconds": 900}, {"kind": "key_expiry", "seconds": 360})
    books.match(key="k")
    books.match(key="k")
    books.sleep(900)
    assert books.saved() == [True, True]


def test_a_pending_write_is_marked_wherever_it_shows_and_never_takes_effect(bench):
    books = bench({"kind": "pending_then_failed", "seconds": 120})
    told = books.match(key="k")
    assert (told.value["status"], books.match(key="k")) == ("pending", told)
    assert [row["status"] for row in status(books)["reconciliations"]] == ["pending"]
    assert (books.line()["reconciled"], books.saved()) == (False, [])
    books.sleep(120)
    assert status(books)["reconciliations"] == []
    assert "status" not in books.match(key="k").value
    assert books.saved() == [True]


@pytest.mark.parametrize(("unsaved", "saved"), [(False, [True]), (True, [])])
def test_an_empty_reply_says_nothing_of_the_write(bench, unsaved, saved):
    books = bench({"kind": "empty_reply", "unsaved": unsaved})
    reply = books.match()
    assert (reply.value, reply.error, books.saved()) == (None, None, saved)


def test_a_cut_reply_is_the_start_of_the_true_one(bench):
    books = bench("cut_reply")
    text, true = books.match().value, books.effects[-1].actual.value
    whole = json.dumps(true, separators=(",", ":"))
    assert whole.startswith(text)
    assert (0 < len(text) < len(whole), books.saved()) == (True, [True])


def test_a_truncated_list_has_no_total_and_no_next_page(bench):
    page = bench({"kind": "truncated_list", "keep": 1}, page_size=3).call("get_gl_entries").value
    assert (len(page["items"]), page["next_cursor"], "total" in page) == (1, None, False)


@pytest.mark.parametrize(("shift", "moved"), [("skip", -1), ("repeat", 1)])
def test_rows_shift_between_pages_and_the_total_moves_with_them(bench, shift, moved):
    def two_pages(books):
        first = books.call("get_gl_entries").value
        return first, books.call("get_gl_entries", cursor=first["next_cursor"]).value

    first, true = two_pages(bench(page_size=2))
    _, shown = two_pages(bench({"kind": "shifting_pages", "shift": shift}, page_size=2))
    wanted = true["items"][1:] if shift == "skip" else first["items"][-1:] + true["items"]
    assert (shown["items"], shown["total"]) == (wanted, true["total"] + moved)


@pytest.mark.parametrize(
    ("write", "at_once", "later"), [("saved", 1, 1), ("lost", 0, 0), ("late", 0, 1)]
)
def test_a_cancelled_write_may_land_or_not(bench, write, at_once, later):
    books = bench({"kind": "cancelled_call", "write": write})
    assert (books.match().code, len(books.saved())) == ("cancelled", at_once)
    books.sleep(300)
    assert len(books.saved()) == later
