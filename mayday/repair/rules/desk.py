"""What follows from a rule for the agent's reads, and which hand-off fits a subject."""

from collections.abc import Iterator, Mapping, Sequence

from mayday.analysis.lab import Lab
from mayday.core.tools import Tool
from mayday.interventions.reads import Hide, Withhold
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition
from mayday.interventions.rules.policy import Require, Route, RouteCase, sides_of, sources_for
from mayday.interventions.rules.terms import CALL, SETTING, TASK, path_of, side_of
from mayday.repair.probing import Sample
from mayday.repair.rules.candidates import Candidates, domain
from mayday.repair.rules.view import View
from mayday.repair.rules.words import CheckWords

_FEWEST_HAND_OFFS = 5


def hiding(
    rule: Require, subject: str | None, tools: Mapping[str, Tool]
) -> Iterator[Hide | Withhold]:
    """Subjects are never hidden: the agent must decide even those that it may not act on."""
    for side, source in ((n, s) for n, s in rule.records.items() if not s.related):
        unless = {
            path_of(one.field): tuple(v for v in one.one_of if isinstance(v, str | bool))
            for one in rule.conditions
            if type(one) is c.Is and side_of(one.field) == side
        }
        if unless and side != subject and tools[source.read].paging:
            yield Hide(tools=(source.read,), unless=unless)
        owners = {
            path_of(one.terms()[0]): path_of(one.terms()[1])
            for one in rule.conditions
            if isinstance(one, c.Compare) and one.relation == c.EQUALS
            if list(map(side_of, one.terms())) == [side, TASK]
        }
        if owners and not tools[source.read].lists:
            yield Withhold(tools=(source.read,), unless=owners)


def learn_route(lab: Lab, samples: Sequence[Sample]) -> tuple[Route, str] | None:
    """The fewest cases that tell the hand-offs apart, and the outcome of those that none fits."""
    if len(samples) < _FEWEST_HAND_OFFS:
        return None
    world, outcomes = lab.world, [sample.outcome for sample in samples]
    view = View(world.tool[samples[0].call.tool], samples, world.tool)
    examples = [view.example(sample) for sample in samples]
    candidates = Candidates(view, CheckWords(world), examples)
    tests: list[AnyCondition] = [
        c.Is(term, (value,))
        for term in candidates.terms("enum", "bool")
        for value in domain(view.field(term))
        if side_of(term) != CALL
    ]
    tests += candidates.against_settings()
    hits = {one: {n for n, e in enumerate(examples) if not e.breaks(one)} for one in tests}
    pure = {one: hit for one, hit in hits.items() if len({outcomes[n] for n in hit}) == 1}
    options = [(_cases(pure, outcomes, usual), usual) for usual in sorted(set(outcomes))]
    if not (options := [option for option in options if option[0]]):
        return None
    cases, usual = min(options, key=lambda option: len(option[0]))
    asked = [case.when for case in cases]
    return Route(
        tools=(view.tool.name,),
        records=sources_for(asked, view.sources, view.tool),
        settings=view.settings if SETTING in sides_of(asked) else None,
        cases=tuple(cases),
    ), usual


def _cases(
    pure: Mapping[AnyCondition, set[int]], outcomes: Sequence[str], usual: str
) -> list[RouteCase]:
    """Empty unless they cover every hand-off whose outcome is not the usual one."""
    left, cases = {n for n, outcome in enumerate(outcomes) if outcome != usual}, []
    while left:
        best = max(pure, key=lambda one: len(pure[one] & left), default=None)
        if best is None or not pure[best] & left:
            return []
        cases.append(RouteCase(best, outcomes[min(pure[best])]))
        left -= pure[best]
    return sorted(cases, key=lambda case: type(case.when) is not c.Is)
