"""Finds a limit that no read shows, by making one write with larger and smaller numbers."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal

from mayday.core.canonical import NUMERIC
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition
from mayday.interventions.rules.rivals import first_broken
from mayday.interventions.rules.terms import CALL, TASK, side_of
from mayday.repair.rules.bench import Bench
from mayday.repair.rules.candidates import DATES, Candidates
from mayday.repair.rules.cells import like
from mayday.repair.rules.moves import Move, later, linked, step_of, supposing
from mayday.repair.rules.view import Example

HUGE = Decimal(10**9)
LONG_AGO_DAYS = Decimal(4000)
Blamed = Callable[[Decimal], bool]


def threshold(
    blamed: Blamed, low: Decimal, high: Decimal, step: Decimal, hints: Sequence[Decimal] = ()
) -> Decimal:
    """The largest number that is not blamed, given that `low` is not and `high` is.

    People choose round limits, so those and the `hints` are tried before every number is.
    """
    round_ = (
        Decimal(n).scaleb(power) for power in range(-1, 9) for n in (10, 15, 20, 25, 30, 50, 75)
    )
    for hint in hints:
        if low <= hint < high and not blamed(hint) and blamed(hint + step):
            return hint
    likely = sorted(one for one in set(round_) if low < one < high and not one % step)
    while likely:
        middle = likely[len(likely) // 2]
        low, high = (low, middle) if blamed(middle) else (middle, high)
        likely = [one for one in likely if low < one < high]
    if blamed(low + step):
        return low
    while high - low > step:
        middle = low + (high - low) // (2 * step) * step
        low, high = (low, middle) if blamed(middle) else (middle, high)
    return low


def plain(limit: Decimal) -> int | float:
    return int(limit) if limit == int(limit) else float(limit)


def constant_limits(
    bench: Bench, candidates: Candidates, bases: Sequence[Example], kept: Sequence[AnyCondition]
) -> Iterator[AnyCondition]:
    """Limits on numbers and ages that `kept` lacks. Each is the same on two distinct records."""
    numbers = [term for term in candidates.terms(*NUMERIC) if side_of(term) != TASK]
    own = [term for term in numbers if side_of(term) == CALL]
    for term in (*(own or numbers), *candidates.terms(*DATES)):
        found: list[Decimal] = []
        for base in [base for base in bases if len(base.values(term)) == 1][:2]:
            if (limit := _Scale(bench, base, term, kept).limit(found)) is None:
                break
            found.append(limit)
        if len(found) == 2 and found[0] == found[1]:
            yield c.Compare(term if term in numbers else c.Days(term), c.AT_MOST, plain(found[0]))


class _Scale:
    """One write, made with one of its numbers or ages ever larger."""

    def __init__(self, bench: Bench, base: Example, term: str, kept: Sequence[AnyCondition]):
        self._bench, self._base, self._term = bench, base, term
        self._kept = [one for one in kept if not isinstance(one, c.NoRival)]
        self._is_age = bench.view.field(term).type in DATES

    def limit(self, hints: Sequence[Decimal]) -> Decimal | None:
        (value,), today = self._base.facts.values(self._term), self._base.facts.now[:10]
        try:
            age = self._is_age and date.fromisoformat(today) - date.fromisoformat(value[:10])
            low = Decimal(age.days) if age is not False else c.exact(value)
        except (TypeError, ValueError):
            return None
        step = Decimal(1) if self._is_age else step_of([self._base], self._term)
        # As far as the other conditions allow, since beyond that there is nothing to learn.
        high = LONG_AGO_DAYS if self._is_age else HUGE
        if self._is_stopped(high):
            high = threshold(self._is_stopped, low, high, step)
        if high <= low or not self._is_blamed(high):
            return None
        return threshold(self._is_blamed, low, high, step, hints)

    def _move(self, size: Decimal) -> Move:
        base, term = self._base, self._term
        (value,) = base.facts.values(term)
        if self._is_age:
            return linked({term: later(base.facts.now[:10] + value[10:], -int(size))}, self._kept)
        bounds = [
            one.right
            for one in self._kept
            if isinstance(one, c.Compare) and one.relation == c.AT_MOST and term in one.terms()
            if isinstance(one.right, str) and one.right != term
        ]
        room = {bound: 2 * HUGE for bound in bounds if self._bench.places(base, bound)}
        return room | dict(linked({term: like(size, value)}, self._kept))

    def _is_stopped(self, size: Decimal) -> bool:
        return bool(first_broken(self._kept, supposing(self._base.facts, self._move(size))))

    def _is_blamed(self, size: Decimal) -> bool:
        made = self._bench.one(self._bench.changed(self._base, self._move(size)))
        return bool(made and made.sample.blamed and not first_broken(self._kept, made.facts))
