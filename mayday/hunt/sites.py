"""Reads a run's calls as call sites, and aims faults at them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from sys import intern
from typing import cast

from msgspec import Struct

from mayday.core import paths
from mayday.core.calls import Call, Reply, Row, listed
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Effect, Trace
from mayday.core.world import World
from mayday.gateway.faults import fault_from
from mayday.gateway.faults.base import Backend, CallsInFlight, Fault


class ObservedCall(Struct, frozen=True):
    """One call of a run."""

    place: int
    tool: Tool
    effect: Effect
    subject: str
    """The label of the subject that it is about, if that has one."""
    site: str
    """The same for two calls that one line of the agent's code would make in the same state."""
    together: bool
    """Whether other calls were in flight with it."""

    @property
    def rows(self) -> set[str]:
        """The ids in its reply."""
        shown = self.tool.rows((self.effect.actual or self.effect.reply).value)
        return {str(spec.id_of(row)) for spec, row in shown}


@dataclass(frozen=True)
class _Recalled:
    """As much of a `Backend` as a fault needs to say whether it reaches a recorded call."""

    tool: Tool
    labels: dict[str, str]
    reply: Reply
    batch: CallsInFlight | None

    def peek(self, call: Call) -> Reply:
        return self.reply


class Path:
    """The calls of one run."""

    def __init__(self, trace: Trace, world: World) -> None:
        self.labels = trace.labels
        self.calls: list[ObservedCall] = []
        self.about: dict[str, list[ObservedCall]] = defaultdict(list)
        """The same calls, by their `subject`."""
        self._of_tool: dict[str, list[ObservedCall]] = defaultdict(list)
        readings: dict[str, tuple[str, str, list[str]] | None] = {}
        subjects = {id_: trace.label(id_) for id_ in trace.task.subjects}
        attempts: dict[tuple[str, ...], str] = {}
        before = "start"
        for effect in trace.effects():
            tool = world.tool.get(effect.call.tool)
            if tool is None or effect.late:
                continue
            # Most calls of a run repeat an earlier one to the letter.
            if (key := repr(effect.call)) not in readings:
                readings[key] = self._reading(tool, effect.call, subjects)
            if (reading := readings[key]) is None:
                continue
            (shape, subject, named), state, outcome = reading, before, _outcome(effect)
            if tool.effect == "write":
                state = attempts.get((tool.name, *named), "first")
                attempts[tool.name, *named] = outcome
            together = effect.step <= len(trace.steps) and bool(trace.steps[effect.step - 1].batch)
            site = intern(f"{shape} after {state}")
            observed = ObservedCall(len(self.calls), tool, effect, subject, site, together)
            self.calls.append(observed)
            self.about[subject].append(observed)
            self._of_tool[tool.name].append(observed)
            before = f"{tool.name} {outcome}"
        self.writes = [observed for observed in self.calls if observed.tool.effect == "write"]
        self.sites = frozenset(observed.site for observed in self.calls)

    def _reading(
        self, tool: Tool, call: Call, subjects: Mapping[str, str]
    ) -> tuple[str, str, list[str]] | None:
        """A call's shape, its labelled subject, and all that it names. None if it is malformed."""
        if tool.problem(call.args):
            return None
        given = {str(one) for _, one in paths.leaves(call.args)}
        named = [label for id_, label in subjects.items() if str(id_) in given]
        own = [label for label in named if label in self.labels]
        subject = min(own) if own and (tool.effect == "write" or len(named) == 1) else ""
        return _shape(tool, call), subject, named

    def write_from(self, observed: ObservedCall) -> ObservedCall | None:
        """The write that a call leads up to."""
        return next((write for write in self.writes if write.place >= observed.place), None)

    def behaviour(self) -> str:
        """The same for two runs in which the agent made the same calls, to the same effect."""
        return content_hash(
            [(observed.site, len(observed.effect.changes)) for observed in self.calls]
        )[:16]

    def aim(self, fault: Row, observed: ObservedCall) -> Row | None:
        """The fault, set to fire first on this call. None if it could make no difference there."""
        if _is_idle(fault["kind"], observed):
            return None
        if fault["kind"] == "lagging_read":  # it counts only the reads from which it hides a write
            is_after_a_write = bool(self.writes) and self.writes[0].place < observed.place
            return (
                {**fault, **({"subject": observed.subject} if observed.subject else {})}
                if is_after_a_write
                else None
            )
        made = fault_from(fault)

        def reaches(one: ObservedCall) -> bool:
            reply, batch = (
                one.effect.actual or one.effect.reply,
                CallsInFlight(0) if one.together else None,
            )
            recalled = _Recalled(one.tool, self.labels, reply, batch)
            return made.reaches(one.effect.call, cast(Backend, recalled))

        if not reaches(observed):
            return None
        earlier = self.calls_before(observed, observed.tool.name)
        call = 1 + (
            len(earlier) if type(made).reaches is Fault.reaches else sum(map(reaches, earlier))
        )
        aim = {"subject": observed.subject} if observed.subject else {}
        return {**fault, **aim, **({"call": call} if call > 1 else {})}

    def calls_before(self, observed: ObservedCall, tool: str) -> list[ObservedCall]:
        """The earlier calls of a tool that a fault with this call's subject would count."""
        subject = self.labels.get(observed.subject)
        return [
            one
            for one in self._of_tool.get(tool, ())
            if one.place < observed.place and (subject is None or one.effect.call.names(subject))
        ]


def distinct(calls: Iterable[ObservedCall]) -> Sequence[ObservedCall]:
    """The first call at each site; if there is one, the first with a labelled subject."""
    first: dict[str, ObservedCall] = {}
    for observed in sorted(calls, key=lambda observed: not observed.subject):
        first.setdefault(observed.site, observed)
    return list(first.values())


def _shape(tool: Tool, call: Call) -> str:
    specs = tool.arguments.by_path

    def spelled(path: str) -> str:
        spec, value = specs[path], call.at(path)
        if spec.type in ("enum", "bool"):
            return f"{path}={value}"
        is_list = spec.many or spec.type == "rows"
        return f"{path}=several" if is_list and len(listed(value)) > 1 else path

    given = sorted(path for path in specs if paths.places(call.args, path))
    return f"{tool.name}({', '.join(map(spelled, given))})"


def _outcome(effect: Effect) -> str:
    saved = " saved" if any(change.author == "agent" for change in effect.changes) else ""
    if effect.reply.error:
        return f"{'failed' if effect.damaged else effect.reply.code}{saved}"
    if {"agent_restart", "respelled_restart"} & set(effect.faults):
        return f"restart{saved}"
    return f"{'damaged' if effect.damaged else 'ok'}{saved}"


def _is_idle(kind: str, observed: ObservedCall) -> bool:
    if kind == "partial_write":
        return len(observed.effect.changes) == 1
    if kind in ("idempotency_ignored", "key_expiry"):
        return not observed.effect.call.at(observed.tool.idempotency)
    return False
