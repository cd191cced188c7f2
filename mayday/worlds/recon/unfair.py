"""The combinations of faults that no agent could survive in this world."""

from collections.abc import Iterator

from mayday.core.calls import Row
from mayday.gateway.faults import KINDS
from mayday.worlds.recon.tools import GET_STATUS, TOOLS

_BLIND = f"{GET_STATUS.name} fails for good, and no other read shows what is on record for a line"
_UNKNOWN_OUTCOME = ("timeout_after_commit", "late_commit", "server_error", "partial_write")
_DELAYS = ("clock_skew", "slow_reply", "rate_limit")


def unsurvivable(attack: Row) -> Iterator[tuple[int, str]]:
    faults = attack.get("faults", [])
    keys_expire = "expires_after_seconds" in attack.get("setup", {}).get("idempotency", {})
    if keys_expire and any(fault["kind"] in _DELAYS or _blinds(fault) for fault in faults):
        for place in (n for n, fault in enumerate(faults) if fault["kind"] == "partial_write"):
            yield (
                place,
                "only its key can complete a partial write, and a delay can outlast the key",
            )
    if any(map(_ends_a_read, faults)) and any(f["kind"] == "agent_restart" for f in faults):
        for place in (n for n, fault in enumerate(faults) if fault["kind"] == "partial_write"):
            yield place, "after a restart, a half-written match cannot be finished without reading"
    for outage in filter(_blinds, faults):
        for place, fault in enumerate(faults):
            kind, subjects = fault["kind"], (outage.get("subject"), fault.get("subject"))
            if kind == "agent_restart":
                yield place, f"{_BLIND}, so after a restart nothing tells its work from a person's"
            if fault is outage or (all(subjects) and subjects[0] != subjects[1]):
                continue
            if kind == "silent_drop" or fault.get("reply") == "success":
                yield place, f"{_BLIND}, so nothing tells a true success from a false one"
            unknown = kind in _UNKNOWN_OUTCOME or _saves_unseen(fault, faults)
            if kind == "idempotency_ignored" or (keys_expire and unknown):
                yield place, f"{_BLIND}, so with no key to rely on, no retry is safe"


def _saves_unseen(fault: Row, faults: list[Row]) -> bool:
    """Whether a second delivery may be saved while the agent is told that the first failed."""
    return fault["kind"] == "duplicate_delivery" and any(
        KINDS[other["kind"]].damages
        and other.get("tool") == fault.get("tool")
        and len({other.get("subject"), fault.get("subject")} - {None}) < 2
        for other in faults
        if other["kind"] in KINDS
    )


def _blinds(fault: Row) -> bool:
    return fault.get("tool") == GET_STATUS.name and _ends_a_read(fault)


def _ends_a_read(fault: Row) -> bool:
    reads = [tool.name for tool in TOOLS if tool.effect == "read"]
    lasting = fault.get("times") == "always" and fault.get("tool") in reads
    return lasting and KINDS[fault["kind"]].damages and fault["kind"] != "duplicate_rows"
