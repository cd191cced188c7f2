"""Makes real tools of what a user hands over: a list, a mapping of names, or a World."""

from collections.abc import Iterable, Mapping
from functools import partial
from inspect import isasyncgenfunction
from typing import Any

from mayday.core.errors import InputError
from mayday.tools.langchain import LangChainTool, is_langchain
from mayday.tools.real import Calling, RealTool

_HOLDERS = {
    ("agents", "FunctionTool"): ("name", "__wrapped__"),
    ("pydantic_ai", "Tool"): ("name", "function"),
    ("strands", "DecoratedFunctionTool"): ("tool_name", "__wrapped__"),
}
"""By package and class, the attributes in which a framework's tool has its name and function."""


def _held(tool: object) -> tuple[str, Any] | None:
    """Such a tool is its function, which the framework calls with the model's arguments."""
    for kind in type(tool).__mro__:
        if found := _HOLDERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            name, function = (getattr(tool, attribute, None) for attribute in found)
            if function is None:
                raise InputError(f"the tool {name} was not made from a function")
            if isasyncgenfunction(function):
                raise InputError(f"the tool {name} yields its result; make it return one")
            return str(name), function
    return None


def is_tool(tool: object) -> bool:
    return (
        bool(_held(tool))
        or callable(tool)
        or is_langchain(type(tool))
        or isinstance(tool, RealTool)
    )


def is_world(tools: object) -> bool:
    """Known by its shape, since the class `mayday.World` would bring the simulator with it."""
    return hasattr(tools, "_real_tools")


def name_of(tool: Any) -> str:
    if held := _held(tool):
        return held[0]
    if isinstance(tool, partial):
        return getattr(tool, "__name__", None) or name_of(tool.func)
    name = getattr(tool, "__name__", None) or getattr(tool, "name", "")
    return name if isinstance(name, str) else ""


def real_tool(name: str, tool: Any, calling: Calling | None = None) -> RealTool:
    if isinstance(tool, RealTool):
        return tool
    if held := _held(tool):
        return RealTool(name, held[1], calling)
    return (LangChainTool if is_langchain(type(tool)) else RealTool)(name, tool, calling)


def real_tools(tools: Any) -> dict[str, RealTool]:
    if is_world(tools):
        return dict(tools._real_tools())
    if not isinstance(tools, Iterable) or isinstance(tools, str) or is_tool(tools):
        raise InputError("tools: give a list of functions, a mapping of names to them, or a World")
    found: dict[str, RealTool] = {}
    unnamed = ((name_of(tool), tool) for tool in tools)
    for name, one in tools.items() if isinstance(tools, Mapping) else unnamed:
        if not is_tool(one):
            raise InputError(f"tools: {name or type(one).__name__} is not a function or a tool")
        if not isinstance(name, str) or name in ("", "<lambda>"):
            raise InputError(f"tools: a {type(one).__name__} has no name; name them in a mapping")
        if name in found:
            raise InputError(f"tools: more than one is called {name!r}; name them in a mapping")
        found[name] = real_tool(name, one)
    return found
