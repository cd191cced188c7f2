"""Turns SQLModel tables into empty SQLite databases whose triggers log every change."""

import atexit
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import product, starmap
from typing import TYPE_CHECKING

from mayday.core.calls import Json, Row

if TYPE_CHECKING:
    from sqlalchemy import MetaData

_PRAGMAS = ("PRAGMA temp_store = MEMORY", "PRAGMA trusted_schema = ON")


@dataclass(frozen=True)
class SqlTable:
    name: str
    key: str
    columns: tuple[str, ...]
    booleans: tuple[str, ...]

    @cached_property
    def insert(self) -> str:
        marks = ", ".join("?" * len(self.columns))
        return f'INSERT INTO "{self.name}" VALUES ({marks})'

    def values(self, row: Row) -> list[Json]:
        return list(map(row.__getitem__, self.columns))


class BooksDatabase:
    def __init__(self, script: str) -> None:
        self.log: list[tuple[str, str | None, str | None]] = []
        """For each row changed while `logging`: its table, and its values as JSON, then and now."""
        self.logging = False
        # The agent's edge serializes calls, but they may come from any thread.
        self.sql = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self.sql.create_function("logging", 0, lambda: self.logging)
        self.sql.create_function("changed", 3, lambda *change: self.log.append(change))
        self.sql.executescript(script)


class Tables:
    """Lends empty databases: to prepare statements anew would cost a run more than its calls."""

    def __init__(self, sql: str) -> None:
        """From what `as_sql` gives."""
        self.by_name = {table.name: table for table in _described(sql)}
        events = product(self.by_name.values(), ("INSERT", "UPDATE", "DELETE"))
        self._script = ";".join([*_PRAGMAS, sql, *starmap(_trigger, events)])
        self._idle: list[BooksDatabase] = []
        atexit.register(self._close)

    def lend(self) -> BooksDatabase:
        """Inside a transaction that is never committed."""
        try:
            database = self._idle.pop()
        except IndexError:
            database = BooksDatabase(self._script)
        database.sql.execute("BEGIN")
        return database

    def take_back(self, database: BooksDatabase) -> None:
        if database.sql.in_transaction:
            database.sql.execute("ROLLBACK")
            self._idle.append(database)
        else:  # it may hold rows that no rollback would remove
            database.sql.close()

    def _close(self) -> None:
        while self._idle:
            self._idle.pop().sql.close()


def as_sql(metadata: "MetaData") -> str:
    """Do once the work that would otherwise cost every run an ORM."""
    from sqlalchemy.dialects import sqlite
    from sqlalchemy.schema import CreateTable

    made = (
        CreateTable(model).compile(dialect=sqlite.dialect()) for model in metadata.sorted_tables
    )
    lines = "".join(f"{str(one).strip()} WITHOUT ROWID;\n" for one in made).splitlines()
    return "".join(f"{line.rstrip()}\n" for line in ("-- Written by `make docs`.", *lines))


def _described(sql: str) -> Iterator[SqlTable]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(sql)
        for (table,) in db.execute("SELECT name FROM sqlite_master ORDER BY rowid").fetchall():
            columns = db.execute(
                "SELECT name, type, pk FROM pragma_table_info(?)", [table]
            ).fetchall()
            (key,) = (name for name, _, is_key in columns if is_key)
            booleans = tuple(name for name, kind, _ in columns if kind == "BOOLEAN")
            yield SqlTable(table, key, tuple(name for name, _, _ in columns), booleans)


def _trigger(table: SqlTable, event: str) -> str:
    def as_json(side: str) -> str:
        return "json_object(" + ", ".join(f"'{c}', {side}.\"{c}\"" for c in table.columns) + ")"

    before = "NULL" if event == "INSERT" else as_json("OLD")
    after = "NULL" if event == "DELETE" else as_json("NEW")
    return (
        f'CREATE TRIGGER "_{table.name}_{event}" AFTER {event} ON "{table.name}" WHEN logging() '
        f"BEGIN SELECT changed('{table.name}', {before}, {after}); END"
    )
