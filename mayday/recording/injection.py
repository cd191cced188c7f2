"""Aims the gateway's faults at the steps of a recording."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import cast

from msgspec.structs import replace

from mayday.core.calls import Call, Reply, Row
from mayday.core.errors import InputError, unknown
from mayday.core.schema import Validator, record, schema_of, typed
from mayday.core.seeds import stream
from mayday.core.tools import SLEEP, Tool
from mayday.core.trace import Step
from mayday.gateway.faults import KINDS, fault_from
from mayday.gateway.faults.base import Backend, Fault, Restart
from mayday.recording.records import Recording

_FAILURES = ("timeout_before_commit", "timeout_after_commit", "rate_limit", "server_error")
_ANY_CALL = (*_FAILURES, "auth_failure", "permission_denied", "slow_reply", "agent_restart")
_ROWS = ("partial_result", "duplicate_rows", "reordered_rows")
_FIELDS = ("missing_field", "null_value", "wrong_value", "injected_text")
FITTING = {
    "tool": (*_ANY_CALL, *_ROWS, *_FIELDS),
    "model": _ANY_CALL,
    "clock": ("clock_skew", "agent_restart"),
    "id": ("agent_restart",),
    "finish": ("agent_restart",),
}
"""The other kinds change the books, and no recording shows what would be answered then."""
_NOT_HERE = ("id", "subject", "after", "row", "last")
_UNDESCRIBED = Tool(name="", effect="read")
"""A plain function declares no fields, so a fault reads them off its reply."""


@dataclass
class Injection:
    fault: Fault
    place: int
    rng: Random
    fired: int = 0

    def due(self) -> bool:
        return isinstance(self.fault.times, str) or self.fired < self.fault.times


@dataclass(frozen=True)
class InjectedOutcome:
    told: Reply | None
    """None if the agent is restarted."""
    reached: bool
    """Whether the call got through. If not, the step is still to come, and a retry finds it."""
    skew: int


def aim(data: Row, recording: Recording) -> Injection:
    """From a fault as an attack writes it, aimed by `step`, or by `tool` and `call`."""
    kind = data.get("kind") if isinstance(data, dict) else None
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(unknown("fault", kind, KINDS))
    if not any(kind in kinds for kinds in FITTING.values()):
        cause = "a recording cannot show what the tools would answer under it"
        raise InputError(f"{kind} cannot be replayed: {cause}; use it in a world that can be reset")
    settings = {k: v for k, v in schema_of(KINDS[kind])["properties"].items() if k not in _NOT_HERE}
    schema = record({**settings, "kind": {}, "step": {"type": "integer", "minimum": 1}})
    data = typed(data, schema)
    Validator(schema).check(data)
    fault = fault_from({key: value for key, value in data.items() if key != "step"})
    place = _place(fault, data.get("step"), recording.steps)
    step = recording.steps[place]
    fitting = ("agent_restart",) if step.asked.tool == SLEEP else FITTING[step.kind or "tool"]
    if kind not in fitting:
        where = f"step {place + 1} ({step.asked.tool})"
        raise InputError(f"{kind} cannot act on {where}; choose from {', '.join(fitting)}")
    fault = replace(fault, tool=step.asked.tool)
    return Injection(fault, place, stream(recording.seed, fault.kind, place))


def _place(fault: Fault, step: int | None, steps: list[Step]) -> int:
    if bool(step) == bool(fault.tool):
        raise InputError(f"aim {fault.kind} with either step or tool")
    if step:
        if step > len(steps):
            raise InputError(f"there is no step {step}; the recording has {len(steps)}")
        return step - 1
    places = [n for n, step in enumerate(steps) if step.asked.tool == fault.tool]
    if not places:
        raise InputError(unknown("tool", fault.tool, {e.asked.tool: 0 for e in steps}))
    if fault.call > len(places):
        raise InputError(f"there is no call {fault.call} of {fault.tool}; it has {len(places)}")
    return places[fault.call - 1]


def inject(injection: Injection, step: Step) -> InjectedOutcome | None:
    """None if the reply holds nothing that the fault can act on."""
    recorded = step.told or Reply()
    backend = _Recorded(recorded, injection)
    told: Reply | None = None
    try:
        if not injection.fault.reaches(step.asked, cast(Backend, backend)):
            return None
        told = injection.fault.apply(step.asked, cast(Backend, backend))
    except Restart:
        pass
    if backend.found_nothing:
        return None
    injection.fired += 1
    return InjectedOutcome(told, backend.reached, backend.skewed)


def skewed(step: Step, reply: Reply, seconds: int) -> Reply:
    if step.kind != "clock" or not seconds or reply.value is None:
        return reply
    if isinstance(reply.value, str):
        return Reply((datetime.fromisoformat(reply.value) + timedelta(0, seconds)).isoformat())
    return Reply(reply.value + seconds * (10**9 if step.asked.tool.endswith("_ns") else 1))


class _Recorded:
    """As much of a `Backend` as the fitting faults use, over one recorded reply."""

    def __init__(self, reply: Reply, injection: Injection) -> None:
        self.rng = injection.rng
        self.labels: dict[str, str] = {}
        self.lies: set[tuple[str, str, str]] = set()
        self.reached = self.found_nothing = False
        self.skewed = 0
        self._reply = reply
        self.tool = _UNDESCRIBED

    def execute(self, call: Call) -> Reply:
        self.reached = True
        return self._reply

    def peek(self, call: Call) -> Reply:
        return self._reply

    def wait(self, seconds: float) -> None:
        self.skewed += round(seconds)

    def skew(self, seconds: int) -> None:
        self.skewed += seconds

    def missed(self) -> None:
        self.found_nothing = True
