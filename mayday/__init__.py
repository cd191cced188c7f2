"""MAYDAY breaks tool-using agents on purpose, then teaches them not to break that way again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mayday.agents.edge import Tools
    from mayday.agents.langchain import langchain_tools
    from mayday.core.calls import Call, Reply, Task
    from mayday.core.defects import Defect, Opinion, Selfcheck
    from mayday.core.errors import ToolError
    from mayday.core.money import Money
    from mayday.core.trace import Trace
    from mayday.core.verdict import Inconclusive, Violation
    from mayday.core.world import Mutation
    from mayday.llm.client import metered_client
    from mayday.production.protect import protect
    from mayday.sdk.doubts import writes_in_doubt
    from mayday.sdk.world import World

__all__ = [
    "Call",
    "Defect",
    "Inconclusive",
    "Money",
    "Mutation",
    "Opinion",
    "Reply",
    "Selfcheck",
    "Task",
    "ToolError",
    "Tools",
    "Trace",
    "Violation",
    "World",
    "langchain_tools",
    "metered_client",
    "protect",
    "writes_in_doubt",
]

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "Call": "mayday.core.calls",
    "Defect": "mayday.core.defects",
    "Money": "mayday.core.money",
    "Mutation": "mayday.core.world",
    "Opinion": "mayday.core.defects",
    "Reply": "mayday.core.calls",
    "Selfcheck": "mayday.core.defects",
    "Inconclusive": "mayday.core.verdict",
    "Task": "mayday.core.calls",
    "ToolError": "mayday.core.errors",
    "Tools": "mayday.agents.edge",
    "Trace": "mayday.core.trace",
    "Violation": "mayday.core.verdict",
    "World": "mayday.sdk.world",
    "metered_client": "mayday.llm.client",
    "langchain_tools": "mayday.agents.langchain",
    "protect": "mayday.production.protect",
    "writes_in_doubt": "mayday.sdk.doubts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mayday' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
