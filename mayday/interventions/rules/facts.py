"""Gathers the records and settings that a policy rule is about."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, Row, ids_in
from mayday.core.tools import Field, Tool
from mayday.interventions.base import Flow
from mayday.interventions.rules.origin import Origins
from mayday.interventions.rules.terms import BUILT_IN, CALL, FIRST, SETTING, TASK, Facts, side_of

T = TypeVar("T")
ITSELF = "."
Fetch = Callable[[Call], Flow[Reply | None]]
"""Gives a read's whole reply, or None if that is not to be had."""


class Source(Struct, frozen=True, omit_defaults=True):
    """The read that shows some records, and its own argument for their ids, if it needs any."""

    read: str
    by: str = ""
    of: str = ""
    """The term that gives those ids. By default it is the argument that has the side's name."""
    rows: str | None = None
    """For related records: the reply's list that holds them, or `.` for the reply itself."""
    kind: str = ""
    """For named records that are picked from a whole list: their kind."""

    @property
    def related(self) -> bool:
        """If not, they are the records that an argument of the write names."""
        return self.rows is not None

    def spec(self, tools: Mapping[str, Tool]) -> Field:
        tool = tools[self.read]
        if self.rows is not None:
            return tool.record if self.rows == ITSELF else tool.lists[self.rows]
        kind = self.kind or tool.arguments.leaves[self.by].of
        rows = [tool.record] * bool(tool.shows) + [*tool.lists.values(), tool.record]
        return next(r for r in rows if r.key and r.by_path[r.key].of == kind)

    def calls(self, tools: Mapping[str, Tool], ids: list[Json]) -> list[Call]:
        if not self.by:
            return [Call(self.read)]
        many = tools[self.read].arguments.leaves[self.by].many
        batches: list[Json] = [ids] * bool(ids) if many else list(ids)
        return [Call(self.read).with_value(self.by, batch) for batch in batches]


class Settings(Struct, frozen=True):
    """The read that lists the settings, and the fields with each one's name and value."""

    read: str
    name: str
    value: str

    def of(self, rows: Iterable[Row]) -> dict[str, list[Json]]:
        values: dict[str, list[Json]] = {}
        for row in (row for row in rows if self.name in row and self.value in row):
            if row[self.value] not in values.setdefault(row[self.name], []):
                values[row[self.name]].append(row[self.value])
        return values


@dataclass(frozen=True)
class Seen:
    readings: Facts
    replies: list[tuple[Tool, Json]]

    @property
    def as_of(self) -> str | None:
        """The earliest time at which any of it was read."""
        return min(observed(self.replies), key=datetime.fromisoformat, default=None)


class Unreadable(Exception):
    """What a rule is about cannot be read, so the rule cannot be known to hold."""


