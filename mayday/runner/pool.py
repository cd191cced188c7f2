"""Makes runs in supervised worker processes, so that a bad agent costs one run."""

import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self, TypeVar

from msgspec.structs import replace

from mayday.core.books_file import confirm_books
from mayday.core.errors import InputError
from mayday.core.trace import Ending, RunSpec, Trace
from mayday.core.verdict import Result
from mayday.evaluator.evaluate import evaluate
from mayday.runner.process import LOAD_SECONDS, WorkerProcess
from mayday.runner.run import load_world, unmade
from mayday.runner.switchboard import Session, Switchboard
from mayday.runner.wire import Keep, Outcome, Request

DEFAULT_TIMEOUT = 20.0
T = TypeVar("T")


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


class Pool:
    def __init__(
        self,
        workers: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        models: Switchboard | None = None,
    ) -> None:
        """`timeout` is how many real seconds an agent may go without making a call."""
        self.runs = 0
        self.on_run: Callable[[], None] = lambda: None
        self.models = models or Switchboard()
        self.permit: Callable[[int], None] = lambda runs: None
        """Called with the size of each batch before it is made, and with 0 after. It may raise."""
        self.on_trace: Callable[[Result, Trace], None] | None = None
        self._timeout = timeout
        self._folder = tempfile.TemporaryDirectory(prefix="mayday-", ignore_cleanup_errors=True)
        self._workers: list[WorkerProcess | None] = [None] * (workers or default_workers())
        self._threads = ThreadPoolExecutor(len(self._workers))
        self._lock = threading.Lock()
        self._halted = False
        self._working: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._halt()
        self._threads.shutdown()
        self._folder.cleanup()

    def agent_hash(self, world: str, agent: str) -> str:
        """Load an agent, away from this process. Raises `InputError` if that fails."""
        spec = self.models.stamped(RunSpec(world=world, agent=agent, attack={}, seed=0))
        return self._each([lambda slot: self._ready(slot, spec).loaded[world, agent]])[0]

    def run(
        self, specs: Sequence[RunSpec], keep: Keep = "none", hidden: bool = False
    ) -> list[Outcome]:
        """The outcomes, in the order of the specs. `on_trace` never sees a `hidden` run."""
        watch = None if hidden else self.on_trace
        keep = "all" if watch else keep
        for spec in specs:
            confirm_books(spec.attack)

        def job(spec: RunSpec) -> Callable[[int], Outcome]:
            return lambda slot: self._run(slot, spec, keep)

        shared = any(load_world(world).shared for world in {spec.world for spec in specs})
        self.permit(len(specs))
        outcomes = self._each([job(spec) for spec in specs], one_at_a_time=shared)
        for outcome in outcomes:
            if watch and outcome.trace:
                watch(outcome.result, outcome.trace)
        if isinstance(self.models.stop, InputError):
            raise self.models.stop
        self.permit(0)
        return outcomes

    def _each(self, jobs: Sequence[Callable[[int], T]], one_at_a_time: bool = False) -> list[T]:
        results: dict[int, T] = {}
        waiting = list(enumerate(jobs))[::-1]

        def work(slot: int) -> None:
            while not self._halted:
                try:
                    place, job = waiting.pop()
                except IndexError:
                    return
                results[place] = job(slot)

        slots = range(min(1 if one_at_a_time else len(self._workers), len(jobs)))
        self._halted, self._working = False, []
        try:
            for slot in slots:
                self._working.append(self._threads.submit(work, slot))
            while wait(self._working, 0.1).not_done:
                if any(future.done() and future.exception() for future in self._working):
                    waiting.clear()
                for worker in filter(None, self._workers):
                    worker.kill_if_silent()
        except BaseException:  # Ctrl-C: nothing would watch the runs that are under way
            self._halt()
            raise
        for future in self._working:
            future.result()
        return [results[place] for place in range(len(jobs))]

    def _halt(self) -> None:
        """Give up the runs under way, and end every worker."""
        with self._lock:
            self._halted = True
        self.models.close()
        for worker in filter(None, self._workers):
            worker.kill()
        wait(self._working)
        for slot in range(len(self._workers)):
            self._retire(slot)

    def _run(self, slot: int, spec: RunSpec, keep: Keep) -> Outcome:
        session = Session(self.models, spec)
        if not session.begin():
            trace = unmade(session.spec, session.halt)
            return Outcome(evaluate(trace, load_world(spec.world)), trace)
        outcome = self._attempt(slot, session.spec, keep, session)
        session.end(acted=outcome.result.calls > 0)
        with self._lock:
            self.runs += 1
            self.on_run()
        return outcome

    def _attempt(self, slot: int, spec: RunSpec, keep: Keep, session: Session) -> Outcome:
        worker = self._ready(slot, spec)
        patience = self._timeout if spec.script is None else LOAD_SECONDS
        response = worker.ask(Request(spec, keep), patience, session.answer)
        if response and response.error:
            raise InputError(response.error)
        if response and response.outcome:
            if response.spent:
                self._retire(slot)
            return response.outcome
        calls, status = worker.calls_made(), self._retire(slot)
        if spec.script is not None:
            trace = unmade(spec, f"the worker ended with status {status}")
            return Outcome(evaluate(trace, load_world(spec.world)), trace)
        ending = Ending("crashed", f"its process ended with status {status}")
        if worker.timed_out:
            ending = Ending("hung", f"it made no call for {self._timeout:g} seconds")
        if session.halt:
            ending = Ending("broken", session.halt)
        # The books went with the worker. The same calls give the same books, harm included.
        outcome = self._attempt(
            slot, replace(spec, script=calls, script_ending=ending), keep, session
        )
        if outcome.trace:
            outcome.trace.spec = spec
        return outcome

    def _ready(self, slot: int, spec: RunSpec) -> WorkerProcess:
        if (last := self._workers[slot]) and not last.usable():
            self._retire(slot)
        with self._lock:
            if self._halted:
                raise InterruptedError("the pool was stopped")
            worker = self._workers[slot] or WorkerProcess(Path(self._folder.name, str(slot)))
            self._workers[slot] = worker
        if (spec.world, spec.agent) not in worker.loaded:
            response = worker.ask(Request(spec, load_only=True), LOAD_SECONDS)
            if response is None:
                how = f"took over {LOAD_SECONDS} s" if worker.timed_out else "ended the process"
                self._retire(slot)
                raise InputError(f"cannot load the agent {spec.agent}: importing it {how}")
            if response.error:
                raise InputError(response.error)
            worker.loaded[spec.world, spec.agent] = response.agent_hash
        return worker

    def _retire(self, slot: int) -> int | None:
        worker, self._workers[slot] = self._workers[slot], None
        return worker.close() if worker else None
