"""Books in an in-memory SQLite database, with a log of every row that changes."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import repeat

from msgspec import json

from mayday.core.calls import Call, Json, Reply, Row
from mayday.core.errors import ToolError
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Change, State
from mayday.simulator.keys import KeyPolicy, Keys
from mayday.simulator.tables import SqlTable, Tables

Handler = Callable[[Row, datetime], Json]
"""A tool's code: from its arguments and the time to its reply. It may raise `ToolError`."""

_CLOSED = sqlite3.connect(":memory:", check_same_thread=False)
_CLOSED.close()


class SqlBooks:
    """Like a real back end, it refuses what is malformed and lets business mistakes through."""

    def __init__(self, tables: Tables, seed: int, keys: KeyPolicy) -> None:
        self._lender = tables
        self._database = tables.lend()
        self._db = self._database.sql
        self._selected: dict[str, dict[tuple[Json, ...], list[Row]]] = {}
        """What each query answered, by its values, since a table that it names was written."""
        self._tables = tables.by_name
        self._seed = seed
        self._keys = Keys(keys)
        self._serving: dict[str, tuple[Tool, Handler]] = {}
        self._issued: Counter[str] = Counter()
        self._pending: list[Change] = []
        self.history: list[tuple[datetime, Change]] = []

    def serve(self, tool: Tool, handler: Handler) -> None:
        self._serving[tool.name] = (tool, handler)

    def load(self, rows: Mapping[str, Iterable[Row]]) -> None:
        """Put in the starting rows, unlogged."""
        for table, new in rows.items():
            self._insert(self._tables[table], new)

    def execute(self, call: Call, now: datetime) -> Reply:
        tool, handler = self._serving[call.tool]
        args = {name: value for name, value in call.args.items() if value is not None}

        def attempt() -> Reply:
            try:
                if tool.effect == "read":
                    return Reply(handler(args, now))
                return Reply(self.transact(lambda: handler(args, now), now))
            except ToolError as error:
                return Reply.failed(error.code, error.message, error.retry_after)

        return self._keys.once(tool, call, now, attempt)

    def transact(self, write: Callable[[], Json], now: datetime) -> Json:
        """Make a write whole or not at all, and note when its rows changed."""
        database = self._database
        self._db.execute("SAVEPOINT write")
        database.log, database.logging = [], True
        try:
            result = write()
        except BaseException:
            self._selected.clear()
            self._db.execute("ROLLBACK TO write")
            raise
        finally:
            database.logging = False
            self._db.execute("RELEASE write")
        for name, old, new in database.log:
            table = self._tables[name]
            before = _typed(table, json.decode(old)) if old else None
            after = _typed(table, json.decode(new)) if new else None
            change = Change(name, str((after or before or {})[table.key]), before, after)
            self._pending.append(change)
            self.history.append((now, change))
        return result

    def changes(self) -> Sequence[Change]:
        pending, self._pending = self._pending, []
        return pending

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            table = self._tables[change.table]
            self._forget(table.name)
            self._db.execute(f'DELETE FROM "{table.name}" WHERE "{table.key}" = ?', [change.key])
            if change.after is not None:
                self._insert(table, [change.after])

    def snapshot(self) -> State:
        return {
            name: {
                str(row[table.key]): _typed(table, row)
                for row in self.select(f'SELECT * FROM "{name}" ORDER BY "{table.key}"')
            }
            for name, table in self._tables.items()
        }

    def close(self) -> None:
        if self._db is not _CLOSED:
            self._db = _CLOSED  # it goes on to other books, where no stray call must reach it
            self._selected.clear()
            self._lender.take_back(self._database)

    def select(self, sql: str, values: Sequence[Json] = ()) -> list[Row]:
        """The rows are the caller's to change."""
        if (answers := self._selected.get(sql)) is None:
            answers = self._selected[sql] = {}
        if (rows := answers.get(given := tuple(values))) is None:
            cursor = self._db.execute(sql, given)
            rows = answers[given] = cursor.fetchall()
            if rows:
                names = [column[0] for column in cursor.description]
                rows[:] = map(dict, map(zip, repeat(names), rows))
            if not sql.startswith("SELECT"):
                self._selected.clear()
        return list(map(dict.copy, rows))

    def insert(self, table: str, row: Row) -> None:
        self._insert(self._tables[table], [row])

    def update(self, table: str, key: str, fields: Row) -> None:
        columns = ", ".join(f'"{column}" = ?' for column in fields)
        sql = f'UPDATE "{table}" SET {columns} WHERE "{self._tables[table].key}" = ?'
        self._forget(table)
        self._db.execute(sql, [*fields.values(), key])

    def new_id(self, prefix: str) -> str:
        self._issued[prefix] += 1
        return opaque_id(prefix, self._seed, self._issued[prefix])

    def _insert(self, table: SqlTable, rows: Iterable[Row]) -> None:
        self._forget(table.name)
        self._db.executemany(table.insert, map(table.values, rows))

    def _forget(self, table: str) -> None:
        for sql in [sql for sql in self._selected if table in sql]:
            del self._selected[sql]


def opaque_id(prefix: str, seed: int, name: object) -> str:
    """An id that says nothing of its row. Sorting by it gives a seeded order."""
    return f"{prefix}_{content_hash(seed, prefix, name)[:10]}"


def _typed(table: SqlTable, row: Row) -> Row:
    for column in table.booleans:
        if row[column] is not None:
            row[column] = bool(row[column])
    return row
