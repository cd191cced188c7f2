"""A worker process: makes the runs that it is sent, one at a time."""

import gc
import io
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from queue import SimpleQueue
from time import monotonic
from typing import IO, NoReturn

import psutil
from msgspec import json

from mayday.agents.line import Asker, ModelAnswer, Question
from mayday.agents.program import Program
from mayday.agents.python import Agent, agent_hash, load_agent
from mayday.agents.relay import start_relay
from mayday.core.calls import Move
from mayday.core.errors import InputError, WorldError
from mayday.core.secrets import Secrets
from mayday.core.stock import Recent
from mayday.core.stored import packed_if_clean
from mayday.core.waiting import AtTool
from mayday.evaluator.evaluate import evaluate
from mayday.runner.call_log import CallLog
from mayday.runner.run import load_world, run, unmade
from mayday.runner.switchboard import MODEL_AGENT
from mayday.runner.wire import (
    ANSWERED,
    AT_TOOL,
    BURST_SECONDS,
    HEARTBEAT,
    Outcome,
    WorkerRequest,
    WorkerResponse,
    for_the_pipe,
    send,
)

MAX_OUTPUT = 4000
_COLLECT_AFTER = (20_000, 20, 20)
"""A run's records are freed with it, so to collect in mid-run only walks over them."""
_SPAWNS = frozenset(("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "os.spawn"))


class _Tail(io.RawIOBase):
    """Keeps the end of what is written to it. It outlasts runs, so no agent can close it."""

    kept = b""

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        pass

    def fileno(self) -> int:
        return 1

    def write(self, data: object) -> int:
        written = bytes(data)  # type: ignore[call-overload]
        self.kept = (self.kept + written)[-MAX_OUTPUT:]
        return len(written)


class _Worker:
    def __init__(self, journal: Callable[[Move], None], ask: Asker) -> None:
        self._ask = ask
        self._journal = journal
        self._agents: dict[str, Agent] = {}
        self._folder = os.getcwd()
        self._secrets = Secrets()
        """Those in the pool's environment, before an agent or a relay can change this one."""
        self._tail = _Tail()
        self._sent = Recent()
        # Each event takes its name out. Every id() is an event, so a hook in Python would cost.
        self._unheard: dict[str, object] = {}
        sys.addaudithook(self._unheard.pop)

    def answer(self, request: WorkerRequest) -> WorkerResponse:
        self._unheard |= dict.fromkeys(_SPAWNS)
        self._tail.kept = b""
        threads = set(threading.enumerate())
        buffer: IO[bytes] = self._tail  # type: ignore[assignment]
        output = io.TextIOWrapper(buffer, "utf-8", "replace", write_through=True)
        sys.stdin = io.TextIOWrapper(io.BytesIO(), "utf-8")
        try:
            with redirect_stdout(output), redirect_stderr(output):
                if request.load_only:
                    return self._load(request)
                outcome = for_the_pipe(self._run(request), self._sent)
        except WorldError as error:
            return WorkerResponse(error=str(error))
        finally:
            os.chdir(self._folder)
        left_threads = not threads.issuperset(threading.enumerate())
        return WorkerResponse(
            outcome, spent=left_threads or self._left_processes() or _lost_streams()
        )

    def _left_processes(self) -> bool:
        # multiprocessing starts its processes without an audit event.
        multiprocessing = sys.modules.get("multiprocessing")
        if multiprocessing and multiprocessing.active_children():
            return True
        spawned = len(self._unheard) < len(_SPAWNS)
        return spawned and (bool(psutil.Process().children()) or _has_strays())

    def _load(self, request: WorkerRequest) -> WorkerResponse:
        try:
            # Before the agent is imported, which is when many make their client. It may share
            # its file with the world.
            if request.spec.model and request.spec.agent != MODEL_AGENT:
                start_relay(request.spec.model)
            load_world(request.spec.world)
            if request.spec.agent:
                agent = load_agent(request.spec.agent)
                if not isinstance(agent, Program):  # which keeps track of one run's processes
                    self._agents[request.spec.agent] = agent
        except InputError as error:
            return WorkerResponse(error=str(error))
        gc.freeze()  # what was imported stays, so collections need not look at it
        return WorkerResponse(
            agent_hash=agent_hash(request.spec.agent) if request.spec.agent else ""
        )

    def _run(self, request: WorkerRequest) -> Outcome:
        world, agent = load_world(request.spec.world), self._agents.get(request.spec.agent)
        try:
            trace = run(request.spec, self._journal, self._ask, agent and (world, agent))
        except WorldError:
            raise
        except Exception as error:
            trace = unmade(request.spec, f"{type(error).__name__}: {error}")
        trace.output = self._tail.kept.decode(errors="replace")
        result = evaluate(trace, world)
        if request.keep == "packed":  # one that may hold a secret is left to the store's process
            ready = packed_if_clean(result, trace, self._secrets)
            return Outcome(result, None if ready else trace, ready)
        wanted = request.keep == "all" or (request.keep == "failed" and result.verdict != "pass")
        return Outcome(result, trace if wanted else None)


def _has_strays() -> bool:
    """Whether this process group holds a process whose parent has gone."""
    if sys.platform != "win32":
        for pid in psutil.pids():
            with suppress(OSError):
                if pid != os.getpid() and os.getpgid(pid) == os.getpid():
                    return True
    return False


def _lost_streams() -> bool:
    try:
        return not all(os.fstat(descriptor) for descriptor in (0, 1, 2))
    except OSError:
        return True


def _receiver(requests: IO[bytes]) -> Callable[[], bytes]:
    """Gives the pool's next line. When the pool has gone, go too, even from an endless loop."""
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def pass_on() -> None:
        for line in requests:
            inbox.put(line)
        _leave()

    if sys.platform != "linux":
        threading.Thread(target=pass_on, daemon=True).start()
        return inbox.get
    # A thread that only waits for the pipe to close need not be woken for each run.
    closed = select.poll()
    closed.register(requests, select.POLLHUP)
    threading.Thread(target=lambda: (closed.poll(), _leave()), daemon=True).start()
    return lambda: requests.readline() or _leave()


def _leave() -> NoReturn:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _silence(*descriptors: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nowhere, descriptor)
    os.close(nowhere)


def main(journal_path: str) -> None:
    # The pipes move to new descriptors, so that nothing an agent prints or reads touches them.
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _silence(0, 1, 2)
    receive = _receiver(requests)

    def ask(question: Question) -> ModelAnswer:
        send(responses, WorkerResponse(question=question))
        return json.decode(receive(), type=ModelAnswer)

    call_log = CallLog(Path(journal_path))

    def keep_quiet() -> None:
        _silence(requests.fileno(), responses.fileno())
        call_log.leave()

    if sys.platform != "win32":  # a copy that the agent forks must not speak for this worker
        os.register_at_fork(after_in_child=keep_quiet)
    gc.set_threshold(*_COLLECT_AFTER)
    worker = _Worker(lambda move: call_log.write(json.encode(move)), ask)
    signs = {True: json.encode(AT_TOOL), False: json.encode(HEARTBEAT)}
    AtTool.tell.append(lambda inside: call_log.write(signs[inside]))
    while True:
        request = json.decode(receive(), type=WorkerRequest)
        until, response = monotonic() + BURST_SECONDS, worker.answer(request)
        for spec in request.then:
            if response.spent or response.error or monotonic() > until:
                break
            call_log.write(ANSWERED + json.encode(response))
            response = worker.answer(WorkerRequest(spec, request.keep))
        send(responses, response)


if __name__ == "__main__":
    main(sys.argv[1])
