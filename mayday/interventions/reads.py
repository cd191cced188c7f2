"""Interventions on the agent's reads."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, Literal

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Reply
from mayday.core.paths import value_at, with_value
from mayday.core.tools import Tool
from mayday.interventions import reading
from mayday.interventions.base import ATTEMPTS, Flow, Intervention, Kind, Scope
from mayday.interventions.lookups import Lookups


class OnRead(Intervention, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "tool intervention"
    effect: ClassVar[Literal["read", "write"]] = "read"


class Hide(OnRead, frozen=True, kw_only=True, tag="hide"):
    """Leaves out the rows that no good write could use."""

    kind: ClassVar[Kind] = "policy rule"
    depth: ClassVar[int] = 1
    unless: dict[str, tuple[str | bool, ...]]
    """By field, the values that a usable row has."""

    def describe(self) -> str:
        usable = " and ".join(
            f"{name} is {spelled(values)}" for name, values in self.unless.items()
        )
        return f"Show only the rows of {self.listing} where {usable}."

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        for tool in (tools[name] for name in self.tools):
            if (
                not tool.paging
                or not self.unless.keys() <= tool.lists[tool.paging.items].by_path.keys()
            ):
                yield f"{tool.name} gives no pages of rows with {', '.join(self.unless)}"

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        tool = scope.tool(call)
        # On all pages at once, or the total could not be kept true.
        reply = yield from _at_once(tool, call)
        if tool.paging is None or not tool.paging.is_page(reply.value):
            return reply
        rows, usable = tool.paging.rows(reply.value), self.unless.items()
        kept = [r for r in rows if all(value_at(r, f) in (None, *ok) for f, ok in usable)]
        if hidden := len(rows) - len(kept):
            scope.note("hid", f"{hidden} of {len(rows)} rows")
        return Reply(tool.paging.with_rows(reply.value, kept)) if hidden else reply


class Withhold(OnRead, frozen=True, kw_only=True, tag="withhold"):
    """Refuses to show a record that does not belong to whom the task's context names."""

    kind: ClassVar[Kind] = "policy rule"
    depth: ClassVar[int] = 0
    unless: dict[str, str]
    """By field, the name in the task's context whose value it must hold."""

    def describe(self) -> str:
        own = " and ".join(f"{name} equals task.{owner}" for name, owner in self.unless.items())
        return f"Show a record of {self.listing} only if its {own}."

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        for tool in (tools[name] for name in self.tools):
            if tool.lists or not self.unless or not self.unless.keys() <= tool.reply.keys():
                yield f"{tool.name} gives no single record with {', '.join(self.unless)}"

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        reply: Reply = yield call
        record = reply.value if isinstance(reply.value, dict) else {}
        for name, owner in () if reply.error else self.unless.items():
            wanted = scope.shared.task.context.get(owner)
            if wanted is None or str(record.get(name)) != str(wanted):
                why = f"it is not so that the record's {name} equals task.{owner}"
                scope.note("refused", why)
                return Reply.failed("refused", why)
        return reply


class Repeating(OnRead, frozen=True, kw_only=True):
    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        marking = (name for name in self.tools if tools[name].marks)
        return (f"{name} marks what it shows, so a second reply may lack it" for name in marking)


class ReadTwice(Repeating, frozen=True, kw_only=True, tag="read_twice"):
    """Reads until two replies agree."""

    depth: ClassVar[int] = 2

    def describe(self) -> str:
        return f"Read {self.listing} until two replies agree."

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        return reading.until_agreed(scope.tool(call), reading.onward, call)


class Reread(Repeating, frozen=True, kw_only=True, tag="reread"):
    """Reads again when a reply is stale, short or malformed, and fails if it stays so."""

    depth: ClassVar[int] = 3

    def describe(self) -> str:
        return f"Read {self.listing} again when the reply is stale, short or malformed."

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        return reading.until_sound(
            scope.tool(call), reading.onward, scope.shared.reader.clock, call
        )


class DropDuplicates(OnRead, frozen=True, kw_only=True, tag="drop_duplicates"):
    """Keeps each row of a reply once."""

    depth: ClassVar[int] = 4

    def describe(self) -> str:
        return f"Drop rows that {self.listing} list twice."

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        return reading.distinct(scope.tool(call), reading.onward, call)


class ReadAllPages(OnRead, frozen=True, kw_only=True, tag="read_all_pages"):
    """Answers with every page at once."""

    depth: ClassVar[int] = 5

    def describe(self) -> str:
        return f"Read every page of {self.listing}."

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return (f"{name} has no pages" for name in self.tools if not tools[name].paging)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        return _at_once(scope.tool(call), call)


class RetryRead(OnRead, frozen=True, kw_only=True, tag="retry_read"):
    """Tries a failed read again, after the wait that the error asks for."""

    depth: ClassVar[int] = 6

    def describe(self) -> str:
        return f"Try {self.listing} up to {ATTEMPTS} times, waiting as long as an error asks."

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        return reading.retried(TURNED_AWAY + OUTCOME_UNKNOWN, reading.onward, call)


def _at_once(tool: Tool, call: Call) -> Flow[Reply]:
    """The first page holds every row, so the later ones that an agent counts on to are empty."""
    paging = tool.paging
    if paging is None or paging.by in ("cursor", "id") or paging.is_first(call):
        return (yield from reading.all_pages(tool, reading.onward, call))
    reply: Reply = yield call
    if not paging.is_page(reply.value):
        return reply
    return Reply(paging.as_last(with_value(reply.value, paging.items, [])))


def spelled(values: tuple[str | bool, ...]) -> str:
    return " or ".join(str(v).lower() if isinstance(v, bool) else v for v in values)
