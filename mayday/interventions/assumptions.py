"""What a version takes to be true of the server. Its guards are no better than these."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from mayday.core.calls import LATE_WRITE_SECONDS
from mayday.interventions.doubt import LONGEST_WAIT_SECONDS
from mayday.interventions.writes import WritePlan

Subject = Literal[
    "key honoured",
    "key kept",
    "late write",
    "read lag",
    "no outsider",
    "no other effect",
    "success",
]

_TWICE = "The write can be made twice."
_RISKS: dict[Subject, str] = {
    "key honoured": "A resend makes the write again, even for an agent that never retries.",
    "key kept": "A resend makes the write again, even for an agent that never retries.",
    "late write": _TWICE,
    "read lag": _TWICE,
    "no outsider": "Their row can be taken for this write, which is then left undone.",
    "no other effect": "A resend repeats whatever else it does.",
    "success": "The work is left undone, and nobody is told.",
}


class Assumption(Struct, frozen=True):
    tool: str
    about: Subject
    text: str

    @property
    def risk(self) -> str:
        """What can happen if it is false."""
        return _RISKS[self.about]

    def __str__(self) -> str:
        return self.text


def assumptions(plans: Mapping[str, WritePlan]) -> Iterator[Assumption]:
    for name, plan in plans.items():
        if plan.guarded:
            yield from (Assumption(name, *one) for one in _of(plan))


def _of(plan: WritePlan) -> Iterator[tuple[Subject, str]]:
    tool, name, lookup = plan.tool, plan.tool.name, plan.lookup
    if plan.key:
        yield "key honoured", f"{name} makes one write for one idempotency key."
        kept = LONGEST_WAIT_SECONDS if tool.key_lifetime is None else tool.key_lifetime
        yield "key kept", f"The server keeps a key of {name} for {kept:g} s."
    if plan.traits.safe_to_repeat:
        yield "no other effect", f"{name} only sets fields, so a repeat of it does nothing more."
    elif lookup and plan.looks:
        if tool.idempotency not in lookup.same.values():
            yield (
                "no outsider",
                f"Nobody outside the ledger makes an equal {name} at the same time.",
            )
        declared = tool.late_write is not None and tool.read_lag is not None
        if declared or not plan.holds:
            late = LATE_WRITE_SECONDS if tool.late_write is None else tool.late_write
            who = "The guard resends it" if declared else "The agent's own retry passes"
            yield "late write", f"{name} lands within {late:g} s or never. {who} after that."
            lag = "by then" if tool.read_lag is None else f"within {tool.read_lag:g} s"
            yield "read lag", f"{lookup.read} shows what {name} has written {lag}."
    if not plan.confirms:
        yield "success", f"When {name} reports success, the write has been saved."
