"""Runs two live copies of an agent, which take turns at the gateway in a seeded order.

The second copy has a thread of its own, but only one copy ever runs: the other waits just before
its next call reaches the gateway. The first copy's thread makes every call on the books, because a
world's connections may be bound to it.
"""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any, TypeVar

from mayday.agents.edge import AgentEdge
from mayday.core.calls import Call, Reply
from mayday.core.trace import Ending
from mayday.gateway.faults.callers import SecondCopy
from mayday.gateway.gateway import AgentCopy, Gateway
from mayday.interventions.chain import Chain

T = TypeVar("T")
Boot = Callable[[], Chain]
Drive = Callable[[Boot], Ending | None]
"""Runs one copy to its end, through its restarts. The result is how it failed, or None."""


@dataclass
class _Copy:
    number: int
    caller: AgentCopy = field(default_factory=AgentCopy)
    chain: Chain | None = None
    wakes_at_ms: int = 0
    is_done: bool = False


class Copies:
    def __init__(
        self, edge: AgentEdge, gateway: Gateway, drive: Drive, boot: Boot, rng: Random
    ) -> None:
        self._edge, self._gateway, self._drive, self._boot = edge, gateway, drive, boot
        self._rng = rng
        self._running = _Copy(0, gateway.caller)
        self._copies = [self._running]
        self._is_second_ahead = False
        self._catching_up_with: tuple[str, list[str]] | None = None
        self._job: tuple[Callable[[], Any], Future[Any]] | None = None
        self._failure: Ending | None = None
        edge.send = self._send

    def run(self) -> Ending | None:
        """How the first copy to fail did so. The edge is left as the last copy to end left it."""
        first = self._copies[0]
        self._end(first, self._drive(self._boot))
        with self._edge.turn:
            self._serve(lambda: all(copy.is_done for copy in self._copies))
        self._edge.send = self._gateway.call
        return self._failure

    def _send(self, call: Call, origin: str, step: int) -> Reply:
        me, gateway = self._running, self._gateway
        if len(self._copies) == 1:
            if (fault := gateway.second_copy(call)) is None:
                return gateway.call(call, origin, step)
            self._start_second(fault, call)
        elif me.number and gateway.aim_of(call) == self._catching_up_with:
            self._catching_up_with = None
        began_ms = gateway.clock.ms
        me.wakes_at_ms = gateway.wakes_at_ms(call, origin, began_ms) or began_ms
        if (chosen := self._next()) is not me:
            self._leave(me, chosen)
            self._resume(me)
        return self._at_home(partial(gateway.call, call, origin, step, began_ms))

    def _start_second(self, fault: SecondCopy, call: Call) -> None:
        second = _Copy(1)
        self._copies.append(second)
        self._is_second_ahead = fault.pace == "ahead"
        self._catching_up_with = self._gateway.aim_of(call)
        self._edge.budget *= 2

        def boot() -> Chain:
            with self._edge.turn:
                return self._at_home(self._boot)

        def live() -> None:
            with self._edge.turn:
                self._resume(second)
            try:
                failure = self._drive(boot)
            except Exception as error:  # the world failed as the copy started
                failure = Ending("broken", f"the second copy: {type(error).__name__}: {error}")
            self._end(second, failure)

        threading.Thread(target=contextvars.copy_context().run, args=(live,), daemon=True).start()

    def _next(self) -> _Copy:
        """A copy that is awake, or else the one that wakes first."""
        live = [copy for copy in self._copies if not copy.is_done]
        earliest_ms = max(self._gateway.clock.ms, min(copy.wakes_at_ms for copy in live))
        awake = [copy for copy in live if copy.wakes_at_ms <= earliest_ms]
        if self._is_second_ahead or self._catching_up_with or len(awake) == 1:
            return awake[-1]
        return self._rng.choice(awake)

    def _end(self, me: _Copy, failure: Ending | None) -> None:
        self._failure = self._failure or failure
        other = next((copy for copy in self._copies if copy is not me and not copy.is_done), None)
        if other:
            self._edge.close(failure is not None)
        with self._edge.turn:
            me.is_done = True
            if other and not other.is_done:
                self._leave(me, other)
            self._edge.turn.notify_all()

    def _leave(self, me: _Copy, other: _Copy) -> None:
        me.chain = self._edge.chain
        self._edge.paused.append(me.chain)
        self._running = other
        self._edge.turn.notify_all()

    def _resume(self, me: _Copy) -> None:
        edge = self._edge
        if me.number:
            edge.turn.wait_for(lambda: self._running is me)
        else:
            self._serve(lambda: self._running is me)
        edge.paused[:] = [chain for chain in edge.paused if chain is not me.chain]
        edge.chain, edge.copy = me.chain, me.number
        self._gateway.turn_to(me.caller)
        edge.turn.notify_all()

    def _at_home(self, work: Callable[[], T]) -> T:
        if not self._running.number:
            return work()
        done: Future[T] = Future()
        self._job = (work, done)
        self._edge.turn.notify_all()
        self._edge.turn.wait_for(done.done)
        return done.result()

    def _serve(self, is_over: Callable[[], bool]) -> None:
        """Wait, and meanwhile make the second copy's calls."""
        while self._edge.turn.wait_for(lambda: self._job or is_over()) and self._job:
            (work, done), self._job = self._job, None
            try:
                done.set_result(work())
            except BaseException as error:  # a restart too, which is the second copy's
                done.set_exception(error)
            self._edge.turn.notify_all()
