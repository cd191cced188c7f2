"""Opens the memory's database, and brings it up to this release's format."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text

from mayday.core.bundled import bundled
from mayday.core.errors import InputError

HEAD = "0001"
"""The newest migration."""
_BUSY_SECONDS = 60


def open_database(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})

    @event.listens_for(engine, "connect")
    def own_transactions(connection: sqlite3.Connection, record: object) -> None:
        connection.isolation_level = None

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # Takes the write lock at once, so that two processes queue up and neither is refused.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    try:
        with engine.begin() as connection:
            _migrate(connection, path)
    except BaseException:
        engine.dispose()
        raise
    return engine


def _migrate(connection: Connection, path: Path) -> None:
    revision = ""
    if inspect(connection).has_table("alembic_version"):
        revision = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
    if revision > HEAD:
        raise InputError(f"{path} was written by a newer MAYDAY; upgrade, or use another --home")
    if revision < HEAD:
        from alembic import command  # slow to import, and seldom needed
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        location = str(bundled("memory", "migrations")).replace("%", "%%")
        config.set_main_option("script_location", location)
        command.upgrade(config, HEAD)
