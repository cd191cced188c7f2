"""Guards on the order of calls, and on what is left at the end."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from mayday.core.calls import (
    LATE_WRITE_SECONDS,
    OUTCOME_UNKNOWN,
    TURNED_AWAY,
    Call,
    Json,
    Reply,
    Row,
)
from mayday.core.canonical import NUMERIC
from mayday.core.report import claims, disclosed
from mayday.core.tools import ABORT, FINISH, Tool
from mayday.interventions.answers import Written, as_if_written, mark_of, marked
from mayday.interventions.base import Flow, GuardState, Kind, Ruling, Scope
from mayday.interventions.desk.standing import (
    confirmed,
    hand_off,
    intents_on,
    records,
    standing,
    write_about,
)
from mayday.interventions.lookups import Lookups, lacking_lookups
from mayday.interventions.sameness import place_of
from mayday.interventions.writes import OnWrite

_MAY_PASS = TURNED_AWAY + OUTCOME_UNKNOWN


class Guard(OnWrite, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "workflow guard"

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return lacking_lookups(self.tools, lookups)

    def applies(self, shared: GuardState) -> bool:
        return bool(shared.given.outcomes)


def is_paperwork(tool: Tool, lookups: Lookups) -> bool:
    """Whether a write only reaches a person, or puts on record a decision that has been made."""
    lookup = lookups.get(tool.name)
    moves = any(spec.type in NUMERIC for spec in tool.arguments.leaves.values())
    return tool.hands_off or bool(lookup and lookup.outcome_in and not (lookup.decides or moves))


def _sent_or_owed(call: Call, scope: Scope) -> Flow[Reply]:
    """A write that may yet pass is told as a success, since the end will make or disclose it."""
    reply: Reply = yield call
    subjects = scope.shared.lookups[call.tool].subjects(call)
    dropped = mark_of(reply)[0] == "unknown"
    if (reply.code not in _MAY_PASS and not dropped) or not subjects:
        return reply
    scope.state.update({(str(subject), call.tool): call for subject in subjects})
    if dropped:
        return reply
    scope.note("absorbed", why := f"{call.tool} answered {reply.code}; it is owed at the end")
    written: Written = "unknown" if reply.code in OUTCOME_UNKNOWN else "no"
    return marked(as_if_written(scope.tool(call)), written, why)


def _disclosing(call: Call, unrecorded: list[str]) -> Call:
    if call.tool != FINISH or not unrecorded:
        return call
    return call.with_args({"unrecorded": sorted({*disclosed(call.args), *unrecorded})})


def _may_be_decided(shared: GuardState, subject: Json) -> bool:
    """Whether a decision on it was reported as saved, and no read has shown it since."""
    unconfirmed = (Call(one.tool, one.args) for one in shared.intents.all() if one.unconfirmed)
    lookups = ((shared.lookups.get(call.tool), call) for call in unconfirmed)
    return any(one and one.decides and subject in one.subjects(call) for one, call in lookups)


def _went_through(reply: Reply) -> bool:
    return reply.error is None and mark_of(reply)[0] != "unknown"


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
            if found.outcome not in (None, decisions.get(subject)):
                found = yield from confirmed(scope, subject)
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
                if not _went_through((yield owed)):
                    unpaid.append(subject)
                else:
                    scope.note("added", f"{tool} for {subject}, which was owed")
        return unpaid

    def _meant(self, scope: Scope, claim: str) -> str:
        """The outcome of a hand-off that could not be written: the agent's, if it is one."""
        lookup, tool = scope.shared.lookups[self.tools[0]], scope.shared.tools[self.tools[0]]
        possible = (
            tool.arguments.by_path[lookup.same[lookup.outcome_in]].values
            if lookup.outcome_in
            else ()
        )
        return claim if claim in possible else lookup.outcome


