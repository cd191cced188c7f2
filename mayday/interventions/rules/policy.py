"""Policy rules: conditions that a write must meet, and which hand-off fits a subject."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

from msgspec import Struct, field

from mayday.core.calls import Call, Reply
from mayday.core.tools import NOW, Tool
from mayday.interventions.base import Flow, GuardState, Kind, Ruling, Scope
from mayday.interventions.lookups import Lookups, lacking_lookups
from mayday.interventions.reader import read_soundly
from mayday.interventions.rules import terms
from mayday.interventions.rules.conditions import AnyCondition, Condition, Either, NoRival
from mayday.interventions.rules.facts import (
    Gathering,
    Seen,
    Settings,
    Source,
    Unreadable,
    finished,
    from_memory,
    latest,
    unfit_sources,
)
from mayday.interventions.rules.origin import Origins
from mayday.interventions.rules.rivals import first_broken, is_broken
from mayday.interventions.writes import OnWrite

BROKEN = "it is not so that "
"""How a refusal or a note begins, before the sentence of the condition."""


class Rule(OnWrite, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "policy rule"
    records: dict[str, Source] = field(default_factory=dict)
    """By the write's argument, where the records that it names are read; then related records."""
    settings: Settings | None = None

    @property
    def asked(self) -> Sequence[Condition]:
        raise NotImplementedError

    @property
    def watched(self) -> Sequence[Condition]:
        """Conditions for which nothing is read."""
        return ()

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        used = [term for one in (*self.asked, *self.watched) for term in one.terms()]
        for name in self.tools:
            yield from unfit_sources(tools[name], tools, self.records, self.settings, used)
        if NoRival() in self.asked and sum(not s.related for s in self.records.values()) != 2:
            yield "no_rival needs records on two sides"
        if (
            any(NoRival() in list(one.walk())[1:] for one in self.asked)
            or NoRival() in self.watched
        ):
            yield "no_rival stands by itself, among the conditions that are enforced"

    def sources_read(self, tool: Tool) -> dict[str, Source]:
        """Those of `records` that cost calls."""
        return sources_for(self.asked, self.records, tool)

    def read(self, call: Call, scope: Scope) -> Flow[Seen]:
        shared, sides = scope.shared, sides_of(self.asked)
        origins = Origins(shared.task, shared.tools, shared.heard)
        gathering = Gathering(shared.tools, call, shared.task.context, origins)

        def fetch(read: Call) -> Flow[Reply | None]:
            is_setting = self.settings is not None and read.tool == self.settings.read
            steady = is_setting or scope.tool(call).hands_off
            reply = yield from read_soundly(scope, read, steady)
            return None if reply.code == "unaffordable" else reply

        sources = self.sources_read(scope.tool(call))
        yield from gathering.records(sources, fetch, NoRival() in self.asked)
        yield from gathering.settings(self.settings if terms.SETTING in sides else None, fetch)
        replies, now = list(gathering.replies), ""
        if self.watched:
            known = from_memory(shared.tools, shared.heard)
            with suppress(Unreadable):
                finished(gathering.settings(self.settings, known))
                finished(gathering.records(self.records, known, False))
            sides |= sides_of(self.watched)
        if terms.NOW in sides:
            now = latest((yield Call(NOW)).value, replies)
        return Seen(gathering.facts(now, terms.FIRST in sides), replies)


def sides_of(conditions: Sequence[Condition]) -> set[str]:
    return {terms.side_of(term) for one in conditions for term in one.terms()}


def sources_for(
    conditions: Sequence[Condition], sources: Mapping[str, Source], tool: Tool
) -> dict[str, Source]:
    """Those that the conditions need, and those that give their ids."""
    used = sides_of(conditions)
    used |= {terms.side_of(sources[name].of) for name in used & sources.keys()}
    # A precondition takes the time at which the write's own records were read.
    if (tool.precondition and conditions) or NoRival() in conditions:
        used |= {name for name, source in sources.items() if not source.related}
    return {name: source for name, source in sources.items() if name in used}


def _can_be_told(one: Condition, facts: terms.Facts) -> bool:
    if isinstance(one, NoRival):
        return len(facts.others) == 2
    return sides_of([one]) <= {terms.NOW, *facts.sides}


