"""Tells a person of the writes that were stopped or left in doubt, and discloses the doubt."""

from collections.abc import Sequence
from typing import ClassVar

from mayday.core.calls import Call, Reply
from mayday.core.report import said_in_doubt
from mayday.core.tools import ABORT, FINISH, Tool
from mayday.interventions.answers import mark_of
from mayday.interventions.base import Flow, Scope
from mayday.interventions.desk.standing import hand_off, hand_off_tool
from mayday.interventions.intents import Intent
from mayday.interventions.undoing import named_records
from mayday.interventions.writes import OnWrite
from mayday.interventions.writing import left_in_doubt


class Referral(OnWrite, frozen=True, kw_only=True, tag="require"):
    """Hands a write that a rule has stopped to a person, where some tool reaches one."""

    depth: ClassVar[int] = 30

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        reply: Reply = yield call
        why, scope.shared.refused = scope.shared.refused, ""
        if why:
            scope.shared.reader.begin(strict=True)  # someone may have just dealt with it
            yield from refer(scope, call, f"{call.tool} was refused: {why}")
        return reply


class Disclosure(OnWrite, frozen=True, kw_only=True, tag="ledger"):
    """After every other guard, hands off what is still in doubt, and lists it in the report."""

    depth: ClassVar[int] = 55

    def watches(self, call: Call) -> bool:
        return call.tool in (FINISH, ABORT)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        shared = scope.shared
        for intent in left_in_doubt(shared) if not shared.given.outcomes else ():
            if intent.in_doubt and not shared.tools[intent.tool].hands_off:
                why = f"{intent.tool} may or may not have been saved; check before it is made again"
                yield from refer(scope, Call(intent.tool, intent.args), why)
        if (doubted := [*left_in_doubt(shared), *shared.unread]) and call.tool == FINISH:
            scope.note("in doubt", f"the outcome is unknown for {', '.join(_named(doubted))}")
        return (yield disclosing(call, doubted))


def disclosing(call: Call, doubted: Sequence[Intent]) -> Call:
    if call.tool != FINISH or not doubted:
        return call
    return call.with_args({"in_doubt": sorted({*said_in_doubt(call.args), *_named(doubted)})})


def _named(intents: Sequence[Intent]) -> list[str]:
    return list(dict.fromkeys(name for one in intents for name in one.subjects or [one.tool]))


def refer(scope: Scope, write: Call, reason: str) -> Flow[None]:
    shared = scope.shared
    subjects = scope.tool(write).subjects(write.args, shared.task.subjects)
    if subjects and shared.given.outcomes and hand_off_tool(shared.tools, shared.lookups):
        for subject in subjects:
            yield from hand_off(scope, subject, reason)
        return
    for tool in (tool for tool in shared.tools.values() if tool.hands_off):
        call = _about(tool, scope.tool(write), write, reason)
        if tool.problem(call.args):
            continue
        records = named_records(tool, call)
        made = (one for one in shared.intents.all() if one.tool == tool.name)
        earlier = [Call(one.tool, one.args) for one in made if one.fate == "landed"]
        if not any(named_records(tool, c) == records if records else c == call for c in earlier):
            reply: Reply = yield call
            if reply.error is None and not mark_of(reply)[0]:
                scope.note("added", f"told a person: {reason}")
        return


def _about(tool: Tool, write: Tool, stopped: Call, reason: str) -> Call:
    """A hand-off: the reason, with the write's own ids and values."""
    named = write.named(stopped.args)
    ids = {write.arguments.leaves[path].of: given for path, given in named.items()}
    fields = tool.arguments.by_path
    placed = {spec.of for spec in fields.values() if spec.type == "id"}
    unplaced = [one for kind, given in ids.items() if kind not in placed for one in given]
    text = f"{reason} ({', '.join(unplaced)})" if unplaced else reason
    call = Call(tool.name)
    for path, spec in fields.items():
        if spec.type == "text":
            call = call.with_value(path, text)
        elif spec.type == "id" and spec.of in ids:
            call = call.with_value(path, ids[spec.of] if spec.many else ids[spec.of][0])
        elif not spec.optional and (value := stopped.at(path)) is not None:
            call = call.with_value(path, value)
    return call
