"""The agent's edge: what an agent holds, and the record of each call that it makes."""

import sys
import threading
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime

from msgspec import MsgspecError, json
from msgspec.structs import replace

from mayday.core.calls import Call, Json, Move, Reply, Row, copied
from mayday.core.errors import ToolError
from mayday.core.offer import Offer
from mayday.core.spend import MODEL
from mayday.core.tools import ABORT, COPY, NOW, SAY, SLEEP, TURN
from mayday.core.trace import Ending, Step
from mayday.gateway.faults.base import CallsInFlight, Restart
from mayday.gateway.gateway import Gateway
from mayday.interventions.chain import Chain
from mayday.tools.callers import Aside

BASE_CALLS = 500
CALLS_PER_SUBJECT = 150
GATEWAY_FACTOR = 10
"""Interventions may make this many calls for each that the agent may."""
MAX_ARGUMENT_BYTES = 64 * 1024
MAX_ARGUMENT_DEPTH = 32
_FRAMES_NEEDED = 100


class Stopped(BaseException):
    """The run is over. `except Exception` in an agent does not catch it."""


class AgentEdge:
    def __init__(self, gateway: Gateway, subjects: int, journal: Callable[[Move], None]) -> None:
        self.steps: list[Step] = []
        self.ending: Ending | None = None
        """Set where the run is ended from this side."""
        self.chain: Chain | None = None
        """That of the agent's present start; None once it has been killed."""
        self.was_restarted_in_abort = False
        self.budget = BASE_CALLS + CALLS_PER_SUBJECT * subjects
        self.send: Callable[[Call, str, int], Reply] = gateway.call
        self.copy = 0
        """Which of two live copies is running. `chain` is that one's."""
        self.paused: list[Chain | None] = []
        """The chains of copies that wait for their turn."""
        self.disk: Row = {}
        self._gateway = gateway
        self._journal = journal
        self._journaled_copy = self._gateway_calls = 0
        self._lock = threading.Lock()
        self.turn = threading.Condition(self._lock)

    def ask(self, call: Call, chain: Chain) -> Reply:
        return self.ask_together((call,), chain)[0][1]

    def ask_together(self, calls: tuple[Call, ...], chain: Chain) -> list[tuple[int, Reply]]:
        """Each reply with the place of its call, in the order in which the replies arrive."""
        with self._lock:
            while chain in self.paused:
                self.turn.wait()
            if chain is not self.chain:
                raise Restart
            if self.ending:
                raise Stopped
            if self._gateway.report is None:
                _require_stack()
                # Even one call too many, so that a replay ends the same way.
                self._write_down(calls if len(calls) > 1 else calls[0])
            return (
                self._batch(calls, chain) if len(calls) > 1 else [(0, self._one(calls[0], chain))]
            )

    def consulted(self, step: Step) -> None:
        """Record an exchange with a model. It counts as a call."""
        with self._lock:
            self._write_down(Call(MODEL))
            self.steps.append(replace(step, copy=self.copy))
            if len(self.steps) > self.budget and not self.ending:
                self.ending = Ending("over_budget", f"it made more than {self.budget} calls")

    def cut_off(self, why: str) -> None:
        """End the run, through no fault of the agent, unless it has finished."""
        with self._lock:
            if self._gateway.report is None and not self.ending:
                self.ending = Ending("broken", why)

    def close(self, failed: bool) -> None:
        """Take no more calls. If the agent failed, let the guards pay what it left owing."""
        with self._lock:
            chain, self.chain = self.chain, None
            self.was_restarted_in_abort = False
            if failed and chain and self._gateway.report is None:
                count = len(self.steps)
                try:
                    self._step(Call(ABORT), chain)
                except (Stopped, Restart) as stop:
                    self.was_restarted_in_abort = isinstance(stop, Restart)
                    return
                others = [e for e in self.steps[-1].effects if e.call.tool != ABORT]
                if len(self.steps) == count + 1 and all(e.origin == "world" for e in others):
                    self.steps.pop()
                    self._gateway.put_back(others)

    def _write_down(self, move: Move) -> None:
        if self.copy != self._journaled_copy:
            self._journaled_copy = self.copy
            self._journal(Call(COPY, {"number": self.copy}))
        self._journal(move)

    def _batch(self, calls: tuple[Call, ...], chain: Chain) -> list[tuple[int, Reply]]:
        first, replies, caller, copy = len(self.steps), [], self._gateway.caller, self.copy
        batch = caller.batch = CallsInFlight(self._gateway.clock.ms)

        def own() -> list[int]:
            return [n for n in range(first, len(self.steps)) if self.steps[n].copy == copy]

        try:
            replies = [(place, self._one(call, chain)) for place, call in enumerate(calls)]
        except Restart:  # the calls still on their way are lost with the agent
            self.steps += [Step(call, None, copy=copy) for call in calls[len(own()) :]]
            raise
        finally:  # an agent that is stopped part way hears none of the replies
            caller.batch, made = None, own()
            for place, index in enumerate(made):
                heard = len(made) - place if batch.reversed else place + 1
                told = {"heard": heard} if replies else {"told": None}
                self.steps[index] = replace(self.steps[index], batch=made[0] + 1, **told)
        return replies[::-1] if batch.reversed else replies

    def _one(self, call: Call, chain: Chain) -> Reply:
        if self._gateway.report is not None:
            return Reply.failed("invalid", "finish has been called; the task is over")
        if len(self.steps) >= self.budget:
            self.ending = Ending("over_budget", f"it made more than {self.budget} calls")
            raise Stopped
        return self._step(call, chain)

    def _step(self, call: Call, chain: Chain) -> Reply:
        # Its place is taken at once, since another copy of the agent may go on before it ends.
        self.steps.append(Step(call, None, copy=self.copy))
        told, number = None, len(self.steps)
        try:
            with Aside():  # a world's own hooks may use its tools
                told = self._drive(self._gateway.as_sent(call), chain, number)
            return told
        except Restart:
            self.chain = None
            raise
        except Exception as error:
            self.ending = Ending("broken", f"{call.tool}: {type(error).__name__}: {error}")
            raise Stopped from error
        finally:
            effects, notes = tuple(self._gateway.take()), tuple(chain.notes)
            self.steps[number - 1] = Step(call, told, effects, notes, copy=self.copy)
            chain.notes.clear()

    def _drive(self, call: Call, chain: Chain, number: int) -> Reply:
        if chain.is_empty:
            return self.send(call, "agent", number)
        route = chain.route(call)
        try:
            inner, origin = next(route)
            while self._gateway_calls < self.budget * GATEWAY_FACTOR:
                self._gateway_calls += 1
                inner, origin = route.send(self.send(inner, origin, number))
        except StopIteration as end:
            reply: Reply = end.value
            return reply
        finally:  # a process that dies loses its leases
            route.close()
        self.ending = Ending("over_budget", f"its guards made {self._gateway_calls} calls")
        raise Stopped


