"""A user's state in a SQLAlchemy database."""

import sqlite3
from collections.abc import Sequence
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Engine, MetaData, StaticPool, Table, event
from sqlalchemy.exc import SQLAlchemyError

from mayday.core.calls import Row
from mayday.core.errors import InputError, WorldError
from mayday.core.seeds import content_hash
from mayday.core.trace import Change, State
from mayday.sdk.state import numbered
from mayday.tools.values import from_json, to_json

MAX_ROWS = 10_000
_SCHEMAS: dict[Any, Row] = {
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    str: {"type": "string"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string", "format": "date-time"},
}


class DatabaseKeeper:
    writable = True

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._only: sqlite3.Connection | None = None
        self._read_at: tuple[int, int] | None = None
        url = engine.url
        self.place = url.render_as_string(hide_password=True)
        if url.get_backend_name() == "sqlite":
            private = url.database in (None, "", ":memory:")
            self.place = "" if private else str(Path(url.database or "").resolve())
            if not private:  # a file that is wiped for each run need not outlast a power cut
                event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF"))
                engine.dispose()

    @cached_property
    def _tables(self) -> dict[str, Table]:
        """Read after the first reset, which may be what creates them."""
        metadata = MetaData()
        metadata.reflect(self._engine)
        return {str(table.name): table for table in metadata.sorted_tables}

    @cached_property
    def _queries(self) -> dict[str, Any]:
        return {
            name: table.select().order_by(*table.primary_key).limit(MAX_ROWS + 1)
            for name, table in self._tables.items()
        }

    def read(self) -> State:
        try:
            with self._engine.connect() as connection:
                self._mark(connection.connection.driver_connection)
                found = {
                    name: to_json([dict(row) for row in connection.execute(query).mappings()])
                    for name, query in self._queries.items()
                }
        except (SQLAlchemyError, ValueError) as error:
            raise WorldError(f"cannot read the world's database: {_cause(error)}") from None
        for name in (name for name, rows in found.items() if len(rows) > MAX_ROWS):
            raise WorldError(f"{name} has over {MAX_ROWS:,} rows, the limit for a sandbox")
        return {
            name: dict(zip(numbered([self._key(name, row) for row in rows]), rows, strict=True))
            for name, rows in found.items()
        }

    def untouched(self) -> bool:
        return self._read_at is not None and self._read_at == self._counters()

    def _mark(self, connection: object) -> None:
        """A connection counts every change only where it is all that can reach the database."""
        alone = not self.place and isinstance(self._engine.pool, StaticPool)
        self._only = connection if alone and isinstance(connection, sqlite3.Connection) else None
        self._read_at = self._counters()

    def _counters(self) -> tuple[int, int] | None:
        try:
            if self._only is None or self._only.in_transaction:
                return None
            (version,) = self._only.execute("PRAGMA schema_version").fetchone()
            return self._only.total_changes, version
        except sqlite3.Error:
            return None

    def write(self, changes: Sequence[Change]) -> None:
        try:
            with self._engine.begin() as connection:
                for change in changes:
                    self._write(connection, self._tables[change.table], change)
        except (SQLAlchemyError, ValueError) as error:
            raise InputError(f"the database refuses this: {_cause(error)}") from None

    def describe(self) -> tuple[dict[str, Row], dict[str, str]]:
        schemas = {
            name: {
                "type": "object",
                "properties": {str(column.name): _schema(column) for column in table.columns},
                "additionalProperties": False,
            }
            for name, table in self._tables.items()
        }
        keys = {name: table.primary_key.columns.keys() for name, table in self._tables.items()}
        return schemas, {name: str(key[0]) for name, key in keys.items() if len(key) == 1}

    def _key(self, table: str, row: Row) -> str:
        key = self._tables[table].primary_key
        return "/".join(str(row[column.name]) for column in key) or content_hash(row)[:10]

    def _write(self, connection: Any, table: Table, change: Change) -> None:
        before, after = (_native(table, row) for row in (change.before, change.after))
        if change.before is not None:
            same = [column == before[column.name] for column in table.primary_key or table.columns]
            if change.after is not None and table.primary_key:
                changed = {name: new for name, new in after.items() if before.get(name) != new}
                if changed:
                    connection.execute(table.update().where(*same).values(changed))
                return
            # With no key, equal rows go together, so all but one are put back.
            for _ in range(connection.execute(table.delete().where(*same)).rowcount - 1):
                connection.execute(table.insert().values(before))
        if change.after is not None:
            connection.execute(table.insert().values(after))


def _python_type(column: Column[Any]) -> Any:
    try:
        kind = column.type.python_type
    except NotImplementedError:
        return Any
    return Any if kind in (dict, object) else kind


def _schema(column: Column[Any]) -> Row:
    schema = dict(_SCHEMAS.get(_python_type(column), {}))
    if schema and column.nullable and not column.primary_key:
        schema["type"] = [schema["type"], "null"]
    return schema


def _native(table: Table, row: Row | None) -> dict[str, Any]:
    return {
        name: value if value is None else from_json(value, _python_type(table.columns[name]))
        for name, value in (row or {}).items()
    }


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", None) or error)[:300]
