"""Makes every read that can be bound around each write, so that a trace shows what it changed."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import ClassVar

from mayday.core.calls import Call, Reply, Row, listed
from mayday.core.tools import NOW, Field, Tool
from mayday.interventions import reading
from mayday.interventions.base import Flow, Scope
from mayday.interventions.writes import OnWrite


def bindable_reads(tools: Mapping[str, Tool], spec: Field, row: Row) -> Iterator[Call]:
    """Each read that needs only an id that the row holds."""
    for read in (tool for tool in tools.values() if tool.effect == "read"):
        needed = {name for name, arg in read.args.items() if not arg.optional}
        for (by, taken), (name, given) in product(read.args.items(), spec.fields.items()):
            ids = listed(row.get(name))
            if ids and taken.type == given.type == "id" and taken.of == given.of and needed <= {by}:
                for value in [ids] if taken.many else ids:
                    yield Call(read.name, {by: value})


def context_spec(tools: Mapping[str, Tool], context: Row) -> Field:
    """The task's context has no description, so a value is typed as the tools type its name."""
    records = [s for t in tools.values() for s in (t.arguments, t.record, *t.lists.values())]
    known = {name: field for spec in records for name, field in spec.fields.items()}
    guessed: dict[type, Field] = {str: Field("code"), int: Field("integer"), bool: Field("bool")}
    fields = {name: known.get(name) or guessed.get(type(v)) for name, v in context.items()}
    return Field("rows", fields={n: field for n, field in fields.items() if field}, keyed=False)


class Probe(OnWrite, frozen=True, kw_only=True, tag="probe"):
    """For learning only. It is no operator, and no version holds it."""

    depth: ClassVar[int] = 0

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        tools, write, context = scope.shared.tools, scope.tool(call), scope.shared.task.context
        free = [Call(t.name) for t in tools.values() if t.effect == "read" and not t.problem({})]
        bound = list(bindable_reads(tools, write.arguments, call.args))
        further = list(bindable_reads(tools, context_spec(tools, context), context))
        for read in (*free, *bound):
            seen = yield from reading.all_pages(scope.tool(read), reading.onward, read)
            for spec, row in scope.tool(read).rows(seen.value) if read in bound else ():
                if call.names(row.get(spec.key or "", "")):
                    further += bindable_reads(tools, spec, {**row, spec.key or "": None})
        for place, read in enumerate(further):
            if read not in (*bound, *further[:place]):
                yield from reading.all_pages(scope.tool(read), reading.onward, read)
        yield Call(NOW)
        reply: Reply = yield call
        for read in (*bound, *(read for read in free if _may_list(scope.tool(read), write))):
            yield from reading.all_pages(scope.tool(read), reading.onward, read)
        return reply


def _may_list(read: Tool, write: Tool) -> bool:
    return any(spec.fields.keys() & write.args.keys() for spec in read.lists.values())
