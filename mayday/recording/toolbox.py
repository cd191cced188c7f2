"""A user's real tools."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mayday.core.calls import Call, Row, copied
from mayday.core.errors import InputError, ToolError, unknown
from mayday.core.tools import CONTROLS
from mayday.recording.records import ToolNote
from mayday.sdk.declared import Declared
from mayday.tools.schemas import arguments_schema, parameters
from mayday.tools.values import from_json

Function = Callable[..., Any]
Functions = Iterable[Function] | Mapping[str, Function] | Declared


class Toolbox:
    def __init__(self, tools: Functions) -> None:
        self._functions: dict[str, Function] = {}
        self._hints: dict[str, dict[str, Any]] = {}
        self.notes: dict[str, ToolNote] = {}
        for name, function in _pairs(tools):
            if not callable(function) or not isinstance(name, str):
                raise InputError(f"the tool {name!r} is not a Python function with a name")
            if name in CONTROLS or name in self._functions:
                raise InputError(f"the tool name {name!r} is taken; name the tools in a dict")
            self._functions[name], self._hints[name] = function, {}
            schema: Row = {"type": "object"}
            with suppress(InputError, ValueError):  # such as with **args: it takes what it is given
                self._hints[name] = {arg: hint for arg, (hint, _) in parameters(function).items()}
                schema |= arguments_schema(function)
            description = inspect.getdoc(innermost(function)) or name
            self.notes[name] = ToolNote(identity(function), description, schema)

    def execute(self, call: Call) -> Any:
        """Raises `ToolError` for a call that no tool can take."""
        if call.tool not in self._functions:
            raise ToolError("invalid", unknown("tool", call.tool, self._functions))
        function, hints, args = self._functions[call.tool], self._hints[call.tool], {}
        for name, value in copied(call.args).items():
            try:
                args[name] = None if value is None else from_json(value, hints.get(name, Any))
            except ValueError as error:
                raise ToolError("invalid", f"{name}: {error}") from None
        try:
            inspect.signature(function).bind(**args)
        except TypeError as error:
            raise ToolError("invalid", f"{call.tool}: {error}") from None
        return function(**args)


def _pairs(tools: Functions) -> Iterable[tuple[str, Function | None]]:
    if isinstance(tools, Declared):
        return [(tool.name, tool.function) for tool in tools._tools]
    if not isinstance(tools, Iterable) or isinstance(tools, str):
        raise InputError("give the tools as a list of functions, a dict of them, or a World")
    return tools.items() if isinstance(tools, Mapping) else map(_named, tools)


def _named(function: Function) -> tuple[str, Function]:
    name = getattr(function, "__name__", "")
    if not name.isidentifier():
        kind = type(function).__name__
        raise InputError(f"a tool of type {kind} has no name; give a dict of functions by name")
    return name, function


def innermost(function: Any) -> Any:
    """The user's own function, under decorators, methods and partials."""
    function = inspect.unwrap(function)
    inner = function.func if isinstance(function, partial) else getattr(function, "__func__", None)
    return innermost(inner) if inner else function


def identity(function: Function) -> str:
    code = getattr(innermost(function), "__code__", None)
    if code is None or code.co_name == "<lambda>":
        return ""
    return f"{Path(code.co_filename).name}:{code.co_qualname}"
