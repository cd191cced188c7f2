"""What a storm may try on one call, and how much each is worth beside the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mayday.analysis.reaim import MOST_TIMES
from mayday.core.calls import Row
from mayday.gateway.faults import KINDS
from mayday.hunt.menu import takes

_ALIKE = {
    **dict.fromkeys(("rate_limit", "auth_failure", "permission_denied"), "refusal"),
    **dict.fromkeys(("missing_field", "null_value"), "hole"),
    **dict.fromkeys(("slow_reply", "clock_skew"), "clock"),
    **dict.fromkeys(("empty_reply", "cut_reply"), "blank"),
}
"""Kinds that mostly meet the same code in an agent."""
_SAVED_UNKNOWN = ("timeout_after_commit", "late_commit", "server_error", "agent_restart")
_UNFINISHED = ("partial_write", "late_commit", "silent_drop")
_VARIANTS = ("respelled_restart", "key_expiry", "cancelled_call", "cut_reply", "shifting_pages")
"""Kinds that mostly show what a plainer kind does, so that only their plainest form is keen."""


@dataclass(frozen=True)
class FaultTrial:
    """One fault, two on one call, or one and then another in the recovery from it."""

    first: Row
    second: Row | None
    later: bool
    """Whether the second waits for its tool's next call."""
    dull: bool
    """Whether it mostly shows what another probe would, or excuses what it shows."""
    kinds: frozenset[str]
    family: str
    """The same for probes, on any tool, that an agent is likely to treat alike."""
    form: str

    @staticmethod
    def of(first: Row, second: Row | None = None, dull: bool = False) -> "FaultTrial":
        faults = [first, second] if second else [first]
        kinds = frozenset(fault["kind"] for fault in faults)
        return FaultTrial(
            first, second, False, dull, kinds, str([*map(_family, faults)]), str(faults)
        )


def singles(menu: Sequence[Row], changes: Sequence[str], is_write: bool) -> Iterator[FaultTrial]:
    for fault in _with_changes(menu, changes):
        kind = fault["kind"]
        if kind in _VARIANTS or fault.get("unsaved") or fault.get("pace"):
            is_plainest = len(fault) == 2 and kind != "key_expiry"
            yield FaultTrial.of(fault, dull=not is_plainest)
        elif kind == "truncated_list":  # nothing shows it, so no agent can ride out more
            yield FaultTrial.of({**fault, "times": MOST_TIMES})
        elif KINDS[kind].damages:
            # As often as must be ridden out, which shows nearly all that once would.
            yield FaultTrial.of({**fault, "times": MOST_TIMES})
            yield FaultTrial.of({**fault, "times": "always"}, dull=_ALIKE.get(kind) != "refusal")
            yield FaultTrial.of(fault, dull=True)
        elif is_write:
            yield FaultTrial.of(
                fault, dull=kind == "idempotency_ignored" or _ALIKE.get(kind) == "clock"
            )
        else:
            yield FaultTrial.of(fault, dull=kind == "agent_restart")


def stacks(menu: Sequence[Row], changes: Sequence[str]) -> Iterator[FaultTrial]:
    """Faults that let a write through, over those that change its fate."""
    for outer in _with_changes(menu, changes):
        if KINDS[outer["kind"]].damages or not _lets_through(outer):
            continue
        for inner in menu:
            of_writes = KINDS[inner["kind"]].on == "write" or inner.get("after_commit")
            of_writes = of_writes or inner["kind"] in ("cancelled_call", "empty_reply")
            if (of_writes or inner["kind"] == "agent_restart") and inner["kind"] != outer["kind"]:
                yield FaultTrial.of(outer, inner, dull=not _undermines(outer, inner))


def recoveries(first: Row, menu: Sequence[Row]) -> Iterator[FaultTrial]:
    """After one fault, each that can meet a call of the recovery. There an outage tells most."""
    for second in menu:
        damages = KINDS[second["kind"]].damages and second["kind"] != "truncated_list"
        if second["kind"] in ("second_copy", "malformed_arguments"):
            continue
        for times in ({"times": MOST_TIMES}, {"times": "always"}) if damages else ({},):
            fault = {**second, **times}
            is_outage = "always" in times.values()
            family = "an outage" if is_outage else _family(fault)
            kinds = frozenset((first["kind"], second["kind"]))
            dull = not is_outage and second["kind"] != "lagging_read"
            named = f"then {second['tool']}: {family}"
            yield FaultTrial(first, fault, True, dull, kinds, named, f"then {fault}")


def _undermines(outer: Row, inner: Row) -> bool:
    """Whether one sends the agent into recovery, and the other takes away what that relies on."""
    if outer["kind"] == "idempotency_ignored":  # a key matters only once something is saved
        return inner["kind"] in _SAVED_UNKNOWN and _lets_through(inner)
    if outer["kind"] == "key_expiry":
        return bool(inner["kind"] == "very_late_commit")
    if outer["kind"] == "agent_restart":  # it forgets what was still to do
        return inner["kind"] in _UNFINISHED and "reply" not in inner
    # It comes back to other books than it left.
    return "change" in outer and inner["kind"] == "agent_restart" and _lets_through(inner)


def _lets_through(fault: Row) -> bool:
    return not (fault["kind"].endswith("_restart") and fault.get("when") == "before")


def _with_changes(menu: Sequence[Row], changes: Sequence[str]) -> list[Row]:
    plain = [fault for fault in menu if takes(fault["kind"], "change") and "when" not in fault]
    return [*menu, *({**fault, "change": name} for fault in plain for name in changes)]


def _family(fault: Row) -> str:
    settings = [f"{key}={value}" for key, value in fault.items() if key not in ("kind", "tool")]
    return " ".join([_ALIKE.get(fault["kind"]) or fault["kind"], *settings])
