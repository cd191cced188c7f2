"""The replies that a guard gives for a write, each marked as the guard's own."""

from typing import Literal

from mayday.core import paths
from mayday.core.calls import MARK, Json, Reply
from mayday.core.tools import BARE, Tool

Written = Literal["yes", "no", "earlier", "unknown"]


def as_if_written(tool: Tool, record: Json = None) -> Reply:
    """A success in the tool's own shape. Fields that the record lacks are blank."""
    known = record if isinstance(record, dict) else {}
    if BARE in tool.reply or not tool.reply:
        return Reply([known] * bool(known) if BARE in tool.lists else known)
    value: Json = {}
    for path, spec in tool.record.by_path.items():
        spellings = (path, paths.last_name(path), *(["id"] if spec.type == "id" else ()))
        found = (item for name in spellings for item in paths.values_at(known, name))
        value = paths.with_value(value, path, next(found, ""))
    return Reply(value)


def marked(reply: Reply, written: Written, why: str) -> Reply:
    value = reply.value if isinstance(reply.value, dict) else {"result": reply.value}
    return Reply({**value, MARK: {"written": written, "why": why}})


def mark_of(reply: Reply) -> tuple[str, str]:
    """What a guard says was written, and why; or nothing, where the reply is the tool's own."""
    mark = reply.value.get(MARK) if isinstance(reply.value, dict) else None
    return (mark.get("written", ""), mark.get("why", "")) if isinstance(mark, dict) else ("", "")
