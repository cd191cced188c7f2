"""Policy rules: conditions that a write must meet, and which hand-off fits a subject."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from msgspec import Struct, field

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Reply
from mayday.core.tools import Tool
from mayday.interventions.base import ATTEMPTS, Flow, Kind, Scope
from mayday.interventions.desk.standing import as_if_written, lacking_lookups, refer
from mayday.interventions.lookups import Lookups
from mayday.interventions.rules.conditions import (
    AnyCondition,
    Bounded,
    Condition,
    Never,
    NoRival,
    Shape,
    Simple,
    settings_used,
)
from mayday.interventions.rules.facts import (
    Seen,
    Settings,
    Source,
    Unreadable,
    read_facts,
    unfit_sources,
)
from mayday.interventions.rules.rivals import first_broken
from mayday.interventions.writes import OnWrite, identity


@dataclass(frozen=True)
class Ruling:
    """What a rule says of one write."""

    call: Call | None
    """The call to send, with its precondition filled in. None if it may not be sent."""
    reason: str = ""
    """Why not, as the agent is to be told."""
    held: bool = False
    """Whether a person may still approve it. If not, it is refused."""
    seen: Seen | None = None
    """What was read to allow it."""


class Rule(OnWrite, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "policy rule"
    records: dict[str, Source] = field(default_factory=dict)
    """By the write's argument, where the records that it names are read; then related records."""
    settings: Settings | None = None

    @property
    def asked(self) -> Sequence[Condition]:
        raise NotImplementedError

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        terms = [term for condition in self.asked for term in condition.terms()]
        for name in self.tools:
            yield from unfit_sources(tools[name], tools, self.records, self.settings, terms)
        if self.settings is None and any(settings_used(self.asked)):
            yield "a condition names a setting, so it needs `settings`"
        shapes = [one for c in self.asked if isinstance(c, Shape) for one in c.any_of]
        if any(not one.keys() <= self.records.keys() for one in shapes):
            yield "a shape counts an argument that is not in `records`"
        if NoRival() in self.asked and sum(not s.related for s in self.records.values()) != 2:
            yield "no_rival needs records on two sides"
        for one in (one for one in self.asked if isinstance(one, Bounded)):
            if (one.limit is None) == (not one.setting):
                yield "a bound needs either `limit` or `setting`"

    def read(self, call: Call, scope: Scope) -> Flow[Seen]:
        return read_facts(scope, call, self.records, self.settings, self.asked)


class Require(Rule, frozen=True, kw_only=True, tag="require"):
    """Refuses a write that breaks a condition, or whose records cannot be read, and hands off."""

    depth: ClassVar[int] = 30
    conditions: tuple[AnyCondition, ...]
    quiet: bool = False
    """Whether a refusal is told as a success, for an agent that an error would derail."""

    @property
    def asked(self) -> Sequence[Condition]:
        return self.conditions

    def describe(self) -> str:
        if Never() in self.conditions:
            return f"Always refuse {self.listing}, which has done harm and no good work."
        needs = "".join(f"\n  {condition.describe()}" for condition in self.conditions)
        return f"Refuse {self.listing} and hand off, unless on freshly read records:{needs}"

    def check(self, call: Call, scope: Scope) -> Flow[Ruling]:
        """Whether the write may be sent now. It only reads, and keeps nothing between calls."""
        try:
            seen = yield from self.read(call, scope)
        except Unreadable as error:
            return Ruling(None, f"its conditions cannot be checked: {error}")
        if broken := first_broken(self.conditions, seen.readings):
            return Ruling(None, f"it is not so that {broken.describe()}")
        if (precondition := scope.tool(call).precondition) and seen.as_of:
            call = call.with_args({precondition: seen.as_of})
        return Ruling(call, seen=seen)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        tool = scope.tool(call)
        same = identity(tool, call)
        reason = "the books keep changing"
        views: list[Seen] = []
        for _ in range(ATTEMPTS):
            # An allowed write that may have landed is not judged by the marks that it left itself.
            allowed = doubted = scope.state.pop(same, None)
            if allowed is None or same in scope.shared.absent:
                scope.shared.absent.discard(same)
                ruling = yield from self.check(call, scope)
                allowed, doubted, reason = ruling.call, None, ruling.reason or reason
                views += filter(None, [ruling.seen])
                if len(views) > 2 and views[-1].is_like(views[-2]) and not scope.shared.format_1:
                    # A second conflict though nothing changed: the server is replaying the first.
                    # It will do so after a restart too, which then comes to the same new key.
                    scope.shared.spent[same] += 1
                    del views[:-1]
            if allowed is None:
                break
            reply: Reply = yield allowed
            still = doubted and reply.code in TURNED_AWAY and not scope.shared.format_1
            if reply.code in OUTCOME_UNKNOWN or still:
                scope.state[same] = allowed
            if reply.code != "conflict" or not tool.precondition:
                return reply
        scope.note("refused", reason)
        if not scope.shared.format_1 and not scope.shared.unread:
            scope.shared.fresh.clear()  # the reason may be that someone has just dealt with it
        yield from refer(scope, call, f"{call.tool} was refused: {reason}")
        return as_if_written(tool) if self.quiet else Reply.failed("refused", reason)


class Case(Struct, frozen=True):
    when: Simple
    outcome: str


class Route(Rule, frozen=True, kw_only=True, tag="route"):
    """Gives a hand-off the outcome of the first case that holds, or else the usual one."""

    depth: ClassVar[int] = 40
    cases: tuple[Case, ...]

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
