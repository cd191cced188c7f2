"""Shapes an error that a fault or a guard made like the tool's own failures.

The shape is read from the tool's code, and never from earlier runs, so that it is the same in
every process. `errors` and `fails` in the tool's declaration overrule it.
"""

import inspect
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mayday.core.calls import OUTCOME_UNKNOWN, Json
from mayday.core.errors import ToolError
from mayday.tools import failures
from mayday.tools.langchain import LangChainTool
from mayday.tools.patching import own_code
from mayday.tools.real import RealTool
from mayday.tools.schemas import kinds_of
from mayday.tools.signatures import innermost

_PASSING = "Server|Unavailable|Transient|Temporar|Upstream|Gateway|Connection|Network"
_REJECTING = "Invalid|Rejected|Refused|Declined"
# For each code, patterns for the name of an exception class, the best first.
_NAMES = {
    "timeout": ("Timeout|TimedOut", "Connection|Network", _PASSING),
    "server_error": ("Server|Unavailable", _PASSING),
    "rate_limited": ("RateLimit|TooManyRequests|Throttl",),
    "unauthorized": ("Unauthori|Authenticat",),
    "forbidden": ("Forbidden|Permission",),
    "not_found": ("NotFound",),
    "conflict": ("Conflict",),
    "invalid": (_REJECTING,),
    "refused": (_REJECTING,),
}
_USUAL_IN_SDKS = ("APIConnectionError", "RateLimitError", "AuthenticationError")
_BUILT_IN = {"timeout": TimeoutError, "server_error": ConnectionError, "forbidden": PermissionError}
_STATUSES = {code: status for status, code in reversed(failures.STATUSES.items())}
_SET = ("code", "message", "retry_after", "in_doubt", "status", "status_code", "http_status")


@dataclass
class Response:
    """Stands in for an HTTP client's response."""

    status_code: int
    text: str
    headers: dict[str, str] = field(default_factory=dict)
    error: BaseException | None = None

    @property
    def ok(self) -> bool:
        return self.status_code < 400

    is_success = ok

    def json(self) -> Json:
        return json.loads(self.text)

    def raise_for_status(self) -> "Response":
        if self.error:
            raise self.error
        return self


@dataclass(frozen=True)
class _Habits:
    texts: frozenset[str]
    """The constants in its code."""
    names: frozenset[str]
    classes: tuple[type, ...]
    """The exception classes within its reach, with those that its code names first."""
    own: tuple[type, ...]
    """Those of them that it names, or that its module defines."""


def failure(tool: RealTool, error: ToolError) -> Any:
    """An exception to raise, or a value to return."""
    if tool.calling.fails:
        return tool.calling.fails(error)
    habits = _habits(tool.function)
    declared = [kind for kind, code in tool.calling.errors.items() if code == error.code]
    replayed = [kind for kind in habits.classes if error.message.startswith(f"{kind.__name__}: ")]
    if kind := next(iter(declared or replayed), None):
        return _exception(tool, error, kind)
    words = error.message or error.code
    if openings := sorted(_opening(text) for text in habits.texts if _is_returned_error(text)):
        return f"{min(openings, key=len)} {words}"
    if "error" in habits.texts and kinds_of(tool.gives) & {"object", "any"}:
        return _envelope(error, habits.texts)
    return _exception(tool, error, _class_for(error.code, habits))


def answers_in_text(tool: RealTool) -> bool:
    unhinted = tool.returns is Any and "dumps" in _habits(tool.function).names
    return tool.returns is str or unhinted


def _is_returned_error(constant: str) -> bool:
    """Text that begins "Failed to" is more often that of an exception or a log."""
    return constant.lower().lstrip("[❌⚠️ ").startswith(
        ("error", "an error")
    ) and failures.is_error_text(constant)


def _opening(text: str) -> str:
    opening = text.removesuffix(failures.without_prefix(text))
    return opening.rstrip() or text[: text.index(":") + 1]


def _status(error: ToolError) -> int:
    return _STATUSES.get(error.code, 500 if error.code in OUTCOME_UNKNOWN else 400)


def _envelope(error: ToolError, keys: frozenset[str]) -> Json:
    words, status = error.message or error.code, _status(error)
    beside = {"ok": False, "success": False, "status_code": status}
    made: Json = {key: value for key, value in beside.items() if key in keys}
    wait: Json = {} if error.retry_after is None else {"retry_after": error.retry_after}
    if "message" not in keys:
        return made | {"error": words, **wait} | ({"code": error.code} if "code" in keys else {})
    if labels := {key: error.code for key in ("code", "type") if key in keys}:
        return made | {"error": {**labels, "message": words, **wait}}
    status_word = {"status": "error"} if "status" in keys else {}
    return made | status_word | {"error": error.code, "message": words, **wait}


