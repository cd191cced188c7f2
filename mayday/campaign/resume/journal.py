"""The file in which a campaign keeps what it needs in order to go on.

Whoever has it open holds its lock, and the lock goes when that process does.
"""

import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec import DecodeError, json

from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer

JOURNAL = "journal.db"
JOURNAL_FORMAT = 1
T = TypeVar("T")

Entry = tuple[str, str, object]
"""A shelf, a key, and a value that is JSON or bytes."""


class Busy(Exception):
    """Another process has this journal open."""


class Damaged(InputError):
    pass


class Journal:
    def __init__(self, path: Path, patience: float = 2) -> None:
        """Raises `Busy` after `patience` seconds."""
        self.path = path
        self._lock = threading.Lock()
        with self._readable_errors():
            self._db = sqlite3.connect(path, timeout=patience, check_same_thread=False)
            try:
                self._open()
            except BaseException:
                self._db.close()
                raise

    @classmethod
    def begin(cls, path: Path) -> Self:
        _make_room(path)
        return cls(path)

    def get(self, shelf: str, key: str, type_: type[T]) -> T | None:
        with self._lock, self._readable_errors():
            query = "SELECT value FROM entries WHERE shelf = ? AND key = ?"
            if (row := self._db.execute(query, (shelf, key)).fetchone()) is None:
                return None
            stored: Any = zlib.decompress(row[0])
            return stored if type_ is bytes else json.decode(stored, type=type_)

    def put(self, entries: Iterable[Entry], emptying: Iterable[str] = ()) -> None:
        """All of it or none. The shelves named by `emptying` are emptied first."""
        rows = [
            (shelf, key, zlib.compress(v if isinstance(v, bytes) else json.encode(v), 1))
            for shelf, key, v in entries
        ]
        with self._lock, self._readable_errors(), self._db:
            self._db.executemany("DELETE FROM entries WHERE shelf = ?", [(s,) for s in emptying])
            self._db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def note(self, notes: Mapping[str, object]) -> None:
        self.put(("notes", name, value) for name, value in notes.items())

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def move(self, path: Path) -> "Journal":
        self.close()
        _make_room(path)
        with self._readable_errors():
            self.path.replace(path)
        return Journal(path)

    def end(self) -> None:
        """Only the notes stay, which say what campaign this was."""
        self.put([], emptying=["runs", "state", "answers"])
        with self._lock, self._readable_errors():
            self._db.execute("VACUUM")
            self._db.execute("PRAGMA journal_mode = DELETE")
        with suppress(OSError):
            Path(f"{self.path}-shm").unlink()  # left by whoever looked whether it was held

    def _open(self) -> None:
        db = self._db
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        (number,) = db.execute("PRAGMA user_version").fetchone()
        refuse_newer({"format": number}, JOURNAL_FORMAT, str(self.path))
        # A commit then survives this process at once, and a power cut loses only the last few.
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.executescript(
            "BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS entries (shelf, key, value, PRIMARY KEY (shelf, key));"
            f"PRAGMA user_version = {JOURNAL_FORMAT};"
            "COMMIT;"
        )

    @contextmanager
    def _readable_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                raise Busy from None
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise Damaged(f"the journal {self.path} is damaged: {error}") from None
            full = "; is the disk full?" * ("I/O" in str(error))
            raise InputError(f"cannot use the journal {self.path}: {error}{full}") from None
        except (zlib.error, DecodeError) as error:
            raise Damaged(f"the journal {self.path} is damaged: {error}") from None
        except OSError as error:
            raise InputError(f"cannot use the journal {self.path}: {error.strerror}") from None


def _make_room(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot be made: {error.strerror}") from None


def is_held(path: Path) -> bool:
    """Whether a campaign is writing to it now. Nothing is changed."""
    try:
        db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=0)
        try:
            db.execute("PRAGMA user_version")
        finally:
            db.close()
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
