"""Learns policy rules: every condition that all good writes meet, less those that are implied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from msgspec.structs import replace

from mayday.core.calls import Json, Row, listed
from mayday.core.tools import Field, Tool
from mayday.interventions import conditions as c
from mayday.interventions.conditions import AnyCondition, Facts, Simple
from mayday.interventions.facts import Settings, Source, readings
from mayday.interventions.policy import Case, Require, Route
from mayday.interventions.reads import Hide
from mayday.interventions.rivals import first_broken
from mayday.repair.probing import Sample

FEWEST_EXAMPLES = 5
_COMPARED = ("reference", "name", "code", "id")


@dataclass(frozen=True)
class Examples:
    """The good writes of one tool, as the facts that a rule would read."""

    tool: Tool
    sources: dict[str, Source]
    specs: dict[str, Field]
    settings: Settings | None
    facts: list[list[Facts]]
    listable: bool
    """Whether every record of each kind can be listed, so that rivals can be sought."""

    def terms(self, *types: str) -> list[str]:
        return [
            f"{argument}.{name}"
            for argument, spec in self.specs.items()
            for name, field in spec.fields.items()
            if field.type in types and not field.many and not field.optional
        ]

    def field(self, term: str) -> Field:
        argument, _, name = term.partition(".")
        return self.specs[argument].fields[name]

    def setting_names(self, kind: type) -> list[str]:
        every = [facts.settings for example in self.facts for facts in example]
        return sorted(n for n in every[0] if all(type(values.get(n)) is kind for values in every))

    def all_meet(self, *conditions: AnyCondition) -> bool:
        return not any(first_broken(conditions, example) for example in self.facts)


def examples_of(
    tool: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Examples | None:
    found = {
        name: _source(name, samples, tools) for name, arg in tool.args.items() if arg.type == "id"
    }
    sources = {name: source for name, source in found.items() if source}
    if not sources or len(samples) < FEWEST_EXAMPLES:
        return None
    specs = {name: source.spec(tools) for name, source in sources.items()}
    settings = _settings(samples, tools)
    facts = []
    for sample in samples:
        named = {n: _named(sample, n, source, specs[n]) for n, source in sources.items()}
        others = {n: _seen(sample, source.read, "", specs[n]) for n, source in sources.items()}
        values = settings.of(_seen(sample, settings.read, "", None)) if settings else {}
        facts.append(readings(named, specs, values, others))
    listable = all((source.read, "") in samples[0].before for source in sources.values())
    return Examples(tool, sources, specs, settings, facts, listable)


def learn_requirement(good: Examples) -> Require | None:
    kept: list[AnyCondition] = [
        *_pruned(good, [one for one in _candidates(good) if good.all_meet(one)])
    ]
    if good.listable and len(good.sources) == 2 and any(one.pairwise for one in kept):
        kept += [c.NoRival()] * good.all_meet(*kept, c.NoRival())
    if not kept:
        return None
    settings = good.settings if any(c.settings_used(kept)) else None
    return Require(
        tools=(good.tool.name,), records=good.sources, settings=settings, conditions=tuple(kept)
    )


def hiding(rule: Require, subject: str | None, tools: Mapping[str, Tool]) -> Iterator[Hide]:
    """Subjects are never hidden: the agent must decide even those that it may not act on."""
    for argument, source in rule.records.items():
        unless = {
            one.field.partition(".")[2]: one.one_of
            for one in rule.conditions
            if isinstance(one, c.Is) and one.field.startswith(f"{argument}.")
        }
        if unless and argument != subject and tools[source.read].paging:
            yield Hide(tools=(source.read,), unless=unless)


def learn_route(good: Examples, outcomes: Sequence[str]) -> tuple[Route, str] | None:
    """The fewest cases that tell the hand-offs apart, and the outcome of those that none fits."""
    tests: list[Simple] = [
        c.Is(term, (value,))
        for term in good.terms("enum", "bool")
        for value in _domain(good.field(term))
    ]
    tests += [*_against_settings(good)]
    hits = [
        {n for n, facts in enumerate(good.facts) if not first_broken([test], facts)}
        for test in tests
    ]
    options = []
    for usual in sorted(set(outcomes)):
        left, cases = {n for n, outcome in enumerate(outcomes) if outcome != usual}, []
        pure = [
            (t, hit)
            for t, hit in zip(tests, hits, strict=True)
            if len({outcomes[n] for n in hit}) == 1
        ]
        while (
            left
            and (best := max(pure, key=lambda pair: len(pair[1] & left), default=None))
            and best[1] & left
        ):
            cases.append(Case(best[0], outcomes[min(best[1])]))
            left -= best[1]
        if cases and not left:
            options.append((sorted(cases, key=lambda case: type(case.when).__name__), usual))
    if not options:
        return None
    cases, usual = min(options, key=lambda option: len(option[0]))
    settings = good.settings if any(c.settings_used([case.when for case in cases])) else None
    return Route(
        tools=(good.tool.name,), records=good.sources, settings=settings, cases=tuple(cases)
    ), usual


def _candidates(good: Examples) -> Iterator[Simple]:
    for term in good.terms("enum", "bool"):
        seen = {value for example in good.facts for value in example[0].values(term)}
        if len(seen) < len(domain := _domain(good.field(term))):
            yield c.Is(term, tuple(value for value in domain if value in seen))
    pairs = list(_pairs(good, *_COMPARED))
    yield from (c.Equal(pair) for pair in pairs)
    blankable = [pair for pair in pairs if good.field(pair[0]).type in ("reference", "name")]
    for main, spare in product(blankable, repeat=2):
        if main != spare and _sides(main) == _sides(spare):
            yield c.Equal(main, spare)
    numbers = good.setting_names(int)
    yield from (c.Near(pair, name) for pair in _pairs(good, "date") for name in numbers)
    yield from (
        c.SumsAgree(pair, name) for pair in _pairs(good, "money") for name in ("", *numbers)
    )
    yield from _against_settings(good)
    if any(good.tool.args[name].many for name in good.sources):
        yield _shape(good)


def _against_settings(good: Examples) -> Iterator[Simple]:
    for term, name in product(good.terms("money"), good.setting_names(int)):
        yield c.TotalAtMost(term, name)
    days = [
        n
        for n in good.setting_names(str)
        if not Field("date").problem(good.facts[0][0].settings[n])
    ]
    for term, name in product(good.terms("date"), days):
        yield from (c.After(term, name), c.NotAfter(term, name))


def _shape(good: Examples) -> c.Shape:
    """The largest counts seen, as few alternatives as cover them all."""
    seen = {tuple(len(example[0].named[name]) for name in good.sources) for example in good.facts}
    largest = [a for a in seen if not any(a != b and all(map(int.__le__, a, b)) for b in seen)]
    return c.Shape(
        tuple(dict(zip(good.sources, counts, strict=True)) for counts in sorted(largest))
    )


def _pruned(good: Examples, kept: list[Simple]) -> Iterator[Simple]:
    every = [facts.settings for example in good.facts for facts in example]

    def bound(one: Simple) -> list[Json]:
        return [values.get(getattr(one, "setting", ""), 0) for values in every]

    def implies(one: Simple, other: Simple) -> bool:
        if isinstance(one, c.Equal) and isinstance(other, c.Equal):
            return not one.or_else and bool(other.or_else) and one.fields == other.fields
        if isinstance(one, c.Near | c.SumsAgree | c.TotalAtMost) and type(one) is type(other):
            tighter = all(a <= b for a, b in zip(bound(one), bound(other), strict=True))
            first = bound(one) != bound(other) or kept.index(one) < kept.index(other)
            return replace(one, setting="") == replace(other, setting="") and tighter and first
        return False

    return (one for one in kept if not any(implies(other, one) for other in kept if other != one))


def _pairs(good: Examples, *types: str) -> Iterator[tuple[str, str]]:
    """Fields of one type on two different sides."""
    for left, right in combinations(good.terms(*types), 2):
        a, b = good.field(left), good.field(right)
        if len(set(_sides((left, right)))) == 2 and (a.type, a.of) == (b.type, b.of):
            yield left, right


def _sides(terms: tuple[str, str]) -> list[str]:
    return [term.partition(".")[0] for term in terms]


def _domain(field: Field) -> Sequence[str | bool]:
    return field.values or (False, True)


def _seen(sample: Sample, read: str, by: str, spec: Field | None) -> list[Row]:
    calls = sample.before.get((read, by), ())
    return [row for _, rows in calls for kind, row in rows if spec is None or kind is spec]


def _named(sample: Sample, argument: str, source: Source, spec: Field) -> list[Row]:
    ids = listed(sample.call.args.get(argument))
    rows = {row[spec.key or ""]: row for row in _seen(sample, source.read, source.by, spec)}
    return [rows[id_] for id_ in ids if id_ in rows]


def _source(argument: str, samples: Sequence[Sample], tools: Mapping[str, Tool]) -> Source | None:
    """The read that says most about every record that the argument named."""
    found = []
    for source in (Source(read, by) for read, by in samples[0].before if by):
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