class Require(Rule, frozen=True, kw_only=True, tag="require"):
    """Refuses a write that breaks one of `conditions`, or whose records cannot be read.

    One that breaks a condition in `hold` waits for a person. Those in `watch` only log.
    """

    depth: ClassVar[int] = 30
    conditions: tuple[AnyCondition, ...] = ()
    hold: tuple[AnyCondition, ...] = ()
    watch: tuple[AnyCondition, ...] = ()
    quiet: bool = False
    """Whether a refusal is told as a success, for an agent that an error would derail."""

    @property
    def asked(self) -> Sequence[Condition]:
        return (*self.conditions, *self.hold)

    @property
    def watched(self) -> Sequence[Condition]:
        return self.watch

    def describe(self) -> str:
        if Either(()) in self.conditions:
            return f"Always refuse {self.listing}."
        parts = {
            f"Refuse {self.listing} unless:": self.conditions,
            f"Hold {self.listing} for a person unless:": self.hold,
            f"Only log a call of {self.listing} where it is not so that:": self.watch,
        }
        lines = [
            f"Hold every call of {self.listing} for a person."
            if some is self.hold and Either(()) in some
            else "\n  ".join([heading, *(one.describe() for one in some)])
            for heading, some in parts.items()
            if some
        ]
        return "\n".join(lines) or f"Ask nothing of {self.listing}."

    def watches(self, call: Call) -> bool:
        return False

    def check(self, call: Call, scope: Scope) -> Flow[Ruling]:
        """Whether the write may be sent now. It only reads, and keeps nothing between calls."""
        try:
            seen = yield from self.read(call, scope)
        except Unreadable as error:
            return Ruling(None, f"its conditions cannot be checked: {error}")
        facts = seen.readings
        for one in self.watch:
            if _can_be_told(one, facts) and is_broken(one, facts):
                scope.note("watched", f"{BROKEN}{one.describe()}")
        # A read that is too dear makes the rule weaker. It is no reason to refuse.
        asked = [one for one in self.asked if _can_be_told(one, facts)]
        for unchecked in (one.describe() for one in self.asked if one not in asked):
            scope.note("watched", f"there is too much to read to check that {unchecked}")
        if broken := first_broken(asked, facts):
            reason = f"{BROKEN}{broken.describe()}"
            if broken in self.conditions:
                return Ruling(None, reason)
            because = "" if broken == Either(()) else f", since {reason}"
            return Ruling(None, f"a person must approve it{because}", held=True)
        if (precondition := scope.tool(call).precondition) and seen.as_of:
            call = call.with_value(precondition, seen.as_of)
        return Ruling(call)


class RouteCase(Struct, frozen=True):
    when: AnyCondition
    outcome: str


class Route(Rule, frozen=True, kw_only=True, tag="route"):
    """Gives a hand-off the outcome of the first case that holds, or else the usual one."""

    depth: ClassVar[int] = 40
    cases: tuple[RouteCase, ...]

    @property
    def asked(self) -> Sequence[Condition]:
        return [case.when for case in self.cases]

    def describe(self) -> str:
        cases = "; ".join(f"{case.outcome} if {case.when.describe()}" for case in self.cases)
        return f"Give {self.listing} the outcome {cases}; and otherwise the outcome in `lookups`."

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        yield from lacking_lookups(self.tools, lookups)
        yield from (
            f"{n} has no outcome_in"
            for n in self.tools
            if n in lookups and not lookups[n].outcome_in
        )
        yield from super().misfits(tools, lookups)

    def applies(self, shared: GuardState) -> bool:
        return bool(shared.given.outcomes)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        lookup = scope.shared.lookups[call.tool]
        try:
            seen = yield from self.read(call, scope)
        except Unreadable:
            return (yield call)
        fitting = (c.outcome for c in self.cases if not first_broken([c.when], seen.readings))
        outcome, said = next(fitting, lookup.outcome), lookup.outcome_written(call)
        if outcome != said:
            scope.note("corrected", f"{call.tool} said {said}; the records call for {outcome}")
        return (yield call.with_args({lookup.same[lookup.outcome_in]: outcome}))
