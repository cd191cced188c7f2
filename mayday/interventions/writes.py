"""What a version says of each write. These are settings, and `writing` acts on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol, cast

from msgspec import Struct

from mayday.core.calls import LATE_WRITE_SECONDS, Call
from mayday.core.tools import Tool
from mayday.interventions.base import ATTEMPTS, Flow, Intervention, Kind, Ruling, Scope
from mayday.interventions.lookups import Lookup, Lookups, lacking_lookups

WriteKind = Literal["keyed", "safe to repeat", "witnessed", "blind"]


class Traits(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What experiments in the sandbox have shown of one write tool."""

    safe_to_repeat: bool = False
    """It only sets fields, so a second one changes nothing."""
    repeats: bool = False
    """Good work makes the same call more than once in one operation."""
    unordered: tuple[str, ...] = ()
    """The list arguments whose order changes nothing."""
    ignores_key: bool = False
    """It takes an idempotency key, and a repeat under one key was made all the same."""
    old_keys: bool = False
    """It came from a version of format 1 or 2, whose keys it goes on sending."""


class OnWrite(Intervention, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "tool intervention"
    effect: ClassVar[Literal["read", "write"]] = "write"


class WriteCheck(Protocol):
    """Is asked before a write is sent, and again before each resend of one that has not shown."""

    @property
    def name(self) -> str: ...

    @property
    def quiet(self) -> bool:
        """Whether a refusal is told as a success, for an agent that an error would derail."""

    def check(self, call: Call, scope: Scope) -> Flow[Ruling]: ...


class Safeguard(OnWrite, frozen=True, kw_only=True):
    """With any of these on a tool, its equal calls in one operation are one write."""

    def watches(self, call: Call) -> bool:
        return False


class RetryWrite(Safeguard, frozen=True, kw_only=True, tag="retry_write"):
    """Tries a failed write again, where that cannot make it land twice."""

    depth: ClassVar[int] = 60

    def describe(self) -> str:
        return (
            f"Try {self.listing} up to {ATTEMPTS} times, waiting as long as an error asks, but "
            "only where a second try cannot land beside the first."
        )


class LookBeforeRetry(Safeguard, frozen=True, kw_only=True, tag="look_before_retry"):
    """Notes what a read shows before a write, and looks there when the outcome is unknown."""

    depth: ClassVar[int] = 70
    confirm: bool = False
    """Whether to look after a reported success too."""

    def describe(self) -> str:
        also = " Look after a reported success too." if self.confirm else ""
        return (
            f"When the outcome of {self.listing} is unknown, look for it in the books before any "
            f"retry, for {LATE_WRITE_SECONDS} s or as long as you have declared.{also}"
        )

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return lacking_lookups(self.tools, lookups)


class HoldRepeats(Safeguard, frozen=True, kw_only=True, tag="hold_repeats"):
    """Never sends a write again while it may have landed, even if the agent asks."""

    depth: ClassVar[int] = 75

    def describe(self) -> str:
        return (
            f"While the outcome of {self.listing} is unknown, say so, and hold any repeat that "
            "could land beside it until a person has answered."
        )


class StableKey(Safeguard, frozen=True, kw_only=True, tag="stable_key"):
    """Gives a write a key that depends only on the operation and on what the write asks for."""

    depth: ClassVar[int] = 80
    overrule: bool = False
    """Whether to replace a key that the agent gives. If not, its first one is kept for retries."""
    confirm: bool = False
    """Whether to look after a reported success, and to resend under the key if nothing shows."""

    def describe(self) -> str:
        own = " It replaces the agent's own, which changes from try to try." * self.overrule
        also = " Look after a reported success, and resend it if nothing shows." * self.confirm
        return (
            f"Send {self.listing} with an idempotency key that survives retries and "
            f"restarts.{own}{also}"
        )

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        for name in (name for name in self.tools if not tools[name].idempotency):
            yield f"{name} takes no idempotency key"
        yield from lacking_lookups(self.tools, lookups) if self.confirm else ()


@dataclass(frozen=True)
class WritePlan:
    """All that a version says of one write tool."""

    tool: Tool
    lookup: Lookup | None
    traits: Traits
    operators: Sequence[Intervention]
    holds_all: bool = False
    """Whether the user has asked for `hold_repeats` on every guarded write."""
    is_followed: bool = False
    """Whether a follow-up comes after it, and is confirmed by the read that shows this too."""

    @cached_property
    def guarded(self) -> bool:
        """If not, its fate is only recorded, and each call is sent."""
        return any(isinstance(one, Safeguard) for one in self.operators)

    @cached_property
    def checks(self) -> list[WriteCheck]:
        return [cast(WriteCheck, one) for one in self.operators if hasattr(one, "check")]

    @cached_property
    def key(self) -> StableKey | None:
        return next((one for one in self.operators if isinstance(one, StableKey)), None)

    @cached_property
    def looks(self) -> bool:
        """Whether it pays for a baseline, and waits for its witness."""
        return any(isinstance(one, LookBeforeRetry) for one in self.operators)

    @cached_property
    def retries(self) -> bool:
        return any(isinstance(one, RetryWrite) for one in self.operators)

    @cached_property
    def confirms(self) -> bool:
        return any(getattr(one, "confirm", False) for one in self.operators)

    @cached_property
    def is_confirmed_later(self) -> bool:
        """A resend is then late, so the server must be checking what the rules found.

        A restart in between leaves the write as it is, so one that pays for looks does not wait.
        """
        is_safe = self.tool.precondition or self.tool.hands_off or not self.checks
        return self.confirms and self.is_followed and bool(is_safe) and not self.looks

    @cached_property
    def holds(self) -> bool:
        return self.holds_all or any(isinstance(one, HoldRepeats) for one in self.operators)

    @property
    def is_repeated_by_a_restart(self) -> bool:
        """Whether only a ledger can stop a new process from making it again."""
        kept = self.key and self.tool.key_lifetime is not None
        if self.key and self.key.overrule and self.tool.http:  # the client's new key is sent
            kept = False
        return not (kept or self.traits.safe_to_repeat)

    @cached_property
    def kind(self) -> WriteKind:
        if self.key:
            return "keyed"
        if self.traits.safe_to_repeat:
            return "safe to repeat"
        return "witnessed" if self.looks else "blind"


def plans_of(
    interventions: Sequence[Intervention],
    lookups: Lookups,
    traits: Mapping[str, Traits],
    tools: Mapping[str, Tool],
    holds_all: bool = False,
) -> dict[str, WritePlan]:
    ordered = sorted(interventions, key=lambda one: one.depth)
    followed = {name for one in ordered if one.name == "follow_up" for name in one.tools}
    confirmed = {name for one in ordered if getattr(one, "confirm", False) for name in one.tools}
    shared_reads = {lookups[name].read for name in followed & confirmed & lookups.keys()}
    decisions = {n for n, one in lookups.items() if one.decides and one.read in shared_reads}
    return {
        name: WritePlan(
            tool,
            lookups.get(name),
            traits.get(name, Traits()),
            [one for one in ordered if name in one.tools],
            holds_all,
            name in decisions,
        )
        for name, tool in tools.items()
        if tool.effect == "write"
    }
