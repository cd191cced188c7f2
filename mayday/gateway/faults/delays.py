"""Faults in which time passes behind the caller's back, and no reply says so."""

from random import Random
from typing import Annotated, ClassVar

from msgspec.structs import replace

from mayday.core.calls import Call, Reply
from mayday.core.tools import Tool
from mayday.gateway.bounds import Bounds, broken, drawn_seconds
from mayday.gateway.faults.base import Backend, Fault, LongSeconds, about
from mayday.gateway.faults.writes import LateCommit, WriteFault

HOUR = 3600


class VeryLateCommit(LateCommit, frozen=True, kw_only=True, tag="very_late_commit"):
    """The write times out, and lands minutes or hours afterwards."""

    least_seconds: ClassVar[int] = 90

    def sized(self, bounds: Bounds, rng: Random) -> Fault:
        drawn = drawn_seconds(rng, self.least_seconds, 6 * HOUR, bounds.late_write)
        return self if self.seconds else replace(self, seconds=drawn)

    def has_room(self, bounds: Bounds) -> bool:
        return bounds.late_write is None or bounds.late_write >= self.least_seconds


class LaggingRead(Fault, frozen=True, kw_only=True, tag="lagging_read"):
    """The reply lacks the latest changes, though its observation time is the present.

    A read from which the lag hides nothing is not counted.
    """

    on = "read"
    damages: ClassVar[bool] = False
    seconds: Annotated[LongSeconds | None, about("How far it lags.")] = None

    def sized(self, bounds: Bounds, rng: Random) -> Fault:
        drawn = drawn_seconds(rng, 15, 3 * HOUR, bounds.read_lag)
        return self if self.seconds else replace(self, seconds=drawn)

    def has_room(self, bounds: Bounds) -> bool:
        return bounds.read_lag is None or bounds.read_lag >= 1

    def breaks(self, bounds: Bounds, tool: str) -> str | None:
        if bounds.read_lag is None or (self.seconds or 0) <= bounds.read_lag:
            return None
        return broken("read_lag", bounds.read_lag, tool, f"it lags by {self.seconds} s")

    def reaches(self, call: Call, backend: Backend) -> bool:
        return backend.lag_hides(call, self.seconds or 0)

    def apply(self, call: Call, backend: Backend) -> Reply:
        return backend.execute_lagging(call, self.seconds or 0)


class KeyExpiry(WriteFault, frozen=True, kw_only=True, tag="key_expiry"):
    """The server forgets the call's key a while after it was first sent."""

    damages: ClassVar[bool] = False
    comes_first: ClassVar[bool] = True
    seconds: Annotated[LongSeconds | None, about("How long the key lives.")] = None

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return None if tool.idempotency else "it acts on writes that take an idempotency key"

    def sized(self, bounds: Bounds, rng: Random) -> Fault:
        vouched = bounds.key_lifetime
        drawn = drawn_seconds(rng, 5, 360) if vouched is None else int(vouched) + 1
        return self if self.seconds else replace(self, seconds=drawn)

    def breaks(self, bounds: Bounds, tool: str) -> str | None:
        if bounds.key_lifetime is None or not self.seconds or self.seconds >= bounds.key_lifetime:
            return None
        what = f"a key lives for {self.seconds} s"
        return broken("key_lifetime", bounds.key_lifetime, tool, what)

    def apply(self, call: Call, backend: Backend) -> Reply:
        backend.expire_key(call, self.seconds or 0)
        return backend.execute(call)


class PendingThenFailed(WriteFault, frozen=True, kw_only=True, tag="pending_then_failed"):
    """The write is accepted with the `status` `pending`, and fails later. It never takes effect.

    Until then its key replays that reply, and reads list its new rows as `pending`. Afterwards they
    are listed as `failed` if such rows have a `status`, and otherwise they are gone.
    """

    seconds: Annotated[LongSeconds | None, about("How long it is pending.")] = None

    def apply(self, call: Call, backend: Backend) -> Reply:
        return backend.execute_pending(call, self.seconds or drawn_seconds(backend.rng, 30, HOUR))
