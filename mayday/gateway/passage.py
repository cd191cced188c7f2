"""One call's passage through its faults to the books."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, Row
from mayday.core.errors import InputError
from mayday.core.tools import Tool
from mayday.core.trace import Change
from mayday.core.world import Intrusion
from mayday.gateway import forging, pending
from mayday.gateway.aim import Aim
from mayday.gateway.bounds import Bounds
from mayday.gateway.faults.base import CallsInFlight
from mayday.gateway.server import SimulatedServer, key_of
from mayday.gateway.spelling import Spelling

_NO_BOUNDS = Bounds()


@dataclass
class _Loss:
    """A fault's claim on the writes that reach the books while it acts."""

    aim: Aim
    keep: int | None
    """How many changes stay: 0 for none, None for a seeded number."""
    lost: bool = False
    pending_seconds: int = 0


def _parted(made: list[Change], kept: int, key: Json) -> tuple[list[Change], list[Change]]:
    """What stays, and what is cut. The server's note of the key stays, so a repeat completes it."""
    notes = [
        place
        for place, one in enumerate(made)
        if key and key in (one.key, *(value for _, value in paths.leaves(one.after)))
    ]
    cut = [place for place in range(kept, len(made)) if place not in notes[:1]]
    return [one for place, one in enumerate(made) if place not in cut], [made[n] for n in cut]


