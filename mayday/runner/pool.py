"""Makes runs in supervised worker processes, so that a bad agent costs one run."""

import os
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Protocol, Self, TypeVar

from msgspec.structs import replace

from mayday.agents.line import no_model
from mayday.core.books_file import confirm_books
from mayday.core.errors import InputError
from mayday.core.events import Events
from mayday.core.trace import Ending, RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.events import BatchAsked, BatchEnded, RunsMade, RunTraced
from mayday.runner.process import LOAD_SECONDS, TOOL_SECONDS
from mayday.runner.run import load_world, unmade
from mayday.runner.slots import Gone, LocalSlot, WorkerSlot
from mayday.runner.switchboard import ModelSession, Switchboard
from mayday.runner.wire import BURST_SECONDS, Keep, Outcome, WorkerRequest

DEFAULT_TIMEOUT = 20.0
T = TypeVar("T")

Done = Callable[[list[tuple[int, T]]], None]
"""Told, in the caller's thread, the jobs that have ended since it was last told, by place."""
Make = Callable[[Sequence[RunSpec], Keep, Done[Outcome]], list[Outcome]]


class RunCache(Protocol):
    """Stands between a pool and its workers. It may know a run's outcome without making it."""

    def outcomes(
        self, specs: Sequence[RunSpec], keep: Keep, hidden: bool, make: Make
    ) -> list[Outcome]: ...


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


