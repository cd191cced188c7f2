"""Judges a rule's conditions, and searches for a rival choice of records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from mayday.core.calls import Row
from mayday.interventions.rules.conditions import Condition, Facts, Is, NoRival, Shape, SumsAgree

MAX_CHOICES = 50_000
"""With more to try, a rival is assumed."""
_Choice = dict[str, Sequence[Row]]


def first_broken(conditions: Sequence[Condition], readings: Sequence[Facts]) -> Condition | None:
    """The first condition that fails under some reading of the settings."""
    for condition in conditions:
        for facts in readings:
            try:
                broken = (
                    has_rival(conditions, facts)
                    if isinstance(condition, NoRival)
                    else not condition.holds(facts)
                )
            except (KeyError, TypeError, ValueError):  # a setting is missing, or of another type
                broken = True
            if broken:
                return condition
    return None


def has_rival(conditions: Sequence[Condition], facts: Facts) -> bool:
    sums = [condition for condition in conditions if isinstance(condition, SumsAgree)]
    own = _ids(dict(facts.named), facts)
    choices = _Search(conditions, facts).choices()
    for choice in islice(choices, MAX_CHOICES):
        if all(c.holds(replace(facts, named=choice)) for c in sums) and _ids(choice, facts) != own:
            return True
    return next(choices, None) is not None


def _ids(choice: _Choice, facts: Facts) -> set[tuple[str, str]]:
    return {
        (side, row[facts.specs[side].key or ""]) for side, rows in choice.items() for row in rows
    }


class _Search:
    def __init__(self, conditions: Sequence[Condition], facts: Facts) -> None:
        self._facts = facts
        self._named: dict[str, list[Row]] = {side: [{}] for side in facts.named}
        self._pair = Facts(self._named, facts.specs, facts.settings, {}, facts.beside)
        self._fits: dict[tuple[int, ...], bool] = {}
        self._pairwise = [condition for condition in conditions if condition.pairwise]
        self._shapes = [condition for condition in conditions if isinstance(condition, Shape)]
        self._usable = {
            side: _usable(conditions, side, rows) for side, rows in facts.others.items()
        }

    def choices(self) -> Iterator[_Choice]:
        """Each choice that holds a named record, and whose records all go together."""
        first, second = self._facts.named
        for side, other in ((first, second), (second, first)):
            for row in self._facts.named[side]:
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
        return all(shape.allows(counts) for shape in self._shapes)

    def _fit(self, side: str, row: Row, other: str, partner: Row) -> bool:
        self._named[side][0], self._named[other][0] = row, partner
        pair = (id(row), id(partner)) if side < other else (id(partner), id(row))
        if pair not in self._fits:
            self._fits[pair] = all(condition.holds(self._pair) for condition in self._pairwise)
        return self._fits[pair]


def _usable(conditions: Sequence[Condition], side: str, rows: Sequence[Row]) -> Sequence[Row]:
    for condition in conditions:
        if isinstance(condition, Is) and condition.field.startswith(f"{side}."):
            name = condition.field.partition(".")[2]
            rows = [row for row in rows if row[name] in condition.one_of]
    return rows
