"""Winds a database's sequences back before each reset, so that the ids they give repeat."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, Table, func, select, text

from mayday.core.trace import State

_SEQUENCES = """
    SELECT s.seqrelid::bigint, s.seqstart, pg_sequence_last_value(s.seqrelid),
        CASE WHEN n.nspname <> current_schema() THEN n.nspname || '.' ELSE '' END || c.relname,
        a.attname
    FROM pg_sequence s
    LEFT JOIN LATERAL (
        SELECT refobjid AS tab, refobjsubid AS col FROM pg_depend
        WHERE objid = s.seqrelid AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
        UNION ALL
        SELECT d.adrelid, d.adnum FROM pg_depend p JOIN pg_attrdef d ON d.oid = p.objid
        WHERE p.refobjid = s.seqrelid AND p.classid = 'pg_attrdef'::regclass
        LIMIT 1
    ) used ON true
    LEFT JOIN pg_class c ON c.oid = used.tab
    LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_attribute a ON a.attrelid = used.tab AND a.attnum = used.col
    WHERE s.seqincrement > 0 AND has_sequence_privilege(s.seqrelid, 'UPDATE')
        AND has_sequence_privilege(s.seqrelid, 'SELECT')"""


@dataclass(frozen=True)
class _Counter:
    number: int
    """PostgreSQL's id of the sequence."""
    first: int
    last: int | None
    table: str | None
    column: str | None


class Counters:
    """Each goes back to just above the highest value in the rows that the reset keeps."""

    def __init__(self, connection: Connection, tables: Mapping[str, Table], resets: list[State]):
        self._tables = tables
        self._floors: dict[_Counter, int] = {}
        for counter in _counters(connection, tables):
            held = [_values(state, counter) for state in resets]
            kept = set.intersection(*held)
            if counter.column and all(type(value) is int for value in kept):
                self._floors[counter] = max([counter.first - 1, *map(int, kept)])
            elif counter.column and not kept:
                self._floors[counter] = counter.first - 1
            else:  # nothing shows which of its values are in use
                self._floors[counter] = counter.last or counter.first - 1

    def __bool__(self) -> bool:
        return bool(self._floors)

    def rewind(self, connection: Connection) -> None:
        for counter, floor in self._floors.items():
            if connection.dialect.name == "sqlite":
                self._set_in_sqlite(connection, counter, floor)
                continue
            # A reset that makes its tables anew has made a new sequence too.
            connection.execute(
                text("SELECT setval(seqrelid, :to, :used) FROM pg_sequence WHERE seqrelid = :id"),
                {
                    "to": max(floor, counter.first),
                    "used": floor >= counter.first,
                    "id": counter.number,
                },
            )

    def clear(self, connection: Connection) -> None:
        """Move each past the rows that were put in with ids of their own."""
        if connection.dialect.name == "sqlite":  # it does so by itself
            return
        for counter in self._floors:
            table = self._tables.get(counter.table or "")
            if table is not None and [counter.column] == table.primary_key.columns.keys():
                top = connection.scalar(select(func.max(table.c[str(counter.column)])))
                if type(top) is int:
                    connection.execute(
                        text(
                            "SELECT setval(seqrelid, :top) FROM pg_sequence WHERE seqrelid = :id "
                            "AND :top > coalesce(pg_sequence_last_value(seqrelid), seqstart - 1)"
                        ),
                        {"top": top, "id": counter.number},
                    )

    def _set_in_sqlite(self, connection: Connection, counter: _Counter, floor: int) -> None:
        table = self._tables[str(counter.table)]
        schema = connection.dialect.identifier_preparer.quote_identifier(table.schema or "main")
        setting = f"UPDATE {schema}.sqlite_sequence SET seq = ? WHERE name = ?"
        connection.exec_driver_sql(setting, (floor, table.name))


def _counters(connection: Connection, tables: Mapping[str, Table]) -> list[_Counter]:
    if connection.dialect.name == "postgresql":
        return [_Counter(*row) for row in connection.exec_driver_sql(_SEQUENCES)]
    found = []
    for name, table in tables.items() if connection.dialect.name == "sqlite" else ():
        schema = connection.dialect.identifier_preparer.quote_identifier(table.schema or "main")
        asked = (
            f"SELECT 1 FROM {schema}.sqlite_master WHERE name = ? AND sql LIKE '%AUTOINCREMENT%'"
        )
        if len(table.primary_key) == 1 and connection.exec_driver_sql(asked, (table.name,)).first():
            found.append(_Counter(0, 1, None, name, table.primary_key.columns.keys()[0]))
    return found


def _values(state: State, counter: _Counter) -> set[int | str]:
    values = (row.get(counter.column or "") for row in state.get(counter.table or "", {}).values())
    return {value for value in values if isinstance(value, int | str)}
