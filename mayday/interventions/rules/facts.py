"""Reads afresh the records and settings that a policy rule is about."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product
from math import prod

from msgspec import Struct

from mayday.core.calls import Call, Json, Row, ids_in, listed
from mayday.core.tools import NOW, Field, Tool
from mayday.interventions.base import Flow, Scope
from mayday.interventions.lookups import ITSELF
from mayday.interventions.reading import agree, read_soundly
from mayday.interventions.rules.conditions import (
    CALL,
    TASK,
    Condition,
    Facts,
    NoRival,
    Recent,
    settings_used,
)

MAX_READINGS = 100


class Source(Struct, frozen=True, omit_defaults=True):
    """The read that shows some records, and its own argument for their ids, if it needs any."""

    read: str
    by: str = ""
    of: str = ""
    """For related records: the term that gives those ids, such as `bill_id.payee_id`."""
    rows: str | None = None
    """For related records: the reply's list that holds them, or `.` for the reply itself."""

    @property
    def related(self) -> bool:
        """If not, they are the records that an argument of the write names."""
        return self.rows is not None

    def spec(self, tools: Mapping[str, Tool]) -> Field:
        tool = tools[self.read]
        if self.rows is not None:
            return tool.record if self.rows == ITSELF else tool.lists[self.rows]
        kind = tool.args[self.by].of
        rows = [*tool.lists.values(), tool.record]
        return next(r for r in rows if r.key and r.fields[r.key].of == kind)

    def calls(self, tools: Mapping[str, Tool], ids: list[Json]) -> list[Call]:
        if not self.by:
            return [Call(self.read)]
        batches: list[Json] = [ids] if tools[self.read].args[self.by].many else list(ids)
        return [Call(self.read, {self.by: batch}) for batch in batches]

    def ids(self, sides: Mapping[str, Sequence[Row]]) -> list[Json]:
        """For related records, each id to read by. Raises `KeyError` if one is not there."""
        side, _, name = self.of.partition(".")
        given = (one for row in (sides[side] if self.by else ()) for one in listed(row[name]))
        return list(dict.fromkeys(given))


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
    replies: list[tuple[Tool, Json]]

    def is_like(self, other: "Seen") -> bool:
        return len(self.replies) == len(other.replies) and all(
            tool is its and agree(tool, value, told)
            for (tool, value), (its, told) in zip(self.replies, other.replies, strict=True)
        )


class Unreadable(Exception):
    """What a rule is about cannot be read, so the rule cannot be known to hold."""


def readings(facts: Facts, settings: Mapping[str, list[Json]]) -> list[Facts]:
    if prod(map(len, settings.values())) > MAX_READINGS:
        raise Unreadable("the settings contradict each other in too many ways")
    return [
        replace(facts, settings=dict(zip(settings, values, strict=True)))
        for values in product(*settings.values())
    ]


class _Reader:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.times: list[str | None] = []
        self.replies: list[tuple[Tool, Json]] = []

    def rows(self, reads: Iterable[Call], spec: Field | None) -> Flow[list[Row]]:
        """With no `spec`, the settings."""
        found: list[Row] = []
        for read in reads:
            tool = self._scope.tool(read)
            reply = yield from read_soundly(self._scope, read, steady=spec is None)
            if reply.error:
                raise Unreadable(f"{read.tool} answers {reply.error.code}")
            self.replies.append((tool, reply.value))
            self.times.append(reply.value[tool.observed_at] if tool.observed_at else None)
            found += [row for kind, row in tool.rows(reply.value) if spec is None or spec is kind]
        return found


def read_facts(
    scope: Scope,
    call: Call,
    sources: Mapping[str, Source],
    settings: Settings | None,
    asked: Sequence[Condition],
) -> Flow[Seen]:
    tools, reader = scope.shared.tools, _Reader(scope)
    specs = {name: source.spec(tools) for name, source in sources.items()}
    named: dict[str, list[Row]] = {}
    others: dict[str, list[Row]] = {}
    for argument, source in ((n, s) for n, s in sources.items() if not s.related):
        given, spec = call.args.get(argument), specs[argument]
        reads = [Call(source.read)] if NoRival() in asked else source.calls(tools, listed(given))
        others[argument], ids = (yield from reader.rows(reads, spec)), set(ids_in(given))
        named[argument] = [row for row in others[argument] if str(row[spec.key or ""]) in ids]
        if len(named[argument]) < len(ids):
            raise Unreadable(f"{source.read} does not show every record in {argument}")
    beside = {CALL: [call.args], TASK: [scope.shared.task.context]}
    for name, source in ((n, s) for n, s in sources.items() if s.related):
        try:
            reads = source.calls(tools, source.ids(named | beside))
        except KeyError:
            reads = []
        if not reads:
            raise Unreadable(f"{source.of} names no record")
        beside[name] = yield from reader.rows(reads, specs[name])
    values: dict[str, list[Json]] = {}
    if settings and (used := set(settings_used(asked))):
        listing = settings.of((yield from reader.rows([Call(settings.read)], None)))
        values = {name: found for name, found in listing.items() if name in used}
    now = ""
    if any(isinstance(one, Recent) for one in asked):
        now = _latest((yield Call(NOW)).value, reader.times)
    facts = Facts(named, {CALL: scope.tool(call).arguments, **specs}, {}, others, beside, now)
    return Seen(readings(facts, values), reader.times[0] if reader.times else None, reader.replies)


def _latest(now: str, observed: Iterable[str | None]) -> str:
    """The server's clock may be ahead of ours, and its deadlines go by its own."""
    ours = datetime.fromisoformat(now)
    latest = max([ours, *map(datetime.fromisoformat, filter(None, observed))])
    return latest.astimezone(ours.tzinfo).isoformat()


def unfit_sources(
    write: Tool,
    tools: Mapping[str, Tool],
    sources: Mapping[str, Source],
    settings: Settings | None,
    terms: Iterable[str],
) -> Iterator[str]:
    fields = {f"{CALL}.{name}" for name in write.args}
    terms = [*terms, *(source.of for source in sources.values() if source.related and source.by)]
    for argument, source in sources.items():
        try:
            fields |= {f"{argument}.{name}" for name in source.spec(tools).fields}
        except (KeyError, StopIteration):
            yield f"no read {source.read} shows records by {source.by}"
        if source.by and source.read in tools and source.by not in tools[source.read].args:
            yield f"{source.read} has no argument {source.by}"
        if source.read in tools and tools[source.read].effect != "read":
            yield f"{source.read} is not a read"
        if not source.related and argument not in write.args:
            yield f"{write.name} has no argument {argument}"
    if settings:
        rows = tools[settings.read].lists.values() if settings.read in tools else ()
        if not any({settings.name, settings.value} <= row.fields.keys() for row in rows):
            yield f"no read {settings.read} lists rows with {settings.name} and {settings.value}"
    for term in terms:
        if term not in fields and not term.startswith(f"{TASK}."):
            yield f"{term} is no field of the records read"
