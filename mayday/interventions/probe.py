"""Makes every read that can be bound around each write, so that a trace shows what it changed."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from mayday.core.calls import Call, Reply, listed
from mayday.core.tools import Tool
from mayday.interventions import reading
from mayday.interventions.base import Flow, Scope
from mayday.interventions.writes import OnWrite


def bindable_reads(tools: Mapping[str, Tool], write: Call) -> Iterator[tuple[Call, str | None]]:
    """Each read that needs nothing, or only an id that the write names; and in which argument."""
    for read in (tool for tool in tools.values() if tool.effect == "read"):
        needed = {name for name, arg in read.args.items() if not arg.optional}
        if not needed:
            yield Call(read.name), None
        for by, taken in read.args.items():
            for argument, given in tools[write.tool].args.items():
                ids = listed(write.args.get(argument))
                if (
                    ids
                    and taken.type == given.type == "id"
                    and taken.of == given.of
                    and needed <= {by}
                ):
                    for value in [ids] if taken.many else ids:
                        yield Call(read.name, {by: value}), argument


class Probe(OnWrite, frozen=True, kw_only=True, tag="probe"):
    """For learning only. It is no operator, and no version holds it."""

    depth: ClassVar[int] = 0

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        reads = list(bindable_reads(scope.shared.tools, call))
        for read, _ in reads:
            yield from reading.all_pages(scope.tool(read), reading.onward, read)
        reply: Reply = yield call
        for read in (read for read, argument in reads if argument):
            yield from reading.all_pages(scope.tool(read), reading.onward, read)
        return reply
