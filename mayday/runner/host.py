"""What a Dask worker does for a pool. Each run has a supervised process here too.

A run that asks its model something returns the question, and waits for `go_on`. So no key, and no
budget, ever leaves the pool's machine.
"""

import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from uuid import uuid4

from msgspec import Struct, json

from mayday.agents.line import ModelAnswer, Question
from mayday.core import targets
from mayday.core.books_file import confirm_books
from mayday.core.errors import InputError
from mayday.core.release import code_hash
from mayday.core.trace import RunSpec
from mayday.runner.slots import Gone, LocalSlot
from mayday.runner.wire import WorkerRequest, WorkerResponse

IDLE_SECONDS = 3600
"""A pool that was killed says nothing, so processes that hear nothing for so long are ended."""


class HostRequest(Struct, frozen=True):
    pool: str
    code: str
    """Of MAYDAY, and of a world that is a file, as the pool has them."""
    request: WorkerRequest
    patience: float


class HostReply(Struct, frozen=True):
    response: WorkerResponse | None = None
    gone: Gone | None = None
    hosted: str = ""
    """With a question: where the run waits."""


def code_of(spec: RunSpec) -> str:
    is_file = spec.world.rpartition(":")[0].endswith(".py")
    return code_hash() + (targets.source_hash(spec.world) if is_file else "")


@dataclass
class _HostedWorker:
    pool: str
    name: str = field(default_factory=lambda: uuid4().hex)
    free: bool = False
    heard: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="mayday-", ignore_cleanup_errors=True)
        self._halted = threading.Event()
        self._slot = LocalSlot(Path(self._folder.name, "calls"), self._halted)
        self._told: SimpleQueue[HostReply] = SimpleQueue()
        self._answers: SimpleQueue[ModelAnswer] = SimpleQueue()
        self._running: threading.Thread | None = None

    def begin(self, order: HostRequest) -> HostReply:
        self._running = threading.Thread(target=self._run, args=(order,), daemon=True)
        self._running.start()
        return self._next()

    def go_on(self, answer: ModelAnswer) -> HostReply:
        self._answers.put(answer)
        return self._next()

    def close(self) -> None:
        self._halted.set()
        self._slot.abandon()
        self._answers.put(ModelAnswer(halt="its pool has gone"))
        if self._running:
            self._running.join()
        self._slot.close()
        self._folder.cleanup()

    def _next(self) -> HostReply:
        while True:
            self.heard = time.monotonic()
            with suppress(Empty):
                told = self._told.get(timeout=0.1)
                self.free = not told.hosted
                return told
            with suppress(OSError):  # it is being closed
                self._slot.watch()

    def _run(self, order: HostRequest) -> None:
        try:
            made = self._checked(order)
        except InputError as error:
            made = WorkerResponse(error=str(error))
        except Exception as error:
            made = WorkerResponse(error=f"{type(error).__name__}: {error}")
        if self._halted.is_set():
            made = Gone()
        self._told.put(HostReply(gone=made) if isinstance(made, Gone) else HostReply(made))

    def _checked(self, order: HostRequest) -> WorkerResponse | Gone:
        spec = order.request.spec
        loaded = self._slot.ask(WorkerRequest(spec, load_only=True), order.patience, self._ask)
        if code_of(spec) != order.code:
            raise InputError("its copy of MAYDAY, or of the world, is not the same as this one")
        confirm_books(spec.attack)
        if order.request.load_only:
            return loaded
        made = self._slot.ask(order.request, order.patience, self._ask)
        if isinstance(made, Gone) or isinstance(loaded, Gone):
            return made
        return WorkerResponse(made.outcome, loaded.agent_hash, made.error)

    def _ask(self, question: Question) -> ModelAnswer:
        self._told.put(HostReply(WorkerResponse(question=question), hosted=self.name))
        return self._answers.get()


_HOSTED: dict[str, _HostedWorker] = {}
_LOCK = threading.Lock()


def begin(encoded: bytes) -> bytes:
    """An `HostRequest` in, and a `HostReply` out."""
    order = json.decode(encoded, type=HostRequest)
    with _LOCK:
        hosted = next((s for s in _HOSTED.values() if s.free and s.pool == order.pool), None)
        if hosted is None:
            hosted = _HostedWorker(order.pool)
            _HOSTED[hosted.name] = hosted
            _end_when_idle(hosted)
        hosted.free, hosted.heard = False, time.monotonic()
    return json.encode(hosted.begin(order))


def go_on(name: str, answer: bytes) -> bytes:
    hosted = _HOSTED.get(name)
    return json.encode(
        hosted.go_on(json.decode(answer, type=ModelAnswer)) if hosted else HostReply(gone=Gone())
    )


def dismiss(pool: str) -> None:
    with _LOCK:
        ended = [
            _HOSTED.pop(hosted.name) for hosted in list(_HOSTED.values()) if hosted.pool == pool
        ]
    for hosted in ended:
        hosted.close()


def _end_when_idle(hosted: _HostedWorker) -> None:
    def wait() -> None:
        while hosted.name in _HOSTED:
            time.sleep(10)
            with _LOCK:
                if time.monotonic() - hosted.heard < IDLE_SECONDS or hosted.name not in _HOSTED:
                    continue
                del _HOSTED[hosted.name]
            hosted.close()

    threading.Thread(target=wait, daemon=True).start()
