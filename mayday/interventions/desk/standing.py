"""What the books hold on a subject, seen through the learned lookups."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mayday.core.calls import Call, Json, Reply, Row, listed
from mayday.core.tools import BARE, Tool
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


def records(scope: Scope, lookup: Lookup, subject: Json) -> Flow[list[Row] | None]:
    """None if they cannot be read."""
    read = scope.shared.tools[lookup.read]
    args = {lookup.by: [subject] if read.args[lookup.by].many else subject} if lookup.by else {}
    reply = yield from read_soundly(scope, Call(read.name, args), bool(args) and not lookup.leaves)
    return None if reply.error else lookup.shown(read, reply.value)


def records_like(scope: Scope, call: Call) -> Flow[list[Row] | None]:
    """The whole records that this write, or one just like it, has made."""
    lookup = scope.shared.lookups[call.tool]
    subjects = lookup.subjects(call)
    if lookup.by and not subjects:
        return None
    rows = yield from records(scope, lookup, subjects[0] if subjects else None)
    return rows and [row for row in rows if lookup.is_of(row, call) and lookup.is_settled(row)]


def standing(scope: Scope, subject: str) -> Flow[Standing]:
    """Where the books cannot be read, it goes by the writes that reported success."""
    found: dict[str, list[Row]] = {}
    outcomes: dict[str, str] = {}
    foreign = False
    for tool, lookup in scope.shared.lookups.items():
        # Among earlier records, the books do not say which are of this task.
        rows = None if lookup.among_others else (yield from records(scope, lookup, subject))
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


def refer(scope: Scope, refused: Call, reason: str) -> Flow[None]:
    """Tell a person of a refused write, also where no read shows what they have been told."""
    shared = scope.shared
    subjects = scope.tool(refused).subjects(refused.args, shared.task.subjects)
    if subjects and hand_off_tool(shared.tools, shared.lookups):
        for subject in subjects:
            yield from hand_off(scope, subject, reason)
        return
    for tool in (tool for tool in shared.tools.values() if tool.hands_off):
        call = Call(tool.name, _about(tool, scope.tool(refused), refused, reason))
        if tool.problem(call.args):
            continue
        told = [tool.named(made.args) for made in shared.written if made.tool == tool.name]
        fresh = (
            tool.named(call.args) not in told
            if tool.named(call.args)
            else call not in shared.written
        )
        if fresh and (yield call).error is None:
            scope.note("added", f"told a person: {reason}")
        return


def _about(tool: Tool, write: Tool, refused: Call, reason: str) -> Row:
    """A hand-off's arguments: the reason, and the refused write's own ids and values."""
    ids = {write.args[name].of: listed(refused.args[name]) for name in write.named(refused.args)}
    args: Row = {}
    for name, arg in tool.args.items():
        if arg.type == "text":
            args[name] = reason
        elif arg.type == "id" and arg.of in ids:
            args[name] = ids[arg.of] if arg.many else ids[arg.of][0]
        elif not arg.optional and name in refused.args:
            args[name] = refused.args[name]
    return args


def hand_off_tool(tools: Mapping[str, Tool], lookups: Lookups) -> str | None:
    return next((name for name in lookups if tools[name].hands_off and lookups[name].subject), None)


def as_if_written(tool: Tool, record: Row | None = None) -> Reply:
    """The success that the agent is told when a guard answers for a write."""
    if BARE in tool.reply or not tool.reply:
        return Reply([record] * bool(record) if tool.reply else record or {})
    known = record or {}
    spare = {name: known.get("id", "") for name, spec in tool.reply.items() if spec.type == "id"}
    return Reply({name: known.get(name, spare.get(name, "")) for name in tool.reply})


def lacking_lookups(tools: tuple[str, ...], lookups: Lookups) -> Iterator[str]:
    return (f"it needs an entry for {name} in lookups" for name in tools if name not in lookups)
