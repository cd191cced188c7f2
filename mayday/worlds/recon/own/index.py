"""The rules over whole books, at a cost for each line that does not grow with their size."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from mayday.core.calls import Row
from mayday.core.text import fold_name, fold_reference
from mayday.worlds.recon.rules import Ledger, Match, Policy

MAX_CANDIDATES = 16
"""Rows that could go with one row. The rules try every group of four of them."""

Key = tuple[str, str, str, str]
Dated = tuple[int, Row]
_DAY = itemgetter(0)


class Crowded(Exception):
    """More rows could go with one row than the rules can search."""


class Traits(NamedTuple):
    """What `mismatch` compares, worked out once for each row."""

    day: int
    account: str
    currency: str
    reference: str
    name: str

    def filed_under(self) -> Iterator[Key]:
        if self.reference:
            yield self.account, self.currency, "reference", self.reference
        if self.name:
            shelf = "name beside a reference" if self.reference else "name alone"
            yield self.account, self.currency, shelf, self.name

    def sought_under(self) -> Iterator[Key]:
        """Where the rows are filed that `same_party` joins to this one. None is in two places."""
        if self.reference:
            yield self.account, self.currency, "reference", self.reference
        if self.name:
            yield self.account, self.currency, "name alone", self.name
            if not self.reference:
                yield self.account, self.currency, "name beside a reference", self.name


def _traits(rows: Iterable[Row]) -> dict[str, Traits]:
    # Whole books hold far more names than the folds' own caches do.
    reference, name = cache(fold_reference), cache(fold_name)
    return {
        row["id"]: Traits(
            date.fromisoformat(row["date"]).toordinal(),
            row["account"],
            row["currency"],
            reference(row["reference"]),
            name(row["counterparty"]),
        )
        for row in rows
    }


class _Side:
    """Rows are filed by period, so that a search touches little memory however long the books."""

    def __init__(self, rows: Iterable[Row], traits: dict[str, Traits], window: int) -> None:
        self._traits, self._window, self._period = traits, window, 2 * window + 1
        self._filed: dict[int, dict[Key, list[Dated]]] = defaultdict(dict)
        self._found: dict[str, list[Row]] = {}
        dated = [(traits[row["id"]], row) for row in rows]
        for own, row in sorted(dated, key=lambda pair: pair[0].day):
            filed, entry = self._filed[own.day // self._period], (own.day, row)
            for key in own.filed_under():
                filed.setdefault(key, []).append(entry)

    def near(self, other: Row) -> list[Row]:
        """The rows, of any status, whose party and date go with a row of the other side."""
        if (found := self._found.get(other["id"])) is None:
            found = self._found[other["id"]] = self._search(self._traits[other["id"]])
        return found

    def _search(self, other: Traits) -> list[Row]:
        first, last = other.day - self._window, other.day + self._window
        periods = [self._filed[n] for n in range(first // self._period, last // self._period + 1)]
        found: list[Row] = []
        for key, period in product(other.sought_under(), periods):
            if filed := period.get(key):
                start, end = (
                    bisect_left(filed, first, key=_DAY),
                    bisect_right(filed, last, key=_DAY),
                )
                if len(found) + end - start > MAX_CANDIDATES:
                    raise Crowded
                found += [row for _, row in filed[start:end]]
        return found


class IndexedLedger(Ledger):
    """Under one policy. A question that would need too wide a search raises `Crowded`."""

    def __init__(self, lines: Sequence[Row], entries: Sequence[Row], policy: Row) -> None:
        super().__init__(lines, entries, ({"rule": r, "value": v} for r, v in policy.items()))
        (self.policy,) = self.policies
        self.traits = _traits([*lines, *entries])
        self.entries_near = _Side(entries, self.traits, self.policy.window).near
        self.lines_near = _Side(lines, self.traits, self.policy.window).near
        self._matches: dict[str, list[Match]] = {}

    def entries_for(self, line: Row, policy: Policy) -> list[Row]:
        return [entry for entry in self.entries_near(line) if entry["status"] == "posted"]

    def lines_for(self, entry: Row, policy: Policy) -> list[Row]:
        return [line for line in self.lines_near(entry) if line["status"] == "booked"]

    def matches(self, line: Row, policy: Policy) -> Iterator[Match]:
        """Remembers the few that most lines have, because each rival asks for them again."""
        if (known := self._matches.get(line["id"])) is not None:
            yield from known
            return
        found = []
        for match in super().matches(line, policy):
            found.append(match)
            yield match
        if len(found) <= MAX_CANDIDATES:
            self._matches[line["id"]] = found
