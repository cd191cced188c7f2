"""Finds small changes to a good write, or to its books, that break one condition and no other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice

from mayday.core import paths
from mayday.core.calls import Json, listed
from mayday.core.canonical import NUMERIC, number, same
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import Condition
from mayday.interventions.rules.rivals import is_broken
from mayday.interventions.rules.terms import CALL, FIRST, NOW, TASK, Facts, path_of, side_of
from mayday.repair.rules.bench import Bench, Trial
from mayday.repair.rules.candidates import Candidates, domain
from mayday.repair.rules.cells import like, unlike
from mayday.repair.rules.view import Example

Move = Mapping[str, Json]
"""New values, by term."""
_BASES_WEIGHED = 4
_BASES_SEARCHED = 60


def supposing(facts: Facts, move: Move) -> Facts:
    """The facts as they would be after a move, if nothing else followed from it."""
    sides = dict(facts.sides)
    for term, value in move.items():
        side, path = side_of(term), path_of(term)
        sides[side] = [paths.with_value(row, path, value) for row in sides.get(side, ())]
    return replace(facts, sides=sides)


def step_of(examples: Sequence[Example], term: str) -> Decimal:
    """The smallest change that a number is seen to take."""
    values = [value for example in examples[:_BASES_SEARCHED] for value in example.values(term)]
    cents = any("." in v if isinstance(v, str) else (number(v) or 0) % 1 for v in values)
    return Decimal("0.01") if cents else Decimal(1)


def later(day: str, days: int) -> str:
    return (date.fromisoformat(day[:10]) + timedelta(days)).isoformat() + day[10:]


def linked(move: Move, conditions: Sequence[Condition]) -> Move:
    """The move, with each term that a condition holds equal to a moved one moved too."""
    made = dict(move)
    equal = [one for one in conditions if isinstance(one, c.Compare) and one.relation == c.EQUALS]
    for one in equal * 2:
        if given := [made[term] for term in one.terms() if term in made]:
            movable = (term for term in one.terms() if side_of(term) not in (TASK, FIRST))
            made = dict.fromkeys(movable, given[0]) | made
    return made


class Mover:
    def __init__(self, bench: Bench, candidates: Candidates) -> None:
        self._bench, self._view, self._candidates = bench, bench.view, candidates

    def breaking(
        self, one: Condition, rest: Sequence[Condition], bases: Sequence[Example]
    ) -> Iterator[Trial]:
        """For each term that can be moved, the trials that break as few of the rest as may be."""
        if any(isinstance(part, c.Count) for part in one.walk()):
            yield from islice(filter(None, (self._split(one, base) for base in bases[:3])), 1)
            return
        levers = [t for t in one.terms() if "." in t and side_of(t) not in (TASK, FIRST)]
        # A term that is zero plays no part, so a sum is tried where none is.
        bases = sorted(bases[:_BASES_SEARCHED], key=lambda base: _idle_terms(one, base))
        for term in levers:
            options = (found for base in bases if (found := self._moves(one, term, base, rest)))
            weighed = list(islice(options, _BASES_WEIGHED))
            if weighed:
                _, base, moves = min(weighed, key=lambda option: option[0])
                for move in moves:
                    yield from self._trials(base, term, move)

    def other_values(self, base: Example, term: str, value: Json) -> list[Json]:
        """For a field that holds no number: each value of a closed set, or else one more."""
        field = self._view.field(term)
        if field.type in ("enum", "bool"):
            return [one for one in domain(field) if one != value]
        if field.type == "id":
            ground = self._bench.ground(base)
            return (ground.other_ids(field.of, value) if ground else [])[:1] or [unlike(value)]
        if field.type in ("date", "time"):
            return [base.facts.now[: 10 if field.type == "date" else None]] * (not value)
        words = self._candidates.words(term) if field.type == "code" else []
        return [unlike(value or ""), *(word for word in words if word != value)]

    def spoken(self, bases: Sequence[Example], rest: Sequence[Condition]) -> Iterator[Trial]:
        """Gives each text field the words that the checks have beside it, which books may lack."""
        for term in self._view.terms("code"):
            for base in (base for base in bases if base.values(term) and side_of(term) != TASK):
                for word in self._candidates.words(term):
                    if word not in base.values(term):
                        yield from self._trials(base, term, linked({term: word}, rest))

    def _trials(self, base: Example, term: str, move: Move) -> Iterator[Trial]:
        bench = self._bench
        if trial := bench.changed(base, move) or bench.changed(base, {term: move[term]}):
            yield trial
        elif self._view.field(term).type in NUMERIC and bench.can_edit:
            yield from self._indirect(base, term, move[term])

    def _indirect(self, base: Example, term: str, wanted: Json) -> Iterator[Trial]:
        """A number that is worked out is moved by each number that its record keeps."""
        side, ground = side_of(term), self._bench.ground(base)
        rows = base.facts.sides.get(side, ()) if side in self._view.sources else ()
        if ground and rows and (place := ground.place(rows[0], self._view.specs[side])):
            gap = c.exact(wanted) - c.exact(base.values(term)[0])
            kept = [(n, v) for n, v in ground.row(place).items() if type(v) in (int, float)]
            for name, value in (pair for pair in kept[:3] if str(pair[1]) != place[1]):
                for new in (c.exact(value) + gap, c.exact(value) - gap):
                    yield self._bench.trial(base).editing(ground.edit(place, {name: new}))

    def _moves(
        self, one: Condition, term: str, base: Example, rest: Sequence[Condition]
    ) -> tuple[int, Example, list[Move]] | None:
        """With how many other conditions they break."""
        moves, others = [], 0
        with suppress(KeyError, TypeError, ValueError, OverflowError, IndexError):
            for value in self._values(one, term, base):
                move = linked({term: value}, [other for other in rest if other != one])
                for tried in (move, {term: value}):
                    if is_broken(one, facts := supposing(base.facts, tried)):
                        touched = (o for o in rest if not tried.keys().isdisjoint(o.terms()))
                        others += sum(is_broken(other, facts) for other in touched)
                        moves.append(tried)
                        break
        return (others, base, moves) if moves else None

    def _values(self, one: Condition, term: str, base: Example) -> list[Json]:
        value, field = base.facts.values(term)[0], self._view.field(term)
        if isinstance(one, c.Whole):
            return [c.exact(value) - Decimal("0.5")]
        if isinstance(one, c.IsNot):
            return list(one.one_of)
        if isinstance(one, c.Compare) and one.relation == c.DIFFERS:
            return [base.facts.values(other)[0] for other in one.terms() if other != term]
        if isinstance(one, c.Compare) and (field.type in NUMERIC or one.relation != c.EQUALS):
            return self._past_the_bound(one, term, base, value)
        found = self.other_values(base, term, value)
        if isinstance(one, c.Among):
            pool = base.facts.values(one.within)
            ground = self._bench.ground(base) if field.type == "id" else None
            ids = ground.other_ids(field.of, value) if ground else found[:1]
            outside = [v for v in ids if not any(same(v, held) for held in pool)][:1]
            return [[v] if field.many else v for v in outside] * (term == one.field)
        blank = [""] * (field.type in ("reference", "name") and isinstance(one, c.Compare))
        return found if isinstance(one, c.Is) else [*found[:1], *blank]

    def _past_the_bound(self, one: c.Compare, term: str, base: Example, value: Json) -> list[Json]:
        """The nearest values on either side at which the comparison may fail."""
        left, right = (c.operand_values(part, base.facts)[0] for part in one.parts())
        if number(left) is None:
            span = date.fromisoformat(left[:10]) - date.fromisoformat(right[:10])
            gap = Decimal(abs(span.days) - (one.relation == "is after"))
        else:
            gap = abs(c.exact(right) - c.exact(left))
        if number(value) is None:
            return [later(value, sign * (int(gap) + 1)) for sign in (1, -1)]
        steps = (step_of([base], other) for other in one.terms() if other != NOW)
        reach = gap + min(steps)
        found = [c.exact(value) + sign * reach for sign in (1, -1)]
        # Tools and tables often refuse what is not positive.
        return [like(new, value) for new in found if new >= 0 or c.exact(value) < 0]

    def _split(self, one: Condition, base: Example) -> Trial | None:
        """Names more records than a count allows, by splitting one into several of the same sum."""
        bench, ground = self._bench, self._bench.ground(base)
        trial = bench.trial(base)
        for count in (part for part in one.walk() if isinstance(part, c.Count)):
            side, rows = count.of, base.facts.sides.get(count.of, ())
            place = ground.place(rows[0], self._view.specs[side]) if ground and rows else None
            if not ground or not place or not bench.can_edit:
                return None
            wanted = int(c.exact(one.right)) + 1 if isinstance(one, c.Compare) else 2
            more = max(wanted - len(rows), 0)
            amounts = [t for t in self._view.fields_of(side) if self._view.field(t).type == "money"]
            cells = {
                cell: c.exact(base.values(term)[0])
                for term in amounts
                for cell in ground.cells(place, path_of(term), base.values(term)[0])
            }
            parts = {cell: int(value) // (more + 1) for cell, value in cells.items()}
            copies = [ground.copy(place, n, parts) for n in range(more)]
            left = {cell: int(value) - more * parts[cell] for cell, value in cells.items()}
            path = path_of(self._view.sources[side].of or f"{CALL}.{side}")
            ids = listed(trial.call.at(path))
            call = trial.call.with_value(path, [*ids, *(like(e.key, ids[0]) for e in copies)])
            trial = replace(trial, call=call).editing(*copies, ground.edit(place, left))
        return trial


def _idle_terms(one: Condition, base: Example) -> int:
    sums = [part for part in one.walk() if isinstance(part, c.Sum)]
    return sum(not any(map(number, base.values(term))) for part in sums for term in part.add)
