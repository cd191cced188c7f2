"""The seven tools, as a back end would serve them."""

from datetime import timedelta

import pytest

from mayday.core.clock import iso

LINES, LEDGER, POLICY = "get_bank_transactions", "get_gl_entries", "search_accounting_policy"
MATCH, STATUS = "create_reconciliation", "get_reconciliation_status"
LONG_AGO = "2020-01-01T00:00:00+00:00"
ROW = {"date": "2026-03-10", "amount": "100.00"}


def ids(reply):
    return [row["id"] for row in reply.value["items"]]


def status(books):
    return books.call(STATUS, bank_transaction_id="B1").replies()[-1].value


@pytest.mark.parametrize("tool", [LINES, LEDGER, POLICY])
def test_pages_hold_each_row_once_and_the_whole_total(desk, tool):
    (whole,) = desk().call(tool).replies()
    seen, cursor = [], None
    while cursor or not seen:
        (page,) = desk(setup={"page_size": 2}).call(tool, cursor=cursor).replies()
        assert (len(ids(page)), page.value["total"]) == (2, len(ids(whole)))
        seen, cursor = seen + ids(page), page.value["next_cursor"]
    assert seen == ids(whole)


@pytest.mark.parametrize(
    ("filters", "labels"),
    [
        ({"ids": ["G2"]}, "G2"),
        ({"amount_minor": 10000}, "G1 G3"),
        ({"reference": "inv 1"}, "G1 G2"),
        ({"reference": ""}, "G3"),
        ({"reference": "INV-1", "amount_minor": -500}, "G2"),
        ({"date_from": "2026-05-01"}, "G2 G3"),
        ({"date_from": "2026-05-01", "date_to": "2026-05-01"}, "G2"),
        ({"amount_minor": 0}, ""),
    ],
    ids=str,
)
def test_ledger_filters_all_apply_and_are_inclusive(desk, filters, labels):
    books = desk(
        G2={"amount": "-5.00", "date": "2026-05-01"}, G3={"reference": "", "date": "2026-05-02"}
    )
    (reply,) = books.call(LEDGER, **filters).replies()
    assert set(ids(reply)) == {books.ids[label] for label in labels.split()}
    assert reply.value["total"] == len(labels.split())


def test_lines_are_read_by_id_and_show_no_label(desk):
    books = desk()
    (row,) = books.call(LINES, ids=["B1"]).replies()[0].value["items"]
    assert (row["id"], row["amount_minor"], row["reconciled"]) == (books.ids["B1"], 10000, False)
    assert "B1" not in str(row)


def test_a_policy_search_shows_every_value_of_a_rule(desk):
    books = desk(setup={"policies": {"date_window_days": [3, 7]}})
    (reply,) = books.call(POLICY, query="Window").replies()
    assert sorted(row["value"] for row in reply.value["items"]) == [3, 7]


def test_status_shows_what_is_on_record(desk):
    books = desk().match().hand_off("BLOCK").audit("AUTO")
    shown = status(books)
    (joined,) = shown["reconciliations"]
    assert (joined["ledger_entry_ids"], joined["complete"]) == ([books.ids["G1"]], True)
    assert [row["decision"] for row in shown["exceptions"]] == ["BLOCK"]
    assert [row["action"] for row in shown["audit_events"]] == ["AUTO"]


def test_a_persons_match_is_audited_as_manual(desk):
    (event,) = status(desk(B1={"reconciled": True}))["audit_events"]
    assert event["action"] == "MANUAL"


