"""MAYDAY breaks tool-using agents on purpose, then teaches them not to break that way again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mayday.agents.edge import Tools
    from mayday.agents.langchain import langchain_tools
    from mayday.core.calls import Task
    from mayday.core.errors import ToolError
    from mayday.llm.client import metered_client

__all__ = ["Task", "ToolError", "Tools", "langchain_tools", "metered_client"]

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "Task": "mayday.core.calls",
    "ToolError": "mayday.core.errors",
    "Tools": "mayday.agents.edge",
    "metered_client": "mayday.llm.client",
    "langchain_tools": "mayday.agents.langchain",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mayday' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
