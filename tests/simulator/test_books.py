import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import Boolean, Column, MetaData, String, Table

from mayday.core.calls import Call
from mayday.core.errors import ToolError
from mayday.core.tools import Tool
from mayday.core.trace import Change
from mayday.simulator.books import SqlBooks, opaque_id
from mayday.simulator.keys import KeyPolicy
from mayday.simulator.tables import Tables, as_sql
from mayday.worlds.recon import models, tables

NOW = datetime(2026, 1, 1, tzinfo=UTC)
MODEL = MetaData()
Table(
    "notes",
    MODEL,
    Column("id", String, primary_key=True),
    Column("text", String),
    Column("done", Boolean),
)
TABLES = Tables(as_sql(MODEL))
FIRST = {"id": "a", "text": "first", "done": False}


def opened(**policy):
    books = SqlBooks(TABLES, 1, KeyPolicy(**policy))
    books.load({"notes": [FIRST]})

    def add(args, now):
        row = {"id": books.new_id("n"), "text": args["text"], "done": None}
        books.insert("notes", row)
        if args["text"] == "bad":
            raise ToolError("invalid", "no")
        return row["id"]

    for name in ("add", "append"):
        books.serve(Tool(name=name, effect="write", idempotency="key"), add)
    return closing(books)


def add(books, text="x", key=None, seconds=0, tool="add"):
    return books.execute(Call(tool, {"text": text, "key": key}), NOW + timedelta(seconds=seconds))


def test_starting_rows_are_no_change_and_belong_to_one_run():
    with opened() as one, opened() as other:
        add(one)
        assert other.snapshot() == {"notes": {"a": FIRST}}
        assert not other.changes()


@pytest.mark.parametrize("text", ["it's; --", 'a "b" \\', "naïve 💶", "a\0b", "0012", '{"a": 1}'])
def test_change_holds_the_row_as_it_was_saved(text):
    with opened() as books:
        key = add(books, text).value
        assert books.changes() == [Change("notes", key, None, books.snapshot()["notes"][key])]
        assert books.snapshot()["notes"][key]["text"] == text
        assert not books.changes()


def test_updates_and_deletes_are_logged_and_can_be_rewound():
    with opened() as books:
        books.transact(lambda: books.update("notes", "a", {"done": True}), NOW)
        books.transact(lambda: books.select("DELETE FROM notes RETURNING id"), NOW)
        updated, deleted = books.changes()
        assert updated.after["done"] is True
        assert (deleted.before, deleted.after) == (updated.after, None)
        books.apply([deleted.inverse(), updated.inverse()])
        assert books.snapshot() == {"notes": {"a": FIRST}}
        add(books)
        assert len(books.changes()) == 1


def test_write_that_fails_half_way_leaves_nothing():
    with opened() as books:
        assert add(books, "bad").code == "invalid"
        assert (books.snapshot(), books.changes()) == ({"notes": {"a": FIRST}}, [])


def test_used_key_replays_its_first_reply_for_that_tool_only():
    with opened() as books:
        first = add(books, key="k")
        assert add(books, "other", key="k") == first
        assert add(books, key="k", tool="append") != first
        assert len(books.changes()) == 2


def test_strict_books_refuse_a_key_with_other_arguments():
    with opened(other_arguments="error") as books:
        assert add(books, key="k") == add(books, key="k")
        assert add(books, "other", key="k").code == "invalid"


@pytest.mark.parametrize(("replay_errors", "code"), [(False, None), (True, "invalid")])
def test_rejected_write_uses_up_its_key_only_where_the_policy_says(replay_errors, code):
    with opened(replay_errors=replay_errors) as books:
        add(books, "bad", key="k")
        assert add(books, key="k").code == code


def test_key_is_forgotten_after_it_expires():
    with opened(expires_after_seconds=120) as books:
        first = add(books, key="k")
        assert add(books, key="k", seconds=120) == first
        assert add(books, key="k", seconds=121) != first


def test_order_of_ids_depends_on_the_seed_and_not_on_the_labels():
    assert {opaque_id("n", seed, "A") < opaque_id("n", seed, "B") for seed in range(9)} == {0, 1}


def test_books_that_were_closed_leave_nothing_to_the_next_and_cannot_reach_them():
    with opened() as first:
        add(first)
    first.close()
    with opened() as second, opened() as third:
        add(third)
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            add(first)
        assert (second.snapshot(), second.changes()) == ({"notes": {"a": FIRST}}, [])


def test_repeated_query_sees_every_kind_of_write_and_not_what_a_caller_did_to_its_rows():
    def texts():
        rows = books.select("SELECT text FROM notes ORDER BY text")
        return [row.pop("text") for row in rows]

    def abandoned():
        books.update("notes", "a", {"text": "lost"})
        assert texts() == ["lost", "x"]
        raise ToolError("invalid", "no")

    with opened() as books:
        assert texts() == texts() == ["first"]
        add(books)
        assert texts() == ["first", "x"]
        with pytest.raises(ToolError):
            books.transact(abandoned, NOW)
        assert texts() == ["first", "x"]
        books.apply([change.inverse() for change in books.changes()])
        assert texts() == ["first"]
        books.select("DELETE FROM notes RETURNING id")
        assert texts() == []


def test_sql_of_the_bundled_books_is_what_their_models_say():
    assert tables.SQL_FILE.read_text(encoding="utf-8") == models.SQL, "run `make docs`"
