"""Makes every read that can be bound around each write, so that a trace shows what it changed."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import ClassVar

from mayday.core import paths
from mayday.core.calls import Call, Reply, Row, listed
from mayday.core.tools import BARE, NOW, Field, Tool
from mayday.interventions import reading
from mayday.interventions.base import Flow, Scope
from mayday.interventions.writes import OnWrite

_MOST_BY_NAME = 24
_NAMING = ("id", "code", "name", "reference", "enum")


def bindable_reads(
    tools: Mapping[str, Tool], spec: Field, row: Row, by_name: bool = False
) -> Iterator[Call]:
    """Each read that needs only an id that the row holds; with `by_name`, or any short text."""
    for read in _harmless(tools):
        arguments = read.arguments.by_path
        needed = {path for path, arg in arguments.items() if not arg.optional}
        for (by, taken), (path, given) in product(arguments.items(), spec.leaves.items()):
            same_ids = taken.type == given.type == "id" and taken.of == given.of
            both_ids = taken.type == given.type == "id"
            named = taken.type in _NAMING and given.type in _NAMING and not both_ids
            named &= by in needed or paths.last_name(by) == paths.last_name(path)
            if needed <= {by} and (named if by_name else same_ids):
                ids = [one for value in paths.values_at(row, path) for one in listed(value)]
                for value in [ids] * bool(ids) if taken.many else ids:
                    yield Call(read.name).with_value(by, value)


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
        free = [Call(tool.name) for tool in _harmless(tools) if not tool.problem({})]
        args = call.without(write.idempotency, write.precondition).args
        bound = list(bindable_reads(tools, write.arguments, args))
        named = list(bindable_reads(tools, write.arguments, args, by_name=True))[:_MOST_BY_NAME]
        named = [read for place, read in enumerate(named) if read not in (*bound, *named[:place])]
        further = list(bindable_reads(tools, context_spec(tools, context), context))
        for read in (*free, *bound, *named):
            seen = yield from reading.all_pages(scope.tool(read), reading.onward, read)
            for spec, row in scope.tool(read).rows(seen.value) if read in bound else ():
                if spec.key and call.names(spec.id_of(row) or ""):
                    further += bindable_reads(tools, spec, paths.without(row, spec.key))
        for place, read in enumerate(further):
            if read not in (*bound, *named, *further[:place]):
                yield from reading.all_pages(scope.tool(read), reading.onward, read)
        yield Call(NOW)
        reply: Reply = yield call
        for read in (*bound, *named, *(one for one in free if _may_show(scope.tool(one), write))):
            yield from reading.all_pages(scope.tool(read), reading.onward, read)
        return reply


def _harmless(tools: Mapping[str, Tool]) -> Iterator[Tool]:
    return (tool for tool in tools.values() if tool.effect == "read" and not tool.marks)


def _may_show(read: Tool, write: Tool) -> bool:
    """A listing that is described in full, and shares no name with the write, is left out."""
    fields = read.record.leaves
    if not read.paging or BARE in fields or any(spec.inferred for spec in fields.values()):
        return True
    shown, given = ({*map(paths.last_name, names)} for names in (fields, write.arguments.leaves))
    return bool(shown & given)
