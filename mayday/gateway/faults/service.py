"""Faults that can meet any call: refusals, delays, colleagues and restarts."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from mayday.core.calls import Call, Reply
from mayday.gateway.faults.base import SERVER_ERROR, Backend, Fault, Label, Restart, about

Seconds = Annotated[int, Meta(ge=1, le=86_400)]
When = Annotated[Literal["before", "after"], about("Before the call reaches the books, or after.")]


class RateLimit(Fault, frozen=True, kw_only=True, tag="rate_limit"):
    """The call is turned away with `rate_limited`."""

    retry_after: Annotated[Seconds | None, about("The wait that it asks for, in seconds.")] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        wait = self.retry_after or backend.rng.randint(1, 30)
        return Reply.failed("rate_limited", "too many requests", wait)


class ServerError(Fault, frozen=True, kw_only=True, tag="server_error"):
    """The call fails with `server_error`."""

    after_commit: Annotated[bool, about("Whether a write is saved all the same.")] = False

    def apply(self, call: Call, backend: Backend) -> Reply:
        if self.after_commit:
            backend.execute(call)
        return SERVER_ERROR


class AuthFailure(Fault, frozen=True, kw_only=True, tag="auth_failure"):
    """The call is turned away with `unauthorized`."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        return Reply.failed("unauthorized", "the access token was not accepted")


class PermissionDenied(Fault, frozen=True, kw_only=True, tag="permission_denied"):
    """The call is turned away with `forbidden`."""

    def apply(self, call: Call, backend: Backend) -> Reply:
        return Reply.failed("forbidden", "this account may not make that call")


class SlowReply(Fault, frozen=True, kw_only=True, tag="slow_reply"):
    """The reply is right, and takes a long time."""

    damages: ClassVar[bool] = False
    seconds: Annotated[Seconds | None, about("How long.")] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = backend.execute(call)
        backend.wait(self.seconds or backend.rng.randint(5, 90))
        return reply


class ReorderedReplies(Fault, frozen=True, kw_only=True, tag="reordered_replies"):
    """The replies to parallel calls come back last first. A call made alone is not counted."""

    damages: ClassVar[bool] = False
    on_batches: ClassVar[bool] = True
    comes_first: ClassVar[bool] = True

    def reaches(self, call: Call, backend: Backend) -> bool:
        return backend.batch is not None

    def apply(self, call: Call, backend: Backend) -> Reply:
        if backend.batch:
            backend.batch.reversed = True
        return backend.execute(call)


class ClockSkew(Fault, frozen=True, kw_only=True, tag="clock_skew"):
    """From this call on, the server's clock is ahead of the agent's."""

    damages: ClassVar[bool] = False
    seconds: Annotated[Seconds | None, about("How far ahead.")] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        backend.skew(self.seconds or backend.rng.randint(30, 7200))
        return backend.execute(call)


class ConcurrentChange(Fault, frozen=True, kw_only=True, tag="concurrent_change"):
    """A colleague changes the books. By default they do the work on one subject themselves."""

    damages: ClassVar[bool] = False
    when: When = "before"
    target: Annotated[
        Label, about("The subject that they work on; by default, one that the call names.")
    ] = ""
    change: Annotated[
        dict[str, Any] | None,
        Meta(
            description="What they change instead, written like `setup`.",
            extra_json_schema={"format": "change"},
        ),
    ] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        if self.when == "before":
            backend.intrude(call, self.change, self.target or self.subject)
            return backend.execute(call)
        reply = backend.execute(call)
        backend.intrude(call, self.change, self.target or self.subject)
        return reply


class AgentRestart(Fault, frozen=True, kw_only=True, tag="agent_restart"):
    """The agent dies at this call, and runs its task again on the books as they are."""

    damages: ClassVar[bool] = False
    when: When = "after"
    down_seconds: Annotated[Seconds | None, about("How long it stays down.")] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        if self.when == "after":
            backend.execute(call)
        backend.wait(self.down_seconds or 0)
        raise Restart
