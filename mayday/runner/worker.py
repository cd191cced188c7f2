"""A worker process: makes the runs that it is sent, one at a time."""

import gc
import io
import os
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout, suppress
from queue import SimpleQueue
from typing import IO

import psutil
from msgspec import json

from mayday.agents.python import load_agent
from mayday.core.errors import InputError
from mayday.core.targets import source_hash
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run, unmade
from mayday.runner.wire import Outcome, Request, Response, send

MAX_OUTPUT = 4000
_SPAWNS = frozenset(("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "os.spawn"))


class _Tail(io.RawIOBase):
    """Keeps the end of what is written to it."""

    kept = b""

    def writable(self) -> bool:
        return True

    def write(self, data: object) -> int:
        written = bytes(data)  # type: ignore[call-overload]
        self.kept = (self.kept + written)[-MAX_OUTPUT:]
        return len(written)


class _Worker:
    def __init__(self, journal: IO[bytes]) -> None:
        self._journal = journal
        self._folder = os.getcwd()
        self._spawned = False
        self._tail = _Tail()
        self._output = self._open_output()
        sys.addaudithook(self._watch)

    def answer(self, request: Request) -> Response:
        self._spawned, self._tail.kept = False, b""
        if self._output.closed:
            self._tail = _Tail()
            self._output = self._open_output()
        threads = threading.active_count()
        with redirect_stdout(self._output), redirect_stderr(self._output):
            if request.load_only:
                return self._load(request)
            outcome = self._run(request)
        os.chdir(self._folder)
        orphans = self._spawned and bool(psutil.Process().children())
        return Response(outcome, spent=orphans or threading.active_count() > threads)

    def _open_output(self) -> io.TextIOWrapper:
        buffer: IO[bytes] = self._tail  # type: ignore[assignment]
        return io.TextIOWrapper(buffer, "utf-8", "replace", write_through=True)

    def _watch(self, event: str, args: object) -> None:
        if event in _SPAWNS:
            self._spawned = True

    def _load(self, request: Request) -> Response:
        try:
            load_world(request.spec.world)
            if request.spec.agent:
                load_agent(request.spec.agent)
        except InputError as error:
            return Response(error=str(error))
        gc.freeze()  # what was imported stays, so collections need not look at it
        return Response(agent_hash=source_hash(request.spec.agent) if request.spec.agent else "")

    def _run(self, request: Request) -> Outcome:
        try:
            trace = run(request.spec, lambda call: send(self._journal, call))
        except Exception as error:
            trace = unmade(request.spec, f"{type(error).__name__}: {error}")
        trace.output = self._tail.kept.decode(errors="replace")
        result = evaluate(trace, load_world(request.spec.world))
        wanted = request.keep == "all" or (request.keep == "failed" and result.verdict != "pass")
        return Outcome(result, trace if wanted else None)


def _listen(requests: IO[bytes], inbox: SimpleQueue[bytes]) -> None:
    """Pass requests on. When the pool has gone, go too, even from inside an endless loop."""
    for line in requests:
        inbox.put(line)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(0)


def main(journal_path: str) -> None:
    # The pipes move to new descriptors, so that nothing an agent prints or reads touches them.
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    with open(journal_path, "ab") as journal:
        worker = _Worker(journal)
        while True:
            send(responses, worker.answer(json.decode(inbox.get(), type=Request)))


if __name__ == "__main__":
    main(sys.argv[1])
