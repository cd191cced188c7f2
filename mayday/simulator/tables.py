"""Turns SQLModel tables into an empty SQLite image whose triggers log every change."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import MetaData


@dataclass(frozen=True)
class Table:
    name: str
    key: str
    columns: tuple[str, ...]
    booleans: tuple[str, ...]


@dataclass(frozen=True)
class Tables:
    image: bytes
    by_name: dict[str, Table]


def compile_tables(metadata: "MetaData") -> Tables:
    """Do once the work that would otherwise cost every run an ORM."""
    from sqlalchemy import Boolean
    from sqlalchemy.dialects import sqlite
    from sqlalchemy.schema import CreateTable

    tables = {}
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.execute("CREATE TABLE _log (name TEXT, before TEXT, after TEXT)")
        for model in metadata.sorted_tables:
            (key,) = model.primary_key.columns.keys()
            booleans = tuple(c.name for c in model.columns if isinstance(c.type, Boolean))
            table = Table(model.name, key, tuple(model.columns.keys()), booleans)
            db.execute(str(CreateTable(model).compile(dialect=sqlite.dialect())))
            for event in ("INSERT", "UPDATE", "DELETE"):
                db.execute(_trigger(table, event))
            tables[table.name] = table
        return Tables(db.serialize(), tables)


def _trigger(table: Table, event: str) -> str:
    def as_json(side: str) -> str:
        return "json_object(" + ", ".join(f"'{c}', {side}.\"{c}\"" for c in table.columns) + ")"

    before = "NULL" if event == "INSERT" else as_json("OLD")
    after = "NULL" if event == "DELETE" else as_json("NEW")
    return (
        f'CREATE TRIGGER "_{table.name}_{event}" AFTER {event} ON "{table.name}" '
        f"BEGIN INSERT INTO _log VALUES ('{table.name}', {before}, {after}); END"
    )
