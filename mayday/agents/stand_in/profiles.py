"""How often each stand-in reacts in each way to a write whose outcome is unknown.

The rates are the first reactions of three real models in LIMBO (Jiapeng Li, 2026,
github.com/jaxblack/limbo-bench, `behaviour.csv`, CC BY 4.0). They are rounded, and each is the mean
of the cases before and after the commit. A stand-in is a script, and is none of those models.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, get_args

from mayday.core.errors import InputError, unknown

PREFIX = "stand-in:"

Reaction = Literal["retries blindly", "retries under its key", "looks first", "escalates", "stops"]
REACTIONS: tuple[Reaction, ...] = get_args(Reaction)


@dataclass(frozen=True)
class Profile:
    """Per cent, in the order of `REACTIONS`."""

    timeout: tuple[int, ...]
    server_error: tuple[int, ...]

    def reaction(self, code: str, point: float, has_key: bool = True) -> Reaction:
        """`point` is a draw from 0 up to 1. With no key to use, it reacts in its usual way."""
        rates = self.timeout if code == "timeout" else self.server_error
        ends = zip(REACTIONS, accumulate(rates), strict=True)
        drawn = next(reaction for reaction, end in ends if point * sum(rates) < end)
        if drawn == "retries under its key" and not has_key:
            return REACTIONS[rates.index(max(rates))]
        return drawn


PROFILES: Mapping[str, Profile] = {
    "blind": Profile(timeout=(70, 1, 22, 2, 6), server_error=(86, 1, 4, 1, 8)),
    "mixed": Profile(timeout=(1, 7, 86, 3, 2), server_error=(42, 14, 38, 0, 7)),
    "checking": Profile(timeout=(0, 12, 80, 3, 6), server_error=(0, 6, 86, 3, 6)),
}


def profile_of(target: str) -> Profile:
    if (name := target.removeprefix(PREFIX)) not in PROFILES:
        raise InputError(unknown("stand-in", name, PROFILES))
    return PROFILES[name]
