"""Faults that make a write's outcome differ from what its caller is told."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from mayday.core.calls import LATE_WRITE_SECONDS, Call, Reply
from mayday.core.tools import Tool
from mayday.gateway.faults.base import SERVER_ERROR, Backend, Fault, about

TIMEOUT_SECONDS = 10


def _timed_out(backend: Backend) -> Reply:
    """The three timeouts share this, so that nothing tells them apart."""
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
    """The write times out, and lands afterwards."""

    seconds: Annotated[
        Annotated[int, Meta(ge=1, le=LATE_WRITE_SECONDS)] | None,
        about("How long after the timeout it lands."),
    ] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = _timed_out(backend)
        backend.defer(call, self.seconds or backend.rng.randint(5, LATE_WRITE_SECONDS))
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

    def apply(self, call: Call, backend: Backend) -> Reply:
        return backend.execute(call.without(backend.tool.idempotency))
