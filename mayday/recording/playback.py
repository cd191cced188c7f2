"""Answers an agent from a recording, step for step, until it leaves it."""

import asyncio
import threading
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from msgspec import json

from mayday.core.calls import Reply
from mayday.core.secrets import REMOVED
from mayday.core.trace import Ending, Step
from mayday.gateway.faults.base import Restart
from mayday.recording.injection import InjectedOutcome, Injection, inject, skewed
from mayday.recording.records import Departure, Divergence, Recording
from mayday.recording.session import Need, Route, Session, StepRequest
from mayday.recording.toolbox import RecordedTools
from mayday.recording.values import difference, same_call

PATIENCE_SECONDS = 2.0
"""How long a parallel call waits for its turn, while no other moves."""
UNANSWERED_SECONDS = 60.0
"""How long a call that the recorded agent gave up on waits to be given up on again."""


class Playback(Session):
    """With a toolbox, the run goes on live from its first divergence."""

    def __init__(
        self,
        recording: Recording,
        injections: Sequence[Injection],
        secrets: Iterable[str] = (),
        toolbox: RecordedTools | None = None,
    ) -> None:
        super().__init__(secrets, toolbox)
        self.sealed = ExitStack()
        self.asked = 0
        """How many of the recording's steps have been made."""
        self.left_at: Divergence | None = None
        self._recorded = recording.steps
        self._injections = injections
        self._unanswered: dict[int, Step] = {}
        self._threads = set(threading.enumerate())
        self._skew = 0

    def route(self, request: StepRequest) -> Route:
        if self.strict:
            yield from self._own_turn(request)
        if self.strict and not self._fits(self.asked, request):
            self._leave(*self._departure(request))
        if not self.strict:
            if request.kind == "tool" and REMOVED.encode() in json.encode(request.call):
                cause = f"a real {request.call.tool} would get {REMOVED} in place of a secret"
                self.end(Ending("broken", f"{cause}; make a new recording instead of a branch"))
            return (yield from self.live(request))
        number, step = self.asked, self._recorded[self.asked]
        fault, outcome = self._injected(number)
        place = self.begin(request, "injected" if fault else "recorded", fault)
        if outcome.reached:
            self.asked += 1
            yield from self._reply_turn(number)
        self._skew += outcome.skew
        if outcome.told is None and fault == "agent_restart":
            self.restarting = True
            raise Restart
        if outcome.told is None:
            yield from self._never(number)
        return self.answer(place, skewed(step, outcome.told or Reply(), self._skew))

    def _injected(self, number: int) -> tuple[str, InjectedOutcome]:
        step = self._recorded[number]
        for injection in self._injections:
            if injection.place == number and injection.due() and (out := inject(injection, step)):
                return injection.fault.kind, out
        return step.fault, InjectedOutcome(step.told, True, 0)

    def _fits(self, number: int, request: StepRequest) -> bool:
        return any(
            step.kind == request.kind and same_call(step.asked, request.call, self.secrets)
            for step in self._recorded[number : number + 1]
        )

    def _later(self, request: StepRequest) -> int | None:
        ahead = range(self.asked + 1, len(self._recorded))
        return next((number for number in ahead if self._fits(number, request)), None)

    def _own_turn(self, request: StepRequest) -> Generator[Need, Any, None]:
        """Threads and tasks may arrive in another order, and are let in as they were recorded."""
        if self._fits(self.asked, request) or self._later(request) is None:
            return
        for _ in self._patiently():
            yield "wait"
            if self._fits(self.asked, request):
                return

    def _reply_turn(self, number: int) -> Generator[Need, Any, None]:
        """Replies come in their recorded order, after the calls that were made before them."""
        step = self._unanswered[number] = self._recorded[number]
        try:
            for _ in self._patiently():
                coming = self._recorded[self.asked : self.asked + 1]
                ticks = [e.began for e in coming] + [e.ended for e in self._unanswered.values()]
                if not any(0 < tick < step.ended for tick in ticks):
                    return
                yield "wait"
        finally:
            del self._unanswered[number]

    def _patiently(self) -> Iterable[None]:
        seen, deadline = self.ticks, time.monotonic() + PATIENCE_SECONDS
        while self.strict and self._has_company() and time.monotonic() < deadline:
            yield
            if self.ticks != seen:
                seen, deadline = self.ticks, time.monotonic() + PATIENCE_SECONDS

    def _has_company(self) -> bool:
        with suppress(RuntimeError):
            if len(asyncio.all_tasks()) > 1:
                return True
        return not self._threads.issuperset(threading.enumerate())

    def _never(self, number: int) -> Generator[Need, Any, None]:
        """Only an awaited call can be given up on, as by `asyncio.wait_for`."""
        deadline = time.monotonic() + UNANSWERED_SECONDS
        while self.awaiting and time.monotonic() < deadline:
            yield "wait"
        tool = self._recorded[number].asked.tool
        self.diverge("unrecorded", f"the recording holds no reply to step {number + 1}, {tool}")

    def _departure(self, request: StepRequest) -> tuple[Departure, str]:
        name = request.call.tool
        due = self._recorded[self.asked] if self.asked < len(self._recorded) else None
        instead = f"the recording has {due.asked.tool} next" if due else "the recording has ended"
        if due and request.kind == "finish" != due.kind:
            return "missing", f"the agent finished, and {instead}"
        if (later := self._later(request)) is not None:
            return "out of order", f"{name} is recorded as step {later + 1}, and {instead}"
        if self.asked and self._fits(self.asked - 1, request):
            again = f"{name} repeats recorded step {self.asked}, which had already got through"
            return "unexpected", f"{again}; {instead}"
        if due and due.asked.tool == name:
            return "unexpected", f"{name}: {difference(due.asked, request.call, self.secrets)}"
        return "unexpected", f"the agent called {name}, and {instead}"

    def _leave(self, kind: Departure, message: str) -> None:
        if self.toolbox is None:
            self.diverge(kind, message)
        self.left_at = Divergence(len(self.steps) + 1, kind, message)
        self.sealed.close()
        self.strict = False
