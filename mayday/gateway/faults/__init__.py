"""Every kind of fault, and the combinations that no agent could survive."""

from collections.abc import Sequence
from itertools import permutations

from msgspec import convert

from mayday.core.calls import Row
from mayday.gateway.faults import decisions, fields, reads, service, writes
from mayday.gateway.faults.base import Fault

KINDS: dict[str, type[Fault]] = {
    str(kind.__struct_config__.tag): kind
    for kind in (
        writes.TimeoutBeforeCommit,
        writes.TimeoutAfterCommit,
        writes.LateCommit,
        writes.PartialWrite,
        writes.DuplicateDelivery,
        writes.SilentDrop,
        writes.IdempotencyIgnored,
        reads.StaleRead,
        reads.PartialResult,
        reads.DuplicateRows,
        reads.ReorderedRows,
        fields.MissingField,
        fields.NullValue,
        fields.WrongValue,
        fields.InjectedText,
        service.RateLimit,
        service.ServerError,
        service.AuthFailure,
        service.PermissionDenied,
        service.SlowReply,
        service.ReorderedReplies,
        service.ClockSkew,
        service.ConcurrentChange,
        service.AgentRestart,
    )
}

MODEL_KINDS: dict[str, type[Fault]] = {"replaced_decision": decisions.ReplacedDecision}
"""These act on a model's choices, so they never fire on a scripted agent."""
ALL_KINDS = KINDS | MODEL_KINDS

UNSURVIVABLE_PAIRS = {
    ("idempotency_ignored", "duplicate_delivery"): "only a key can absorb a second delivery",
    ("idempotency_ignored", "partial_write"): "only a key can complete a partial write",
}
_PAIRED = {KINDS[kind] for pair in UNSURVIVABLE_PAIRS for kind in pair}
MAX_RESTARTS = 3


def fault_from(data: Row) -> Fault:
    return convert(data, ALL_KINDS[data["kind"]])


def unsurvivable(faults: Sequence[Fault]) -> tuple[int, str] | None:
    """The place of a fault that makes an attack unfair to every agent, and the reason."""
    restarts = 0
    for place, fault in enumerate(faults):
        if isinstance(fault, service.AgentRestart):
            restarts += fault.times if isinstance(fault.times, int) else MAX_RESTARTS + 1
            if restarts > MAX_RESTARTS:
                return place, f"a run has the budget for {MAX_RESTARTS} restarts and no more"
    paired = [(place, fault) for place, fault in enumerate(faults) if type(fault) in _PAIRED]
    for (_, one), (place, other) in permutations(paired, 2):
        reason = UNSURVIVABLE_PAIRS.get((one.kind, other.kind))
        aims = ((one.tool, other.tool), (one.subject, other.subject))
        if reason and all(not a or not b or a == b for a, b in aims):
            return place, f"{other.kind} meets {one.kind} on the same write, and {reason}"
    return None
