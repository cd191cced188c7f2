"""The ledger of intents in SQLite or PostgreSQL, which processes share."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import DecodeError, json
from msgspec.structs import replace

from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.interventions.intents import INDEXES, Index, Intent, LedgerError
from mayday.production.connections import LedgerDatabase, database_at

LEDGER_FORMAT = 1
LEASE_SECONDS = 5.0
"""A live process renews its leases. Those of a dead one run out after this long."""

_COLUMNS = [f"by_{index}" for index in INDEXES]
_SCHEMA = (
    "CREATE TABLE mayday_intents (position {serial}, "
    + ", ".join(f"{column} TEXT" for column in _COLUMNS)
    + ", changed DOUBLE PRECISION NOT NULL, revision INTEGER NOT NULL, intent TEXT NOT NULL)",
    *(
        f"CREATE {'UNIQUE ' * (c == 'by_id')}INDEX mayday_intents_{c} ON mayday_intents ({c})"
        for c in _COLUMNS
    ),
    "CREATE TABLE mayday_leases (name TEXT PRIMARY KEY, owner TEXT, ends DOUBLE PRECISION)",
    "CREATE TABLE mayday_ledger (format INTEGER NOT NULL)",
    f"INSERT INTO mayday_ledger VALUES ({LEDGER_FORMAT})",
)
_INSERT = (
    f"INSERT INTO mayday_intents ({', '.join(_COLUMNS)}, changed, revision, intent) "
    f"VALUES ({', '.join('?' * (len(_COLUMNS) + 3))}) ON CONFLICT (by_id) DO NOTHING"
)
_UPDATE = (
    f"UPDATE mayday_intents SET {', '.join(f'{column} = ?' for column in _COLUMNS)}, "
    "changed = ?, revision = ?, intent = ? WHERE by_id = ? AND revision = ?"
)
_decode = json.Decoder(Intent).decode
Run = Callable[..., Any]


class _Taken(Exception):
    """Another owner has one of the names."""


class SharedLedger:
    """One connection a process, which its threads take turns on. A lost one is made again."""

    def __init__(self, place: str | os.PathLike[str], create: bool = True) -> None:
        self._database: LedgerDatabase = database_at(place, create)
        self._secrets = Secrets()
        self._process, self._renewing = 0, False
        self._connection: Any = None
        self._adopt()
        try:
            with self._transaction() as run:
                number = self._format(run, create)
        except LedgerError as error:
            self.close()
            raise InputError(f"cannot open the ledger {self._database}: {error}") from None
        try:
            refuse_newer({"format": number}, LEDGER_FORMAT, f"the ledger {self._database}")
        except InputError:
            self.close()
            raise

    def find(self, index: Index, value: str) -> list[Intent]:
        query = f"SELECT intent FROM mayday_intents WHERE by_{index} = ? ORDER BY position"
        with self._connected() as run:
            rows = run(query, _indexed(value)).fetchall()
        try:
            return [_decode(text) for (text,) in rows]
        except DecodeError as error:
            raise LedgerError(f"an intent in it is damaged: {error}") from None

    def save(self, intent: Intent) -> None:
        stored = self._without_secrets(replace(intent, revision=intent.revision + 1))
        indexed = [_indexed(getattr(intent, index)) for index in INDEXES]
        values = [*indexed, stored.changed, stored.revision, json.encode(stored).decode()]
        # Whatever else a power cut loses leaves a write in doubt, which is safe.
        with self._transaction(durable=intent.fate == "sent" or bool(intent.answer)) as run:
            if intent.revision:
                done = run(_UPDATE, *values, _indexed(intent.id), intent.revision)
            else:
                done = run(_INSERT, *values)
            if not done.rowcount:
                raise LedgerError("another caller has just changed this write's record")
        intent.revision += 1

    def lease(self, owner: str, names: Iterable[str]) -> bool:
        hashed = sorted(map(content_hash, names))
        try:
            self._take(owner, hashed)
        except LedgerError:  # each write begins here, so this is where an idle connection is missed
            with suppress(_Taken):
                self._take(owner, hashed)
        except _Taken:
            return False
        return owner in self._owners

    def release(self, owner: str) -> None:
        if owner in self._owners:
            self._owners.discard(owner)
            with self._transaction(durable=False) as run:
                run("DELETE FROM mayday_leases WHERE owner = ?", owner)

    def prune(self, before: float) -> int:
        with self._transaction() as run:
            run(f"DELETE FROM mayday_leases WHERE ends < {self._database.now}")
            gone = run(
                "DELETE FROM mayday_intents WHERE by_unsettled IS NULL AND changed < ?", before
            )
            return int(gone.rowcount)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None and self._process == os.getpid():
            with suppress(*self._database.errors):
                connection.close()

    def __del__(self) -> None:
        with suppress(AttributeError):  # it was never opened
            self.close()

    def _format(self, run: Run, create: bool) -> int:
        if not self._database.has_ledger(run):
            if not create:
                raise LedgerError("it holds no ledger")
            for statement in _SCHEMA:
                run(statement.format(serial=self._database.serial))
        return int(run("SELECT max(format) FROM mayday_ledger").fetchone()[0] or 0)

    def _take(self, owner: str, names: list[str]) -> None:
        now = self._database.now
        with self._transaction(durable=False) as run:
            for name in names:
                taken = run(
                    f"INSERT INTO mayday_leases VALUES (?, ?, {now} + ?) ON CONFLICT (name) DO "
                    "UPDATE SET owner = excluded.owner, ends = excluded.ends "
                    f"WHERE mayday_leases.ends < {now} OR mayday_leases.owner = excluded.owner",
                    *(name, owner, LEASE_SECONDS),
                )
                if not taken.rowcount:
                    raise _Taken
        with self._lock:
            self._owners.add(owner)
            if not self._renewing:
                self._renewing = True
                threading.Thread(target=self._renew, name="mayday-leases", daemon=True).start()

    def _renew(self) -> None:
        renewal = f"UPDATE mayday_leases SET ends = {self._database.now} + ? WHERE owner = ?"
        while True:
            time.sleep(LEASE_SECONDS / 5)
            with self._lock:
                if not (owners := list(self._owners)):
                    self._renewing = False
                    return
            with suppress(LedgerError), self._transaction(durable=False) as run:
                for owner in owners:
                    run(renewal, LEASE_SECONDS, owner)

    def _without_secrets(self, intent: Intent) -> Intent:
        parts = {"args": intent.args, "reply": intent.reply, "why": intent.why}
        said = intent.failure.message if intent.failure else ""
        before = intent.baseline.fields if intent.baseline else None
        if not self._secrets.suspects(json.encode([parts, said, before])):
            return intent
        clean, said, before = Secrets().scrub([parts, said, before])
        return replace(
            intent,
            **clean,
            failure=intent.failure and replace(intent.failure, message=said),
            baseline=intent.baseline and replace(intent.baseline, fields=before),
            scrubbed=intent.scrubbed or clean["args"] != intent.args,
        )

    def _adopt(self) -> None:
        """A forked process shares no connection, lock or lease with its parent."""
        if self._process != os.getpid():
            self._inherited, self._connection = self._connection, None
            self._process, self._lock = os.getpid(), threading.Lock()
            self._owners: set[str] = set()
            self._renewing = False

    @contextmanager
    def _connected(self) -> Iterator[Run]:
        self._adopt()
        database = self._database
        with self._lock:
            try:
                connection = self._connection = self._connection or database.connect()
                yield lambda query, *values: connection.execute(database.spelled(query), values)
            except database.errors as error:
                self.close()
                raise LedgerError(database.explain(error)) from None

    @contextmanager
    def _transaction(self, durable: bool = True) -> Iterator[Run]:
        with self._connected() as run:
            for statement in self._database.begin(durable):
                run(statement)
            try:
                yield run
            except BaseException:
                with suppress(*self._database.errors):
                    run("ROLLBACK")
                raise
            run("COMMIT")


def _indexed(value: str) -> str | None:
    """Hashed, since a user's text may be too long for an index, or hold a NUL."""
    return content_hash(value)[:32] if value else None
