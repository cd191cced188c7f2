"""Faults that empty or cut a whole reply, or move the rows between its pages."""

from typing import Annotated, Literal

from msgspec import json

from mayday.core.calls import Call, Reply
from mayday.core.tools import Tool
from mayday.gateway.faults.base import Backend, Fault, about


class EmptyReply(Fault, frozen=True, kw_only=True, tag="empty_reply"):
    """The call seems to succeed, and its reply is null."""

    unsaved: Annotated[bool, about("Whether a write is lost as well.")] = False

    def apply(self, call: Call, backend: Backend) -> Reply:
        if not self.unsaved:
            backend.execute(call)
        return Reply()


class CutReply(Fault, frozen=True, kw_only=True, tag="cut_reply"):
    """The reply breaks off, and the agent gets the first part of its text or its JSON."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = backend.execute(call)
        if reply.error or reply.value is None:
            backend.missed()
            return reply
        text = reply.value if isinstance(reply.value, str) else json.encode(reply.value).decode()
        return Reply(text[: backend.rng.randint(len(text) // 3, len(text) * 2 // 3)])


class ShiftingPages(Fault, frozen=True, kw_only=True, tag="shifting_pages"):
    """Between two pages, someone removes or adds a row further up, and the rest move by one.

    The total moves with them. A first page is not counted.
    """

    on = "read"
    shift: Annotated[
        Literal["skip", "repeat"], about("Whether the page misses a row, or repeats one.")
    ] = "skip"

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return None if tool.effect == "read" and tool.paging else "it acts on reads that have pages"

    def reaches(self, call: Call, backend: Backend) -> bool:
        paging = backend.tool.paging
        if paging is None or paging.is_first(call):
            return False
        return bool(paging.rows(backend.peek(call).value))

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply, paging = backend.execute(call), backend.tool.paging
        if paging is None or not (rows := paging.rows(reply.value)):
            backend.missed()
            return reply
        if self.shift == "skip":
            return Reply(paging.with_rows(reply.value, rows[1:]))
        is_needed = (
            paging.cursor in backend.tool.args and not backend.tool.args[paging.cursor].optional
        )
        start = call.with_value(paging.cursor, paging.first if paging.by == "number" else 0)
        first = backend.read(start if is_needed else call.without(paging.cursor))
        return Reply(paging.with_rows(reply.value, paging.rows(first.value)[-1:] + rows))
