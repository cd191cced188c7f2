"""Runs an agent that is a program in any language, given as `cmd:COMMAND`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from hashlib import file_digest, sha256
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import psutil
from msgspec import json

from mayday.agents import http
from mayday.agents.edge import Tools
from mayday.core.calls import Task
from mayday.core.errors import InputError
from mayday.core.sources import sources
from mayday.core.trace import Ending
from mayday.core.world import HttpService
from mayday.tools import commands

PREFIX = "cmd:"
EXIT_SECONDS = 3
"""A program that is still there this long after `finish` is ended."""
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".sh", ".jar")
_KEPT_OUTPUT = 4000
_POLL_SECONDS = 0.05


class ProgramFailed(Exception):
    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.detail)
        self.ending = ending


def command_of(target: str) -> list[str]:
    """The words of the command. No shell reads them."""
    problem = f"cannot load the agent {target}"
    try:
        words = commands.words(target.removeprefix(PREFIX))
    except ValueError as error:
        raise InputError(f"{problem}: {str(error).lower()}") from None
    if not words:
        raise InputError(f'{problem}: give a command, such as "cmd:node agent.js"')
    if shutil.which(words[0]) is None:
        why = "is not executable" if os.path.isfile(words[0]) else "is no program on the PATH"
        raise InputError(f"{problem}: {words[0]} {why}")
    if len(words) > 1 and words[1].endswith(_SCRIPTS) and not os.path.exists(words[1]):
        raise InputError(f"{problem}: there is no file {words[1]}")
    return words


def can_serve_mcp(service: HttpService | None) -> bool:
    """Raises `InputError` where the program would then have no way to its tools."""
    installed = find_spec("mcp") is not None and find_spec("uvicorn") is not None
    if not (installed or service):
        raise InputError("a cmd: agent needs an extra; run: pip install 'mayday-recon[mcp]'")
    return installed


def command_hash(target: str) -> str:
    """Of the command, and of the scripts that it names, with the modules that those import."""
    whole, words = sha256(target.encode()), command_of(target)
    for word in [words[0], *(word for word in words[1:] if word.endswith(_SCRIPTS))]:
        with suppress(OSError), Path(word).open("rb") as file:
            whole.update(file_digest(file, "sha256").digest())
        if word.endswith(".py"):
            whole.update(b"".join(list(sources(Path(word)))[1:]))
    return whole.hexdigest()[:12]


class Program:
    """Each call starts the program afresh. The pool times its silence, like any agent's."""

    def __init__(self, target: str) -> None:
        self._words = commands.startable(command_of(target))
        self.http: HttpService | None = None
        """The world's service, if it has one."""
        self._tree: dict[int, psutil.Process] = {}
        self._stop: BaseException | None = None
        self._finished_at: float | None = None

    def __call__(self, task: Task, tools: Tools) -> None:
        self._tree, self._stop, self._finished_at = {}, None, None
        with tempfile.TemporaryFile() as output:
            with ExitStack() as held:
                urls = self._serve(tools, held)
                status = self._supervise(self._launch(task, urls, output))
            output.seek(max(output.tell() - _KEPT_OUTPUT, 0))
            printed = output.read().decode(errors="replace")
        sys.stdout.write(printed)
        if self._stop:
            raise self._stop
        if status or (self._finished_at is None and not self.http):
            how = f"ended with status {status}" if status else "ended without calling finish"
            last = printed.strip().rpartition("\n")[2][-300:]
            detail = f"its program {how}: {last}" if last else f"its program {how}"
            raise ProgramFailed(Ending("crashed", detail))

    def processes(self) -> list[int]:
        """The program and its descendants. Each is remembered, in case its parent goes."""
        for root in list(self._tree.values())[:1]:
            with suppress(psutil.Error):
                self._tree.update({p.pid: p for p in root.children(recursive=True)})
        return list(self._tree)

    def _serve(self, tools: Tools, held: ExitStack) -> dict[str, str]:
        """The addresses, by the variables that the program finds them in."""
        urls = {}
        if can_serve_mcp(self.http):
            serving = import_module("mayday.agents.mcp_server").serving
            urls["MAYDAY_MCP_URL"] = held.enter_context(serving(tools, self._on_finish, self.stop))
        if self.http:
            urls[http.VARIABLE] = held.enter_context(http.serving(self.http, tools, self.stop))
        return urls

    def _launch(
        self, task: Task, urls: dict[str, str], output: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        env = {**os.environ, **urls, "MAYDAY_TASK": json.encode(task).decode()}
        direct = env.get("no_proxy") or env.get("NO_PROXY") or ""
        if direct != "*":  # a proxy must not be handed the address
            env["no_proxy"] = env["NO_PROXY"] = f"{direct},127.0.0.1".lstrip(",")
        try:
            process = subprocess.Popen(
                self._words, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env
            )
        except OSError as error:
            detail = f"{self._words[0]} could not be started: {error.strerror}"
            raise ProgramFailed(Ending("broken", detail)) from None
        self._tree[process.pid] = psutil.Process(process.pid)
        return process

    def _supervise(self, process: "subprocess.Popen[bytes]") -> int:
        """Its exit status; 0 where it was ended from here."""
        try:
            while not self._stop and not self._lingers():
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(_POLL_SECONDS)
            return 0
        finally:
            self._kill()
            process.wait()

    def _lingers(self) -> bool:
        return self._finished_at is not None and time.monotonic() > self._finished_at + EXIT_SECONDS

    def _on_finish(self) -> None:
        self._finished_at = time.monotonic()

    def stop(self, stop: BaseException) -> None:
        """Kill it before it can hear a reply."""
        self._stop = self._stop or stop
        self._kill()

    def _kill(self) -> None:
        self.processes()
        for process in list(self._tree.values()):
            with suppress(psutil.Error):
                process.kill()
