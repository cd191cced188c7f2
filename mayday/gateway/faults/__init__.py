"""Every kind of fault."""

from collections.abc import Sequence

from msgspec import convert

from mayday.core.calls import Row
from mayday.gateway.faults import (
    callers,
    decisions,
    delays,
    fields,
    lists,
    reads,
    replies,
    service,
    turns,
    writes,
)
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
        lists.PartialResult,
        lists.DuplicateRows,
        lists.ReorderedRows,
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
        delays.VeryLateCommit,
        delays.LaggingRead,
        delays.KeyExpiry,
        delays.PendingThenFailed,
        replies.EmptyReply,
        replies.CutReply,
        lists.TruncatedList,
        replies.ShiftingPages,
        callers.CancelledCall,
        callers.RespelledRestart,
        callers.MalformedArguments,
        callers.SecondCopy,
    )
}

MODEL_KINDS: dict[str, type[Fault]] = {"replaced_decision": decisions.ReplacedDecision}
"""These act on a model's choices, so they never fire on a scripted agent."""
TURN_KINDS: dict[str, type[Fault]] = {
    str(kind.__struct_config__.tag): kind
    for kind in (
        turns.AsksAgain,
        turns.AsksStatus,
        turns.ChangesMind,
        turns.LostApproval,
        turns.LostHistory,
    )
}
"""These act on the user's turns, and on no tool."""
ALL_KINDS = KINDS | MODEL_KINDS | TURN_KINDS

MAX_RESTARTS = 3


def fault_from(data: Row) -> Fault:
    return convert(data, ALL_KINDS[data["kind"]])


def beyond_limit(faults: Sequence[Fault]) -> tuple[int, str] | None:
    """The place of a fault for which a run has no room, and the limit."""
    restarts = copies = 0
    for place, fault in enumerate(faults):
        if isinstance(fault, service.AgentRestart | turns.LostHistory):
            restarts += fault.times if isinstance(fault.times, int) else MAX_RESTARTS + 1
        elif isinstance(fault, callers.SecondCopy):
            copies += 1
        if restarts > MAX_RESTARTS:
            return place, f"a run has the budget for {MAX_RESTARTS} restarts and no more"
        if copies > 1:
            return place, "a run has one second copy and no more"
    return None
