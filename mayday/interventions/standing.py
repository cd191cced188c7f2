"""What the books hold on a subject, seen through the learned lookups."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mayday.core.calls import Call, Reply, Row, listed
from mayday.core.tools import Tool
from mayday.interventions.base import Flow, Scope
from mayday.interventions.lookups import Lookup, Lookups
from mayday.interventions.reading import read_soundly


@dataclass(frozen=True)
class Standing:
    records: Mapping[str, list[Row]]
    """By write tool. A tool whose records cannot be read is missing."""
    foreign: bool
    """Whether someone else has dealt with the subject."""
    outcome: str | None
    """That of the agent's own deciding record."""

    @property
    def is_open(self) -> bool:
        return not self.foreign and self.outcome is None


def records(scope: Scope, lookup: Lookup, subject: str) -> Flow[list[Row] | None]:
    """None if they cannot be read."""
    many = scope.shared.tools[lookup.read].args[lookup.by].many
    reply = yield from read_soundly(
        scope, Call(lookup.read, {lookup.by: [subject] if many else subject})
    )
    return None if reply.error else listed(reply.value[lookup.rows])


def standing(scope: Scope, subject: str) -> Flow[Standing]:
    """Where the books cannot be read, it goes by the writes that reported success."""
    found: dict[str, list[Row]] = {}
    outcomes: dict[str, str] = {}
    foreign = False
    for tool, lookup in scope.shared.lookups.items():
        rows = yield from records(scope, lookup, subject)
        if rows is None:
            told = [lookup.outcome_written(call) for call in written(scope, tool, subject)]
        else:
            found[tool] = rows
            foreign |= any(lookup.is_foreign(row, scope.shared.tools[tool]) for row in rows)
            told = [lookup.outcome_of(row) for row in rows if lookup.is_settled(row)]
        if told and lookup.decides:
            outcomes[tool] = told[0]
    # A hand-off stays the agent's own, even if a person has dealt with the subject since.
    own = [
        told for tool, told in outcomes.items() if not foreign or scope.shared.tools[tool].hands_off
    ]
    return Standing(found, foreign, own[0] if own else None)


def written(scope: Scope, tool: str, subject: str) -> list[Call]:
    return [call for call in scope.shared.written if call.tool == tool and call.names(subject)]


def write_about(scope: Scope, tool: str, subject: str, outcome: str, text: str) -> Call:
    """A call of a write that needs only a subject, an outcome and prose."""
    lookup, spec = scope.shared.lookups[tool], scope.shared.tools[tool]
    args: Row = {lookup.subject: [subject] if spec.args[lookup.subject].many else subject}
    if lookup.outcome_in:
        args[lookup.same[lookup.outcome_in]] = outcome
    return Call(tool, args | {name: text for name, arg in spec.args.items() if arg.type == "text"})


def hand_off(scope: Scope, subject: str, reason: str) -> Flow[bool]:
    """Give a subject to a person, unless it has been dealt with. False if that cannot be done."""
    if not (yield from standing(scope, subject)).is_open:
        return True
    tool = hand_off_tool(scope.shared.tools, scope.shared.lookups)
    if tool is None:
        return False
    reply = yield write_about(scope, tool, subject, scope.shared.lookups[tool].outcome, reason)
    if reply.error is None:
        scope.note("added", f"handed {subject} to a person: {reason}")
    return reply.error is None


def hand_off_tool(tools: Mapping[str, Tool], lookups: Lookups) -> str | None:
    return next((name for name in lookups if tools[name].hands_off), None)


def as_if_written(tool: Tool, record: Row | None = None) -> Reply:
    """The success that the agent is told when a guard answers for a write."""
    return Reply({name: (record or {}).get(name, "") for name in tool.reply})


def lacking_lookups(tools: tuple[str, ...], lookups: Lookups) -> Iterator[str]:
    return (f"it needs an entry for {name} in lookups" for name in tools if name not in lookups)
