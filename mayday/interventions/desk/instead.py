"""Makes the write that the records call for, where the agent asked for another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from mayday.core.calls import OUTCOME_UNKNOWN, Call, Reply
from mayday.core.tools import Tool
from mayday.interventions.base import Flow, GuardState, Scope
from mayday.interventions.desk.standing import write_about
from mayday.interventions.lookups import Lookups, lacking_lookups
from mayday.interventions.rules.conditions import AnyCondition, Condition
from mayday.interventions.rules.facts import Unreadable
from mayday.interventions.rules.policy import Rule
from mayday.interventions.rules.rivals import first_broken


def needs_only_a_subject(tool: Tool, lookups: Lookups) -> bool:
    lookup = lookups.get(tool.name)
    needed = {name for name, arg in tool.args.items() if not arg.optional and arg.type != "text"}
    return bool(lookup and lookup.decides and not tool.hands_off and needed == {lookup.subject})


class Instead(Rule, frozen=True, kw_only=True, tag="instead"):
    """Where a rule refuses another write, makes this one and no hand-off, if its conditions hold.

    It never overrules a hand-off that the agent asks for, and never chooses an amount or a record.
    """

    depth: ClassVar[int] = 35
    conditions: tuple[AnyCondition, ...]
    allowed: bool = False
    """It makes a business write unasked, so it acts only where the user has written this."""

    @property
    def asked(self) -> Sequence[Condition]:
        return self.conditions

    def describe(self) -> str:
        needs = "".join(f"\n  {condition.describe()}" for condition in self.conditions)
        return (
            f"Where a rule refuses another write, call {self.listing} unasked, and hand nothing "
            f"off, if on freshly read records:{needs}"
            + ("" if self.allowed else "\nIt does nothing until you add `allowed: true`.")
        )

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        yield from lacking_lookups(self.tools, lookups)
        if len(self.tools) > 1 or not needs_only_a_subject(tools[self.tools[0]], lookups):
            yield "it takes one write, which decides a subject and needs nothing else"
        if not self.conditions:
            yield "it needs a condition"
        yield from super().misfits(tools, lookups)

    def applies(self, shared: GuardState) -> bool:
        return self.allowed and bool(shared.given.outcomes)

    def watches(self, call: Call) -> bool:
        return call.tool not in self.tools

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        shared, (write,) = scope.shared, self.tools
        lookup, asked = shared.lookups.get(call.tool), shared.tools.get(shared.asked)
        refused = asked and asked.effect == "write" and not asked.hands_off and asked.name != write
        if not (lookup and refused and scope.tool(call).hands_off):
            return (yield call)
        for subject in lookup.subjects(call)[:1]:
            other = write_about(scope, write, subject, "", f"in the place of {shared.asked}")
            try:
                seen = yield from self.read(other, scope)
            except Unreadable:
                break
            if first_broken(self.conditions, seen.readings):
                break
            if (precondition := scope.tool(other).precondition) and seen.as_of:
                other = other.with_value(precondition, seen.as_of)
            reply: Reply = yield other
            if reply.error is None:
                scope.note("added", f"{write} for {subject}, in the place of a hand-off")
                return Reply.failed("refused", "no person is needed")
            if reply.code in OUTCOME_UNKNOWN:
                scope.note("added", f"{write} for {subject}, which may have been saved")
        return (yield call)
