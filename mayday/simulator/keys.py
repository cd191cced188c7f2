"""Idempotency keys, which each vendor honours a little differently."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from mayday.core.calls import Call, Reply
from mayday.core.tools import Tool


class KeyPolicy(Struct, frozen=True, kw_only=True):
    """How the books treat idempotency keys. Each tool has its own keys."""

    other_arguments: Annotated[
        Literal["replay", "error"],
        Meta(description="A used key with other arguments: replay the first result, or fail."),
    ] = "replay"
    replay_errors: Annotated[
        bool, Meta(description="Whether a request that the books rejected uses up its key.")
    ] = False
    expires_after_seconds: Annotated[
        int, Meta(ge=120, description="How long a key is remembered.")
    ] = 86_400


class Keys:
    def __init__(self, policy: KeyPolicy) -> None:
        self._policy = policy
        self._used: dict[tuple[str, str], tuple[Call, Reply, datetime]] = {}

    def once(self, tool: Tool, call: Call, now: datetime, write: Callable[[], Reply]) -> Reply:
        """Make the write, unless its key has an answer already."""
        key = call.args.get(tool.idempotency or "")
        if not key:
            return write()
        request = call.without(tool.precondition)
        if used := self._used.get((tool.name, key)):
            first, reply, then = used
            if (now - then).total_seconds() <= self._policy.expires_after_seconds:
                if first != request and self._policy.other_arguments == "error":
                    return Reply.failed("invalid", "this key was used with other arguments")
                return reply
        reply = write()
        if reply.error is None or self._policy.replay_errors:
            self._used[tool.name, key] = (request, reply, now)
        return reply
