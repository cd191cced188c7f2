"""Judges a rule's conditions, and searches for a rival choice of records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, product

from mayday.core.calls import Row
from mayday.interventions.rules.conditions import Condition, Count, Is, NoRival, Sum
from mayday.interventions.rules.terms import SETTING, Facts, path_of, side_of

MAX_CHOICES = 50_000
MAX_READINGS = 100
"""The search ends after so many choices, under each of so many readings of the settings."""
_Choice = dict[str, Sequence[Row]]


def first_broken(conditions: Sequence[Condition], facts: Facts) -> Condition | None:
    return next((one for one in conditions if is_broken(one, facts, conditions)), None)


def is_broken(one: Condition, facts: Facts, beside: Sequence[Condition] = ()) -> bool:
    """`beside` are the rule's other conditions, which say what a rival is."""
    try:
        if isinstance(one, NoRival):
            return any(_has_rival(beside, reading) for reading in _readings(beside, facts))
        return not one.holds(facts)
    except (KeyError, TypeError, ValueError):  # a field is missing, or of another type
        return True


def _readings(conditions: Sequence[Condition], facts: Facts) -> Iterator[Facts]:
    """Where settings contradict each other, a rival under any one value counts."""
    used = {path_of(t) for one in conditions for t in one.terms() if side_of(t) == SETTING}
    names = sorted(used)
    for values in islice(product(*(facts.values(f"{SETTING}.{n}") for n in names)), MAX_READINGS):
        yield replace(
            facts, sides={**facts.sides, SETTING: [dict(zip(names, values, strict=True))]}
        )


def _has_rival(conditions: Sequence[Condition], facts: Facts) -> bool:
    search = _Search(conditions, facts)
    own = search.ids({side: facts.sides[side] for side in facts.named})
    return any(
        search.meet(search.sums, choice) and search.ids(choice) != own
        for choice in islice(search.choices(), MAX_CHOICES)
    )


class _Search:
    def __init__(self, conditions: Sequence[Condition], facts: Facts) -> None:
        self._facts, self._sides = facts, dict(facts.sides)
        self._trial = replace(facts, sides=self._sides)
        self._fits: dict[tuple[int, ...], bool] = {}
        self._counts: dict[tuple[tuple[str, int], ...], bool] = {}
        self.sums: list[Condition] = []
        self._pairwise: list[Condition] = []
        self._shapes: list[Condition] = []
        self._usable = dict(facts.others)
        for one in conditions:
            sides, kinds = set(map(side_of, one.terms())), set(map(type, one.walk()))
            if Count in kinds and sides <= set(facts.named):
                self._shapes.append(one)
            elif sides >= set(facts.named):
                (self.sums if Sum in kinds else self._pairwise).append(one)
            elif isinstance(one, Is) and (side := side_of(one.field)) in facts.named:
                self._usable[side] = [
                    r for r in self._usable[side] if self.meet([one], {side: [r]})
                ]

    def meet(self, conditions: Sequence[Condition], choice: _Choice) -> bool:
        self._sides.update(choice)
        return all(one.holds(self._trial) for one in conditions)

    def ids(self, choice: _Choice) -> set[tuple[str, str | None]]:
        specs = self._facts.specs
        return {(side, specs[side].id_of(row)) for side, rows in choice.items() for row in rows}

    def choices(self) -> Iterator[_Choice]:
        """Each choice that holds a named record, and whose records all go together."""
        first, second = self._facts.named
        for side, other in ((first, second), (second, first)):
            for row in self._facts.sides[side]:
                partners = [p for p in self._usable[other] if self._fit(side, row, other, p)]
                for size in self._sizes(other, len(partners), {side: 1}):
                    for group in combinations(partners, size):
                        yield from self._with(side, row, other, group)

    def _with(self, side: str, row: Row, other: str, group: Sequence[Row]) -> Iterator[_Choice]:
        yield {side: [row], other: group}
        if not self._allowed({side: 2, other: len(group)}):
            return
        mates = [
            mate
            for mate in self._usable[side]
            if mate != row and all(self._fit(side, mate, other, partner) for partner in group)
        ]
        for size in self._sizes(side, len(mates) + 1, {other: len(group)})[1:]:
            yield from (
                {side: [row, *more], other: group} for more in combinations(mates, size - 1)
            )

    def _sizes(self, side: str, most: int, beside: dict[str, int]) -> list[int]:
        return [size for size in range(1, most + 1) if self._allowed({side: size, **beside})]

    def _allowed(self, counts: dict[str, int]) -> bool:
        if (key := tuple(counts.items())) not in self._counts:
            self._counts[key] = self.meet(self._shapes, {s: [{}] * n for s, n in counts.items()})
        return self._counts[key]

    def _fit(self, side: str, row: Row, other: str, partner: Row) -> bool:
        pair = (id(row), id(partner)) if side < other else (id(partner), id(row))
        if pair not in self._fits:
            self._fits[pair] = self.meet(self._pairwise, {side: [row], other: [partner]})
        return self._fits[pair]
