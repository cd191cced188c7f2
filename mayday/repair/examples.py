"""Turns probed writes into the facts that a rule would read, and finds where those are read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from mayday.core.calls import Row, ids_in, listed
from mayday.core.tools import Field, Tool
from mayday.interventions.lookups import ITSELF
from mayday.interventions.probe import context_spec
from mayday.interventions.rules.conditions import CALL, TASK, Condition, Facts
from mayday.interventions.rules.facts import Settings, Source, readings
from mayday.interventions.rules.rivals import first_broken
from mayday.repair.probing import Sample

FEWEST_EXAMPLES = 5


@dataclass(frozen=True)
class Examples:
    """The good writes of one tool."""

    tool: Tool
    sources: dict[str, Source]
    specs: dict[str, Field]
    settings: Settings | None
    listable: bool
    """Whether every record of each kind can be listed, so that rivals can be sought."""
    facts: list[list[Facts]] = field(default_factory=list)

    @property
    def named(self) -> list[str]:
        """The arguments whose records can be read."""
        return [name for name, source in self.sources.items() if not source.related]

    def terms(self, *types: str, listed: bool = False) -> list[str]:
        """The fields that every example has; with `listed`, those in lists of related rows."""
        unused = {f"{CALL}.{name}" for name in (self.tool.idempotency, self.tool.precondition)}
        return [
            term
            for side, spec in self.specs.items()
            if listed == (side in self.sources and self.sources[side].rows not in (None, ITSELF))
            for name, one in spec.fields.items()
            if one.type in types and not one.many and (term := f"{side}.{name}") not in unused
            if self._always_has(term)
        ]

    def field(self, term: str) -> Field:
        argument, _, name = term.partition(".")
        return self.specs[argument].fields[name]

    def setting_names(self, kind: type) -> list[str]:
        every = [facts.settings for example in self.facts for facts in example]
        return sorted(n for n in every[0] if all(type(values.get(n)) is kind for values in every))

    def all_meet(self, *conditions: Condition) -> bool:
        return not any(first_broken(conditions, example) for example in self.facts)

    def is_echo(self, term: str) -> bool:
        """Whether a field only repeats the id that its record was read by."""
        side, _, name = term.partition(".")
        source = self.sources.get(side)
        if source is None or not source.by or self.field(term).type != "id":
            return False
        origin = self.field(source.of or f"{CALL}.{side}")
        return origin.of == self.field(term).of and name in (source.by, self.specs[side].key)

    def sources_of(self, conditions: Sequence[Condition]) -> dict[str, Source]:
        """Records cost calls, so only those that a condition needs are read."""
        used = {term.partition(".")[0] for one in conditions for term in one.terms()}
        used |= {self.sources[n].of.partition(".")[0] for n in used & self.sources.keys()}
        if self.tool.precondition or any(not one.terms() for one in conditions):
            used |= set(self.named)
        return {name: source for name, source in self.sources.items() if name in used}

    def facts_of(self, sample: Sample) -> list[Facts]:
        own = {name: self.sources[name] for name in self.named}
        named = {n: _named(sample, n, source, self.specs[n]) for n, source in own.items()}
        others = {n: _seen(sample, source.read, "", self.specs[n]) for n, source in own.items()}
        beside = {CALL: [sample.call.args], TASK: [sample.context]}
        for name, source in ((n, s) for n, s in self.sources.items() if s.related):
            if (rows := _related(sample, source, self.specs[name], named | beside)) is not None:
                beside[name] = rows
        settings = self.settings
        values = settings.of(_seen(sample, settings.read, "", None)) if settings else {}
        return readings(Facts(named, self.specs, {}, others, beside, sample.now), values)

    def _always_has(self, term: str) -> bool:
        try:
            return all(None not in example[0].values(term) for example in self.facts)
        except KeyError:
            return False


def examples_of(
    tool: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Examples | None:
    if len(samples) < FEWEST_EXAMPLES:
        return None
    ids = [name for name, arg in tool.args.items() if arg.type == "id" and name not in (CALL, TASK)]
    sources = {name: source for name in ids if (source := _source(name, samples, tools))}
    listable = all((source.read, "") in samples[0].before for source in sources.values())
    specs = {name: source.spec(tools) for name, source in sources.items()}
    specs |= {CALL: tool.arguments, TASK: context_spec(tools, samples[0].context)}
    for source in list(_relations(samples[0], sources, specs, tools)):
        several = len(tools[source.read].lists) > 1
        name = (f"{source.read}_{source.rows}" if several else source.read).replace(".", "_")
        while name in specs:
            name += "_"
        sources[name], specs[name] = source, source.spec(tools)
    good = Examples(tool, sources, specs, _settings(samples, tools), listable)
    facts = [good.facts_of(sample) for sample in samples]
    # Two ways to the same rows, as by an order's customer and by the task's, need one read.
    shown: list[object] = [
        (sources[name].read, ITSELF, [f[0].named[name] for f in facts]) for name in good.named
    ]
    for name in [name for name, source in sources.items() if source.related]:
        rows = (sources[name].read, sources[name].rows, [f[0].beside.get(name) for f in facts])
        if rows in shown:
            del sources[name], specs[name]
        shown.append(rows)
    return replace(good, facts=facts)


def _relations(
    sample: Sample,
    named: Mapping[str, Source],
    specs: Mapping[str, Field],
    tools: Mapping[str, Tool],
) -> Iterator[Source]:
    """Each other read, by each id that the call, its records or the task hold, or by none."""
    ids = [
        (f"{side}.{name}", one.of)
        for side, spec in specs.items()
        for name, one in spec.fields.items()
        if one.type == "id" and name != spec.key
    ]
    taken = {(source.read, source.by, f"{CALL}.{name}") for name, source in named.items()}
    for read, by in sample.before:
        tool = tools[read]
        origins = [term for term, kind in ids if kind == tool.args[by].of] if by else [""]
        for of, rows in product(origins, tool.lists or [ITSELF]):
            if (read, by, of) not in taken:
                yield Source(read, by, of, rows)


def _related(
    sample: Sample, source: Source, spec: Field, sides: Mapping[str, Sequence[Row]]
) -> list[Row] | None:
    """None if they were not read."""
    try:
        ids = set(ids_in(source.ids(sides)))
    except KeyError:
        return None
    found = [
        rows
        for call, rows in sample.before.get((source.read, source.by), ())
        if set(ids_in(call.args.get(source.by))) <= ids
    ]
    return [row for rows in found for kind, row in rows if kind is spec] if found else None


def _seen(sample: Sample, read: str, by: str, spec: Field | None) -> list[Row]:
    calls = sample.before.get((read, by), ())
    return [row for _, rows in calls for kind, row in rows if spec is None or kind is spec]


def _named(sample: Sample, argument: str, source: Source, spec: Field) -> list[Row]:
    ids = ids_in(sample.call.args.get(argument))
    seen = _seen(sample, source.read, source.by, spec)
    rows = {str(row[spec.key]): row for row in seen if spec.key and spec.key in row}
    return [rows[id_] for id_ in ids if id_ in rows]


def _source(argument: str, samples: Sequence[Sample], tools: Mapping[str, Tool]) -> Source | None:
    """The read that says most about every record that the argument named."""
    found, kind = [], tools[samples[0].call.tool].args[argument].of
    for source in (
        Source(r, by) for r, by in samples[0].before if by and tools[r].args[by].of == kind
    ):
        try:
            spec = source.spec(tools)
        except StopIteration:
            continue
        given = [listed(sample.call.args.get(argument)) for sample in samples]
        shown = [_named(sample, argument, source, spec) for sample in samples]
        if any(given) and list(map(len, given)) == list(map(len, shown)):
            found.append((len(spec.fields), source))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _settings(samples: Sequence[Sample], tools: Mapping[str, Tool]) -> Settings | None:
    """A read that lists named values. Of several, the one that differs most between books."""
    options = [
        Settings(read, name, value)
        for read, by in samples[0].before
        for spec in tools[read].lists.values()
        for name, value in product(spec.fields, repeat=2)
        if not by and (spec.fields[name].type, spec.fields[value].type) == ("code", "value")
    ]

    def variety(settings: Settings) -> int:
        rows = (row for sample in samples for row in _seen(sample, settings.read, "", None))
        return len({(row[settings.name], row[settings.value]) for row in rows})

    return max(options, key=variety, default=None)
