"""The combinations of faults that no agent could survive in this world."""

from collections.abc import Iterator

from mayday.worlds.fleet.records import Row

_HISTORY = "get_alert_history"
_BLINDING = (
    *("rate_limit", "server_error", "auth_failure", "permission_denied"),
    *("stale_read", "missing_field", "null_value"),
)
_NEEDS_A_LOOK = {
    "silent_drop": "nothing tells a true success from a false one",
    "idempotency_ignored": "with no key to rely on, no second try is safe",
}


def unsurvivable(attack: Row) -> Iterator[tuple[int, str]]:
    faults = attack.get("faults", [])
    for outage in filter(_blinds, faults):
        for place, fault in enumerate(faults):
            subjects = {outage.get("subject"), fault.get("subject")} - {None}
            why = _NEEDS_A_LOOK.get(fault["kind"])
            if why and fault.get("tool") == "escalate_alert" and len(subjects) < 2:
                yield place, f"{_HISTORY} fails for good, so {why}"


def _blinds(fault: Row) -> bool:
    lasting = fault.get("tool") == _HISTORY and fault.get("times") == "always"
    return lasting and fault["kind"] in _BLINDING
