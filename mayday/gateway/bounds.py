"""What the user has vouched for about their server, which faults of no given size stay within."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp, log
from random import Random

from mayday.core.tools import Tool


@dataclass(frozen=True)
class Bounds:
    """Each is in seconds, or None where nothing is declared."""

    late_write: float | None = None
    read_lag: float | None = None
    key_lifetime: float | None = None


def bounds_of(tool: Tool, tools: Iterable[Tool]) -> Bounds:
    """A `read_lag` that is declared on a write binds every read, since any of them may show it."""
    lags = [tool.read_lag, *(other.read_lag for other in tools if other.effect == "write")]
    lag = min((lag for lag in lags if lag is not None), default=None)
    return Bounds(tool.late_write, lag, tool.key_lifetime)


def drawn_seconds(rng: Random, least: int, most: int, bound: float | None = None) -> int:
    """Seconds, minutes and hours are equally likely. The result is never above `bound`."""
    most = most if bound is None else min(most, int(bound))
    return most if most <= least else round(exp(rng.uniform(log(least), log(most))))


def broken(name: str, bound: float, tool: str, what: str) -> str:
    return f"{name} of {tool} is declared as {bound:g} s, and {what}"
