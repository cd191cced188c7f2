"""What outlasts a call: the books, their past, and what faults have left behind on the server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply
from mayday.core.clock import Clock, iso
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Change
from mayday.core.world import Instance
from mayday.gateway import forging, pending
from mayday.gateway.spelling import Spelling

Key = tuple[str, str]
"""A tool, and an idempotency key."""


@dataclass
class _Lifetime:
    length_ms: int
    since_ms: int
    renewals: int = 0


@dataclass
class SimulatedServer:
    instance: Instance
    clock: Clock
    log: list[tuple[int, Change]] = field(default_factory=list)
    """Every change so far, with its time in ms."""
    unfinished: dict[Key, list[Change]] = field(default_factory=dict)
    """What each partial write left out."""
    pendings: list[pending.Pending] = field(default_factory=list)
    lies: set[tuple[str, str, str]] = field(default_factory=set)
    touched_ms: int = 0
    """When the books were last read or written."""
    spelling: Spelling | None = None
    """How the agent has spelled its writes since a restart."""
    successes: dict[str, Json] = field(default_factory=dict)
    """Where the books cannot be rewound: what each tool last answered."""
    _old_replies: dict[tuple[int, str], Reply] = field(default_factory=dict)
    """There too: by the length of the log at the time, and the call."""
    _lifetimes: dict[Key, _Lifetime] = field(default_factory=dict)
    _untouched: set[tuple[object, ...]] = field(default_factory=set)
    """Reads that a pending write or a lag is known to leave alone. To try costs two rewinds."""

    def execute(self, call: Call) -> Reply:
        self.touched_ms = self.clock.ms
        reply = self.instance.books.execute(call, self.clock.server_time())
        if not self.instance.can_rewind:
            self._old_replies[len(self.log), repr(call)] = reply
            self.successes |= {} if reply.error else {call.tool: reply.value}
        return reply

    def with_pending(self, call: Call, reply: Reply) -> Reply:
        for number, one in enumerate(self.pendings):
            if not one.rows or (known := ("pending", number, repr(call))) in self._untouched:
                continue
            # The books may have given the same ids to real rows since.
            taken, true = {(change.table, change.key) for _, change in self.log}, reply
            if not any((row.table, row.key) in taken for row in one.rows):
                with self._changed(one.rows):
                    reply = pending.shown(true, self.execute(call), one, self.clock.ms)
            if reply is true:
                self._untouched.add(known)
        return reply

    def lagging(self, call: Call, tool: Tool, seconds: int, true: Reply) -> Reply:
        """A read's reply without the latest changes, given the one with them."""
        then_ms = self.clock.ms - seconds * 1000
        hidden = len(self.since(then_ms))
        if not hidden or (known := ("lag", hidden, len(self.log), repr(call))) in self._untouched:
            return true
        if (reply := self.read_earlier(call, tool, then_ms, self.clock.server_time())) == true:
            self._untouched.add(known)
        return reply

    def read_earlier(self, call: Call, tool: Tool, then_ms: float, told_as: datetime) -> Reply:
        """On the books as they were. `told_as` is the observation time that the reply gives."""
        hidden = self.since(then_ms)
        if self.instance.can_rewind:
            with self._changed([change.inverse() for change in reversed(hidden)]):
                return self.instance.books.execute(call, told_as)
        reply = self._old_replies.get((len(self.log) - len(hidden), repr(call)))
        reply = reply or forging.without_changes(self.execute(call), tool, hidden)
        if tool.observed_at and paths.value_at(reply.value, tool.observed_at):
            return Reply(paths.with_value(reply.value, tool.observed_at, iso(told_as)))
        return reply

    def since(self, then_ms: float) -> list[Change]:
        return [change for at_ms, change in self.log if at_ms > then_ms]

    def lag_hides_colleague(self, seconds: int) -> bool:
        return any(
            change.author == "other" for change in self.since(self.clock.ms - seconds * 1000)
        )

    def expire(self, key: Key, seconds: int) -> None:
        self._lifetimes.setdefault(key, _Lifetime(seconds * 1000, self.clock.ms))

    def with_live_key(self, call: Call, tool: Tool) -> Call:
        """Any books forget a key if they are given another in its place."""
        life = self._lifetimes.get(key_of(call, tool) or ("", "")) if self._lifetimes else None
        if life is None or tool.idempotency is None:
            return call
        if self.clock.ms - life.since_ms > life.length_ms:
            life.since_ms, life.renewals = self.clock.ms, life.renewals + 1
        if not life.renewals:
            return call
        return call.with_value(tool.idempotency, _renewed(call.at(tool.idempotency), life.renewals))

    def still_pending(self, key: Key | None) -> Reply | None:
        waiting = (one for one in self.pendings if one.fails_at_ms > self.clock.ms)
        return next((one.reply for one in waiting if key and one.key == key), None)

    @contextmanager
    def _changed(self, changes: Sequence[Change]) -> Iterator[None]:
        books = self.instance.books
        books.apply(changes)
        try:
            yield
        finally:  # with any mark that a read has left meanwhile
            books.apply(change.inverse() for change in reversed([*changes, *books.changes()]))


def key_of(call: Call, tool: Tool) -> Key | None:
    key = call.at(tool.idempotency)
    return (tool.name, str(key)) if key else None


def _renewed(key: Json, renewals: int) -> Json:
    """Of the same type and much the same shape, since the tool may check both."""
    digits = content_hash(key, renewals)
    if not isinstance(key, str):
        return int(digits[:7], 16)
    return str(UUID(digits[:32], version=4)) if len(key) == 36 else digits[: max(len(key), 8)]
