"""What a recording notes of a user's real tools."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mayday.core.errors import InputError
from mayday.core.tools import CONTROLS
from mayday.recording.records import ToolNote
from mayday.sdk.declared import Declared
from mayday.tools.gathering import real_tools
from mayday.tools.signatures import Function, innermost

Functions = Iterable[Any] | Mapping[str, Any] | Declared


class RecordedTools:
    def __init__(self, tools: Functions) -> None:
        self.real = real_tools(tools)
        if isinstance(tools, Declared) and (tools.mcp or tools.http):
            server = "an MCP server" if tools.mcp else "an HTTP service"
            raise InputError(f"a recording takes Python tools, and this world has {server}")
        for name in (name for name in self.real if name in CONTROLS):
            raise InputError(f"the tool name {name!r} is taken; name the tools in a dict")
        self.notes = {
            name: ToolNote(identity(tool.function), tool.description or name, tool.takes)
            for name, tool in self.real.items()
        }


def identity(function: Function) -> str:
    code = getattr(innermost(function), "__code__", None)
    if code is None or code.co_name == "<lambda>":
        return ""
    return f"{Path(code.co_filename).name}:{code.co_qualname}"
