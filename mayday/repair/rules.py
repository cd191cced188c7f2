"""Learns policy rules: every condition that all good writes meet, less those that are implied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace as changed
from itertools import combinations, product

from msgspec.structs import replace

from mayday.core.calls import Call, Json
from mayday.core.tools import Field, Tool
from mayday.interventions.desk.instead import Instead
from mayday.interventions.reads import Hide, Withhold
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition, Simple
from mayday.interventions.rules.policy import Case, Require, Route
from mayday.interventions.rules.rivals import first_broken
from mayday.repair.evident import evident
from mayday.repair.examples import Examples
from mayday.repair.limits import Ask, alike, needed_against
from mayday.repair.probing import NUMBERS, Sample

_COMPARED = ("reference", "name", "code", "id")
_FEW_VALUES = 3
_FEWEST_OTHERS = 100


def learn_requirement(
    good: Examples, bad: Sequence[Sample] = (), ask: Ask | None = None, whole: Sequence[str] = ()
) -> Require | None:
    """Limits and open sets of values often hold by chance, so need evidence or `bad` writes."""
    kept: list[AnyCondition] = [
        *_pruned(good, [one for one in _candidates(good) if good.all_meet(one)])
    ]
    if good.listable and len(good.named) == 2 and any(one.pairwise for one in kept):
        kept += [c.NoRival()] * good.all_meet(*kept, c.NoRival())
    doubtful = list(_doubtful(good))
    kept += evident(good, kept, doubtful)
    kept += filter(good.all_meet, (c.Whole(f"{c.CALL}.{name}") for name in whole))
    kept += needed_against(good, bad, kept, doubtful, ask)
    if not kept:
        return None
    return Require(
        tools=(good.tool.name,),
        records=good.sources_of(kept),
        settings=good.settings if any(c.settings_used(kept)) else None,
        conditions=tuple(kept),
    )


def _doubtful(good: Examples) -> Iterator[Simple]:
    for term in good.terms("code"):
        seen = {value for example in good.facts for value in example[0].values(term)}
        if len(seen) <= _FEW_VALUES:
            yield c.Is(term, tuple(sorted(seen)))
    for left, right in combinations(
        [t for t in good.terms("id", "code") if not good.is_echo(t)], 2
    ):
        # The context has no types of its own, so any id or code may be what it names.
        if c.TASK in _sides((left, right)):
            yield c.Equal((left, right))
        if good.field(left).of == good.field(right).of:
            yield c.Differ((left, right))
    own = [term for term in good.terms(*NUMBERS) if term.startswith(f"{c.CALL}.")]
    for term in own:
        others = good.terms(*alike(good.field(term).type))
        yield from (c.SumsAgree((term, other)) for other in others if other not in own)
        if good.field(term).type == "number":
            yield c.Whole(term)


def hiding(
    rule: Require, subject: str | None, tools: Mapping[str, Tool]
) -> Iterator[Hide | Withhold]:
    """Subjects are never hidden: the agent must decide even those that it may not act on."""
    for argument, source in rule.records.items():
        unless = {
            one.field.partition(".")[2]: one.one_of
            for one in rule.conditions
            if isinstance(one, c.Is) and one.field.startswith(f"{argument}.")
        }
        if unless and not source.related and argument != subject and tools[source.read].paging:
            yield Hide(tools=(source.read,), unless=unless)
        owners = {
            one.fields[0].partition(".")[2]: one.fields[1].partition(".")[2]
            for one in rule.conditions
            if isinstance(one, c.Equal) and _sides(one.fields) == [argument, c.TASK]
        }
        if owners and not source.related and not tools[source.read].lists:
            yield Withhold(tools=(source.read,), unless=owners)


def learn_instead(
    good: Examples, rule: Require, subject: str, others: Sequence[Sample]
) -> Instead | None:
    """If the rule's conditions also suffice: no subject that was decided otherwise meets them."""
    for sample in others:
        same = Call(good.tool.name, {subject: sample.subjects[0]})
        facts = good.facts_of(changed(sample, call=same))
        seen = {name for name, rows in facts[0].named.items() if rows} | facts[0].beside.keys()
        if not rule.records.keys() <= seen or not first_broken(rule.conditions, facts):
            return None
    parts = {name: getattr(rule, name) for name in ("tools", "records", "settings", "conditions")}
    return Instead(**parts) if len(others) >= _FEWEST_OTHERS else None


def learn_route(good: Examples, outcomes: Sequence[str]) -> tuple[Route, str] | None:
    """The fewest cases that tell the hand-offs apart, and the outcome of those that none fits."""
    tests: list[Simple] = [
        c.Is(term, (value,))
        for term in good.terms("enum", "bool")
        for value in _domain(good.field(term))
        if not term.startswith(f"{c.CALL}.")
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
        tools=(good.tool.name,),
        records=good.sources_of([case.when for case in cases]),
        settings=settings,
        cases=tuple(cases),
    ), usual


def _candidates(good: Examples) -> Iterator[Simple]:
    for term in good.terms("enum", "bool"):
        seen = {value for example in good.facts for value in example[0].values(term)}
        if len(seen) < len(domain := _domain(good.field(term))):
            yield c.Is(term, tuple(value for value in domain if value in seen))
    pairs = [pair for pair in _pairs(good, *_COMPARED) if not any(map(good.is_echo, pair))]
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
    if any(good.tool.args[name].many for name in good.named):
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
    seen = {tuple(len(example[0].named[name]) for name in good.named) for example in good.facts}
    largest = [a for a in seen if not any(a != b and all(map(int.__le__, a, b)) for b in seen)]
    return c.Shape(tuple(dict(zip(good.named, counts, strict=True)) for counts in sorted(largest)))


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


def _sides(terms: Sequence[str]) -> list[str]:
    return [term.partition(".")[0] for term in terms]


def _domain(field: Field) -> Sequence[str | bool]:
    return field.values or (False, True)
