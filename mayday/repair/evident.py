"""Conditions that may hold by chance, and that are believed where good writes show they do not."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mayday.core.calls import Json
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition, Facts, Simple
from mayday.repair.examples import Examples
from mayday.repair.limits import Ask, Bound, measures, stated
from mayday.repair.probing import Sample

WITNESSES = 3
"""A limit is believed once good writes have come right up to it, at so many of its values."""
COINCIDENCES = 5
"""Two fields are believed to differ if chance alone would have made them agree this often."""


def evident(
    good: Examples, kept: Sequence[AnyCondition], doubtful: Sequence[Simple]
) -> list[Simple]:
    """Those that need no bad write to be believed, less those that others imply."""
    firsts = [example[0] for example in good.facts]
    found = [one for one in doubtful if _is_no_chance(one, firsts) and good.all_meet(one)]
    found = [one for one in found if one not in kept]
    pinned = [set(one.fields) for one in (*kept, *found) if isinstance(one, c.SumsAgree)]
    taken = set(c.settings_used(kept))
    every = list(measures(good))
    # A write's own number is what its limits are about. Those of its records only follow suit.
    own = [one for one in every if one.fields[0].startswith(f"{c.CALL}.")]
    limits = [
        one
        for one in stated(good, [m for m in every if not own or m in own or type(m) is c.Recent])
        if one.setting not in taken and set(one.terms()) not in pinned
        if good.all_meet(one) and _is_reached(one, firsts)
    ]
    return [*found, *(one for one in limits if not any(_implies(o, one, firsts) for o in limits))]


def must_be_whole(sample: Sample, argument: str, ask: Ask) -> bool:
    """Whether the write, made again with a fraction, is blamed as a whole number near it is not."""
    whole, broken = (
        ask(sample, sample.call.with_args({argument: sample.call.args[argument] - less}))
        for less in (1, 0.5)
    )
    return whole is not None and broken is not None and not broken <= whole


def _is_no_chance(one: Simple, firsts: Sequence[Facts]) -> bool:
    if isinstance(one, c.Equal | c.SumsAgree):
        return len({v for facts in firsts for v in facts.values(one.fields[0])}) >= WITNESSES
    if isinstance(one, c.Differ):
        left, right = (
            Counter[Json](v for facts in firsts for v in facts.values(term)) for term in one.fields
        )
        return sum(left[value] * right[value] for value in left) >= COINCIDENCES * len(firsts)
    return False


def _is_reached(one: Bound, firsts: Sequence[Facts]) -> bool:
    """With every field playing a part."""
    reached = {
        one.bound(facts)
        for facts in firsts
        if one.measure(facts) == one.bound(facts)
        if all(any(facts.values(term)) for term in one.fields)
    }
    return len(reached) >= WITNESSES


def _implies(one: Bound, other: Bound, firsts: Sequence[Facts]) -> bool:
    """A running total within a limit holds each of its parts within it."""
    return (
        replace(one, fields=other.fields) == other
        and set(other.fields) < set(one.fields)
        and all(other.measure(facts) <= one.measure(facts) for facts in firsts)
    )
