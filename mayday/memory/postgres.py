"""Memory in PostgreSQL, which campaigns on several machines may share."""

import os
import re
import time
from typing import Any
from uuid import uuid4

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown, TextLoader
from sqlalchemy import Connection, Engine, create_engine, event, text

from mayday.core.errors import InputError
from mayday.memory.address import BAD_URL, VARIABLE, Address
from mayday.memory.database import BUSY, BUSY_SECONDS, FULL, Database

RECONNECT_SECONDS = 120
"""How long a server that was there may be away, as for a restart."""

_LOCK = int.from_bytes(b"mayday")
_DEFAULTS = {
    "application_name": "mayday",
    # So that a link that went dead in silence is noticed within about a minute.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
# A schema of its own keeps it clear of an application's tables and migrations.
_SCHEMA = "SET LOCAL search_path = mayday"
_READ = f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_SCHEMA}"
# Writers queue up, as in SQLite. One that froze loses its turn before the others give up.
_WRITE = (
    f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_SCHEMA}; "
    f"SET LOCAL lock_timeout = '{BUSY_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{BUSY_SECONDS * 3 // 4}s'; "
    f"SELECT pg_advisory_xact_lock({_LOCK})"
)
_ADVICE = {"53100": FULL, "55P03": BUSY}
_ESCAPE = "\uffff"
_ESCAPED = re.compile(f"{_ESCAPE}([0{_ESCAPE}])")


class _TextOut(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, so that is spelled with a character meant for such use."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0"))


class _TextIn(TextLoader):
    def load(self, data: Buffer) -> str:
        return _ESCAPED.sub(lambda m: "\0" if m[1] == "0" else _ESCAPE, bytes(data).decode())


class Postgres(Database):
    def __init__(self, address: Address) -> None:
        self._patience = 0
        try:
            given = conninfo_to_dict(address.with_password)
        except (psycopg.Error, ValueError):
            raise InputError(f"{BAD_URL}, and with only settings that libpq knows") from None
        waiting = {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": 10}
        self._settings: dict[str, Any] = _DEFAULTS | waiting | given | {"client_encoding": "UTF8"}
        super().__init__(str(address), self._made_engine())

    def open(self, create: bool) -> bool:
        if not super().open(create):
            return False
        with self.reader.begin() as connection:
            self.identity = connection.execute(text("SELECT id FROM identity")).scalar_one()
        self._patience = RECONNECT_SECONDS
        return True

    def explain(self, error: BaseException | None) -> str:
        told = " ".join(str(error).strip().split("\n")[0].split())
        if advice := _ADVICE.get(getattr(error, "sqlstate", None) or ""):
            told += f"; {advice}"
        elif "no password supplied" in told:
            told += f"; set PGPASSWORD, or put the URL with its password in {VARIABLE}"
        return told

    def _prepare(self, connection: Connection) -> None:
        encoding = connection.scalar(text("SHOW server_encoding"))
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise InputError(f"{self.place} is in {encoding}; create a database in UTF8")
        # IF NOT EXISTS would need the right to create one, even where it has been made for us.
        if not connection.scalar(text("SELECT to_regnamespace('mayday')")):
            connection.execute(text("CREATE SCHEMA mayday"))
        connection.execute(text("CREATE TABLE identity (id text)"))
        connection.execute(text("INSERT INTO identity VALUES (:id)"), {"id": uuid4().hex})

    def _made_engine(self) -> Engine:
        engine = create_engine("postgresql+psycopg://", creator=self._connect, pool_pre_ping=True)

        @event.listens_for(engine, "begin")
        def begin(connection: Connection) -> None:
            connection.exec_driver_sql(_READ if self.only_reads(connection) else _WRITE)

        return engine

    def _connect(self) -> psycopg.Connection[Any]:
        deadline, pause = time.monotonic() + self._patience, 0.05
        while True:
            try:
                connection = psycopg.connect(**self._settings, prepare_threshold=None)
                break
            except psycopg.OperationalError:
                if time.monotonic() >= deadline:
                    self._patience = 0  # the writes of a clean stop need not each wait again
                    raise
                time.sleep(pause := min(2 * pause, 2))
        connection.adapters.register_dumper(str, _TextOut)
        for kind in ("text", "varchar"):
            connection.adapters.register_loader(kind, _TextIn)
        return connection
