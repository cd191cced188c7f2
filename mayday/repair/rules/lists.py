"""Learns conditions on lists: a row that must not be there, one that must, and a running total.

Each starts from one row that decides whether a write is blamed. Its fields are changed one at a
time, and those that matter say which rows count.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.canonical import NUMERIC, number, same
from mayday.core.text import fold_reference
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition
from mayday.interventions.rules.terms import TASK, path_of, side_of
from mayday.repair.rules import precedents
from mayday.repair.rules.bench import Bench
from mayday.repair.rules.candidates import COMPARED, DATES, Candidates
from mayday.repair.rules.cells import Place, respelled, unlike
from mayday.repair.rules.limits import HUGE, LONG_AGO_DAYS, plain, threshold
from mayday.repair.rules.moves import Mover, later, step_of
from mayday.repair.rules.view import Example

Counts = Callable[[Example], bool]
"""Whether the row played its part in an experiment."""


@dataclass(frozen=True)
class Pivot:
    """One row of a list, in one example."""

    example: Example
    of: str
    row: Row
    place: Place

    def value(self, term: str) -> Json:
        return paths.value_at(self.row, term[len(self.of) + 1 :])


class Lists:
    def __init__(self, bench: Bench, candidates: Candidates, good: Sequence[Example]) -> None:
        self._bench, self._view, self._candidates = bench, bench.view, candidates
        self._mover, self._good = Mover(bench, candidates), good

    def exclusions(self, base: Example, made: Example) -> Iterator[AnyCondition]:
        """`made` is the base's write after a precedent, and is blamed."""
        for pivot in self._new_rows(base, made):
            for check in sorted(made.sample.blamed):
                where = self._filter(pivot, _blamed_by(check))
                if where is None:
                    continue
                # Where the check goes by another table, the row's own state may tell the same.
                for more in ((), self._other(pivot), self._states(pivot), self._both(pivot)):
                    found = c.Count(pivot.of, tuple(dict.fromkeys((*where, *more))))
                    yield c.Compare(found, c.AT_MOST, 0)

    def totals(self, base: Example) -> Iterator[AnyCondition]:
        """Caps on the write's own number together with those of earlier rows."""
        for own in precedents.own_numbers(self._bench, base)[:1]:
            step = step_of(self._good, own)
            small = self._bench.one(precedents.repeat(self._bench, base, 2 * step, step))
            for pivot in self._new_rows(base, small) if small else ():
                for term in self._view.fields_of(pivot.of):
                    if (
                        self._view.field(term).type in NUMERIC
                        and number(pivot.value(term)) == 2 * step
                    ):
                        yield from self._caps(pivot, own, term, step)

    def requirements(self, bases: Sequence[Example], tries: int) -> Iterator[AnyCondition]:
        """Rows without which a write is blamed: always, or once its number is large enough."""
        own = [t for base in bases[:1] for t in precedents.own_numbers(self._bench, base)][:1]
        largest = sorted(bases, key=lambda e: [-(number(v) or 0) for t in own for v in e.values(t)])
        for of in self._view.lists():
            about = ((base, self._about(base, of)) for base in largest[:40])
            for base, rows in islice(((b, rows) for b, rows in about if len(rows) == 1), tries):
                if pivot := self._pivot(base, of, rows[0]):
                    yield from self._required(pivot, own)

    def _required(self, pivot: Pivot, own: Sequence[str]) -> Iterator[AnyCondition]:
        lacking = self._with(pivot, None)
        for check in sorted(lacking.sample.blamed) if lacking else ():
            where = self._filter(pivot, _blamed_by(check, False))
            if where is None or not lacking:
                continue
            needed, blamed = c.AnyRow(pivot.of, where), self._scaled(lacking, own, check)
            if own and not blamed(step := step_of(self._good, own[0])):
                limit = threshold(blamed, step, c.exact(lacking.values(own[0])[0]), step)
                yield c.If((c.Compare(own[0], "is more than", plain(limit)),), (needed,))
            else:
                yield needed

    def _scaled(self, base: Example, own: Sequence[str], check: str) -> Callable[[Decimal], bool]:
        def blamed(size: Decimal) -> bool:
            made = self._bench.one(self._bench.changed(base, {own[0]: size}))
            return made is None or check in made.sample.blamed

        return blamed

    def _caps(self, pivot: Pivot, own: str, term: str, step: Decimal) -> Iterator[AnyCondition]:
        huge = self._with(pivot, {term: HUGE})
        for check in sorted(huge.sample.blamed - pivot.example.sample.blamed) if huge else ():
            row = paths.with_value(pivot.row, term[len(pivot.of) + 1 :], HUGE)
            large = replace(pivot, example=huge or pivot.example, row=row)
            where = self._filter(large, _blamed_by(check), term)
            if where is None:
                continue
            total = c.Sum((own, term), of=pivot.of if where else "", where=where)
            rest = total.values(pivot.example.facts)[0] - 2 * step

            def blamed(size: Decimal, rest: Decimal = rest, check: str = check) -> bool:
                made = self._with(pivot, {term: size - rest})
                return made is not None and check in made.sample.blamed

            stated = {
                limit: value
                for limit in self._candidates.numbers()
                if limit != own and (value := number(next(iter(pivot.example.values(limit)), None)))
            }
            hints = sorted(set(stated.values()), reverse=True)
            most = threshold(blamed, rest + 2 * step, HUGE, step, hints)
            limits: list[str | float] = [limit for limit, value in stated.items() if value == most]
            yield from (c.Compare(total, c.AT_MOST, limit) for limit in limits or [plain(most)])

    def _filter(
        self, pivot: Pivot, counts: Counts, summed: str = ""
    ) -> tuple[AnyCondition, ...] | None:
        """What a row must be like to count. None if its size matters, as it does for a total."""
        where: list[AnyCondition] = []
        for term in (term for term in self._view.fields_of(pivot.of) if term != summed):
            value, kind = pivot.value(term), self._view.field(term).type

            def still(new: Json, term: str = term) -> bool | None:
                made = self._with(pivot, {term: new})
                return counts(made) if made else None

            is_key = kind == "id" and str(value) == pivot.place[1]
            if isinstance(value, dict | list) or (is_key and not self._links(pivot, term)):
                continue
            if (
                kind in NUMERIC
                and (amount := number(value))
                and (links := self._links(pivot, term))
            ):
                fewer, more = (still(v) for v in (step_of(self._good, links[0]), 2 * amount))
                if fewer is False and more is False:
                    where.append(c.Compare(term, c.EQUALS, links[0]))
                elif fewer is False and pivot.example.sample.blamed and not summed:
                    return None
                elif fewer is False:
                    where.append(c.Compare(links[0], c.AT_MOST, term))
            elif kind in DATES and value:
                where += self._window(pivot, term, still)
            elif kind in (*COMPARED, "bool", *DATES):
                where += self._agreeing(pivot, term, still)
        return tuple(where)

    def _agreeing(
        self, pivot: Pivot, term: str, still: Callable[[Json], bool | None]
    ) -> Iterator[AnyCondition]:
        value, field = pivot.value(term), self._view.field(term)
        others = self._mover.other_values(pivot.example, term, value)
        if links := self._links(pivot, term):
            if others and not self._view.is_echo(term) and still(others[0]) is False:
                loosely = field.type == "code" and bool(still(respelled(str(value))))
                yield c.Compare(term, c.EQUALS, links[0], loosely)
            return
        for actor in (t for t in self._candidates.terms("id", "code") if side_of(t) == TASK):
            fits = field.type in ("id", "code") and str(value) != pivot.place[1]
            needed = fits and not pivot.example.sample.blamed
            if needed and still(pivot.example.values(actor)[0]) is False and still(others[0]):
                yield c.Compare(term, c.DIFFERS, actor)
        may_name = self._candidates.may_name
        if field.type in ("enum", "bool") or may_name(value) or not value:
            met = (
                v for e in self._bench.results for v in e.values(term) if may_name(v) or not value
            )
            others = list(dict.fromkeys([*others, *(v for v in met if v and v != value)]))[:8]
            said = {other: still(other) for other in others}
            if field.type == "code" and value and said[unlike(value)]:
                if exempt := [other for other, counted in said.items() if counted is False]:
                    yield c.IsNot(term, tuple(sorted(exempt)))
            elif False in said.values():
                named = [value or ("" if value is None else value)]
                yield c.Is(term, (*named, *(v for v in said if said[v] and value is not None)))

    def _window(
        self, pivot: Pivot, term: str, still: Callable[[Json], bool | None]
    ) -> Iterator[AnyCondition]:
        """Rows may count only for so many days, as under a daily cap."""
        today = pivot.example.facts.now[:10] + str(pivot.value(term))[10:]

        def lapsed(days: Decimal) -> bool:
            return still(later(today, -int(days))) is False

        if lapsed(LONG_AGO_DAYS) and not lapsed(Decimal()):
            days = threshold(lapsed, Decimal(), LONG_AGO_DAYS, Decimal(1), [Decimal()])
            yield c.Compare(c.Days(term), c.AT_MOST, plain(days))

    def _links(self, pivot: Pivot, term: str) -> list[str]:
        """The terms, outside the list, that have the row's value in this field."""
        field, value = self._view.field(term), pivot.value(term)
        kinds = NUMERIC if field.type in NUMERIC else (field.type, "code")

        def agrees(other: Json) -> bool:
            texts = isinstance(value, str) and isinstance(other, str) and field.type != "id"
            return fold_reference(value) == fold_reference(other) if texts else same(value, other)

        found = [
            other
            for other in self._candidates.terms(*kinds)
            if self._view.field(other).of in (field.of, "") and not self._view.is_echo(other)
            if value not in (None, "") and any(map(agrees, pivot.example.values(other)))
        ]
        # A status that two records happen to share ties nothing to anything.
        named = [other for other in found if paths.last_name(other) == paths.last_name(term)]
        varied = len({repr(e.values(other)) for other in found[:1] for e in self._good}) > 1
        own = [other for other in named if side_of(other) not in self._view.sources]
        return (named or found) if varied or field.type == "id" else own

    def _states(self, pivot: Pivot) -> tuple[AnyCondition, ...]:
        """The words and flags of the row that the precedent left there."""
        ground = self._bench.ground(pivot.example)
        before = ground.start.get(pivot.place[0], {}).get(pivot.place[1]) if ground else None
        return tuple(
            c.Is(term, (value,))
            for term in self._view.fields_of(pivot.of)
            if self._candidates.may_name(value := pivot.value(term)) or isinstance(value, bool)
            if before and paths.value_at(before, path_of(term)) not in (value, None)
        )

    def _other(self, pivot: Pivot) -> tuple[AnyCondition, ...]:
        """That the row is not the very record which the write names."""
        key = f"{pivot.of}.{self._view.specs[side_of(pivot.of)].key}"
        same_kind = (t for t in self._candidates.terms("id") if not self._view.is_echo(t))
        named = [t for t in same_kind if self._view.field(t).of == self._view.field(key).of]
        return tuple(c.Compare(key, c.DIFFERS, term) for term in named[:1])

    def _both(self, pivot: Pivot) -> tuple[AnyCondition, ...]:
        return (*self._other(pivot), *self._states(pivot))

    def _with(self, pivot: Pivot, values: Row | None) -> Example | None:
        """The example again, with the row changed or deleted."""
        bench, ground = self._bench, self._bench.ground(pivot.example)
        assert ground, "a pivot was found on it"
        cells: Row = {}
        for term, new in (values or {}).items():
            found = ground.cells(pivot.place, path_of(term), pivot.value(term))
            cells |= dict.fromkeys(found, new)
        if values and not cells:
            return None
        edit = ground.edit(pivot.place, cells or None)
        return bench.one(bench.trial(pivot.example).editing(edit))

    def _new_rows(self, base: Example, made: Example) -> Iterator[Pivot]:
        for of in self._view.lists():
            before = _rows(base, of)
            new = [row for row in _rows(made, of) if row not in before]
            new = new or _rows(made, of)[len(before) :]
            if len(new) == 1 and (pivot := self._pivot(made, of, new[0])):
                yield pivot

    def _about(self, base: Example, of: str) -> list[Row]:
        """The rows of a list that were read by an id, or that name one of the write's records."""
        if self._view.sources[side_of(of)].by:
            return _rows(base, of)
        view = self._view
        ids = [t for t in view.fields_of(of) if view.field(t).type == "id"]
        paths_ = [path_of(t) for t in ids if path_of(t) != view.specs[side_of(of)].key]
        call = base.sample.call
        return [r for r in _rows(base, of) if any(call.names(paths.value_at(r, p)) for p in paths_)]

    def _pivot(self, example: Example, of: str, row: Row) -> Pivot | None:
        ground = self._bench.ground(example) if self._bench.can_edit else None
        spec = self._view.specs[side_of(of)]
        spec = spec.by_path[path_of(of)[:-2]] if path_of(of) else spec
        place = ground.place(row, spec) if ground else None
        return Pivot(example, of, row, place) if place else None


def _rows(example: Example, of: str) -> list[Row]:
    if side_of(of) not in example.facts.sides:
        return []
    return [facts.bound[0][1] for facts in example.facts.each(of)]


def _blamed_by(check: str, wanted: bool = True) -> Counts:
    return lambda example: (check in example.sample.blamed) == wanted
