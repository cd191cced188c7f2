"""The faults that can fire on a tool, each in every form that its settings offer."""

from collections.abc import Iterator, Sequence
from functools import cache

from mayday.core.calls import Row
from mayday.core.schema import schema_of
from mayday.core.tools import Tool
from mayday.gateway.bounds import bounds_of
from mayday.gateway.faults import ALL_KINDS, KINDS

_ONLY_ON_WRITES = ("second_copy", "respelled_restart", "malformed_arguments", "cancelled_call")
"""On a read they would show nothing that they do not on a write, or that an error does not."""
_OF_WRITES = ("after_commit", "when", "unsaved")
"""A read saves nothing, so whether it got through before it failed makes no difference."""


def faults_for(tool: Tool, colleagues: bool, tools: Sequence[Tool] = ()) -> list[Row]:
    """`colleagues` says whether anybody else can change the books; `tools` are all the world's.

    A fault that would break what the user has declared of the tool is left out.
    """
    bounds = bounds_of(tool, tools)
    return [
        {"kind": name, "tool": tool.name, **form}
        for name, kind in KINDS.items()
        if kind.unfit(tool) is None and kind().has_room(bounds)
        if colleagues or not takes(name, "change")
        if tool.effect == "write" or name not in _ONLY_ON_WRITES
        for form in _forms(name, tool)
    ]


def takes(kind: str, setting: str) -> bool:
    return setting in ALL_KINDS[kind].__struct_fields__


def _forms(kind: str, tool: Tool) -> Iterator[Row]:
    yield {"times": "always"} if kind == "lagging_read" else {}  # a lag does not pass with one call
    for name, value in _alternatives(kind):
        if name != "how" and (tool.effect == "write" or name not in _OF_WRITES):
            yield {name: value}


@cache
def _alternatives(kind: str) -> list[tuple[str, object]]:
    return [
        (name, value)
        for name, schema in schema_of(KINDS[kind])["properties"].items()
        for value in schema.get("enum", [True] if schema.get("type") == "boolean" else [])
        if value != schema.get("default")
    ]
