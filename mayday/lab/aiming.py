"""Finds the faults that apply at one step of a run, each aimed so that it fires just there.

A fault counts only the calls that it can act on, which no trace shows. So each is tried on the
run's own calls, played again with no agent and no model.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from inspect import getdoc
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from mayday.analysis.cut import as_script
from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Call, Row
from mayday.core.tools import ABORT, SAY
from mayday.core.trace import Step, Trace
from mayday.core.world import World
from mayday.gateway.bounds import bounds_of
from mayday.gateway.faults import ALL_KINDS, KINDS, TURN_KINDS, beyond_limit, fault_from
from mayday.gateway.faults.callers import EdgeFault
from mayday.gateway.faults.decisions import ReplacedDecision
from mayday.ingest.sandbox import escaped
from mayday.runner.pool import Pool

_SAVED_ALL_THE_SAME = {"kind": "server_error", "after_commit": True}
_GROUPS = {
    "write": "The write goes wrong",
    "read": "The reply misleads",
    "any": "The service or the agent stumbles",
    "turn": "The user does something else",
}


class Offer(Struct, frozen=True):
    fault: Row
    does: str
    group: str


def can_break(step: Step, world: World) -> bool:
    return step.asked.tool in world.tool or step.asked.tool == SAY


def same_instance(trace: Trace) -> Row:
    """The run's attack, held to its task and its seed, which a change of faults could move."""
    attack, seed = trace.spec.attack, trace.spec.seed
    task = {"task": trace.listed.id} if trace.listed else {}
    return attack | task | ({"replay": {"seed": seed}} if seed or "replay" in attack else {})


def with_fault(attack: Row, fault: Row) -> Row:
    return {**attack, "faults": [*attack.get("faults", []), fault]}


def offers(pool: Pool, world: World, trace: Trace, number: int) -> list[Offer]:
    """`number` counts the steps from 1."""
    if not can_break(step := trace.steps[number - 1], world):
        return []
    aim = _aim(trace, step.asked, world)
    trials = _Trials(pool, trace, number)
    fitting = list(_fitting(trace, number, aim, world))
    fired, missed = trials.sorted_by_firing(fitting)
    recounted, _ = trials.sorted_by_firing(trials.recounted(missed))
    order = list(ALL_KINDS)
    found = [*fired, *recounted, *_model_faults(trace, number, aim, world)]
    return [_offer(fault) for fault in sorted(found, key=lambda one: order.index(one["kind"]))]


def _offer(fault: Row) -> Offer:
    kind = ALL_KINDS[fault["kind"]]
    does = " ".join((getdoc(kind) or "").partition("\n\n")[0].split()).replace("`", "")
    does += " The write is saved all the same." * bool(fault.get("after_commit"))
    shortest = {name: value for name, value in fault.items() if (name, value) != ("call", 1)}
    return Offer(shortest, does, _GROUPS[kind.on])


def _aim(trace: Trace, call: Call, world: World) -> Row:
    """By the row that the call names, if it has a label, since that outlasts other changes."""
    if call.tool == SAY:
        return {}
    named = [label for label, id_ in trace.labels.items() if call.names(id_)]
    subjects = [label for label in named if trace.labels[label] in trace.task.subjects]
    # A file is checked on its first instance, so the label has to be in that one too.
    first = open_books(concrete(same_instance(trace), 0, world), 0, world)
    with closing(first.books):
        label = next((one for one in subjects if one in first.labels), None)
    return {"tool": call.tool, **({"subject": label} if label else {})}


def _matches(call: Call, aim: Row, trace: Trace) -> bool:
    is_named = "subject" not in aim or call.names(trace.labels[aim["subject"]])
    return call.tool == aim.get("tool", SAY) and is_named