@dataclass
class Gathering:
    """The facts about one write, as they are read. What is not to be had is left out."""

    tools: Mapping[str, Tool]
    call: Call
    context: Row
    origins: Origins
    replies: list[tuple[Tool, Json]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._sides: dict[str, Sequence[Row]] = {CALL: [self.call.args], TASK: [self.context]}
        self._specs = {CALL: self.tools[self.call.tool].arguments}
        self._others: dict[str, Sequence[Row]] = {}
        self._named: list[str] = []

    def facts(self, now: str, with_first: bool) -> Facts:
        sides = {FIRST: [self.origins.first], **self._sides} if with_first else self._sides
        return Facts(sides, self._specs, tuple(self._named), self._others, now, self.origins)

    def records(self, sources: Mapping[str, Source], fetch: Fetch, whole: bool) -> Flow[None]:
        """With `whole`, every record of the kinds that the write names is listed."""
        for name, source in sorted(sources.items(), key=lambda pair: pair[1].related):
            if name not in self._sides:
                yield from self.side(name, source, fetch, whole)

    def side(self, name: str, source: Source, fetch: Fetch, whole: bool) -> Flow[None]:
        self._specs[name] = spec = source.spec(self.tools)
        if (ids := self._ids(name, source)) is None:
            return
        rows = None
        if whole and not source.related:
            rows = yield from self._rows([Call(source.read)], spec, fetch)
            self._others |= {} if rows is None else {name: rows}
        if rows is None:
            rows = yield from self._rows(source.calls(self.tools, ids), spec, fetch)
        if rows is not None and not source.related:
            by_key = {spec.id_of(row): row for row in rows}
            if not by_key.keys() >= set(ids_in(ids)) or len(ids_in(ids)) < len(ids):
                raise Unreadable(f"{source.read} does not show every record in {name}")
            rows = [by_key[one] for one in dict.fromkeys(ids_in(ids))]
            self._named.append(name)
        self._sides |= {} if rows is None else {name: rows}

    def settings(self, settings: Settings | None, fetch: Fetch) -> Flow[None]:
        if settings and SETTING not in self._sides:
            rows = yield from self._rows([Call(settings.read)], None, fetch)
            self._sides |= {} if rows is None else {SETTING: [settings.of(rows)]}

    def _ids(self, name: str, source: Source) -> list[Json] | None:
        """None if they are on a side that was not to be had."""
        if source.related and not source.by:
            return []
        term = source.of or f"{CALL}.{name}"
        if side_of(term) not in self._sides:
            return None
        try:
            given = Facts(self._sides, self._specs).values(term)
        except KeyError:
            raise Unreadable(f"{term} names no record") from None
        whole = (int(one) if type(one) is float and one.is_integer() else one for one in given)
        return list({repr(one): one for one in whole if one is not None}.values())

    def _rows(self, reads: list[Call], spec: Field | None, fetch: Fetch) -> Flow[list[Row] | None]:
        found: list[Row] = []
        for read in reads:
            tool, reply = self.tools[read.tool], (yield from fetch(read))
            if reply is None:
                return None
            if reply.error:
                raise Unreadable(f"{read.tool} answers {reply.error.code}")
            self.replies.append((tool, reply.value))
            if spec is tool.record:
                found += [row] if isinstance(row := tool.opened(reply.value), dict) else []
            else:
                found += [r for kind, r in tool.rows(reply.value) if spec is None or spec is kind]
        return found


def from_memory(tools: Mapping[str, Tool], told: Sequence[tuple[Call, Json]]) -> Fetch:
    """Answers each read as it was last answered, with the pages that followed. It makes no call."""
    walks: dict[str, tuple[Call, list[Json]]] = {}
    for call, value in ((c, v) for c, v in told if c.tool in tools):
        paging = tools[call.tool].paging
        key = repr(call.without(paging.cursor) if paging else call)
        if paging is None or paging.is_first(call):
            walks[key] = call, [value]
        elif key in walks:
            walks[key][1].append(value)

    def fetch(read: Call) -> Flow[Reply | None]:
        yield from ()
        if repr(read) not in walks:
            return None
        (first, pages), paging = walks[repr(read)], tools[read.tool].paging
        if paging is None or not all(map(paging.is_page, pages)):
            return Reply(pages[0])
        return None if paging.following(first, pages) else Reply(paging.joined(pages))

    return fetch


def finished(flow: Generator[Any, Any, T]) -> T:
    """The result of a flow that makes no call."""
    try:
        next(flow)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("it was to make no call")


def observed(replies: Iterable[tuple[Tool, Json]]) -> list[str]:
    return [at for t, v in replies if t.observed_at and (at := paths.value_at(v, t.observed_at))]


def latest(now: str, replies: Iterable[tuple[Tool, Json]]) -> str:
    """The server's clock may be ahead of ours, and its deadlines go by its own."""
    ours = datetime.fromisoformat(now)
    found = max([ours, *map(datetime.fromisoformat, observed(replies))])
    return found.astimezone(ours.tzinfo).isoformat()


def unfit_sources(
    write: Tool,
    tools: Mapping[str, Tool],
    sources: Mapping[str, Source],
    settings: Settings | None,
    terms: Iterable[str],
) -> Iterator[str]:
    fields = {f"{CALL}.{path}" for path in write.arguments.leaves}
    terms = [*terms, *(source.of for source in sources.values() if source.of)]
    for name, source in sources.items():
        try:
            fields |= {name, *(f"{name}.{path}" for path in source.spec(tools).leaves)}
        except (KeyError, StopIteration):
            yield f"no read {source.read} shows records by {source.by or source.kind}"
        if read := tools.get(source.read):
            if source.by and source.by not in read.arguments.leaves:
                yield f"{source.read} has no argument {source.by}"
            if read.effect != "read":
                yield f"{source.read} is not a read"
        if not (source.related or source.of or name in write.args):
            yield f"{write.name} has no argument {name}"
    if settings:
        rows = tools[settings.read].lists.values() if settings.read in tools else ()
        if not any({settings.name, settings.value} <= row.fields.keys() for row in rows):
            yield f"no read {settings.read} lists rows with {settings.name} and {settings.value}"
    for term in terms:
        if side_of(term) == SETTING and not settings:
            yield "a condition names a setting, so it needs `settings`"
        typed = side_of(term) == CALL or side_of(term) not in BUILT_IN
        if typed and term not in fields and not any(f.startswith(f"{term}.") for f in fields):
            yield f"{term} is no field of the records read"