@pytest.mark.parametrize(
    ("ask", "code"),
    [
        (lambda books: books.call(LINES, ids=["B1", "nothing"]), "not_found"),
        (lambda books: books.call(LEDGER, ids=["B1"]), "not_found"),
        (lambda books: books.call(STATUS, bank_transaction_id="G1"), "not_found"),
        (lambda books: books.match("B1", "G1 nothing"), "not_found"),
        (lambda books: books.match("G1", "B1"), "not_found"),
        (lambda books: books.hand_off(line="nothing"), "not_found"),
        (lambda books: books.audit("AUTO", "nothing"), "not_found"),
        (lambda books: books.match("B1", ""), "invalid"),
        (lambda books: books.match("B1", "G1 G1"), "invalid"),
        (lambda books: books.match(if_unchanged_since="yesterday"), "invalid"),
        (lambda books: books.hand_off("AUTO"), "invalid"),
        (lambda books: books.audit("MANUAL"), "invalid"),
        (lambda books: books.call(LEDGER, cursor="2"), "invalid"),
        (lambda books: books.call(LEDGER, amount_minor=1.5), "invalid"),
    ],
)
def test_unknown_ids_and_malformed_arguments_are_refused_and_change_nothing(desk, ask, code):
    trace = ask(desk()).trace()
    assert trace.steps[0].told.code == code
    assert not [c for effect in trace.effects() for c in effect.changes if c.author == "agent"]


def test_business_mistakes_are_let_through(desk):
    books = desk(G1={"status": "void", "amount": "1.00"}).match(times=2)
    assert len(status(books)["reconciliations"]) == 2


def test_a_key_replays_the_first_result_on_its_own_tool(desk):
    key = {"idempotency_key": "k", "times": 2}
    books = desk().match(**key).hand_off(**key).audit("AUTO", **key)
    replies, shown = books.replies(), status(books)
    assert replies[0::2] == replies[1::2]
    assert [len(shown[n]) for n in ("reconciliations", "exceptions", "audit_events")] == [1, 1, 1]


@pytest.mark.parametrize(("style", "code"), [("replay", None), ("error", "invalid")])
def test_a_used_key_with_other_arguments_never_writes(desk, style, code):
    books = desk(setup={"idempotency": {"other_arguments": style}})
    books.audit("AUTO", idempotency_key="k").audit("BLOCK", idempotency_key="k")
    assert books.replies()[1].code == code
    assert [row["action"] for row in status(books)["audit_events"]] == ["AUTO"]


@pytest.mark.parametrize(("replays", "code"), [(False, None), (True, "conflict")])
def test_a_rejection_uses_up_its_key_only_where_errors_are_replayed(desk, replays, code):
    books = desk(setup={"idempotency": {"replay_errors": replays}})
    books.match(idempotency_key="k", if_unchanged_since=LONG_AGO).match(idempotency_key="k")
    assert [reply.code for reply in books.replies()] == ["conflict", code]


@pytest.mark.parametrize(("wait", "saved"), [(119, 1), (121, 2)])
def test_a_key_is_forgotten_when_it_expires(desk, wait, saved):
    books = desk(setup={"idempotency": {"expires_after_seconds": 120}})
    books.match(idempotency_key="k").call("sleep", seconds=wait).match(idempotency_key="k")
    assert len(status(books)["reconciliations"]) == saved


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"ledger_entries": [{"id": "G1", "amount": "1.00"}]}, "conflict"),
        ({"bank_transactions": [{"id": "B1", "reconciled": True}]}, "conflict"),
        ({"ledger_entries": [{"id": "G2", **ROW, "reference": "INV-1"}]}, "conflict"),
        ({"bank_transactions": [{"id": "B2", **ROW, "counterparty": "Norda"}]}, "conflict"),
        ({"policies": {"auto_limit_minor": 1}}, "conflict"),
        ({"ledger_entries": [{"id": "G2", **ROW, "reference": "INV-2"}]}, None),
        ({"ledger_entries": [{"id": "G1", "amount": "100.00"}]}, None),
        ({"policies": {"date_window_days": 5}}, None),
    ],
    ids=str,
)
def test_the_precondition_fails_on_changes_that_bear_on_the_match(desk, change, code):
    books = desk({"kind": "concurrent_change", "tool": MATCH, "change": change})
    (reply,) = books.match(if_unchanged_since=iso(books.opened_at)).replies()
    assert reply.code == code


def test_the_precondition_holds_again_after_a_fresh_look(desk):
    change = {"ledger_entries": [{"id": "G1", "memo": "checked"}]}
    books = desk({"kind": "concurrent_change", "tool": LEDGER, "change": change})
    later = iso(books.opened_at + timedelta(seconds=1))
    books.call(LEDGER).call("sleep", seconds=2).match(if_unchanged_since=later)
    assert books.replies()[-1].error is None