def _fitting(trace: Trace, number: int, aim: Row, world: World) -> Iterator[Row]:
    """The faults that suit the tool, each with the count that it has if every call counts."""
    *earlier, step = trace.steps[:number]
    asked = 1 + sum(_matches(one.asked, aim, trace) for one in earlier)
    sent = [e for one in earlier for e in one.effects if not e.late]
    for effect in step.effects:
        if effect.origin == "agent" and not effect.late:
            break
        sent += [] if effect.late else [effect]
    arrived = 1 + sum(_matches(effect.call, aim, trace) for effect in sent)
    tool = world.tool.get(step.asked.tool)
    plain: list[Row] = [{"kind": kind} for kind in (KINDS if tool else TURN_KINDS)]
    plain += [_SAVED_ALL_THE_SAME] if tool and tool.effect == "write" else []
    case = concrete(same_instance(trace), trace.spec.seed, world)
    present = [fault_from(one) for one in case.get("faults", [])]
    for data in plain:
        fault = fault_from(data)
        if fault.kind in world.unable or _firings(step, fault.kind):
            continue
        if tool and (fault.unfit(tool) or not fault.has_room(bounds_of(tool, world.tools))):
            continue
        if not beyond_limit([*present, fault]):
            call = arrived if tool and not isinstance(fault, EdgeFault) else asked
            yield {"kind": fault.kind, **escaped(aim), "call": call, **data}


def _model_faults(trace: Trace, number: int, aim: Row, world: World) -> Iterator[Row]:
    """No model chooses the calls that are played again, so this one is worked out and not tried."""
    if not (any(step.exchange for step in trace.steps) and "tool" in aim):
        return
    fault, tool = ReplacedDecision(), world.tool[aim["tool"]]
    changed = [
        fault.other(step.asked, tool, trace.labels, trace.task.subjects, Random(0)) != step.asked
        for step in trace.steps[:number]
        if _matches(step.asked, aim, trace)
    ]
    if changed[-1]:
        yield {"kind": fault.kind, **escaped(aim), "call": sum(changed)}


def _firings(step: Step, kind: str) -> int:
    return sum(effect.faults.count(kind) for effect in step.effects if not effect.late)


def _played(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if not step.exchange and step.asked.tool != ABORT]


class _Trials:
    """Plays the calls up to one step, with one more fault each time."""

    def __init__(self, pool: Pool, trace: Trace, number: int) -> None:
        batch = trace.steps[number - 1].batch
        end = number + sum(bool(batch) and one.batch == batch for one in trace.steps[number:])
        self._pool, self._attack = pool, same_instance(trace)
        self._script = as_script(replace(trace, steps=trace.steps[:end]))
        self._steps = _played(trace.steps[:number])

    def sorted_by_firing(self, faults: Sequence[Row]) -> tuple[list[Row], list[Row]]:
        """Those that fire at the step and no earlier, and the others."""
        hits = [not earlier and here for earlier, here in self._tried(faults)]
        pairs = list(zip(faults, hits, strict=True))
        return [one for one, hit in pairs if hit], [one for one, hit in pairs if not hit]

    def recounted(self, faults: Sequence[Row]) -> list[Row]:
        """Set to fire always, a fault shows which of the earlier calls it counts."""
        faults = [fault for fault in faults if fault["call"] > 1]
        tried = self._tried([{**fault, "call": 1, "times": "always"} for fault in faults])
        return [
            {**fault, "call": earlier + 1}
            for fault, (earlier, here) in zip(faults, tried, strict=True)
            if here
        ]

    def _tried(self, faults: Sequence[Row]) -> Iterator[tuple[int, int]]:
        """How often each fires before the step, and how often at it."""
        specs = [replace(self._script, attack=with_fault(self._attack, one)) for one in faults]
        for fault, outcome in zip(faults, self._pool.run(specs, "all", hidden=True), strict=True):
            steps = _played(outcome.trace.steps) if outcome.trace else []
            more = [
                _firings(new, fault["kind"]) - _firings(old, fault["kind"])
                for new, old in zip(steps, self._steps, strict=False)
            ]
            yield (sum(more[:-1]), more[-1]) if len(more) == len(self._steps) else (0, 0)
