"""The tables of a database, in every schema, and the reading and writing of their rows."""

import gc
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from sqlalchemy import (
    JSON,
    ClauseElement,
    Column,
    Connection,
    Executable,
    MetaData,
    Table,
    Uuid,
    bindparam,
    cast,
    func,
    inspect,
    literal,
    or_,
    select,
    tuple_,
)
from sqlalchemy.dialects.postgresql import JSON as PostgresJSON
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.exc import SAWarning
from sqlalchemy.ext.compiler import compiles

from mayday.core.calls import Json, Row
from mayday.core.seeds import content_hash
from mayday.core.trace import Change
from mayday.sdk.state.columns import bound, is_hex_uuid, native, shown
from mayday.sdk.state.keeper import Found, as_rows, numbered
from mayday.sdk.state.logs import NAME

_KEYS_AT_ONCE = 400
_NOT_THE_USERS = ("information_schema", "temp", NAME)
_PARTITIONS = """
    SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relispartition OR EXISTS (
        SELECT FROM pg_depend
        WHERE objid = c.oid AND classid = 'pg_class'::regclass AND deptype = 'e'
    )"""


def reflected(connection: Connection) -> dict[str, Table]:
    """Each after those that it refers to. Outside the default schema, one is `schema.table`."""
    metadata, dialect = MetaData(), connection.dialect.name
    default, skipped = connection.dialect.default_schema_name or "main", set()
    # What MySQL and Oracle call schemas are other people's databases.
    names = inspect(connection).get_schema_names() if dialect in ("sqlite", "postgresql") else []
    if dialect == "postgresql":  # a partition's rows show in its parent; an extension has its own
        skipped = {tuple(row) for row in connection.exec_driver_sql(_PARTITIONS)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SAWarning)  # of types and indexes that it does not know
        for schema in [None, *(n for n in names if n not in (default, *_NOT_THE_USERS))]:
            metadata.reflect(connection, schema=schema)
        ordered = metadata.sorted_tables
    tables: dict[str, Table] = {}
    for table in ordered:
        schema = table.schema or default
        if table.name != NAME and (schema, table.name) not in skipped:
            tables.setdefault(str(table.name if schema == default else table.fullname), table)
    if not connection.dialect.supports_native_uuid:
        _recall_uuids(tables.values())
    return tables


def _recall_uuids(tables: Iterable[Table]) -> None:
    """Such a database holds a UUID as 32 characters. Only the user's own `Table` says that it is
    one, which tools and agents then spell with hyphens, and nothing leads from an engine to that.
    """
    hexes = [column for table in tables for column in table.columns if is_hex_uuid(column.type)]
    declared = [one for one in gc.get_objects() if type(one) is Table] if hexes else []
    for column in hexes:
        name, names = column.table.name, set(column.table.columns.keys())
        alike = (one for one in declared if one.name == name and set(one.columns.keys()) == names)
        if any(isinstance(one.columns[column.name].type, Uuid) for one in alike):
            column.type = Uuid(native_uuid=False)


def read_all(connection: Connection, table: Table) -> dict[str, Row]:
    rows = _rows(table, connection.execute(table.select().order_by(*table.primary_key)))
    return dict(zip(numbered([key_of(table, row) for row in rows]), rows, strict=True))


def read_some(
    connection: Connection, table: Table, keys: Sequence[tuple[Any, ...]]
) -> Found | None:
    """None if they cannot be told apart by their keys."""
    key = list(table.primary_key)
    asked = as_rows([{c.name: shown(v) for c, v in zip(key, one, strict=True)} for one in keys])
    if any(None in row.values() for row in asked):  # SQLite allows that
        return None
    distinct = {key_of(table, row): one for row, one in zip(asked, keys, strict=True)}
    rows, waiting = [], iter(distinct.values())
    while some := list(islice(waiting, _KEYS_AT_ONCE)):
        given = [one[0] for one in some] if len(key) == 1 else some
        rows += _rows(table, connection.execute(_by_keys(table), {"keys": given}))
    found = {key_of(table, row): row for row in rows}
    if len(found) < len(rows):
        return None
    return {key: None for key in distinct if key not in found} | found


@lru_cache(maxsize=256)
def _by_keys(table: Table) -> Executable:
    key = list(table.primary_key)
    among = (key[0] if len(key) == 1 else tuple_(*key)).in_(bindparam("keys", expanding=True))
    return table.select().where(among).order_by(*key)


def key_of(table: Table, row: Row) -> str:
    if not table.primary_key:
        return content_hash(row)[:10]
    return "/".join(str(row[column.name]) for column in table.primary_key)


def as_held(value: Json, column: Column[Any]) -> Json:
    """The value as it will be read back."""
    return as_rows([{"": shown(native(value, column.type))}])[0][""]


def write(connection: Connection, table: Table, change: Change) -> None:
    before, after = change.before, change.after
    if before is not None:
        same = [
            _equals(column, before[column.name]) for column in table.primary_key or table.columns
        ]
        if after is not None and table.primary_key:
            changed = {name: new for name, new in after.items() if before.get(name) != new}
            if values := _values(
                table, {n: v for n, v in changed.items() if not table.c[n].primary_key}
            ):
                connection.execute(table.update().where(*same).values(values))
            return
        # With no key, equal rows go together, so all but one are put back.
        for _ in range(connection.execute(table.delete().where(*same)).rowcount - 1):
            _insert(connection, table, before)
    if after is not None:
        _insert(connection, table, after)


def _insert(connection: Connection, table: Table, row: Row) -> None:
    values = _values(table, row)
    if not any((identity := table.c[name].identity) and identity.always for name in values):
        connection.execute(table.insert().values(values))
        return
    names = connection.dialect.identifier_preparer
    columns = ", ".join(names.quote(name) for name in values)
    head = f"INSERT INTO {names.format_table(table)} ({columns}) OVERRIDING SYSTEM VALUE"
    connection.execute(_Prefixed(head, select(*values.values())))


class _Prefixed(Executable, ClauseElement):
    """SQLAlchemy has no words for giving a value to a column that is always generated."""

    inherit_cache = False

    def __init__(self, head: str, query: Any) -> None:
        self.head, self.query = head, query


@compiles(_Prefixed)
def _compiled(statement: _Prefixed, compiler: Any, **options: Any) -> str:
    return f"{statement.head} {compiler.process(statement.query, **options)}"


def _values(table: Table, row: Row) -> dict[str, Any]:
    """The database works out its generated columns."""
    columns = ((table.c[name], value) for name, value in row.items())
    return {c.name: bound(value, c) for c, value in columns if c.computed is None}


def _equals(column: Column[Any], value: Json) -> Any:
    if isinstance(column.type, JSON):  # which has no equality of its own
        jsonb = cast(column, JSONB) == literal(value, JSONB)
        stored = func.json(column) == func.json(literal(value, column.type))
        same = jsonb if isinstance(column.type, PostgresJSON) else stored
        return or_(same, column.is_(None)) if value is None else same
    return column.is_(None) if value is None else column == bound(value, column)


def _rows(table: Table, found: Iterable[Sequence[Any]]) -> list[Row]:
    names = [str(name) for name in table.columns.keys()]  # noqa: SIM118
    return as_rows([dict(zip(names, map(shown, row), strict=True)) for row in found])
