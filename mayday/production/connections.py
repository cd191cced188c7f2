"""How the ledger reaches SQLite or PostgreSQL, and the few words in which their SQL differs."""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from mayday.core.errors import InputError

BUSY_SECONDS = 30
_URL = re.compile(r"([A-Za-z][\w+]+)://")
_PASSWORD = re.compile(r"(://[^/:@]*):[^/]*@|([?&])password=[^&]*")


class LedgerDatabase(Protocol):
    now: str
    """SQL for the present, in seconds since 1970. Leases go by the database's clock."""
    serial: str
    errors: tuple[type[Exception], ...]

    def connect(self) -> Any: ...

    def spelled(self, query: str) -> str: ...

    def begin(self, durable: bool) -> Sequence[str]: ...

    def has_ledger(self, run: Callable[..., Any]) -> bool:
        """Asked in a transaction, which then keeps others from making the tables too."""

    def explain(self, error: Exception) -> str: ...


def database_at(place: str | os.PathLike[str], create: bool) -> LedgerDatabase:
    if not isinstance(place, str | os.PathLike) or os.fspath(place) in ("", ":memory:"):
        raise InputError("ledger: give the path of a SQLite file, or a postgresql:// URL")
    text = os.fspath(place)
    if not (url := _URL.match(text)):
        return _Sqlite(Path(text), create)
    kind = url[1].partition("+")[0]
    if kind == "sqlite":
        return database_at(text[url.end() :].removeprefix("/"), create)
    if kind not in ("postgresql", "postgres"):
        raise InputError(f"ledger: {kind} is not supported; give a path or a postgresql:// URL")
    if find_spec("psycopg") is None:
        raise InputError("a PostgreSQL ledger needs: pip install 'mayday-recon[postgres]'")
    return _Postgres(f"postgresql://{text[url.end() :]}")


class _Sqlite:
    now = "((julianday('now') - 2440587.5) * 86400)"
    serial = "INTEGER PRIMARY KEY"
    errors: tuple[type[Exception], ...] = (sqlite3.Error, OSError)

    def __init__(self, path: Path, create: bool) -> None:
        self._path, self._create = path.expanduser().absolute(), create

    def __str__(self) -> str:
        return str(self._path)

    def connect(self) -> sqlite3.Connection:
        if self._create and not self._path.exists():
            self._path.touch(0o600)
        # A ledger that has gone must not come back empty, and let every write through again.
        self._create = False
        connection = sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            _log_ahead(connection)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def spelled(self, query: str) -> str:
        return query

    def begin(self, durable: bool) -> Sequence[str]:
        # SQLite would go on writing to a file that has been deleted.
        self._path.stat()
        return f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}", "BEGIN IMMEDIATE"

    def has_ledger(self, run: Callable[..., Any]) -> bool:
        return bool(run("SELECT 1 FROM sqlite_master WHERE name = 'mayday_ledger'").fetchone())

    def explain(self, error: Exception) -> str:
        return getattr(error, "strerror", None) or str(error)


def _log_ahead(connection: sqlite3.Connection) -> None:
    """Only in a new file. SQLite does not wait for this lock, so it is tried again."""
    deadline = time.monotonic() + BUSY_SECONDS
    while not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class _Postgres:
    now = "extract(epoch from clock_timestamp())"
    serial = "BIGSERIAL PRIMARY KEY"

    def __init__(self, url: str) -> None:
        import psycopg  # an extra

        self._url, self._driver = url, psycopg
        self.errors: tuple[type[Exception], ...] = (psycopg.Error,)

    def __str__(self) -> str:
        return _PASSWORD.sub(lambda found: f"{found[1]}@" if found[1] else found[2], self._url)

    def connect(self) -> Any:
        given = self._driver.conninfo.conninfo_to_dict(self._url)
        limits = {"connect_timeout": 10, "tcp_user_timeout": BUSY_SECONDS * 1000}
        settings: dict[str, Any] = {**limits, **given, "client_encoding": "UTF8"}
        return self._driver.connect(**settings, autocommit=True, prepare_threshold=None)

    def spelled(self, query: str) -> str:
        return query.replace("?", "%s")

    def begin(self, durable: bool) -> Sequence[str]:
        settings = [f"SET LOCAL lock_timeout = '{BUSY_SECONDS}s'"]
        settings += [] if durable else ["SET LOCAL synchronous_commit = off"]
        return ["; ".join(["BEGIN ISOLATION LEVEL READ COMMITTED", *settings])]

    def has_ledger(self, run: Callable[..., Any]) -> bool:
        run("SELECT pg_advisory_xact_lock(?)", int.from_bytes(b"intents"))
        query = "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema()"
        return bool(run(query, "mayday_ledger").fetchone())

    def explain(self, error: Exception) -> str:
        if isinstance(error, self._driver.ProgrammingError) and not error.sqlstate:
            return "its URL cannot be read"  # the driver's message would quote the password
        return " ".join(str(error).strip().partition("\n")[0].split())
