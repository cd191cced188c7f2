"""Reads afresh the records and settings that a policy rule is about."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod

from msgspec import Struct

from mayday.core.calls import Call, Json, Row, listed
from mayday.core.tools import Field, Tool
from mayday.interventions.base import Flow, Scope
from mayday.interventions.conditions import Facts
from mayday.interventions.reading import read_soundly

MAX_READINGS = 100


class Source(Struct, frozen=True):
    """The read that shows the records of one argument, and its own argument for their ids."""

    read: str
    by: str

    def spec(self, tools: Mapping[str, Tool]) -> Field:
        tool = tools[self.read]
        kind = tool.args[self.by].of
        rows = [*tool.lists.values(), tool.record]
        return next(r for r in rows if r.key and r.fields[r.key].of == kind)

    def calls(self, tools: Mapping[str, Tool], ids: list[str]) -> list[Call]:
        batches: list[Json] = [ids] if tools[self.read].args[self.by].many else list(ids)
        return [Call(self.read, {self.by: batch}) for batch in batches]


class Settings(Struct, frozen=True):
    """The read that lists the settings, and the fields with each one's name and value."""

    read: str
    name: str
    value: str

    def of(self, rows: Iterable[Row]) -> dict[str, list[Json]]:
        values: dict[str, list[Json]] = {}
        for row in rows:
            if row[self.value] not in values.setdefault(row[self.name], []):
                values[row[self.name]].append(row[self.value])
        return values


@dataclass(frozen=True)
class Seen:
    readings: list[Facts]
    as_of: str | None
    """When the first of it was read."""


class Unreadable(Exception):
    """What a rule is about cannot be read, so the rule cannot be known to hold."""


def readings(
    named: Mapping[str, list[Row]],
    specs: Mapping[str, Field],
    settings: Mapping[str, list[Json]],
    others: Mapping[str, list[Row]],
) -> list[Facts]:
    if prod(map(len, settings.values())) > MAX_READINGS:
        raise Unreadable("the settings contradict each other in too many ways")
    return [
        Facts(named, specs, dict(zip(settings, values, strict=True)), others)
        for values in product(*settings.values())
    ]


def read_facts(
    scope: Scope,
    call: Call,
    sources: Mapping[str, Source],
    settings: Settings | None,
    used: Iterable[str],
    whole: bool,
) -> Flow[Seen]:
    """With `whole`, every record of each kind is read too."""
    tools, times = scope.shared.tools, []

    def rows_of(read: Call, spec: Field | None) -> Flow[list[Row]]:
        reply, tool = (yield from read_soundly(scope, read)), tools[read.tool]
        if reply.error:
            raise Unreadable(f"{read.tool} answers {reply.error.code}")
        times.append(reply.value[tool.observed_at] if tool.observed_at else None)
        return [row for kind, row in tool.rows(reply.value) if spec in (None, kind)]

    specs = {argument: source.spec(tools) for argument, source in sources.items()}
    named: dict[str, list[Row]] = {}
    others: dict[str, list[Row]] = {}
    for argument, source in sources.items():
        ids, spec = listed(call.args.get(argument)), specs[argument]
        others[argument] = []
        for read in [Call(source.read)] if whole else source.calls(tools, ids):
            others[argument] += yield from rows_of(read, spec)
        named[argument] = [row for row in others[argument] if row[spec.key or ""] in ids]
        if len(named[argument]) < len(set(ids)):
            raise Unreadable(f"{source.read} does not show every record in {argument}")
    used = set(used)
    values = (
        settings.of((yield from rows_of(Call(settings.read), None))) if settings and used else {}
    )
    wanted = {name: found for name, found in values.items() if name in used}
    return Seen(readings(named, specs, wanted, others), times[0] if times else None)


def unfit_sources(
    write: Tool,
    tools: Mapping[str, Tool],
    sources: Mapping[str, Source],
    settings: Settings | None,
    terms: Iterable[str],
) -> Iterator[str]:
    fields: set[str] = set()
    for argument, source in sources.items():
        try:
            fields |= {f"{argument}.{name}" for name in source.spec(tools).fields}
        except (KeyError, StopIteration):
            yield f"no read {source.read} shows records by {source.by}"
        if argument not in write.args:
            yield f"{write.name} has no argument {argument}"
    if settings:
        rows = tools[settings.read].lists.values() if settings.read in tools else ()
        if not any({settings.name, settings.value} <= row.fields.keys() for row in rows):
            yield f"no read {settings.read} lists rows with {settings.name} and {settings.value}"
    yield from (f"{term} is no field of the records read" for term in terms if term not in fields)
