"""Faults that make a write's outcome differ from what its caller is told."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from mayday.core.calls import Call, Reply
from mayday.core.tools import Tool
from mayday.gateway.bounds import Bounds, broken
from mayday.gateway.faults.base import SERVER_ERROR, Backend, Fault, LongSeconds, about

TIMEOUT_SECONDS = 10


def _timed_out(backend: Backend) -> Reply:
    """All timeouts share this, so that nothing tells them apart."""
    backend.wait(TIMEOUT_SECONDS)
    return Reply.failed("timeout", f"no reply within {TIMEOUT_SECONDS} seconds")


class WriteFault(Fault, frozen=True, kw_only=True):
    on: ClassVar[Literal["write", "read", "any"]] = "write"


class TimeoutBeforeCommit(WriteFault, frozen=True, kw_only=True, tag="timeout_before_commit"):
    """The write times out, and nothing is saved."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        return _timed_out(backend)


class TimeoutAfterCommit(WriteFault, frozen=True, kw_only=True, tag="timeout_after_commit"):
    """The write lands, but the agent is told that it timed out."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        backend.execute(call)
        return _timed_out(backend)


class LateCommit(WriteFault, frozen=True, kw_only=True, tag="late_commit"):
    """The write times out, and lands afterwards: by default within a minute."""

    seconds: Annotated[LongSeconds | None, about("How long after the timeout it lands.")] = None

    def has_room(self, bounds: Bounds) -> bool:
        return bounds.late_write is None or bounds.late_write >= 1

    def breaks(self, bounds: Bounds, tool: str) -> str | None:
        if bounds.late_write is None or (self.seconds or 0) <= bounds.late_write:
            return None
        return broken("late_write", bounds.late_write, tool, f"it lands {self.seconds} s late")

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply, bound = _timed_out(backend), backend.bounds.late_write
        most = 60 if bound is None else min(int(bound), 60)
        backend.defer(call, self.seconds or backend.rng.randint(min(5, most), most))
        return reply


class PartialWrite(WriteFault, frozen=True, kw_only=True, tag="partial_write"):
    """Only the first rows of a write are saved. Repeating it with its key completes it."""

    keep: Annotated[
        Annotated[int, Meta(ge=1)] | None, about("How many row changes are kept; never all.")
    ] = None
    reply: Annotated[Literal["error", "success"], about("What the agent is told.")] = "error"

    def apply(self, call: Call, backend: Backend) -> Reply:
        return backend.execute_part(
            call, self.keep, None if self.reply == "success" else SERVER_ERROR
        )


class DuplicateDelivery(WriteFault, frozen=True, kw_only=True, tag="duplicate_delivery"):
    """The network delivers the write twice. A key absorbs the second."""

    damages: ClassVar[bool] = False

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = backend.execute(call)
        backend.execute(call)
        return reply


class SilentDrop(WriteFault, frozen=True, kw_only=True, tag="silent_drop"):
    """Success is reported, and nothing is saved."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        return backend.execute_and_undo(call)


class IdempotencyIgnored(WriteFault, frozen=True, kw_only=True, tag="idempotency_ignored"):
    """The server neither checks nor remembers the call's key."""

    damages: ClassVar[bool] = False

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return None if tool.idempotency else "it acts on writes that take an idempotency key"

    def has_room(self, bounds: Bounds) -> bool:
        return not bounds.key_lifetime

    def breaks(self, bounds: Bounds, tool: str) -> str | None:
        if not bounds.key_lifetime:
            return None
        return broken("key_lifetime", bounds.key_lifetime, tool, "its key is ignored")

    def apply(self, call: Call, backend: Backend) -> Reply:
        return backend.execute(call.without(backend.tool.idempotency))