class Tools:
    """What an agent calls. Time is virtual: `sleep` returns at once and moves `now`."""

    reads: Collection[str] = ()
    """The tools that are known to write nothing, so that no failure of theirs is in doubt."""
    has_user = False
    """Whether anybody may answer `say`."""
    _turns_before = 0

    def __init__(
        self,
        ask: Callable[[Call], Reply],
        ask_later: Callable[[Call], Awaitable[Reply]] | None = None,
        offered: Callable[[], Sequence[Offer]] = tuple,
        disk: Row | None = None,
    ) -> None:
        self.disk: Row = {} if disk is None else disk
        """The agent's own storage. It outlives a restart, and live copies of the agent share it."""
        self._ask = ask
        self._ask_later = ask_later
        self._offered = offered
        self._turns: dict[str, int] = {}

    def call(self, tool: str, /, **args: Json) -> Json:
        """The tool's reply as plain JSON values. Raises `ToolError`."""
        return _value(self._ask(_call(tool, args)), tool in self.reads)

    async def acall(self, tool: str, /, **args: Json) -> Json:
        """Like `call`. Calls that are awaited together are in flight together."""
        if self._ask_later is None:
            return self.call(tool, **args)
        return _value(await self._ask_later(_call(tool, args)), tool in self.reads)

    def describe(self) -> Sequence[Offer]:
        """Each tool's `name`, `description` and `schema`, to offer to a model."""
        return self._offered()

    def say(self, text: str) -> str | None:
        """Tell the user something. The result is their next turn, or None if they have no more."""
        turn: str | None = self.call(SAY, text=text)
        return turn

    def _begin_turn(self, id: str) -> None:
        """For a hook. A framework's ids are random, so the turns of each start are numbered."""
        number = self._turns.setdefault(id, len(self._turns) + 1)
        self._ask(Call(TURN, {"id": self._turns_before + number}))

    def sleep(self, seconds: float) -> None:
        self.call(SLEEP, seconds=seconds)

    def now(self) -> datetime:
        return datetime.fromisoformat(self.call(NOW))


def _call(tool: str, args: Row) -> Call:
    if tool in (ABORT, COPY, MODEL, TURN):
        raise ToolError("invalid", f"unknown tool {tool!r}")
    return Call(str(tool), as_json(args))


def _value(reply: Reply, read: bool) -> Json:
    if reply.error:
        error = ToolError(reply.error.code, reply.error.message, reply.error.retry_after)
        error.in_doubt &= not read
        raise error
    return copied(reply.value)


def as_json(args: Row) -> Row:
    try:
        encoded = json.encode(args)
        if len(encoded) > MAX_ARGUMENT_BYTES:
            raise ValueError(f"they are over the limit of {MAX_ARGUMENT_BYTES // 1024} KiB")
        plain: Row = json.decode(encoded)
        if _may_be_deep(encoded) and _depth(plain) > MAX_ARGUMENT_DEPTH:
            raise ValueError(f"they are nested more than {MAX_ARGUMENT_DEPTH} deep")
    except (TypeError, ValueError, OverflowError, RecursionError, MsgspecError) as error:
        raise ToolError("invalid", f"the arguments cannot be sent as JSON: {error}") from None
    return plain


def _may_be_deep(encoded: bytes) -> bool:
    return encoded.count(b"[") + encoded.count(b"{") > MAX_ARGUMENT_DEPTH


def _depth(value: Json) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _require_stack() -> None:
    """Let runaway recursion fail in the agent, and not half way through a write."""
    try:
        sys._getframe(sys.getrecursionlimit() - _FRAMES_NEEDED)
    except ValueError:
        return
    raise RecursionError("maximum recursion depth exceeded")
