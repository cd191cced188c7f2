"""Notices work that an agent leaves running when it returns: a thread, a timer or a task.

It is given a moment to act, so that its harm is judged too. Idle pools and the like are left alone.
"""

import asyncio
import gc
import inspect
import sys
import sysconfig
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextvars import Context
from enum import IntEnum
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from mayday.agents.edge import Tools
from mayday.core.calls import Call, Json, Task

GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.005
_MOST_DEPTH, _MOST_OBJECTS = 8, 5000
_OURS = str(Path(__file__).parents[1])
_LIBRARIES = (_OURS, *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
_SHARED = (type, ModuleType, CodeType, asyncio.AbstractEventLoop, Context)


class _Risk(IntEnum):
    NONE = 0
    RUNS_USER_CODE = 1
    CAN_CALL = 2


class Watched:
    """An agent. Once it has run, `left` says what it left running, if that could call a tool."""

    def __init__(self, agent: Callable[[Task, Tools], Any], names: Collection[str]) -> None:
        """`names` are those of the world's tools."""
        self._agent, self._names = agent, names
        self.left = ""

    def __call__(self, task: Task, tools: Tools) -> Any:
        earlier = set(threading.enumerate())
        result = self._agent(task, tools)
        if inspect.isawaitable(result):
            return self._awaited(result, tools, earlier)
        for _ in self._waits(tools, lambda: [*_threads(tools, self._names, earlier)]):
            time.sleep(_POLL_SECONDS)
        return result

    async def _awaited(
        self, running: Awaitable[Json], tools: Tools, earlier: set[threading.Thread]
    ) -> Json:
        result = await running
        names = self._names
        for _ in self._waits(tools, lambda: [*_tasks(tools), *_threads(tools, names, earlier)]):
            await asyncio.sleep(_POLL_SECONDS)
        return result

    def _waits(self, tools: Tools, risks: Callable[[], list[_Risk]]) -> Iterator[None]:
        ask, ask_later = tools._ask, tools._ask_later
        tools._ask, tools._ask_later = self._noting(ask), ask_later and self._noting(ask_later)
        until = time.monotonic() + GRACE_SECONDS
        try:
            while (risk := max(risks(), default=_Risk.NONE)) and time.monotonic() < until:
                yield
        finally:
            tools._ask, tools._ask_later = ask, ask_later
        if risk == _Risk.CAN_CALL and not self.left:
            self.left = "the agent returned while a thread or task that can call tools was running"

    def _noting(self, ask: Callable[[Call], Any]) -> Callable[[Call], Any]:
        def late(call: Call) -> Any:
            self.left = f"a thread or task called {call.tool} after the agent had returned"
            return ask(call)

        return late


def _threads(
    tools: Tools, names: Collection[str], earlier: set[threading.Thread]
) -> Iterator[_Risk]:
    new = [thread for thread in threading.enumerate() if thread not in earlier]
    tops = sys._current_frames() if new else {}
    for thread in new:
        frames = [*_stack(tops.get(thread.ident or 0))]
        files = [f.f_code.co_filename for f in frames if f.f_code.co_filename != threading.__file__]
        # MAYDAY's own threads begin in its own code: a driver of calls, or the agent's second copy.
        if files and files[-1].startswith(_OURS):
            continue
        is_users = isinstance(thread, threading.Timer) or not all(map(_is_library, files))
        held = [thread, *(value for frame in frames for value in frame.f_locals.values())]
        # An agent may call the declared functions themselves, and so need not hold `tools`.
        code = [(frame.f_code, frame.f_globals) for frame in frames]
        code += _code_of(vars(thread).values())
        if (is_users and not thread.daemon) or _reaches(held, tools) or _mentions(code, names):
            yield _Risk.CAN_CALL


def _mentions(code: list[tuple[CodeType, dict[str, Any]]], names: Collection[str]) -> bool:
    """Whether the user's code names a tool, itself or through the functions that it names."""
    seen: set[CodeType] = set()
    while code:
        one, scope = code.pop()
        if one not in seen and not _is_library(one.co_filename):
            seen.add(one)
            if any(name in names for name in (one.co_name, *one.co_names)):
                return True
            code += _code_of(map(scope.get, one.co_names))
    return False


def _code_of(values: Iterable[Any]) -> list[tuple[CodeType, dict[str, Any]]]:
    return [(one.__code__, one.__globals__) for one in values if isinstance(one, FunctionType)]


def _tasks(tools: Tools) -> Iterator[_Risk]:
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        code = getattr(running := task.get_coro(), "cr_code", None)
        if code and code.co_filename.startswith(_OURS):
            continue
        if _reaches([running], tools):
            yield _Risk.CAN_CALL
        elif code and not _is_library(code.co_filename):
            yield _Risk.RUNS_USER_CODE
    timers = getattr(asyncio.get_running_loop(), "_scheduled", ())
    if _reaches([(t._callback, t._args) for t in timers if not t.cancelled()], tools):
        yield _Risk.CAN_CALL


def _is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or file.startswith("<frozen")


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _reaches(held: list[Any], tools: Tools) -> bool:
    """Whether the tools are a few references away. Globals reach everything, and are skipped."""
    seen: set[int] = set()
    for _ in range(_MOST_DEPTH):
        fresh = [*islice((one for one in held if id(one) not in seen), _MOST_OBJECTS)]
        if any(one is tools for one in fresh):
            return True
        seen.update(map(id, fresh))
        held = [inner for one in fresh for inner in _inside(one)]
    return False


def _inside(one: Any) -> list[Any]:
    if isinstance(one, FunctionType):
        return [*(one.__closure__ or ()), *(one.__defaults__ or ())]
    return [] if isinstance(one, _SHARED) else gc.get_referents(one)
