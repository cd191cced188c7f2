"""Faults that empty or cut a whole reply, or move the rows between its pages."""

from typing import Annotated, Literal

from msgspec import Meta, json

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, listed
from mayday.core.tools import BARE, Tool
from mayday.gateway.faults.base import Backend, Fault, about


class EmptyReply(Fault, frozen=True, kw_only=True, tag="empty_reply"):
    """The call seems to succeed, and its reply is null."""

    unsaved: Annotated[bool, about("Whether a write is lost as well.")] = False

    def apply(self, call: Call, backend: Backend) -> Reply:
        if not self.unsaved:
            backend.execute(call)
        return Reply()


class CutReply(Fault, frozen=True, kw_only=True, tag="cut_reply"):
    """The reply breaks off, and the agent gets the first part of its JSON as text."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = backend.execute(call)
        if reply.error or reply.value is None:
            backend.missed()
            return reply
        text = json.encode(reply.value).decode()
        return Reply(text[: backend.rng.randint(len(text) // 3, len(text) * 2 // 3)])


class TruncatedList(Fault, frozen=True, kw_only=True, tag="truncated_list"):
    """A list loses its last rows, and the reply has no total and no next page to show it."""

    on = "read"
    keep: Annotated[
        Annotated[int, Meta(ge=0)] | None, about("How many rows are kept; never all.")
    ] = None

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return None if tool.effect == "read" and tool.lists else "it acts on reads that list rows"

    def reaches(self, call: Call, backend: Backend) -> bool:
        return bool(_filled(backend.tool, backend.peek(call).value))

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply, tool = backend.execute(call), backend.tool
        if not (names := _filled(tool, reply.value)):
            backend.missed()
            return reply
        name = backend.rng.choice(names)
        rows = _rows(reply.value, name)
        keep = backend.rng.randrange(len(rows)) if self.keep is None else self.keep
        rows = rows[: min(keep, len(rows) - 1)]
        kept = dict(rows) if tool.lists[name].type == "map" else rows
        value = kept if name == BARE else paths.with_value(reply.value, name, kept)
        if paging := tool.paging:
            value = paging.as_last(value)
            value = paths.without(value, paging.total) if paging.total else value
        return Reply(value)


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
        is_later = paging is not None and not paging.is_first(call)
        return is_later and bool(_filled(backend.tool, backend.peek(call).value))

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


def _rows(value: Json, name: str) -> list[Json]:
    """Those of a list, or the items of a map."""
    found = value if name == BARE else paths.value_at(value, name)
    return list(found.items()) if isinstance(found, dict) else listed(found)


def _filled(tool: Tool, value: Json) -> list[str]:
    """The paths of the reply's lists that hold a row."""
    return [name for name in tool.lists if tool.rows_at(value, name)]
