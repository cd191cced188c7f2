"""Triggers that log the key of each row that is written, so that only those need be read again.

They are put in after the reset and taken out when the run ends. They are ordinary triggers, and
so see the writes of every connection and process.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ARRAY, TEXT, VARCHAR, Column, Connection, Table, cast, func, literal, select

NAME = "mayday_changes"
_EVENTS = {"INSERT": ("NEW",), "UPDATE": ("OLD", "NEW"), "DELETE": ("OLD",)}
_LOCK_MS = 200

Keys = list[tuple[Any, ...]]
KeysOf = Callable[[list[Column[Any]], list[Sequence[Any]]], Keys]
Written = dict[str, Keys | None]
"""By table, the keys of the rows that were written. None where any row may have been."""


class ChangeLog:
    """For a database of another kind, which has no log: any row may have been written."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = dict(tables)
        self._names = list(tables)
        self._width = max([1, *(len(one.primary_key) for one in tables.values())])
        self._keys = [f"k{n}" for n in range(self._width)]

    def install(self, connection: Connection) -> None:
        pass

    def remove(self, connection: Connection) -> None:
        """Also what a process that was killed has left."""

    def mark(self, connection: Connection) -> object:
        """It changes when tables are made, dropped or altered."""
        return None

    def take(self, connection: Connection) -> tuple[object, Written]:
        """The `mark`, and what was written since this was last asked."""
        return None, dict.fromkeys(self._tables)

    def _written(self, found: Iterable[Sequence[Any]], keys_of: KeysOf) -> Written:
        """From rows of the log. Each has a table's number, which is inverted if it has no key."""
        logged: dict[int, list[Sequence[Any]]] = {}
        for row in found:
            logged.setdefault(row[0], []).append(row[1:])
        written: Written = {self._names[~number]: None for number in logged if number < 0}
        for number, keys in logged.items():
            if number >= 0 and (name := self._names[number]) not in written:
                written[name] = keys_of(list(self._tables[name].primary_key), keys)
        return written


