"""Calls a user's real functions, plain or async, and makes replies of what they give or raise."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import wait
from functools import cache
from typing import Any, get_type_hints

from mayday.core.calls import Json, Reply, Row, listed
from mayday.core.errors import InputError, ToolError
from mayday.tools.schemas import hint_schema
from mayday.tools.values import from_json, to_json

Function = Callable[..., Any]
Errors = Mapping[type[Exception], str | Callable[[Any], ToolError]]
Loop = asyncio.AbstractEventLoop
_MAX_MESSAGE = 500


class RealTool:
    def __init__(self, function: Function, takes: Row | None = None) -> None:
        """`takes` is the JSON Schema of its arguments, if its signature does not say."""
        self._function = function
        self._hints = {} if takes else _hints(function)
        self.takes = takes or _schema(function, self._hints)

    def call(self, args: Row, errors: Errors, loop: Loop | None) -> tuple[Reply, Exception | None]:
        """The reply, and the exception behind it, if any."""
        given, required = {}, self.takes.get("required", ())
        for name, value in args.items():
            try:
                if value is not None or name in required:
                    given[name] = from_json(value, self._hints.get(name, Any))
            except ValueError as error:
                return Reply.failed("invalid", f"{name}: {error}"), None
        for name in (name for name in required if name not in given):
            if "null" not in kinds_of(self.takes.get("properties", {}).get(name)):
                return Reply.failed("invalid", f"{name} is required"), None
            given[name] = None
        try:
            result = settled(self._function(**given), loop)
        except Exception as error:
            told = _translated(error, errors)
            return Reply.failed(told.code, told.message, told.retry_after), error
        return Reply(_plain(result)), None


def real_tools(tools: Any) -> dict[str, RealTool]:
    if hasattr(tools, "_tools"):  # a mayday.World, whose class would bring the simulator with it
        tools = {one.name: one.function for one in tools._tools if one.function}
    if not isinstance(tools, Iterable) or isinstance(tools, str):
        raise InputError("tools: give a list of functions, a mapping of names to them, or a World")
    found: dict[str, RealTool] = {}
    unnamed = ((getattr(function, "__name__", ""), function) for function in tools)
    for name, one in tools.items() if isinstance(tools, Mapping) else unnamed:
        if not name or not (callable(one) or isinstance(one, RealTool)):
            raise InputError(f"tools: {name or type(one).__name__} is not a function with a name")
        if name in found:
            raise InputError(f"tools: more than one is called {name!r}")
        found[name] = one if isinstance(one, RealTool) else RealTool(one)
    return found


def kinds_of(schema: Json) -> set[str]:
    """The JSON types that a schema allows."""
    if not isinstance(schema, dict):
        return {"any", "null"}
    if "anyOf" in schema:
        return {kind for part in schema["anyOf"] for kind in kinds_of(part)}
    return set(listed(schema.get("type"))) or {"any", "null"}


def settled(result: Any, loop: Loop | None) -> Any:
    """Awaited on the caller's loop, or for a plain caller on one loop that lasts."""
    if not inspect.isawaitable(result):
        return result

    async def awaited(pending: Awaitable[Any]) -> Any:
        return await pending

    loop = loop or _background(os.getpid())
    future = asyncio.run_coroutine_threadsafe(awaited(result), loop)
    while not wait([future], timeout=1).done and not future.cancelled():
        if loop.is_closed():
            raise TimeoutError("the event loop was closed during the call")
    return future.result()


@cache
def _background(process: int) -> Loop:
    """One for each process, since its thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mayday-tools", daemon=True).start()
    return loop


def _translated(error: Exception, errors: Errors) -> ToolError:
    """What nobody has explained is a `server_error`: a write may or may not have been saved."""
    if isinstance(error, ToolError):
        return error
    message = f"{type(error).__name__}: {str(error)[:_MAX_MESSAGE]}"
    known = next((errors[kind] for kind in type(error).__mro__ if kind in errors), None)
    if isinstance(known, str):
        return ToolError(known, message)
    try:
        if known and isinstance(told := known(error), ToolError):
            return told
    except Exception as failure:
        message += f" (and its entry in `errors` raised {type(failure).__name__})"
    return ToolError("timeout" if isinstance(error, TimeoutError) else "server_error", message)


def _plain(result: Any) -> Json:
    """A call that succeeded stays a success, or a write that was made would be made again."""
    try:
        return to_json(result)
    except ValueError:
        return str(result)


def _hints(function: Function) -> dict[str, Any]:
    try:
        return get_type_hints(getattr(function, "func", function))
    except (NameError, TypeError):
        return {}


def _schema(function: Function, hints: Mapping[str, Any]) -> Row:
    given = inspect.signature(function).parameters.values()
    named = [one for one in given if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    spread = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return {
        "properties": {one.name: hint_schema(hints.get(one.name, Any)) for one in named},
        "required": [p.name for p in given if p.default is p.empty and p.kind not in spread],
        "additionalProperties": any(one.kind is one.VAR_KEYWORD for one in given),
    }
