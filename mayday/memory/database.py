"""Opens the memory's database, and brings it up to this release's format."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, inspect, text
from sqlalchemy.exc import OperationalError

from mayday.core.bundled import bundled
from mayday.core.formats import NewerFormat

HEAD = "0003"
"""The newest migration."""
BUSY_SECONDS = 60

FULL = "the disk is full, or a quota is reached: free some space. What was stored before is kept"
BUSY = f"another program has held it for {BUSY_SECONDS} seconds"
_ADVICE = {
    "SQLITE_FULL": FULL,
    "SQLITE_IOERR_WRITE": FULL,
    "SQLITE_BUSY": BUSY,
    "SQLITE_READONLY": "this needs a home that you may write to",
    "SQLITE_READONLY_DIRECTORY": "this needs a home that you may write to",
}


class Database:
    """Transactions of the `writer` take turns. Those of the `reader` each see one moment."""

    identity = ""
    """Tells a server's database from any other that was used with the same home."""

    def __init__(self, place: str, engine: Engine) -> None:
        self.place = place
        self.writer = engine
        self.reader: Engine = engine.execution_options(only_reads=True)

    def open(self, create: bool) -> bool:
        """False if it is empty and stays so. One that is up to date is only read."""
        with self.reader.begin() as connection:
            revision = self._revision(connection)
        if not (revision or create):
            return False
        if revision < HEAD:
            self._upgrade(revision)
        return True

    def close(self) -> None:
        self.writer.dispose()
        self.reader.dispose()

    def explain(self, error: BaseException | None) -> str:
        advice = _ADVICE.get(getattr(error, "sqlite_errorname", ""))
        return f"{error}; {advice}" if advice else str(error)

    @staticmethod
    def only_reads(connection: Connection) -> bool:
        return "only_reads" in connection.get_execution_options()

    def _revision(self, connection: Connection) -> str:
        revision = ""
        if inspect(connection).has_table("alembic_version"):
            revision = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
        if revision > HEAD:
            raise NewerFormat(
                f"{self.place} was written by a newer MAYDAY; upgrade, or use another "
                + ("--home" if connection.dialect.name == "sqlite" else "--db")
            )
        return revision

    def _upgrade(self, revision: str) -> None:
        self._migrate(self.writer)

    def _migrate(self, engine: Engine) -> None:
        from alembic import command  # slow to import, and seldom needed
        from alembic.config import Config

        with engine.begin() as connection:
            if not self._revision(connection):  # again, since another may have come first
                self._prepare(connection)
            config = Config(attributes={"connection": connection})
            location = str(bundled("memory", "migrations")).replace("%", "%%")
            config.set_main_option("script_location", location)
            command.upgrade(config, HEAD)

    def _prepare(self, connection: Connection) -> None:
        """What an empty database needs before the first migration."""


class Sqlite(Database):
    """It has no write-ahead log, which could not be read on a full or read-only disk."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), _engine(str(path)))

    def _upgrade(self, revision: str) -> None:
        try:
            self._migrate(self.writer)
        except OperationalError as error:
            if not revision:
                raise
            self._read_from_a_copy(error)

    def _read_from_a_copy(self, error: OperationalError) -> None:
        """An older store that cannot be written is migrated in memory. Writing still fails."""
        self.reader = _engine(":memory:", poolclass=StaticPool)
        with closing(self.writer.raw_connection()) as old, self.reader.connect() as copy:
            old.backup(copy.connection.driver_connection)
        self._migrate(self.reader)

        @event.listens_for(self.writer, "begin", insert=True)
        def refuse(connection: Connection) -> None:
            raise error


def _engine(path: str, **settings: Any) -> Engine:
    url = URL.create("sqlite", database=path)
    engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, **settings)

    @event.listens_for(engine, "connect")
    def own_transactions(connection: sqlite3.Connection, record: object) -> None:
        connection.isolation_level = None

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer takes its lock at once, so that two processes queue up and neither is refused.
        connection.exec_driver_sql(
            "BEGIN" if Database.only_reads(connection) else "BEGIN IMMEDIATE"
        )

    return engine
