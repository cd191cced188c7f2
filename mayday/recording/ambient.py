"""Sends the agent's own clock reads, ids and random draws through the session.

Only the names in the agent's own modules are replaced. Libraries read clocks and make ids in
ways that differ from run to run, and that the agent never sees.
"""

import datetime as dt
import random
import sys
import sysconfig
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any

from mayday.core.calls import Call
from mayday.core.tools import SLEEP
from mayday.core.trace import Kind
from mayday.recording.edge import value_of
from mayday.recording.session import ROLE, Session, StepRequest
from mayday.tools.signatures import Function, innermost

_CLOCKS = ("time", "time_ns", "monotonic", "monotonic_ns", "perf_counter")
_PYTHON = sysconfig.get_path("stdlib")


def swap(stack: ExitStack, owner: object, name: str, value: object) -> None:
    """Set an attribute until the stack closes."""
    if isinstance(owner, FunctionType) or name in vars(owner):
        stack.callback(setattr, owner, name, getattr(owner, name))
    else:
        stack.callback(delattr, owner, name)
    setattr(owner, name, value)


def capture(stack: ExitStack, session: Session, agent: Function, seed: int) -> None:
    stand_ins: dict[int, object] = {}
    for module, members in _stand_ins(session, random.Random(seed)).items():
        view = ModuleType(module.__name__)
        vars(view).update(vars(module), **members)
        stand_ins[id(module)] = view
        stand_ins |= {id(getattr(module, name)): member for name, member in members.items()}
    for names in own_namespaces(agent):
        for name, value in list(names.items()):
            if id(value) in stand_ins:
                stack.callback(names.__setitem__, name, value)
                names[name] = stand_ins[id(value)]


def own_namespaces(agent: Function) -> Iterator[dict[str, Any]]:
    """The agent's module and package, and whatever is neither installed nor part of Python."""
    inner = innermost(agent)
    if names := getattr(inner, "__globals__", None):
        yield names
    package = str(getattr(inner, "__module__", "")).partition(".")[0]
    for name, file, module in loaded_modules():
        if "-packages" in file:
            own = name.partition(".")[0] == package
        else:
            own = not file.startswith(_PYTHON)
        if own and name.partition(".")[0] != "mayday":
            yield vars(module)


def loaded_modules() -> Iterator[tuple[str, str, ModuleType]]:
    """Each with its name and file. Lazy modules are left asleep."""
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and isinstance(file := vars(module).get("__file__"), str):
            yield name, file, module


def _stand_ins(session: Session, rng: random.Random) -> dict[ModuleType, dict[str, Any]]:
    def logged(kind: Kind, name: str, real: Function, revive: Function) -> Function:
        def read(*args: Any, **named: Any) -> Any:
            if ROLE.get() != "agent":
                return real(*args, **named)
            request = StepRequest(kind, Call(name), lambda: real(*args, **named))
            return revive(value_of(session.ask(request)))

        return read

    def sleep(seconds: float) -> None:
        if ROLE.get() != "agent":
            return time.sleep(seconds)
        session.ask(
            StepRequest("clock", Call(SLEEP, {"seconds": seconds}), lambda: time.sleep(seconds))
        )
        return None

    def drawn(name: str) -> Function:
        return lambda *a, **k: getattr(rng if ROLE.get() == "agent" else random, name)(*a, **k)

    def local() -> dt.datetime:
        return dt.datetime.now(dt.UTC).astimezone()

    clocks = {n: logged("clock", f"time.{n}", getattr(time, n), lambda v: v) for n in _CLOCKS}
    ids = {n: logged("id", f"uuid.{n}", getattr(uuid, n), uuid.UUID) for n in ("uuid1", "uuid4")}
    return {
        time: {**clocks, "sleep": sleep},
        uuid: ids,
        random: {name: drawn(name) for name in random.__all__ if name.islower()},
        dt: _calendars(logged("clock", "datetime.now", local, dt.datetime.fromisoformat)),
    }


def _calendars(local: Callable[[], dt.datetime]) -> dict[str, Any]:
    """The local time is kept with its offset, so that it replays alike in another zone."""

    def now(tz: dt.tzinfo | None = None) -> dt.datetime:
        return local().astimezone(tz) if tz else local().replace(tzinfo=None)

    def utcnow() -> dt.datetime:
        return now(dt.UTC).replace(tzinfo=None)

    return {
        "datetime": _like(dt.datetime, now=now, today=now, utcnow=utcnow),
        "date": _like(dt.date, today=lambda: local().date()),
    }


def _like(real: type, **readers: Function) -> type:
    """A class that makes and recognizes real instances, since the real one cannot be changed."""

    class Likeness(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, real)

        def __get_pydantic_core_schema__(cls, source: object, handler: Any) -> Any:
            return handler.generate_schema(real)

        def __call__(cls, *args: Any, **named: Any) -> Any:
            return real(*args, **named)

    members = {name: staticmethod(reader) for name, reader in readers.items()}
    return Likeness(real.__name__, (real,), members)
