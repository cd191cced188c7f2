"""The pool's handle on one worker process."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import DecodeError, json

from mayday.agents.line import Asker, no_model
from mayday.core.calls import Call, Move
from mayday.runner.call_log import CallLog
from mayday.runner.wire import ANSWERED, AT_TOOL, HEARTBEAT, WorkerRequest, WorkerResponse, send

LOAD_SECONDS = 120
TOOL_SECONDS = 120
"""How long one of the world's tools may take, if the agent's own timeout is shorter."""


class WorkerProcess:
    def __init__(self, journal: Path) -> None:
        self.loaded: dict[tuple[str, str], str] = {}
        """By world and agent, the hash of the agent's source."""
        self.timed_out = self.at_tool = False
        self._call_log = CallLog.make(journal)
        self._watch: tuple[float, float, int] | None = None
        self._watching = threading.Lock()
        self._closed = False
        self._process = subprocess.Popen(
            # -P: a folder called mayday/ or a yaml.py where the user stands must not be imported.
            [sys.executable, "-P", "-m", "mayday.runner.worker", str(journal)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONHASHSEED": "0", "MAYDAY_DB": ""},
            start_new_session=True,
        )

    def ask(
        self, request: WorkerRequest, patience: float, model: Asker = no_model
    ) -> WorkerResponse | None:
        """None if the worker died, or made no call for `patience` seconds and was killed."""
        requests, responses = self._process.stdin, self._process.stdout
        if requests is None or responses is None:
            return None
        self._call_log.wipe()
        message: object = request
        while True:
            self._watch = (patience, time.monotonic(), 0)
            try:
                send(requests, message)
                response = json.decode(responses.readline(), type=WorkerResponse)
            except (OSError, ValueError):
                return None
            finally:  # the time that a model takes is not the agent's
                with self._watching:
                    self._watch = None
            if response.question is None:
                return response
            message = model(response.question)

    def usable(self) -> bool:
        """False once it has ended, or was killed just as it answered."""
        return not self.timed_out and self._process.poll() is None

    def kill_if_silent(self) -> None:
        with self._watching:
            if self._watch is None:
                return
            patience, since, size = self._watch
            if (grown := self._call_log.used) != size:
                self._watch = (patience, time.monotonic(), grown)
            elif (silent := time.monotonic() - since) > patience:
                self.at_tool = self._call_log.ends_with(json.encode(AT_TOOL))
                if silent > TOOL_SECONDS or not self.at_tool:
                    self.timed_out = True
                    self.kill()

    def answered(self) -> list[WorkerResponse]:
        """For a request of several runs: the responses before the last, even if it has died."""
        lines = (line for line in self._call_log.lines() if line.startswith(ANSWERED))
        return [json.decode(line.removeprefix(ANSWERED), type=WorkerResponse) for line in lines]

    def calls_made(self) -> tuple[Move, ...]:
        """In the last run that it began."""
        calls: list[Move] = []
        with suppress(DecodeError):
            for line in self._call_log.lines():
                if line.startswith(ANSWERED):
                    calls.clear()
                else:
                    calls.append(json.decode(line, type=Call | tuple[Call, ...]))
        return tuple(call for call in calls if call not in (HEARTBEAT, AT_TOOL))

    def kill(self) -> None:
        """End the worker and all that it started."""
        if self._closed:
            return
        if self._process.returncode is None:
            with suppress(psutil.Error):
                worker = psutil.Process(self._process.pid)
                # The worker goes first, or it would see its children die and carry on.
                for process in [worker, *worker.children(recursive=True)]:
                    with suppress(psutil.Error):
                        process.kill()
        if sys.platform != "win32":  # also reaches processes whose parent has gone
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> int:
        """Kill it if it lives, and give its exit status."""
        self.kill()
        self._closed = True
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                if pipe:
                    pipe.close()
        self._call_log.close()
        return self._process.wait()
