"""The faults that can fire on a tool, each in every form that its settings offer."""

from collections.abc import Iterator
from functools import cache

from mayday.core.calls import Row
from mayday.core.schema import schema_of
from mayday.core.tools import Tool
from mayday.gateway.faults import KINDS


def faults_for(tool: Tool, colleagues: bool) -> list[Row]:
    """`colleagues` says whether anybody else can change this world's books."""
    return [
        {"kind": name, "tool": tool.name, **form}
        for name, kind in list(KINDS.items())[:24]
        if kind.unfit(tool) is None and (colleagues or not takes(name, "change"))
        for form in _forms(name, tool)
    ]


def takes(kind: str, setting: str) -> bool:
    return setting in KINDS[kind].__struct_fields__


def _forms(kind: str, tool: Tool) -> Iterator[Row]:
    yield {}
    for name, value in _alternatives(kind):
        # A read saves nothing, so whether it got through before it failed makes no difference.
        if tool.effect == "write" or name not in ("after_commit", "when"):
            yield {name: value}


@cache
def _alternatives(kind: str) -> list[tuple[str, object]]:
    return [
        (name, value)
        for name, schema in schema_of(KINDS[kind])["properties"].items()
        for value in schema.get("enum", [True] if schema.get("type") == "boolean" else [])
        if value != schema.get("default")
    ]
