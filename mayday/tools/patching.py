"""Diverts the calls of one function or LangChain tool, whoever holds it, for a while.

A graph binds its tools when it is built, and a module imports a function by name, so replacing a
name would miss them. The object itself is changed, and put back as it was afterwards.
"""

import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from mayday.tools.signatures import Function

Handler = Callable[[Function, tuple[Any, ...], dict[str, Any]], Any]
"""Is given the function as it was, and the arguments of the call."""

_HANDLER = "the handler"
_DETOUR = f"""
def outer({{free}}):
    {{kind}} detour(*_mayday_args, **_mayday_named):
        if False:
            [{{free}}]
        _mayday_handler = {_HANDLER!r}
        return {{wait}} _mayday_handler(_mayday_args, _mayday_named)
    return detour
"""
_lock = threading.Lock()
_users: dict[int, int] = {}
_applied: dict[int, "Patch"] = {}


@dataclass(frozen=True)
class Patch:
    target: Any
    attributes: dict[str, Any]
    """For the target's own `__dict__`."""
    codes: tuple[CodeType, CodeType] | None = None
    """For a function, its own code and the code in its place."""

    def apply(self) -> None:
        """Several runs or operations may use one patch at once. The last to leave removes it."""
        with _lock:
            key = id(self.target)
            _users[key] = _users.get(key, 0) + 1
            if key not in _applied:
                _applied[key] = self
                vars(self.target).update(self.attributes)
                if self.codes:
                    self.target.__code__ = self.codes[1]

    def remove(self) -> None:
        with _lock:
            key = id(self.target)
            _users[key] -= 1
            if not _users[key]:
                del _users[key]
                applied = _applied.pop(key)
                if applied.codes:
                    self.target.__code__ = applied.codes[0]
                for name in applied.attributes:
                    vars(self.target).pop(name, None)


def function_patch(function: FunctionType, handler: Handler) -> Patch:
    with _lock:
        if applied := _applied.get(id(function)):
            return applied
        code = function.__code__
        signature = inspect.signature(function)
    own = FunctionType(code, function.__globals__, None, None, function.__closure__)
    own.__defaults__, own.__kwdefaults__ = function.__defaults__, function.__kwdefaults__

    def handle(args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        return handler(own, args, named)

    detour = _detour(len(code.co_freevars), bool(code.co_flags & inspect.CO_COROUTINE))
    detour = detour.replace(
        co_consts=tuple(handle if const == _HANDLER else const for const in detour.co_consts),
        co_freevars=code.co_freevars,
        co_name=code.co_name,
        co_qualname=code.co_qualname,
    )
    kept = {} if "__signature__" in vars(function) else {"__signature__": signature}
    return Patch(function, kept, (code, detour))


def own_code(function: FunctionType) -> CodeType:
    applied = _applied.get(id(function))
    return applied.codes[0] if applied and applied.codes else function.__code__


@cache
def _detour(free: int, awaited: bool) -> CodeType:
    """Code can only take the place of code that closes over as many variables."""
    source = _DETOUR.format(
        free=", ".join(f"v{number:04}" for number in range(free)),
        kind="async def" if awaited else "def",
        wait="await" if awaited else "",
    )
    names: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), names)
    code: CodeType = names["outer"](*range(free)).__code__
    return code