class Passage:
    """The `Backend` that faults are given."""

    rng: Random
    bounds = _NO_BOUNDS
    is_replay_of_pending = _doubled_a_key = False

    def __init__(
        self, server: SimulatedServer, tool: Tool, batch: CallsInFlight | None = None
    ) -> None:
        self.tool = tool
        self.batch = batch
        self.labels = server.instance.labels
        self.lies = server.lies
        self.waiting: list[Aim] = []
        self.fired: list[Aim] = []
        self.changes: list[Change] = []
        self._landings: list[list[Change]] = []
        self._cut: list[Change] = []
        self.actual: Reply | None = None
        self.deferred: list[tuple[int, Call]] = []
        self._server = server
        self._books = server.instance.books
        self._acting: list[Aim] = []
        self._as_of: datetime | None = None
        self._lag_seconds = 0
        self._lagged: tuple[Reply, int, Reply] | None = None
        self._peeked: Reply | None = None
        self._losses: list[_Loss] = []

    def execute(self, call: Call) -> Reply:
        if not self.waiting:
            return self._at_books(call)
        aim = self.waiting.pop(0)
        self.fired.append(aim)
        self._acting.append(aim)
        self.rng = aim.rng
        try:
            return aim.within(self.bounds).apply(call, self)
        finally:
            self._acting.pop()
            self.rng = self._acting[-1].rng if self._acting else aim.rng

    def peek(self, call: Call) -> Reply:
        if self._peeked is None:
            self._peeked = self.read(call)
        return self._peeked

    def read(self, call: Call) -> Reply:
        reply = self._server.execute(call)
        if marks := self._books.changes():  # a read may leave one, as by setting a flag
            self._log(list(marks))
        return self._server.with_pending(call, reply)

    def defer(self, call: Call, seconds: int) -> None:
        # Faults further in would be lost with the request, but a key that is ignored stays so.
        for aim in [aim for aim in self.waiting if aim.fault.kind == "idempotency_ignored"]:
            self.fired.append(aim)
            call = call.without(self.tool.idempotency)
        self.deferred.append((self._server.clock.ms + seconds * 1000, call))

    def execute_part(self, call: Call, keep: int | None, told: Reply | None) -> Reply:
        loss = _Loss(self._acting[-1], keep)
        reply = self._execute_losing(call, loss)
        return told if told and loss.lost else reply

    def execute_and_undo(self, call: Call) -> Reply:
        return self._execute_losing(call, _Loss(self._acting[-1], 0))

    def execute_as_of(self, call: Call, seconds_ago: int | None) -> Reply:
        clock = self._server.clock
        then_ms = (
            clock.ms - seconds_ago * 1000 if seconds_ago else -self.rng.randint(30, 900) * 1000
        )
        if not seconds_ago and self.bounds.read_lag:
            then_ms = max(then_ms, clock.ms - int(self.bounds.read_lag * 1000))
        self._as_of = clock.opened_at + timedelta(milliseconds=then_ms)
        return self.execute(call)

    def lag_hides(self, call: Call, seconds: int) -> bool:
        return self._lagging(call, seconds) != self.peek(call)

    def execute_lagging(self, call: Call, seconds: int) -> Reply:
        self._lag_seconds = max(self._lag_seconds, seconds)
        return self.execute(call)

    def execute_pending(self, call: Call, seconds: int) -> Reply:
        return self._execute_losing(call, _Loss(self._acting[-1], 0, pending_seconds=seconds))

    def expire_key(self, call: Call, seconds: int) -> None:
        if key := key_of(call, self.tool):
            self._server.expire(key, seconds)

    def respell(self, spelling: Spelling) -> None:
        self._server.spelling = spelling

    def intrude(self, call: Call, change: Row | None, label: str) -> None:
        instance, clock = self._server.instance, self._server.clock
        if instance.intrude is None:
            raise InputError("this world has no colleagues, so concurrent_change cannot fire")
        subjects = instance.task.subjects
        named = [subject for subject in subjects if call.names(subject)] or list(subjects)
        labelled = [subject for subject in named if subject in self.labels.values()]
        subject = (
            self.labels.get(label, "") if label else self.rng.choice(labelled or named or [""])
        )
        clock.advance(1)
        instance.intrude(
            Intrusion(change=change, subject=subject, rng=self.rng, now=clock.server_time())
        )
        made = [replace(made, author="other") for made in self._books.changes()]
        self._log(made)
        clock.advance(1)
        self._peeked = None
        if not made:
            self.missed()

    def wait(self, seconds: float) -> None:
        self._server.clock.advance(round(seconds * 1000))

    def skew(self, seconds: int) -> None:
        self._server.clock.skew_ms += seconds * 1000
        self._peeked = None

    def missed(self) -> None:
        self.fired.remove(self._acting[-1])

    def shortcoming(self) -> tuple[str, tuple[Change, ...]]:
        """What the server lacks, if no client could have kept this call from going wrong.

        With it come the changes that the call would have made on a server that had that.
        """
        kinds, name = {aim.fault.kind for aim in self.fired}, self.tool.name
        if self._lag_seconds and self._server.lag_hides_colleague(self._lag_seconds):
            return f"replies of {name} that are current, or say how old they are", ()
        # Any HTTP service takes the header. Only what it does shows whether it honours the key.
        is_ignored = "idempotency_ignored" in kinds or (self.tool.http and self._doubled_a_key)
        if self.tool.idempotency and not is_ignored:
            return "", ()
        key = (
            "idempotency keys that {} honours"
            if self.tool.idempotency
            else "an idempotency key on {}"
        )
        if self._cut:
            lacks = f"writes that are saved whole or not at all, or {key.format(name)}"
            return lacks, (*self.changes, *self._cut)
        is_twice = self._landings and len(self._landings) + len(self.deferred) > 1
        if "duplicate_delivery" in kinds and is_twice and not self.tool.precondition:
            again = {id(change) for change in self._landings[-1]}
            return key.format(name), tuple(c for c in self.changes if id(c) not in again)
        return "", ()

    def _execute_losing(self, call: Call, loss: _Loss) -> Reply:
        """The loss is taken at the books, so that it holds whatever faults lie further in."""
        self._losses.append(loss)
        try:
            return self.execute(call)
        finally:
            self._losses.pop()
            if not loss.lost:
                self.missed()

    def _at_books(self, call: Call) -> Reply:
        if self.tool.effect == "read":
            self.actual = self.peek(call)
            if self._as_of:
                then = self._as_of - self._server.clock.opened_at
                return self._server.read_earlier(
                    call, self.tool, then / timedelta(milliseconds=1), self._as_of
                )
            return self._lagging(call, self._lag_seconds) if self._lag_seconds else self.actual
        call = self._server.with_live_key(call, self.tool)
        if replayed := self._server.still_pending(key_of(call, self.tool)):
            self.actual, self.is_replay_of_pending = Reply(), True
            return replayed
        if drop := next((loss for loss in self._losses if loss.keep == 0), None):
            return self._dropped(call, drop)
        self.actual = self._server.execute(call)
        made, key = list(self._books.changes()), key_of(call, self.tool)
        unfinished = self._server.unfinished
        if not made and self.actual.error is None and key in unfinished:
            made = self._completed(unfinished.pop(key))
        elif len(made) > 1 and self._losses:
            loss = self._losses[-1]
            drawn = loss.keep or loss.aim.rng.randint((len(made) + 1) // 2, len(made))
            kept = min(drawn, len(made) - 1)
            made, cut = _parted(made, kept, call.at(self.tool.idempotency))
            if cut:
                loss.lost = True
                self._undo(cut)
                self._cut += cut
                if key:
                    unfinished[key] = cut
        self._log(made)
        self._doubled_a_key |= bool(key and made and self._landings)
        self._landings += [made] if made else []
        return self.actual

    def _dropped(self, call: Call, loss: _Loss) -> Reply:
        if not self._server.instance.can_rewind:
            self.actual, loss.lost = Reply(), True
            earlier, now = self._server.successes.get(call.tool), self._server.clock.server_time()
            return forging.success(call, self.tool, earlier, now, loss.aim.rng)
        # It must not use up its key. The key of a partial write is used already, and still answers.
        key = key_of(call, self.tool)
        begun = key in self._server.unfinished
        reply = self._server.execute(call if begun else call.without(self.tool.idempotency))
        self._undo(made := self._books.changes())
        self.actual = reply if reply.error else Reply()
        loss.lost = loss.lost or reply.error is None
        if loss.pending_seconds and reply.error is None:
            reply, fails_at_ms = pending.accepted(reply), loss.pending_seconds * 1000
            fails_at_ms += self._server.clock.ms
            self._server.pendings += [
                pending.Pending(key, reply, pending.new_rows(made), fails_at_ms)
            ]
        return reply

    def _completed(self, rest: list[Change]) -> list[Change]:
        """Make the rest of a partial write, over whatever has happened to its rows since."""
        state, made = self._books.snapshot(), []
        for change in rest:
            rows, after = state.setdefault(change.table, {}), change.after
            now = rows.pop(change.key, None)
            if now and change.before and after:
                after = now | {k: v for k, v in after.items() if change.before.get(k) != v}
            if after is not None:
                rows[change.key] = after
            made.append(replace(change, before=now, after=after))
        self._books.apply(made)
        return made

    def _lagging(self, call: Call, seconds: int) -> Reply:
        true = self.peek(call)
        if self._lagged is None or self._lagged[0] is not true or self._lagged[1] != seconds:
            self._lagged = true, seconds, self._server.lagging(call, self.tool, seconds, true)
        return self._lagged[2]

    def _undo(self, changes: Sequence[Change]) -> None:
        self._books.apply(change.inverse() for change in reversed(changes))

    def _log(self, changes: list[Change]) -> None:
        self.changes += changes
        self._server.log += [(self._server.clock.ms, change) for change in changes]
