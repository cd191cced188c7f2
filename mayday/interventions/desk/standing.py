"""What the books hold on a subject, seen through the learned lookups."""

from collections.abc import Mapping
from dataclasses import dataclass

from mayday.core.calls import Call, Json, Row
from mayday.core.tools import Tool
from mayday.interventions.answers import mark_of
from mayday.interventions.base import Flow, Scope
from mayday.interventions.intents import Intent
from mayday.interventions.lookups import Lookup, Lookups


@dataclass(frozen=True)
class SubjectStanding:
    records: Mapping[str, list[Row]]
    """By write tool. A tool whose records were not read is missing."""
    foreign: bool
    """Whether someone else has dealt with the subject."""
    outcome: str | None
    """That of the agent's own deciding record."""

    @property
    def is_open(self) -> bool:
        return not self.foreign and self.outcome is None


def records(scope: Scope, lookup: Lookup, subject: Json) -> Flow[list[Row] | None]:
    """None if they cannot be read."""
    read = scope.shared.tools[lookup.read]
    reply = yield from scope.shared.reader.recent(lookup.call_for(read, subject))
    return None if reply.error else lookup.shown(reply.value)


def intents_on(scope: Scope, subject: str) -> list[Intent]:
    """This operation's writes on a subject that are known to have landed."""
    lookups = scope.shared.lookups
    landed = (one for one in scope.shared.intents.all() if one.fate == "landed")
    return [
        one
        for one in landed
        if one.tool in lookups and not one.unconfirmed
        if subject in map(str, lookups[one.tool].subjects(Call(one.tool, one.args)))
    ]


def standing(scope: Scope, subject: str) -> Flow[SubjectStanding]:
    """The books are read only if this operation has not decided the subject itself."""
    shared = scope.shared
    for one in intents_on(scope, subject):
        if (lookup := shared.lookups[one.tool]).decides:
            return SubjectStanding({}, False, lookup.outcome_written(Call(one.tool, one.args)))
    found: dict[str, list[Row]] = {}
    outcomes: dict[str, str] = {}
    foreign = False
    for tool, lookup in shared.lookups.items():
        # Among earlier records, the books do not say which are of this task.
        if lookup.among_others or (rows := (yield from records(scope, lookup, subject))) is None:
            continue
        found[tool] = rows
        foreign |= any(lookup.is_foreign(row, shared.tools[tool]) for row in rows)
        if lookup.decides and (settled := [row for row in rows if lookup.is_settled(row)]):
            outcomes[tool] = lookup.outcome_of(settled[0])
    # A hand-off stays the agent's own, even if a person has dealt with the subject since.
    own = [told for tool, told in outcomes.items() if not foreign or shared.tools[tool].hands_off]
    return SubjectStanding(found, foreign, own[0] if own else None)


def confirmed(scope: Scope, subject: str) -> Flow[SubjectStanding]:
    """One reply may lack a row, so a guard does nothing unasked until two readings agree."""
    scope.shared.reader.begin(strict=True)
    return (yield from standing(scope, subject))


def write_about(scope: Scope, tool: str, subject: str, outcome: str, text: str) -> Call:
    """A call of a write that needs only a subject, an outcome and prose."""
    lookup, fields = scope.shared.lookups[tool], scope.shared.tools[tool].arguments.by_path
    args: Row = {lookup.subject: [subject] if fields[lookup.subject].many else subject}
    if lookup.outcome_in:
        args[lookup.same[lookup.outcome_in]] = outcome
    args |= {path: text for path, spec in fields.items() if spec.type == "text"}
    call = Call(tool)
    for path, value in args.items():
        call = call.with_value(path, value)
    return call


def hand_off(scope: Scope, subject: str, reason: str) -> Flow[bool]:
    """Give a subject to a person, unless it has been dealt with. False if that cannot be done."""
    for look in (standing, confirmed):
        if not (yield from look(scope, subject)).is_open:
            return True
    tool = hand_off_tool(scope.shared.tools, scope.shared.lookups)
    if tool is None or _is_noted_otherwise(scope, subject, scope.shared.lookups[tool].outcome):
        return False
    reply = yield write_about(scope, tool, subject, scope.shared.lookups[tool].outcome, reason)
    if reply.error is None and not mark_of(reply)[0]:
        scope.note("added", f"handed {subject} to a person: {reason}")
    return reply.error is None and mark_of(reply)[0] != "unknown"


def _is_noted_otherwise(scope: Scope, subject: str, outcome: str) -> bool:
    """Whether the subject's follow-up is on record with another outcome than a hand-off's.

    That happens when a decision was reported as saved, and was only then found to be in doubt. A
    hand-off would contradict the record, so the subject is disclosed instead.
    """
    for one in intents_on(scope, subject):
        lookup = scope.shared.lookups[one.tool]
        if lookup.outcome_in and lookup.outcome_written(Call(one.tool, one.args)) != outcome:
            return True
    return False


def hand_off_tool(tools: Mapping[str, Tool], lookups: Lookups) -> str | None:
    return next((name for name in lookups if tools[name].hands_off and lookups[name].subject), None)
