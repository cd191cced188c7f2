"""Finds what a rule on one tool could read, and turns probed writes into those facts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from mayday.core import paths
from mayday.core.calls import Json
from mayday.core.canonical import canonical_record
from mayday.core.secrets import names_a_secret, scrub
from mayday.core.seeds import content_hash
from mayday.core.tools import BARE, Field, Tool
from mayday.interventions.probe import context_spec
from mayday.interventions.rules.conditions import Condition
from mayday.interventions.rules.facts import (
    ITSELF,
    Gathering,
    Settings,
    Source,
    Unreadable,
    finished,
    from_memory,
)
from mayday.interventions.rules.origin import Origins
from mayday.interventions.rules.rivals import is_broken
from mayday.interventions.rules.terms import BUILT_IN, CALL, TASK, Facts, path_of, side_of, spec_of
from mayday.repair.probing import Sample


@dataclass(frozen=True, eq=False)
class Example:
    """One write, as a rule would see it."""

    sample: Sample
    facts: Facts
    unit: str
    """Its task, or else its records. Evidence is counted in these, never in repeats of one."""

    def breaks(self, one: Condition, beside: Sequence[Condition] = ()) -> bool:
        return is_broken(one, self.facts, beside)

    def values(self, term: str) -> list[Json]:
        try:
            return self.facts.values(term)
        except KeyError:
            return []


class View:
    """The sides that a rule on one tool can have, going by the reads made around its writes."""

    def __init__(self, tool: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]) -> None:
        self.tool, self.tools = tool, tools
        self.sources: dict[str, Source] = {}
        self._secret: set[str] = set()
        context = {name: value for one in samples for name, value in one.task.context.items()}
        self.specs = {CALL: tool.arguments, TASK: context_spec(tools, context)}
        self.settings = _settings(samples, tools)
        reads = _reads(samples, tools)
        for path, arg in tool.arguments.leaves.items():
            if arg.type == "id" and (source := self._naming(path, reads, samples[:20])):
                self._add(paths.last_name(path), source)
        for source in list(self._relations(reads)):
            several = len(tools[source.read].lists) > 1 and source.rows != ITSELF
            self._add(f"{source.read}_{source.rows}" if several else source.read, source)
        every = [self._facts(sample, self.sources) for sample in samples[:20]]
        self._drop_repeated_sides(every)
        self._secret = {
            f"{side}.{path}"
            for facts in every[:3]
            for side, rows in facts.sides.items()
            for path, leaf in (pair for row in rows[:20] for pair in paths.leaves(row))
            if isinstance(leaf, str) and scrub(leaf) != leaf
        }

    @property
    def named(self) -> list[str]:
        return [name for name, source in self.sources.items() if not source.related]

    def example(self, sample: Sample) -> Example:
        facts = self._facts(sample, self.sources)
        named = [(name, facts.sides.get(name)) for name in self.named]
        stamps = {tool.observed_at for tool in self.tools.values()}
        records = [
            [{k: v for k, v in row.items() if k not in stamps} for row in rows or ()]
            for _, rows in named
        ]
        plain = sample.call.without(self.tool.idempotency, self.tool.precondition)
        own = records if any(records) else canonical_record(plain.args, self.tool.args)
        return Example(sample, facts, sample.listed or content_hash(own)[:16])

    def field(self, term: str) -> Field:
        return spec_of(term, self.specs) or Field("value")

    def terms(self, *types: str) -> list[str]:
        """The fields of these types that hold one value for each record, and never a secret."""
        lists = self.lists()
        return [
            term
            for side in self.specs
            if side not in lists
            for term in self.fields_of(side)
            if self.field(term).type in types and not self.field(term).many
        ]

    def fields_of(self, of: str) -> list[str]:
        """The terms for the fields of a side's rows, or of a list's within it."""
        own = (self.tool.idempotency, self.tool.precondition)
        read = self.tools[self.sources[side_of(of)].read] if side_of(of) in self.sources else None
        unused = own if of == CALL else (read.observed_at,) if read else ()
        every = (f"{side_of(of)}.{path}" for path in self.specs[side_of(of)].leaves if path)
        return [
            term
            for term in every
            if term.startswith(f"{of}.")
            and paths.is_single(term[len(of) :])
            and term not in self._secret
            if path_of(term) not in unused and not any(map(names_a_secret, paths.steps(term)[1:]))
        ]

    def lists(self) -> list[str]:
        """The lists of rows: those that a read gives, and those within a record."""
        found = [n for n, source in self.sources.items() if source.rows not in (None, ITSELF)]
        for side in (side for side in self.sources if side not in found[:]):
            for path, spec in self.specs[side].by_path.items():
                if spec.fields and not self.sources[side].related:
                    each = paths.EACH_VALUE if spec.type == "map" else paths.EACH_ITEM
                    found.append(f"{side}.{path}{each}")
        return found

    def is_echo(self, term: str) -> bool:
        """Whether a field only repeats the id that its record was read by."""
        side, source = side_of(term), self.sources.get(side_of(term))
        if source is None or self.field(term).type != "id":
            return False
        if not source.related:
            return path_of(term) == self.specs[side].key
        same = bool(source.by) and self.field(source.of).of == self.field(term).of
        return same and path_of(term) in (source.by, self.specs[side].key)

    def cost(self, one: Condition) -> int:
        """A rank of what it takes to read. A whole list costs most, since it grows."""
        sides = {side_of(term) for term in one.terms()} & self.sources.keys()
        sources = [self.sources[side] for side in sides]
        return sum(5 if not s.by and self.tools[s.read].lists else 1 + s.related for s in sources)

    def _facts(self, sample: Sample, sources: Mapping[str, Source]) -> Facts:
        origins = Origins(sample.task, self.tools, sample.heard or ())
        gathering = Gathering(self.tools, sample.call, sample.task.context, origins)
        told = [
            (read.call, read.reply.value) for read in sample.reads_before if not read.reply.error
        ]
        fetch = from_memory(self.tools, told)
        for name, source in sources.items():
            with suppress(Unreadable):
                finished(gathering.side(name, source, fetch, True))
        finished(gathering.settings(self.settings, fetch))
        return gathering.facts(sample.now, bool(sample.heard))

    def _add(self, name: str, source: Source) -> None:
        name = name.replace(".", "_")
        while name in self.specs or name in BUILT_IN:
            name += "_"
        if not source.related and source.of == f"{CALL}.{name}":
            source = Source(source.read, source.by, kind=source.kind)
        self.sources[name], self.specs[name] = source, source.spec(self.tools)

    def _naming(
        self, path: str, reads: Sequence[tuple[str, str]], samples: Sequence[Sample]
    ) -> Source | None:
        """The read that says most about every record that the argument named, by id if one can."""
        found, kind = [], self.tool.arguments.leaves[path].of
        for read, by in reads:
            if by and self.tools[read].arguments.leaves[by].of != kind:
                continue
            source = Source(read, by, f"{CALL}.{path}", kind="" if by else kind)
            with suppress(StopIteration):
                spec = source.spec(self.tools)
                shown = [self._facts(one, {"it": source}).sides.get("it") for one in samples]
                if any(shown) and None not in shown:
                    found.append((bool(by), len(spec.leaves), source))
        return max(found, key=lambda one: one[:2])[2] if found else None

    def _relations(self, reads: Sequence[tuple[str, str]]) -> Iterator[Source]:
        """Each other read, by each id that the call, its records or the task hold, or by none."""
        ids = [term for term in self.terms("id") if not self.is_echo(term)]
        ids += [f"{CALL}.{p}" for p, arg in self.tool.args.items() if arg.type == "id" and arg.many]
        taken = {(s.read, s.by, s.of or f"{CALL}.{name}") for name, s in self.sources.items()}
        for read, by in reads:
            tool = self.tools[read]
            kind = tool.arguments.leaves[by].of if by else ""
            alike = (t for t in self.fields_of(CALL) if paths.last_name(t) == paths.last_name(by))
            origins = [term for term in ids if self.field(term).of == kind] if kind else alike
            itself = [ITSELF] * (bool(tool.shows) or not tool.lists) * (BARE not in tool.reply)
            for of, rows in product(origins if by else [""], [*itself, *tool.lists]):
                if (read, by, of) not in taken:
                    yield Source(read, by, of, rows)

    def _drop_repeated_sides(self, every: Sequence[Facts]) -> None:
        """Two ways to the same rows, as by an order's customer and by the task's, need one read."""
        shown = []
        for name, source in list(self.sources.items()):
            spec, rows = self.specs[name], [facts.sides.get(name) for facts in every]
            seen = (id(spec), source.by, rows)
            if source.related and (seen in shown or None in rows):
                del self.sources[name], self.specs[name]
            shown.append(seen)


def _reads(samples: Sequence[Sample], tools: Mapping[str, Tool]) -> list[tuple[str, str]]:
    """Each read that the probe made, with the argument that it was bound by, if any."""
    calls = (read.call for one in samples[:20] for read in one.reads_before if not read.reply.error)
    found = (
        (call.tool, next((p.removesuffix(paths.EACH_ITEM) for p, _ in paths.leaves(call.args)), ""))
        for call in calls
        if call.tool in tools and not tools[call.tool].marks
        if not (paging := tools[call.tool].paging) or paging.is_first(call)
    )
    return list(dict.fromkeys(found))


def _settings(samples: Sequence[Sample], tools: Mapping[str, Tool]) -> Settings | None:
    """A read that lists named values. Of several, the one that differs most between books."""
    options = [
        Settings(read, name, value)
        for read, by in _reads(samples, tools)
        for spec in tools[read].lists.values()
        for name, value in product(spec.fields, repeat=2)
        if not by and (spec.fields[name].type, spec.fields[value].type) == ("code", "value")
    ]

    def variety(one: Settings) -> int:
        replies = (
            e.reply.value for s in samples for e in s.reads_before if e.call.tool == one.read
        )
        rows = (row for reply in replies for _, row in tools[one.read].rows(reply))
        return len({repr((row.get(one.name), row.get(one.value))) for row in rows})

    return max(options, key=variety, default=None)
