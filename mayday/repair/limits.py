"""Learns limits, and other conditions that only bad writes can show a need for."""

from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_CEILING, Decimal
from itertools import product

from msgspec.structs import replace

from mayday.core.calls import Call
from mayday.interventions.rules.conditions import (
    CALL,
    AnyCondition,
    AtMost,
    Facts,
    Recent,
    Simple,
)
from mayday.interventions.rules.rivals import first_broken
from mayday.repair.examples import Examples
from mayday.repair.probing import NUMBERS, Sample

Ask = Callable[[Sample, Call], frozenset[str] | None]
"""Makes another call in a sample's place, and answers with the checks that blame it."""

_Bad = tuple[Sample, list[Facts]]
Bound = AtMost | Recent


def needed_against(
    good: Examples,
    bad: Sequence[Sample],
    kept: Sequence[AnyCondition],
    doubtful: Sequence[Simple],
    ask: Ask | None,
) -> list[Simple]:
    """Few conditions that all good writes meet, and that stop the bad ones which `kept` misses."""
    left = [(s, facts) for s in bad if not first_broken(kept, facts := good.facts_of(s))]
    if not left:
        return []
    every = list(measures(good))
    known = [one for one in (*stated(good, every), *doubtful) if good.all_meet(one)]
    highest = {one: max(one.measure(facts[0]) for facts in good.facts) for one in every}
    needed: list[Simple] = []
    while left:
        # A limit that the books state comes before a constant, which is right only until it moves.
        options = [one for one in known if any(first_broken([one], b[1]) for b in left)] or [
            replace(one, limit=_plain(top)) for one, top in highest.items()
        ]
        stopped = {one: [b for b in left if first_broken([one], b[1])] for one in options}
        best = max(options, key=lambda one: len(stopped[one]), default=None)
        if best is None or not stopped[best]:
            break
        left = [one for one in left if one not in stopped[best]]
        if isinstance(best, Bound) and best not in known:
            best = _settled(good, best, stopped[best], ask)
        needed.append(best)
    return needed


def alike(kind: str) -> Sequence[str]:
    """The types that can be weighed against it. A plain number may be a count, or money."""
    return NUMBERS if kind == "number" else (kind, "number")


def measures(good: Examples) -> Iterator[Bound]:
    """The write's own numbers, alone and as running totals; then its records' numbers and ages."""
    numbers = good.terms(*NUMBERS)
    own = [term for term in numbers if term.startswith(f"{CALL}.")]
    yield from (AtMost((term,)) for term in own)
    for term, so_far in product(own, (*good.terms(*NUMBERS, listed=True), *numbers)):
        if so_far not in own and good.field(so_far).type in alike(good.field(term).type):
            yield AtMost((term, so_far))
    yield from (AtMost((term,)) for term in numbers if term not in own)
    for term in good.terms("date", "time"):
        if all(example[0].values(term) and example[0].now for example in good.facts):
            yield Recent((term,))


def stated(good: Examples, every: Sequence[Bound]) -> Iterator[Bound]:
    for one in every:
        kind = good.field(one.fields[0]).type if isinstance(one, AtMost) else "integer"
        limits = (
            t
            for t in good.terms(*alike(kind))
            if t not in one.fields and not t.startswith(f"{CALL}.")
        )
        yield from (replace(one, limit=term) for term in limits)
        yield from (replace(one, setting=name) for name in good.setting_names(int))


def _settled(good: Examples, one: Bound, stopped: Sequence[_Bad], ask: Ask | None) -> Bound:
    """The limit lies from the highest good measure up to the lowest bad one."""
    low = one.bound(good.facts[0][0])
    measured = [(m, sample) for sample, facts in stopped if (m := _measure(one, facts[0])) > low]
    if not measured:
        return one
    high, sample = min(measured, key=lambda pair: pair[0])
    side, _, argument = one.fields[0].partition(".")
    found = None
    if ask and side == CALL and good.field(one.fields[0]).type in ("money", "integer"):
        found = _bisected(sample, argument, int(low), int(high), ask)
    return replace(one, limit=_plain(_roundest(low, high)) if found is None else found)


def _measure(one: Bound, facts: Facts) -> Decimal:
    try:
        return one.measure(facts)
    except (KeyError, TypeError, ValueError):
        return Decimal("-Infinity")


def _bisected(sample: Sample, argument: str, low: int, high: int, ask: Ask) -> int | None:
    """Makes the bad write again with smaller numbers, to find exactly where its blame ends."""
    offset = sample.call.args[argument] - high

    def blamed(total: int) -> bool:
        checks = ask(sample, sample.call.with_args({argument: total + offset}))
        return checks is None or sample.blamed <= checks

    if blamed(low):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if blamed(middle) else (middle, high)
    return low


def _roundest(low: Decimal, high: Decimal) -> Decimal:
    steps = (Decimal(n).scaleb(power) for power in range(high.adjusted(), -3, -1) for n in (5, 1))
    rounded = ((low / step).to_integral_value(ROUND_CEILING) * step for step in steps)
    return next((number for number in rounded if number < high), low)


def _plain(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)
