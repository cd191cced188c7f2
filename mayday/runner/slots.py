"""A place where runs are made one at a time, by a worker that is replaced when it must be."""

import signal
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from mayday.agents.line import Asker
from mayday.core.calls import Move
from mayday.core.errors import InputError
from mayday.core.stock import Recent
from mayday.core.trace import RunSpec
from mayday.runner.process import LOAD_SECONDS, WorkerProcess
from mayday.runner.wire import WorkerRequest, WorkerResponse, from_the_pipe

_FROM_OUTSIDE = (-signal.SIGTERM, -9)


class Gone(Struct, frozen=True):
    """What is left of a run whose worker gave no answer."""

    calls: tuple[Move, ...] = ()
    status: int | None = None
    """None where the whole machine went."""
    timed_out: bool = False
    at_tool: bool = False
    """Whether the time ran out inside one of the world's tools."""

    @property
    def lost(self) -> bool:
        """Whether somebody else may have ended it, such as a system that is short of memory."""
        return not self.timed_out and self.status in (None, *_FROM_OUTSIDE)


class WorkerSlot(Protocol):
    def ask(self, request: WorkerRequest, patience: float, model: Asker) -> WorkerResponse | Gone:
        """Raises `InputError` if the agent cannot be loaded, and `InterruptedError` if halted."""

    def watch(self) -> None:
        """Called often, from another thread, while a run is under way."""

    def abandon(self) -> None:
        """Give up the run under way. Called from another thread, once halted."""

    def close(self) -> None:
        """End its worker. The next request starts another."""


class LocalSlot:
    def __init__(self, journal: Path, halted: threading.Event) -> None:
        self._journal, self._halted = journal, halted
        self._worker: WorkerProcess | None = None
        self._starting = threading.Lock()
        self._received = Recent()
        self._expected: deque[RunSpec] = deque()
        self._made: deque[tuple[RunSpec, WorkerResponse | Gone]] = deque()

    def ask(self, request: WorkerRequest, patience: float, model: Asker) -> WorkerResponse | Gone:
        spec = request.spec
        if self._made and self._made[0][0] is spec:
            return self._made.popleft()[1]
        worker = self._ready(spec)
        if request.load_only:
            return WorkerResponse(agent_hash=worker.loaded[spec.world, spec.agent])
        if self._expected and self._expected[0] is spec:
            self._expected.popleft()
            request = replace(request, then=tuple(self._expected))
        response = worker.ask(request, patience, model)
        answered = worker.answered() if request.then else ()
        told: list[WorkerResponse | Gone] = [from_the_pipe(one, self._received) for one in answered]
        response = response and from_the_pipe(response, self._received)
        told.append(
            response or Gone(worker.calls_made(), self._retire(), worker.timed_out, worker.at_tool)
        )
        if response and response.spent:
            self._retire()
        self._made += [(self._expected.popleft(), later) for later in told[1:]]
        return told[0]

    def expect(self, specs: Sequence[RunSpec]) -> None:
        """These will be asked for next, in turn and alike, so the worker may make them at once."""
        self._expected, self._made = deque(specs), deque()

    def watch(self) -> None:
        if worker := self._worker:
            worker.kill_if_silent()

    def abandon(self) -> None:
        with self._starting:
            if worker := self._worker:
                worker.kill()

    def close(self) -> None:
        self._retire()

    def _ready(self, spec: RunSpec, again: bool = True) -> WorkerProcess:
        if self._worker and not self._worker.usable():
            self._retire()
        with self._starting:
            if self._halted.is_set():
                raise InterruptedError("the pool was stopped")
            worker = self._worker = self._worker or WorkerProcess(self._journal)
        if (spec.world, spec.agent) not in worker.loaded:
            response = worker.ask(WorkerRequest(spec, load_only=True), LOAD_SECONDS)
            if response is None:
                if Gone((), self._retire(), worker.timed_out).lost and again:
                    return self._ready(spec, again=False)
                how = f"took over {LOAD_SECONDS} s" if worker.timed_out else "ended the process"
                raise InputError(f"cannot load the agent {spec.agent}: importing it {how}")
            if response.error:
                raise InputError(response.error)
            worker.loaded[spec.world, spec.agent] = response.agent_hash
        return worker

    def _retire(self) -> int | None:
        worker, self._worker = self._worker, None
        return worker.close() if worker else None