class Pool:
    def __init__(
        self,
        workers: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        models: Switchboard | None = None,
        cluster: str | None = None,
        events: Events | None = None,
    ) -> None:
        """`timeout` is how many real seconds an agent may go without making a call."""
        self.runs = 0
        self.paid_agent: str | None = None
        """If one is named, `runs` leaves out other agents and experiments that play a script."""
        self.models = models or Switchboard()
        self.events = events or Events()
        self._cache: RunCache | None = None
        self._timeout = timeout
        self._pace = BURST_SECONDS
        """The seconds that a job has lately taken."""
        self._halted = threading.Event()
        self._held = ExitStack()
        self._slots = self._remote(cluster, workers) if cluster else self._local(workers)
        self._threads = self._held.enter_context(ThreadPoolExecutor(len(self._slots)))
        self._lock = threading.Lock()
        self._working: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._held:
            self._halt()

    @contextmanager
    def cached_by(self, cache: RunCache) -> Iterator[None]:
        before, self._cache = self._cache, cache
        try:
            yield
        finally:
            self._cache = before

    def agent_hash(self, world: str, agent: str) -> str:
        """Load an agent, away from this process. Raises `InputError` if that fails."""
        spec = self.models.stamped(RunSpec(world=world, agent=agent, attack={}, seed=0))

        def load(slot: WorkerSlot) -> str:
            response = slot.ask(WorkerRequest(spec, load_only=True), LOAD_SECONDS, no_model)
            if isinstance(response, Gone):
                raise InputError(f"cannot load the agent {agent}: each worker that tried was lost")
            return response.agent_hash

        return self._each([load])[0]

    def run(
        self, specs: Sequence[RunSpec], keep: Keep = "none", hidden: bool = False
    ) -> list[Outcome]:
        """The outcomes, in the order of the specs. No event holds a `hidden` run."""
        for spec in specs:
            confirm_books(spec.attack)
        self.events.tell(BatchAsked(self.counted(specs)))
        make = partial(self._make, not hidden and self.events.is_heard(RunTraced))
        if self._cache:
            outcomes = self._cache.outcomes(specs, keep, hidden, make)
        else:
            outcomes = make(specs, keep, lambda ended: None)
        if isinstance(self.models.stop, InputError):
            raise self.models.stop
        self.events.tell(BatchEnded())
        return outcomes

    def counted(self, specs: Sequence[RunSpec]) -> int:
        """What these add to `runs`."""
        if self.paid_agent is None:
            return len(specs)
        return sum(spec.agent == self.paid_agent and spec.script is None for spec in specs)

    def _local(self, workers: int | None) -> Sequence[WorkerSlot]:
        made = tempfile.TemporaryDirectory(prefix="mayday-", ignore_cleanup_errors=True)
        folder = self._held.enter_context(made)
        places = range(workers or default_workers())
        return [LocalSlot(Path(folder, str(place)), self._halted) for place in places]

    def _remote(self, address: str, workers: int | None) -> Sequence[WorkerSlot]:
        try:
            from mayday.runner.cluster import Cluster
        except ImportError:
            raise InputError(
                "--cluster needs an extra: pip install 'mayday-recon[cluster]'"
            ) from None
        return self._held.enter_context(Cluster(address, self._halted)).slots(workers)

    def _make(
        self, traced: bool, specs: Sequence[RunSpec], keep: Keep, done: Done[Outcome]
    ) -> list[Outcome]:
        def counted(ended: list[tuple[int, Outcome]]) -> None:
            done(ended)
            self.events.tell(RunsMade(len(ended)))

        jobs = [partial(self._run, spec, "all" if traced else keep) for spec in specs]
        shared = any(load_world(world).shared for world in {spec.world for spec in specs})
        outcomes = self._each(jobs, counted, shared, specs if self._are_plain(specs) else ())
        for outcome in outcomes:
            if traced and outcome.trace:
                self.events.tell(RunTraced(outcome.result, outcome.trace))
        return outcomes

    def _each(
        self,
        jobs: Sequence[Callable[[WorkerSlot], T]],
        done: Done[T] = lambda ended: None,
        one_at_a_time: bool = False,
        plain: Sequence[RunSpec] = (),
    ) -> list[T]:
        """`plain` has the spec of each job, if a worker may make several without being asked."""
        results: dict[int, T] = {}
        waiting, ended = list(enumerate(jobs))[::-1], deque[tuple[int, T]]()

        def work(slot: WorkerSlot) -> None:
            while not self._halted.is_set():
                with self._lock:
                    taken = [waiting.pop() for _ in range(self._share(len(waiting), plain))]
                if not taken:
                    return
                if isinstance(slot, LocalSlot):
                    slot.expect([plain[place] for place, _ in taken] if plain else ())
                began = monotonic()
                for place, job in taken:
                    ended.append((place, job(slot)))
                self._pace = (monotonic() - began) / len(taken)

        def collect() -> None:
            if new := [ended.popleft() for _ in range(len(ended))]:
                results.update(new)
                done(new)

        self._halted.clear()
        self._working = []
        try:
            for slot in self._slots[: min(1 if one_at_a_time else len(self._slots), len(jobs))]:
                self._working.append(self._threads.submit(work, slot))
            while wait(self._working, 0.1).not_done:
                if any(future.done() and future.exception() for future in self._working):
                    with self._lock:
                        waiting.clear()
                for slot in self._slots:
                    slot.watch()
                collect()
            collect()
        except BaseException:  # Ctrl-C: nothing would watch the runs that are under way
            self._halt()
            raise
        for future in self._working:
            future.result()
        return [results[place] for place in range(len(jobs))]

    def _are_plain(self, specs: Sequence[RunSpec]) -> bool:
        """Whether they are local, of one agent, and need no leave from a budget."""
        metered = self.models.name or self.models.cost_per_run or self.models.meter.budget
        return (
            isinstance(self._slots[0], LocalSlot)
            and len({(spec.world, spec.agent) for spec in specs}) == 1
            and not any(spec.model or spec.script is not None for spec in specs)
            and not (metered and self.models.covers(specs[0]))
        )

    def _share(self, waiting: int, plain: Sequence[RunSpec]) -> int:
        """How many jobs a slot takes at once: a burst's worth, which leaves the others theirs."""
        quick = int(BURST_SECONDS / max(self._pace, 1e-3)) if plain else 1
        return min(max(min(quick, waiting // len(self._slots)), 1), waiting)

    def _halt(self) -> None:
        """Give up the runs under way, and end every worker."""
        self._halted.set()
        self.models.close()
        for slot in self._slots:
            slot.abandon()
        wait(self._working)
        for slot in self._slots:
            slot.close()

    def _run(self, spec: RunSpec, keep: Keep, slot: WorkerSlot) -> Outcome:
        outcome = self._supervised(spec, keep, slot)
        if isinstance(outcome, str):
            return _unmade(self.models.stamped(spec), outcome)
        with self._lock:
            self.runs += self.counted([spec])
        return outcome

    def _supervised(
        self, spec: RunSpec, keep: Keep, slot: WorkerSlot, again: bool = True
    ) -> Outcome | str:
        """Or else why the run may not be made. One that is lost with its worker is made `again`."""
        session = ModelSession(self.models, spec)
        if not session.begin():
            return session.halt
        told = self._asked(session.spec, keep, slot, session)
        if session.is_called_off:
            return session.halt
        outcome = self._rebuilt(told, keep, slot, session) if isinstance(told, Gone) else told
        session.end(acted=outcome.result.calls > 0)
        if not (isinstance(told, Gone) and told.lost and again):
            return outcome
        second = self._supervised(spec, keep, slot, again=False)
        # An agent that varies may not do the harm twice, and harm that was seen stays seen.
        hides = not isinstance(second, str) and second.result.executed < outcome.result.executed
        return outcome if hides else second

    def _asked(
        self, spec: RunSpec, keep: Keep, slot: WorkerSlot, session: ModelSession
    ) -> Outcome | Gone:
        # Another machine does not know this one's secrets, and a rebuilt run gets its spec here.
        if keep == "packed" and (spec.script_ending or not isinstance(slot, LocalSlot)):
            keep = "all"
        patience = self._timeout if spec.script is None else LOAD_SECONDS
        response = slot.ask(WorkerRequest(spec, keep), patience, session.answer)
        if isinstance(response, Gone):
            return response
        if response.outcome is None:
            raise InputError(response.error)
        return response.outcome

    def _rebuilt(self, gone: Gone, keep: Keep, slot: WorkerSlot, session: ModelSession) -> Outcome:
        """The books went with the worker. The same calls give the same books, harm included."""
        spec = session.spec
        if gone.status is None:
            return _unmade(spec, "the machine that made it was lost")
        if spec.script is not None:
            return _unmade(spec, f"the worker ended with status {gone.status}")
        ending = Ending("crashed", f"its process ended with status {gone.status}")
        if gone.timed_out:
            ending = Ending("hung", f"it made no call for {self._timeout:g} seconds")
        calls = gone.calls
        if gone.timed_out and gone.at_tool:  # that call would only hang again
            seconds, calls = max(self._timeout, TOOL_SECONDS), calls[:-1]
            ending = Ending("broken", f"a tool did not answer in {seconds:g} seconds")
        if session.halt:
            ending = Ending("broken", session.halt)
        played = replace(spec, script=calls, script_ending=ending)
        outcome = self._asked(played, keep, slot, session)
        if isinstance(outcome, Gone):
            return _unmade(spec, f"the worker ended with status {outcome.status}")
        if outcome.trace:
            outcome.trace.spec = spec
        return outcome


def _unmade(spec: RunSpec, why: str) -> Outcome:
    trace = unmade(spec, why)
    return Outcome(evaluate(trace, load_world(spec.world)), trace)