def _class_for(code: str, habits: _Habits) -> type | None:
    for classes in (habits.own, habits.classes):
        for pattern in _NAMES.get(code, ()):
            if kind := next((k for k in classes if re.search(pattern, k.__name__)), None):
                return kind
    for kind in habits.own:
        with suppress(TypeError, ValueError):
            if any("status" in name for name in inspect.signature(kind).parameters):
                return kind
    # One class for everything, such as `PaymentError`, unless its name says what went wrong.
    general = [kind for kind in habits.own if all(issubclass(k, kind) for k in habits.own)]
    for kind in general:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind.__name__)
        says_nothing = failures.of_text(words).code in OUTCOME_UNKNOWN
        if says_nothing and words.endswith(("Error", "Exception")):
            return kind
    rejects = code in ("invalid", "refused", "not_found") and "ValueError" in habits.names
    return ValueError if rejects else None


def _exception(tool: RealTool, error: ToolError, kind: type | None) -> BaseException:
    """It is a `ToolError` too, and has the attributes by which handlers tell errors apart."""
    bases = [kind, _BUILT_IN.get(error.code)]
    if isinstance(tool, LangChainTool):
        bases.append(sys.modules["langchain_core.tools.base"].ToolException)
    joined = _joined(tuple(base for base in bases if base))
    made: Any = joined.__new__(joined)
    words = error.message.removeprefix(f"{joined.__name__}: ")
    if kind and not issubclass(kind, ToolError):
        with suppress(Exception):  # for the attributes that its own methods need
            super(ToolError, made).__init__(*_required_by(kind, _status(error), words))
    made.args = (words or error.code,)
    made.code, made.message, made.in_doubt = error.code, words, error.in_doubt
    made.status = made.status_code = made.http_status = _status(error)
    made.retry_after = wait = error.retry_after
    made.headers = {} if wait is None else {"Retry-After": f"{wait:g}"}
    made.response = Response(made.status, json.dumps({"error": words}), made.headers, made)
    return made  # type: ignore[no-any-return]


def _required_by(kind: type, status: int, words: str) -> list[object]:
    given = inspect.signature(kind).parameters.values()
    needed = [one for one in given if one.default is one.empty and one.kind < one.VAR_POSITIONAL]
    return [status if "status" in one.name else words for one in needed]


@cache
def _joined(bases: tuple[type, ...]) -> Any:
    """Named after the first. One that cannot be joined with the others is left out."""
    body = dict.fromkeys((*_SET, "headers", "response")) | {
        "__str__": Exception.__str__,
        "__repr__": Exception.__repr__,
    }
    kinds = [base for base in dict.fromkeys(bases) if not issubclass(ToolError, base)]
    kinds = [one for one in kinds if not any(k is not one and issubclass(k, one) for k in kinds)]
    while kinds:
        with suppress(TypeError):
            first = () if any(issubclass(kind, ToolError) for kind in kinds) else (ToolError,)
            joined: Any = type(kinds[0].__name__, (*first, *kinds), body)
            joined.__module__ = kinds[0].__module__
            joined.__new__(joined)
            return joined
        kinds.pop()
    return ToolError


def _habits(function: Any) -> _Habits:
    inner = innermost(function)
    outer = getattr(function, "__func__", function)
    return _habits_of(*(one for one in (inner, outer) if isinstance(one, FunctionType)))


@lru_cache(maxsize=1024)
def _habits_of(*functions: FunctionType) -> _Habits:
    """From the functions, and from those of their own module that they name."""
    home = functions[0].__globals__ if functions else {}
    codes = [code for function in functions for code in _codes(own_code(function))]
    for name in {name for code in codes for name in code.co_names}:
        if isinstance(named := home.get(name), FunctionType) and named.__globals__ is home:
            codes += _codes(own_code(named))
    names = frozenset(name for code in codes for name in code.co_names)
    constants = [c for code in codes for one in code.co_consts for c in _flat(one)]
    reach = dict(home)
    for module in (home.get(name) for name in sorted(names)):
        if isinstance(module, ModuleType) and module.__name__ not in sys.stdlib_module_names:
            reach |= {f"{module.__name__}.{n}": kind for n, kind in _errors_of(module)}
    found = [k for k in reach.values() if isinstance(k, type) and issubclass(k, Exception)]
    found = [k for k in found if k is not ToolError and k.__name__ != "ToolException"]
    found.sort(key=lambda kind: (kind.__name__ not in names, len(kind.__mro__), kind.__name__))
    own = [k for k in found if k.__name__ in names or k.__module__ == home.get("__name__")]
    texts = frozenset(one for one in constants if isinstance(one, str))
    return _Habits(texts, names, tuple(found), tuple(own))


def _errors_of(module: ModuleType) -> Iterator[tuple[str, object]]:
    """A large SDK may load its names only when they are asked for."""
    for name in {*dir(module), *getattr(module, "__all__", ()), *_USUAL_IN_SDKS}:
        if re.search("Error|Exception|Timeout", name):
            with suppress(Exception):
                yield name, getattr(module, name)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _flat(constant: object) -> tuple[object, ...]:
    return constant if isinstance(constant, tuple) else (constant,)
