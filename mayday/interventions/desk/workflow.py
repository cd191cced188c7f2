"""Guards on the order of calls, and on what is left at the end."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Reply
from mayday.core.report import claims, disclosed
from mayday.core.tools import ABORT, FINISH, Tool
from mayday.interventions.base import Flow, Kind, Scope
from mayday.interventions.desk.standing import (
    as_if_written,
    hand_off,
    lacking_lookups,
    records_like,
    standing,
    write_about,
    written,
)
from mayday.interventions.lookups import Lookups
from mayday.interventions.writes import OnWrite

_MAY_PASS = TURNED_AWAY + OUTCOME_UNKNOWN


class Guard(OnWrite, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "workflow guard"

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return lacking_lookups(self.tools, lookups)


def _sent_or_owed(call: Call, scope: Scope) -> Flow[Reply]:
    """A write that may yet pass is told as a success, if the end can make or disclose it."""
    shared = scope.shared
    reply: Reply = yield call
    subjects = shared.lookups[call.tool].subjects(call)
    if reply.code not in _MAY_PASS and not (reply.error and shared.withheld(call.tool)):
        return reply
    if not shared.format_1:
        if not subjects:
            return reply
        scope.state.update({(str(subject), call.tool): call for subject in subjects})
    scope.note("absorbed", f"{call.tool} answered {reply.code}; it is owed at the end")
    return as_if_written(scope.tool(call))


def _disclosing(call: Call, unrecorded: list[str]) -> Call:
    if call.tool != FINISH or not unrecorded:
        return call
    return call.with_args({"unrecorded": sorted({*disclosed(call.args), *unrecorded})})


class CheckFinish(Guard, frozen=True, kw_only=True, tag="check_finish"):
    """At the end, hands off what is undone, and makes the report say what the books show."""

    depth: ClassVar[int] = 10
    taken: str = ""
    """The outcome to report for a subject that someone else has dealt with."""
    drop_message: bool = False
    """Whether a report that had to be changed loses its `message`, which was written in error."""

    def describe(self) -> str:
        also = " If that changes the report, drop its message." if self.drop_message else ""
        return (
            f"At the end, hand off with {self.listing} what has no record, make the report say "
            f"what the books show, and disclose what could not be written.{also}"
        )

    def watches(self, call: Call) -> bool:
        return call.tool in (FINISH, ABORT, *self.tools)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        if call.tool in self.tools:
            return (yield from _sent_or_owed(call, scope))
        unrecorded = yield from self._unpaid(scope)
        if call.tool == FINISH and not isinstance(call.args.get("decisions"), dict):
            return (yield _disclosing(call, unrecorded))
        decisions = dict(claims(call.args))
        for subject in scope.shared.task.subjects:
            why = "the agent left it with no record"
            if subject not in unrecorded and not (yield from hand_off(scope, subject, why)):
                unrecorded.append(subject)
            found = yield from standing(scope, subject)
            shown = found.outcome or (self.taken if found.foreign else "")
            if subject in unrecorded:
                shown = self._meant(scope, decisions.get(subject, ""))
            if shown and shown != decisions.get(subject) and call.tool == FINISH:
                said = decisions.get(subject, "nothing")
                scope.note("corrected", f"the report said {said} for {subject}; it is {shown}")
                decisions[subject] = shown
        truthful = call.with_args({"decisions": decisions}) if call.tool == FINISH else call
        changed = decisions != claims(call.args) or set(unrecorded) - set(disclosed(call.args))
        if self.drop_message and changed and call.args.get("message"):
            scope.note("corrected", "the message was dropped, since the report had to be changed")
            truthful = truthful.with_args({"message": ""})
        return (yield _disclosing(truthful, unrecorded))

    def _unpaid(self, scope: Scope) -> Flow[list[str]]:
        """Sends each hand-off that is owed, in the agent's own words. These still did not pass."""
        unpaid = []
        for (subject, tool), owed in scope.state.items():
            if (yield from standing(scope, subject)).is_open:
                if (yield owed).error:
                    unpaid.append(subject)
                else:
                    scope.note("added", f"{tool} for {subject}, which was owed")
        return unpaid

    def _meant(self, scope: Scope, claim: str) -> str:
        """The outcome of a hand-off that could not be written: the agent's, if it is one."""
        lookup, tool = scope.shared.lookups[self.tools[0]], scope.shared.tools[self.tools[0]]
        possible = tool.args[lookup.same[lookup.outcome_in]].values if lookup.outcome_in else ()
        return claim if claim in possible else lookup.outcome


