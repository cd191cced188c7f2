"""A user's state in a SQLAlchemy database."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, StaticPool, Table, event
from sqlalchemy.exc import SQLAlchemyError

from mayday.core.calls import Json, Row
from mayday.core.errors import InputError, WorldError
from mayday.core.trace import Change, State
from mayday.sdk.state import catalog
from mayday.sdk.state.aliases import text_of, without_stamps_since
from mayday.sdk.state.columns import schema_of
from mayday.sdk.state.counters import Counters
from mayday.sdk.state.keeper import Known, Layout, in_safe_order
from mayday.sdk.state.logs import LOGS, ChangeLog, Written

ROWS_A_RUN = 200
"""A reset is read in full once in as many runs as it has so many rows."""
_MOST_STARTS = 4
_FAILURES = (SQLAlchemyError, sqlite3.Error)


@dataclass
class _Usual:
    """What one reset gives."""

    rows: State
    made_at: float
    restamped: bool = False
    """Whether it has been seen to give them other stamps."""
    unread: int = 0
    """For how many more runs that is taken on trust, once it has given the same twice."""


class DatabaseKeeper:
    writable = True

    def __init__(self, engine: Engine) -> None:
        self._engine, url = engine, engine.url
        self.place = url.render_as_string(hide_password=True)
        if url.get_backend_name() == "sqlite":
            private = url.database in (None, "", ":memory:")
            self.place = "" if private else str(Path(url.database or "").resolve())
            if not private:  # a file that is wiped for each run need not outlast a power cut
                event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF"))
                engine.dispose()
        self._kind = LOGS.get(url.get_backend_name(), ChangeLog)
        self._tables: dict[str, Table] = {}
        self._log = self._kind({})
        self._logging = self._reshaped = self._stuck = False
        self._installed = False
        self._prepared_at = 0.0
        self._mark: object = None
        self._counters: Counters | None = None
        self._usual: dict[str, _Usual] = {}
        self._written: Written = {}
        """All that the latest run wrote, which the next reset has to put right."""
        self._known = Known({})
        self._only: sqlite3.Connection | None = None
        self._read_at: tuple[int, int] | None = None

    def prepare(self) -> None:
        self._prepared_at = time.time()
        self._installed |= bool(self.place)  # a process that was killed has left its triggers
        self.release()
        if self._counters:
            with self._reading() as connection:
                self._counters.rewind(connection)
                connection.commit()

    def compare(self, one: State, other: State) -> bool:
        with self._reading() as connection:
            self._counters = Counters(connection, self._tables, [one, other])
        return bool(self._counters) and one != other

    def start(self, reset: str) -> State:
        self.release()
        with self._reading() as connection:
            if self._reshaped or not self._tables:  # the reset may be what creates them
                self._reflect(connection)
                self._reshaped = False
            if self._counters:
                self._counters.clear(connection)
            self._known = Known(self._after_reset(connection, reset))
        self._written, self._read_at = {}, None
        return self._known.base

    def _after_reset(self, connection: Connection, reset: str) -> State:
        usual = self._usual.pop(reset, None)
        # Stamps have aliases only if they are those of this reset, or of the one before.
        if usual and usual.restamped and usual.rows is not self._known.base:
            usual = None
        if usual and usual.unread and self._is_put_right(connection, usual):
            usual.unread -= 1
        else:
            rows = {name: catalog.read_all(connection, one) for name, one in self._tables.items()}
            runs = sum(map(len, rows.values())) // ROWS_A_RUN
            if usual and (usual.rows == rows or (runs and self._alike(usual, usual.rows, rows))):
                usual.unread = runs
            else:
                usual = _Usual(rows, self._prepared_at)
        self._usual = dict([*self._usual.items(), (reset, usual)][-_MOST_STARTS:])
        return usual.rows

    def _is_put_right(self, connection: Connection, usual: _Usual) -> bool:
        left = self._read(connection, Known(usual.rows), self._written)
        return not left or self._alike(usual, [c.before for c in left], [c.after for c in left])

    def _alike(self, usual: _Usual, one: Json, other: Json) -> bool:
        """Whether they differ only in the stamps that the resets have made."""
        then, now = (without_stamps_since(usual.made_at, text_of(rows)) for rows in (one, other))
        usual.restamped |= then == now
        return then == now

    def watch(self) -> None:
        """Where triggers cannot be made or taken out, every table is read after every call."""
        with suppress(*_FAILURES), self._engine.begin() as connection:
            self._mark = self._log.mark(connection)
            if not self._stuck:
                self._installed = True
                self._log.install(connection)
                self._mark = self._log.mark(connection)
                self._logging = True

    def changes(self) -> list[Change]:
        if self._read_at is not None and self._read_at == self._count():
            return []
        with self._reading() as connection:
            written = self._logged(connection)
            changes = self._read(connection, self._known, written)
            driver = connection.connection.driver_connection
        for name, keys in written.items():
            earlier = self._written.setdefault(name, [])
            if keys is None or earlier is None:
                self._written[name] = None
            else:
                earlier += keys
        # A connection counts every change only where it is all that can reach the database.
        if not self.place and isinstance(self._engine.pool, StaticPool):
            self._only = driver if isinstance(driver, sqlite3.Connection) else None
            self._read_at = self._count()
        return changes

    def _logged(self, connection: Connection) -> Written:
        if self._logging:
            try:
                mark, written = self._log.take(connection)
                if mark == self._mark:
                    return written
            except _FAILURES:
                connection.rollback()
            self._logging, self._mark = False, None
        if (mark := self._log.mark(connection)) != self._mark:  # a tool has changed the schema
            self._reflect(connection)
            self._mark, self._reshaped = mark, True
        return dict.fromkeys([*self._tables, *self._known.base, *self._known.edits])

    def _read(self, connection: Connection, known: Known, written: Written) -> list[Change]:
        changes = []
        for name in filter(written.__contains__, self._tables | written):
            table, keys = self._tables.get(name), written[name]
            if table is None:
                changes += known.note_all(name, {})
            elif keys is None or (found := catalog.read_some(connection, table, keys)) is None:
                changes += known.note_all(name, catalog.read_all(connection, table))
            else:
                changes += known.note(name, found)
        return in_safe_order(changes)

    def _reflect(self, connection: Connection) -> None:
        self._tables = catalog.reflected(connection)
        self._log = self._kind(self._tables)

    def _count(self) -> tuple[int, int] | None:
        try:
            if self._only is None or self._only.in_transaction:
                return None
            (version,) = self._only.execute("PRAGMA schema_version").fetchone()
            return self._only.total_changes, version
        except sqlite3.Error:
            return None

    def row(self, table: str, key: str) -> Row | None:
        return self._known.row(table, key)

    def placed(self, table: str, row: Row) -> str | None:
        key = self._tables[table].primary_key
        if not key or any(row.get(column.name) is None for column in key):
            return None
        with self._refusals():
            held = {column.name: catalog.as_held(row[column.name], column) for column in key}
        return catalog.key_of(self._tables[table], held)

    def write(self, changes: Sequence[Change], apart: bool = False) -> None:
        with self._refusals(), self._engine.begin() as connection:
            for change in changes:
                catalog.write(connection, self._tables[change.table], change)
            if self._counters and any(change.before is None for change in changes):
                self._counters.clear(connection)

    def last_changes(self) -> list[Change]:
        return self.changes()

    def release(self) -> None:
        if not self._installed:
            return
        self._logging, self._read_at = False, None
        try:
            with self._engine.begin() as connection:
                self._log.remove(connection)
            self._installed = False
        except _FAILURES:
            # A transaction that a tool keeps open holds the tables. It is tried again later.
            self._stuck = True

    def describe(self) -> Layout:
        tables = self._tables
        schemas = {
            name: {
                "type": "object",
                "properties": {str(column.name): schema_of(column) for column in table.columns},
                "additionalProperties": False,
            }
            for name, table in tables.items()
        }
        keys = {name: table.primary_key.columns.keys() for name, table in tables.items()}
        generated = {
            name: tuple(str(column.name) for column in table.columns if _is_drawn(column))
            for name, table in tables.items()
        }
        return Layout(
            schemas, {n: str(key[0]) for n, key in keys.items() if len(key) == 1}, generated
        )

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (*_FAILURES, ValueError) as error:
            raise WorldError(f"cannot read the world's database: {_cause(error)}") from None

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, ValueError) as error:
            raise InputError(f"the database refuses this: {_cause(error)}") from None


def _is_drawn(column: Any) -> bool:
    """Whether its default is something that the database draws at random."""
    default = str(getattr(column.server_default, "arg", "")).lower()
    return "(" in default and any(word in default for word in ("random", "uuid", "ulid", "newid"))


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", None) or error)[:300]