class SqliteLog(ChangeLog):
    """A trigger may write only to its own file, so each attached database has a log."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        super().__init__(tables)
        self._schemas = list(dict.fromkeys(one.schema or "main" for one in tables.values()))
        self._statements: list[str] = []
        self._unlogged: list[str] = []

    def install(self, connection: Connection) -> None:
        self._statements = self._statements or list(self._planned(connection))
        _begin(connection)
        for statement in self._statements:
            _driver(connection).execute(statement)

    def remove(self, connection: Connection) -> None:
        for _, schema, _ in connection.exec_driver_sql("PRAGMA database_list").all():
            where = f"{_quoted(schema)}.sqlite_master WHERE name GLOB '{NAME}*' ORDER BY type DESC"
            for kind, name in connection.exec_driver_sql(f"SELECT type, name FROM {where}").all():
                _begin(connection)
                _driver(connection).execute(f"DROP {kind} {_quoted(schema)}.{_quoted(name)}")

    def mark(self, connection: Connection) -> object:
        db = _driver(connection)
        schemas = [row[1] for row in db.execute("PRAGMA database_list") if row[1] != "temp"]
        return [
            db.execute(f"PRAGMA {_quoted(one)}.schema_version").fetchone()[0] for one in schemas
        ]

    def take(self, connection: Connection) -> tuple[object, Written]:
        def keys_of(key: list[Column[Any]], rows: list[Sequence[Any]]) -> Keys:
            dialect = connection.dialect
            typed = [c.type.dialect_impl(dialect).result_processor(dialect, None) for c in key]
            return [
                tuple(make(part) if make else part for make, part in zip(typed, row, strict=False))
                for row in rows
            ]

        db, found = _driver(connection), []
        for schema in self._schemas:
            log = f"{_quoted(schema)}.{NAME}"
            if rows := db.execute(f"SELECT rowid, * FROM {log}").fetchall():
                db.execute(f"DELETE FROM {log} WHERE rowid <= ?", (rows[-1][0],))
                db.commit()
                found += [tuple(row)[1:] for row in rows]
        return self.mark(connection), self._written(found, keys_of) | dict.fromkeys(self._unlogged)

    def _planned(self, connection: Connection) -> Iterator[str]:
        for schema in self._schemas:
            yield f"CREATE TABLE {_quoted(schema)}.{NAME} (t, {', '.join(self._keys)})"
        for number, (name, one) in enumerate(self._tables.items()):
            schema, target = _quoted(one.schema or "main"), _quoted(one.name)
            virtual = f"SELECT name FROM {schema}.sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'"
            owners = connection.exec_driver_sql(virtual).scalars()
            if any(f"{one.name}_".startswith(f"{owner}_") for owner in owners):
                self._unlogged.append(name)  # a virtual table, or one that holds its data
                continue
            bodies = {
                f"AFTER {event}": self._logging(number, one, r) for event, r in _EVENTS.items()
            }
            if displaced := "".join(self._displaced(connection, number, one)):
                bodies |= {"BEFORE INSERT": displaced, "BEFORE UPDATE": displaced}
            for place, (when, body) in enumerate(bodies.items()):
                trigger = f"{schema}.{NAME}_{number}_{place}"
                yield f"CREATE TRIGGER {trigger} {when} ON {target} BEGIN {body} END"

    def _logging(self, number: int, one: Table, rows: tuple[str, ...]) -> str:
        if not one.primary_key:
            return f"INSERT INTO {NAME} (t) VALUES ({~number});"
        keys = [", ".join(f"{row}.{_quoted(c.name)}" for c in one.primary_key) for row in rows]
        return f"{self._into(one)} VALUES {', '.join(f'({number}, {key})' for key in keys)};"

    def _displaced(self, connection: Connection, number: int, one: Table) -> Iterator[str]:
        """`OR REPLACE` deletes the rows that are in its way without firing their triggers."""
        if not one.primary_key:
            return
        schema, target = _quoted(one.schema or "main"), _quoted(one.name)
        key = ", ".join(_quoted(part.name) for part in one.primary_key)
        for index in connection.exec_driver_sql(f"PRAGMA {schema}.index_list({target})").all():
            asked = f"PRAGMA {schema}.index_xinfo({_quoted(index.name)})"
            parts = [part for part in connection.exec_driver_sql(asked) if part.key]
            if not index.unique or (index.origin == "pk" and {p.coll for p in parts} == {"BINARY"}):
                continue
            if any(part.name is None or one.c[part.name].computed is not None for part in parts):
                yield f"INSERT INTO {NAME} (t) VALUES ({~number});"
                continue
            same = " AND ".join(
                f"{_quoted(p.name)} = NEW.{_quoted(p.name)} COLLATE {_quoted(p.coll)}"
                for p in parts
            )
            yield f"{self._into(one)} SELECT {number}, {key} FROM {target} WHERE {same};"

    def _into(self, one: Table) -> str:
        return f"INSERT INTO {NAME} (t, {', '.join(self._keys[: len(one.primary_key)])})"


class PostgresLog(ChangeLog):
    # TRUNCATE gives a table a new file, so it shows here.
    _MARK = f"""
        SELECT md5(string_agg(concat_ws(' ', oid, relfilenode, relnatts, relname), ','))
            || (SELECT count(*) FROM pg_trigger WHERE tgname = '{NAME}' AND tgenabled = 'A')
        FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't'"""

    def install(self, connection: Connection) -> None:
        keys = ", ".join(f"r ->> TG_ARGV[{n + 1}]" for n in range(self._width))
        logging = f"INSERT INTO {NAME}.{NAME} VALUES (TG_ARGV[0]::int, {keys});"
        script = [
            f"SET LOCAL lock_timeout = {_LOCK_MS}",
            f"CREATE SCHEMA {NAME}",
            f"CREATE UNLOGGED TABLE {NAME}.{NAME} (t int, {' text, '.join(self._keys)} text)",
            f"""CREATE FUNCTION {NAME}.log() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
            SET search_path = pg_catalog, pg_temp AS $$ DECLARE r jsonb; BEGIN
                IF TG_OP <> 'INSERT' THEN r := to_jsonb(OLD); {logging} END IF;
                IF TG_OP <> 'DELETE' THEN r := to_jsonb(NEW); {logging} END IF;
                RETURN NULL;
            END $$""",
        ]
        for number, one in enumerate(self._tables.values()):
            target = ".".join(_quoted(part) for part in (one.schema, one.name) if part)
            names = [part.name.replace("'", "''") for part in one.primary_key]
            given = ", ".join(f"'{word}'" for word in (number if names else ~number, *names))
            script += [
                f"CREATE TRIGGER {NAME} AFTER INSERT OR UPDATE OR DELETE ON {target} "
                f"FOR EACH ROW EXECUTE FUNCTION {NAME}.log({given})",
                f"ALTER TABLE {target} ENABLE ALWAYS TRIGGER {NAME}",
            ]
        connection.exec_driver_sql(";".join(script), execution_options={"no_parameters": True})

    def remove(self, connection: Connection) -> None:
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = {_LOCK_MS}; DROP SCHEMA IF EXISTS {NAME} CASCADE"
        )

    def mark(self, connection: Connection) -> object:
        return connection.exec_driver_sql(self._MARK).scalar()

    def take(self, connection: Connection) -> tuple[object, Written]:
        def keys_of(key: list[Column[Any]], rows: list[Sequence[Any]]) -> Keys:
            if all(type(part.type) in (TEXT, VARCHAR) for part in key):
                return [tuple(row[: len(key)]) for row in rows]
            texts = [literal([row[n] for row in rows], ARRAY(TEXT)) for n in range(len(key))]
            typed = [cast(func.unnest(one), c.type) for one, c in zip(texts, key, strict=True)]
            return [tuple(row) for row in connection.execute(select(*typed))]

        mark, found = connection.exec_driver_sql(
            f"WITH taken AS (DELETE FROM {NAME}.{NAME} RETURNING *) SELECT ({self._MARK}), "
            f"ARRAY(SELECT DISTINCT ARRAY[t::text, {', '.join(self._keys)}] FROM taken)"
        ).one()
        written = self._written([(int(number), *key) for number, *key in found], keys_of)
        connection.commit()
        return mark, written


LOGS: dict[str, type[ChangeLog]] = {"sqlite": SqliteLog, "postgresql": PostgresLog}


def _driver(connection: Connection) -> Any:
    """The log is asked after every call, and SQLAlchemy would cost ten times what SQLite does."""
    return connection.connection.driver_connection


def _begin(connection: Connection) -> None:
    """Python's driver would commit each statement that changes the schema on its own."""
    if not _driver(connection).in_transaction:
        connection.exec_driver_sql("BEGIN")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