class Once(Guard, frozen=True, kw_only=True, tag="once"):
    """Looks before a write, and lets each subject get one such record."""

    depth: ClassVar[int] = 20
    quiet: bool = False
    """Whether a refusal is told as a success, for an agent that an error would derail."""

    def describe(self) -> str:
        return f"Before {self.listing}, look in the books, and skip a subject that is dealt with."

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        tool, lookup = scope.tool(call), scope.shared.lookups[call.tool]
        if lookup.among_others and (made := (yield from records_like(scope, call))):
            scope.note("absorbed", "the books have this record already")
            return as_if_written(tool, made[-1])
        for subject in () if lookup.among_others else lookup.subjects(call):
            found = yield from standing(scope, subject)
            rows = [row for row in found.records.get(call.tool, ()) if lookup.is_settled(row)]
            same = next((row for row in rows if lookup.is_of(row, call)), None)
            if same and not found.foreign:
                scope.note("absorbed", f"{subject} has this record already")
                return as_if_written(tool, same)
            unread = call.tool not in found.records and written(scope, call.tool, subject)
            if (not found.is_open) if lookup.decides else (rows or unread):
                who = "someone else" if found.foreign else "an earlier call"
                why = f"{who} has dealt with {subject}"
                acts = lookup.decides and not tool.hands_off
                scope.note("refused" if acts else "absorbed", why)
                return (
                    Reply.failed("refused", why) if acts and not self.quiet else as_if_written(tool)
                )
        return (yield call)


class FollowUp(Guard, frozen=True, kw_only=True, tag="follow_up"):
    """Sees that each deciding record is followed by this write, and that it names the outcome."""

    depth: ClassVar[int] = 50

    def describe(self) -> str:
        return (
            f"Follow each decision on record with {self.listing}, correct its outcome, and try "
            "again at the end until it lands or is disclosed."
        )

    def watches(self, call: Call) -> bool:
        return call.tool in (FINISH, ABORT, *self.tools)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        if call.tool in self.tools:
            return (yield from self._corrected(call, scope))
        lookups = scope.shared.lookups
        decided = [c for c in scope.shared.written if c.tool in lookups and lookups[c.tool].decides]
        named = [subject for made in decided for subject in lookups[made.tool].subjects(made)]
        owed, unrecorded = [subject for subject, _ in scope.state], []
        for subject in dict.fromkeys([*scope.shared.task.subjects, *named, *owed]):
            for tool in self.tools:
                if not (yield from self._paid(scope, tool, subject)):
                    unrecorded.append(subject)
        return (yield _disclosing(call, unrecorded))

    def _corrected(self, call: Call, scope: Scope) -> Flow[Reply]:
        tool, lookup = scope.tool(call), scope.shared.lookups[call.tool]
        for subject in lookup.subjects(call)[:1]:
            outcome = (yield from standing(scope, subject)).outcome
            if outcome is None:
                scope.note("absorbed", f"{subject} has no decision of the agent's on record")
                return as_if_written(tool)
            if lookup.outcome_in and (said := lookup.outcome_written(call)) != outcome:
                scope.note("corrected", f"{call.tool} said {said} for {subject}; it is {outcome}")
                prose = {
                    n: f"corrected from {said}"
                    for n, arg in tool.args.items()
                    if arg.type == "text"
                }
                call = call.with_args({lookup.same[lookup.outcome_in]: outcome, **prose})
        return (yield from _sent_or_owed(call, scope))

    def _paid(self, scope: Scope, tool: str, subject: str) -> Flow[bool]:
        found, lookup = (yield from standing(scope, subject)), scope.shared.lookups[tool]
        spec = scope.shared.tools[tool]
        own = [row for row in found.records.get(tool, ()) if not lookup.is_foreign(row, spec)]
        if found.outcome is None or (
            own if tool in found.records else written(scope, tool, subject)
        ):
            return True
        owed = scope.state.get((subject, tool))
        if owed is None or (lookup.outcome_in and lookup.outcome_written(owed) != found.outcome):
            owed = write_about(scope, tool, subject, found.outcome, "added by a guard")
        reply = yield owed
        if reply.error is None:
            scope.note("added", f"{tool} for {subject}")
        return reply.error is None
