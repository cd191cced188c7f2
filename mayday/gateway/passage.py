"""One call's passage through its faults to the books."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from msgspec.structs import replace

from mayday.core.calls import Call, Reply, Row
from mayday.core.clock import Clock
from mayday.core.errors import InputError
from mayday.core.tools import Tool
from mayday.core.trace import Change
from mayday.core.world import Instance, Intrusion
from mayday.gateway.aim import Aim


@dataclass
class Server:
    """What outlasts a call."""

    instance: Instance
    clock: Clock
    log: list[tuple[int, Change]] = field(default_factory=list)
    """Every change so far, with its time in ms."""
    unfinished: dict[tuple[str, str], list[Change]] = field(default_factory=dict)
    """By tool and key, what a partial write left out."""
    lies: set[tuple[str, str, str]] = field(default_factory=set)


class Passage:
    """The `Backend` that faults are given."""

    rng: Random

    def __init__(self, server: Server, tool: Tool) -> None:
        self.tool = tool
        self.labels = server.instance.labels
        self.lies = server.lies
        self.waiting: list[Aim] = []
        self.fired: list[Aim] = []
        self.changes: list[Change] = []
        self.actual: Reply | None = None
        self.deferred: list[tuple[int, Call]] = []
        self._server = server
        self._books = server.instance.books
        self._acting: list[Aim] = []
        self._as_of: datetime | None = None
        self._peeked: Reply | None = None

    def execute(self, call: Call) -> Reply:
        if not self.waiting:
            return self._at_books(call)
        aim = self.waiting.pop(0)
        self.fired.append(aim)
        self._acting.append(aim)
        self.rng = aim.rng
        try:
            return aim.fault.apply(call, self)
        finally:
            self._acting.pop()
            self.rng = self._acting[-1].rng if self._acting else aim.rng

    def peek(self, call: Call) -> Reply:
        if self._peeked is None:
            self._peeked = self._books.execute(call, self._server.clock.server_time())
        return self._peeked

    def defer(self, call: Call, seconds: int) -> None:
        # Faults further in would be lost with the request, but a key that is ignored stays so.
        for aim in [aim for aim in self.waiting if aim.fault.kind == "idempotency_ignored"]:
            self.fired.append(aim)
            call = call.without(self.tool.idempotency)
        self.deferred.append((self._server.clock.ms + seconds * 1000, call))

    def execute_part(self, call: Call, keep: int | None, told: Reply | None) -> Reply:
        completing = self._key(call) in self._server.unfinished
        reply = self.execute(call)
        own = [change for change in self.changes if change.author == "agent"]
        if completing or len(own) < 2:
            self.missed()
            return reply
        cut = own[min(keep or self.rng.randint((len(own) + 1) // 2, len(own)), len(own) - 1) :]
        self._undo(cut)
        if key := self._key(call):
            self._server.unfinished[key] = cut
        return told or reply

    def execute_and_undo(self, call: Call) -> Reply:
        reply = self.execute(call.without(self.tool.idempotency))
        self._undo([change for change in self.changes if change.author == "agent"])
        self.actual = Reply()
        return reply

    def execute_as_of(self, call: Call, seconds_ago: int | None) -> Reply:
        clock = self._server.clock
        then_ms = (
            clock.ms - seconds_ago * 1000 if seconds_ago else -self.rng.randint(30, 900) * 1000
        )
        self._as_of = clock.opened_at + timedelta(milliseconds=then_ms)
        return self.execute(call)

    def intrude(self, call: Call, change: Row | None, label: str) -> None:
        instance, clock = self._server.instance, self._server.clock
        if instance.intrude is None:
            raise InputError("this world has no colleagues, so concurrent_change cannot fire")
        subjects = instance.task.subjects
        named = [subject for subject in subjects if call.names(subject)] or list(subjects)
        labelled = [subject for subject in named if subject in self.labels.values()]
        subject = self.labels[label] if label else self.rng.choice(labelled or named or [""])
        clock.advance(1)
        instance.intrude(
            Intrusion(change=change, subject=subject, rng=self.rng, now=clock.server_time())
        )
        clock.advance(1)
        self.changes += [replace(made, author="other") for made in self._books.changes()]
        self._peeked = None

    def wait(self, seconds: float) -> None:
        self._server.clock.advance(round(seconds * 1000))

    def skew(self, seconds: int) -> None:
        self._server.clock.skew_ms += seconds * 1000
        self._peeked = None

    def missed(self) -> None:
        self.fired.remove(self._acting[-1])

    def _at_books(self, call: Call) -> Reply:
        if self.tool.effect == "read":
            self.actual = self.peek(call)
            return self._earlier(call, self._as_of) if self._as_of else self.actual
        self.actual = self._books.execute(call, self._server.clock.server_time())
        self.changes += self._books.changes()
        if self.actual.error is None and (key := self._key(call)) in self._server.unfinished:
            rest = self._server.unfinished.pop(key)
            self._books.apply(rest)
            self.changes += rest
        return self.actual

    def _earlier(self, call: Call, as_of: datetime) -> Reply:
        then_ms = (as_of - self._server.clock.opened_at) / timedelta(milliseconds=1)
        since = [change for at_ms, change in self._server.log if at_ms > then_ms] + self.changes
        self._books.apply(change.inverse() for change in reversed(since))
        try:
            return self._books.execute(call, as_of)
        finally:
            self._books.apply(since)

    def _undo(self, changes: list[Change]) -> None:
        self._books.apply(change.inverse() for change in reversed(changes))
        self.changes = [kept for kept in self.changes if all(kept is not c for c in changes)]

    def _key(self, call: Call) -> tuple[str, str] | None:
        key = call.args.get(self.tool.idempotency or "")
        return (self.tool.name, key) if key else None