class Once(OnWrite, frozen=True, kw_only=True, tag="once"):
    """Looks before a write, and lets each subject get one such record, in any operation."""

    kind: ClassVar[Kind] = "workflow guard"
    depth: ClassVar[int] = 20
    quiet: bool = False
    """Whether a refusal is told as a success, for an agent that an error would derail."""

    def watches(self, call: Call) -> bool:
        return False

    def describe(self) -> str:
        return f"Before {self.listing}, look in the books, and skip a subject that is dealt with."

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return lacking_lookups(self.tools, lookups)

    def check(self, call: Call, scope: Scope) -> Flow[Ruling]:
        tool, lookup = scope.tool(call), scope.shared.lookups[call.tool]
        subjects: list[Json] = lookup.subjects(call) or [None]
        for subject in subjects[: 1 if lookup.among_others else None]:
            if ruling := (yield from self._dealt_with(call, scope, subject)):
                return ruling
        if not tool.hands_off and self._may_not_show_yet(call, scope.shared):
            return Ruling(None, "an earlier call on this record may have been saved", refer=False)
        return Ruling(call)

    def _dealt_with(self, call: Call, scope: Scope, subject: Json) -> Flow[Ruling | None]:
        tool, lookup = scope.tool(call), scope.shared.lookups[call.tool]
        acts, found = lookup.decides and not tool.hands_off, None
        if scope.shared.given.outcomes and not lookup.among_others:
            found = yield from standing(scope, str(subject))
        rows: list[Row] | None = []
        # What follows a decision that this operation has just made cannot be there already.
        is_next = found and not (found.records or found.is_open or lookup.decides)
        if not is_next or any(one.tool == call.tool for one in intents_on(scope, str(subject))):
            rows = yield from records(scope, lookup, subject)
        if rows is None:
            why = f"its conditions cannot be checked: {lookup.read} cannot be read"
            needed = (acts or lookup.among_others) and not tool.hands_off
            return Ruling(None, why, refer=False) if needed else None
        rows, foreign = [row for row in rows if lookup.is_settled(row)], found and found.foreign
        if not foreign and (same := [row for row in rows if lookup.is_of(row, call, tool)]):
            return Ruling(None, "the books have this record already", record=same[-1])
        if lookup.among_others or (found.is_open if found and lookup.decides else not rows):
            return None
        why = f"{'someone else' if foreign else 'an earlier call'} has dealt with {subject}"
        return Ruling(None, why, refer=False, record=None if acts else {})

    def _may_not_show_yet(self, call: Call, shared: GuardState) -> bool:
        """The ledger knows of writes that a read does not show yet."""
        plan, identity = shared.plans[call.tool], shared.intents.identity(call)
        lookup = shared.lookups[call.tool]
        if lookup.among_others:
            return False
        lag = shared.tools[lookup.read].read_lag
        since = shared.given.clock() - (LATE_WRITE_SECONDS if lag is None else lag)
        others = shared.given.ledger.find("place", place_of(plan, call))
        unseen = (one for one in others if one.tool == call.tool and one.identity != identity)
        return any(one.in_doubt or (one.fate == "landed" and one.changed > since) for one in unseen)


class FollowUp(Guard, frozen=True, kw_only=True, tag="follow_up"):
    """Sees that each deciding record is followed by this write, and that it names the outcome."""

    depth: ClassVar[int] = 50
    allowed: bool = False
    """The user's leave to make the write unasked, where it does more than record the outcome."""

    def applies(self, shared: GuardState) -> bool:
        harmless = all(is_paperwork(shared.tools[name], shared.lookups) for name in self.tools)
        return bool(shared.given.outcomes) and (harmless or self.allowed)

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
        landed = [Call(i.tool, i.args) for i in scope.shared.intents.all() if i.fate == "landed"]
        decided = [c for c in landed if c.tool in lookups and lookups[c.tool].decides]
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
            found = yield from standing(scope, subject)
            if found.is_open and _may_be_decided(scope.shared, subject):
                scope.state[str(subject), call.tool] = call
                scope.note("absorbed", why := f"it is owed at the end, as {subject} is in doubt")
                return marked(as_if_written(tool), "no", why)
            if (outcome := found.outcome) is None:
                scope.note("absorbed", why := f"{subject} has no decision of the agent's on record")
                return marked(as_if_written(tool), "no", why)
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
        if any(one.tool == tool for one in intents_on(scope, subject)):
            return True
        found, lookup = (yield from standing(scope, subject)), scope.shared.lookups[tool]
        if found.outcome is None:
            owed = scope.state.get((subject, tool))
            if owed and found.is_open and _may_be_decided(scope.shared, subject):
                return _went_through((yield owed))
            return True
        rows = yield from records(scope, lookup, subject)
        if any(not lookup.is_foreign(row, scope.shared.tools[tool]) for row in rows or ()):
            return True
        found = (yield from confirmed(scope, subject)) if found.records else found
        if found.outcome is None:
            return True
        owed = scope.state.get((subject, tool))
        if owed is None or (lookup.outcome_in and lookup.outcome_written(owed) != found.outcome):
            owed = write_about(scope, tool, subject, found.outcome, "added by a guard")
        reply = yield owed
        if reply.error is None:
            scope.note("added", f"{tool} for {subject}")
        return _went_through(reply)
