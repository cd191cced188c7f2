"""The fate of each write, and the ledger that keeps it.

An intent goes from `recorded` to `sent`, and from there to `landed`, `rejected` or `in doubt`. It
is stored as `sent` before the write leaves, so one that a dead process left `sent` is in doubt.
"""

import threading
from collections.abc import Iterable
from copy import copy
from typing import Literal, Protocol, get_args

from msgspec import Struct

from mayday.core.calls import Failure, Json, Row

Fate = Literal["recorded", "sent", "landed", "rejected", "in doubt", "held", "closed"]
"""`held` waits for a person. `closed` had landed, and a later write has undone it."""
Index = Literal["id", "operation", "identity", "key", "caller_key", "place", "unsettled"]
INDEXES: tuple[Index, ...] = get_args(Index)

UNSETTLED = "unsettled"
KEPT_SECONDS = 90 * 86_400
MOST_IN_MEMORY = 100_000


class RowsBefore(Struct, frozen=True, omit_defaults=True):
    """What a write's witness showed before the write was sent."""

    rows: tuple[tuple[str, bool], ...] = ()
    """The rows on the same records: each one's id, if it has one, and whether it is just alike."""
    fields: Row | None = None
    """For a write that sets fields: the values that they had."""
    size: int = 0
    """How many rows the whole list held."""
    digest: str = ""
    """Of the whole list, where its rows have no ids."""
    partial: bool = False
    """Whether more pages followed. Only the ids in `rows`, and those before `last`, are known."""
    last: str = ""


class Intent(Struct, kw_only=True, omit_defaults=True):
    """One write that an operation means to make, however often it is asked for or sent."""

    id: str
    operation: str
    tool: str
    args: Row
    """As they were first sent. A resend under the same key must not differ from that."""
    identity: str
    """The same for equal calls of one operation."""
    number: int = 0
    """Its place among the intents with that identity."""
    place: str = ""
    """The same for the writes of any operation whose rows could be taken for each other's."""
    key: str = ""
    caller_key: str = ""
    renewals: int = 0
    strays: int = 0
    """How many tries beyond one may have landed, because the agent's retry was let through."""
    resent: bool = False
    """Whether a try that may have landed was made by the guard's own choice."""
    subjects: tuple[str, ...] = ()
    fate: Fate = "recorded"
    baseline: RowsBefore | None = None
    reply: Json = None
    failure: Failure | None = None
    """What left it in doubt."""
    row: str = ""
    """The id of the row that it made, where that is known."""
    unconfirmed: bool = False
    """Whether it was reported as landed, and a look has not shown it."""
    why: str = ""
    answer: str = ""
    """What a person has said of it."""
    first_sent: float = 0
    changed: float = 0
    """When its fate last changed. Times are in seconds since 1970."""
    revision: int = 0
    scrubbed: bool = False
    """Whether the ledger took secrets out of `args`, so that they cannot be sent as they are."""
    turns: tuple[str, ...] = ()
    """Where the operation is a conversation: the user's turns in which it was asked for."""
    told: bool = False
    """And whether the agent has been told, in one of them, that it landed."""

    @property
    def in_doubt(self) -> bool:
        return self.fate in ("sent", "in doubt")

    @property
    def rows_unaccounted_for(self) -> int:
        """How many rows it may have made whose ids are not known."""
        made = self.in_doubt or self.fate in ("landed", "closed")
        return self.strays + (made and not self.row)

    @property
    def unsettled(self) -> str:
        """`UNSETTLED` if it may need a person, and else empty. Such an intent is never pruned."""
        return UNSETTLED if self.in_doubt or self.unconfirmed or self.fate == "held" else ""


class LedgerError(Exception):
    """The ledger cannot be read or written, or someone else has just changed this intent."""


class Ledger(Protocol):
    """Each method may raise `LedgerError`."""

    def find(self, index: Index, value: str) -> list[Intent]:
        """Copies, in the order in which they were first saved."""

    def save(self, intent: Intent) -> None:
        """Store it and raise its `revision`, unless the stored one has another revision."""

    def lease(self, owner: str, names: Iterable[str]) -> bool:
        """Take all of these names, or none if another owner has one."""

    def release(self, owner: str) -> None: ...

    def prune(self, before: float) -> int:
        """Forget the settled intents that last changed before this time, and say how many."""


class MemoryLedger:
    """Lasts as long as its process. Beyond `MOST_IN_MEMORY` it forgets the oldest settled ones."""

    def __init__(self) -> None:
        self._intents: dict[str, Intent] = {}
        self._indexes: dict[tuple[Index, str], dict[str, None]] = {}
        self._leases: dict[str, set[str]] = {}
        self._saves = 0
        self._lock = threading.Lock()

    def find(self, index: Index, value: str) -> list[Intent]:
        with self._lock:
            return [copy(self._intents[id_]) for id_ in self._indexes.get((index, value), ())]

    def save(self, intent: Intent) -> None:
        with self._lock:
            stored = self._intents.get(intent.id)
            if (stored.revision if stored else 0) != intent.revision:
                raise LedgerError("another caller has just changed this write's record")
            intent.revision += 1
            self._replace(stored, copy(intent))
            self._saves += 1
            if not self._saves % 1000 and (over := len(self._intents) - MOST_IN_MEMORY) > 0:
                settled = [one for one in self._intents.values() if not one.unsettled]
                for old in settled[: over + MOST_IN_MEMORY // 10]:
                    self._replace(old, None)

    def lease(self, owner: str, names: Iterable[str]) -> bool:
        wanted = set(names)
        with self._lock:
            if any(who != owner and wanted & held for who, held in self._leases.items()):
                return False
            self._leases[owner] = wanted
            return True

    def release(self, owner: str) -> None:
        with self._lock:
            self._leases.pop(owner, None)

    def prune(self, before: float) -> int:
        with self._lock:
            old = [
                one for one in self._intents.values() if one.changed < before and not one.unsettled
            ]
            for one in old:
                self._replace(one, None)
            return len(old)

    def _replace(self, old: Intent | None, new: Intent | None) -> None:
        for index in INDEXES:
            was, now = getattr(old, index, ""), getattr(new, index, "")
            if old and was and was != now:
                del self._indexes[index, was][old.id]
                if not self._indexes[index, was]:
                    del self._indexes[index, was]
            if new and now and was != now:
                self._indexes.setdefault((index, now), {})[new.id] = None
        if new:
            self._intents[new.id] = new
        elif old:
            del self._intents[old.id]
