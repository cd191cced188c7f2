"""Matches a run's deeds with a reference's, and finds what is extra and what is missing."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal

from mayday.core import paths
from mayday.evaluator.deeds import NEW, Deed, DeedReader, Fact, counted
from mayday.evaluator.edits import RecordEdit, encoded
from mayday.evaluator.fields import Place, looks_fresh
from mayday.evaluator.terms import Named, words_of

Left = dict[Deed, list[tuple[Fact, RecordEdit]]]
"""By deed, the facts that the other run has no match for."""
_Cell = tuple[str, str, str]
"""A table, a row's name, and a field at the top of the row, or nothing for the whole row."""


class Matching:
    def __init__(self, run: DeedReader, reference: DeedReader) -> None:
        self._run, self._reference = run, reference
        self.extra: Left = {deed: [*deed.facts] for deed in run.deeds}
        self.missing: Left = {deed: [*deed.facts] for deed in reference.deeds}
        self.partner: dict[Deed, Deed] = {}
        """For a deed of either run, the deed of the other that asked for the same, or did it."""
        self._grown = _lists_grown_twice(run.deeds) | _lists_grown_twice(reference.deeds)
        self._ends = self._ends_of(run), self._ends_of(reference)
        self._misaimed: set[Deed] = set()
        self._pair(lambda deed: (deed.request, counted(deed)), self._cancel_whole)
        self._pair(counted, self._cancel_if_same_records)
        self._pair(lambda deed: deed.request, self._cancel_alike)
        self._cancel_across_writes()
        left = (pair for side in (self.extra, self.missing) for f in side.values() for pair in f)
        self._unmatched = {_cell(fact, edit) for fact, edit in left}
        self._forgive()
        self.extra = {deed: facts for deed, facts in self.extra.items() if facts}
        self.missing = {deed: facts for deed, facts in self.missing.items() if facts}

    def out_of_order(self, touched: frozenset[Named] = frozenset()) -> Left:
        """Fields that end otherwise, although the same things were done to their rows.

        Rows that a colleague has `touched` may end in any way.
        """
        uneven = {
            fact[:2] for left in (self.extra, self.missing) for f in left.values() for fact, _ in f
        }

        def is_even(cell: _Cell) -> bool:
            """Where a row has more or less done to it, its other fields can still be compared."""
            row, whole = cell[:2], (*cell[:2], "")
            is_apart = cell != whole and self._unmatched.isdisjoint((cell, whole))
            return row not in touched and (row not in uneven or is_apart)

        last: dict[_Cell, tuple[Deed, Fact, RecordEdit]] = {}
        for deed in self._run.deeds:
            last |= {
                _cell(f, edit): (deed, f, edit)
                for f, edit in deed.facts
                if is_even(_cell(f, edit)) and not _notes_the_latest(deed, edit)
            }
        found: Left = {}
        for cell, (deed, fact, edit) in last.items():
            if not self._ends_alike(cell):
                found.setdefault(deed, []).append((fact, edit))
        return found

    def _pair(self, key: Callable[[Deed], Hashable], cancel: Callable[[Deed, Deed], None]) -> None:
        waiting: dict[Hashable, deque[Deed]] = defaultdict(deque)
        for theirs in self._reference.deeds:
            if theirs not in self.partner:
                waiting[key(theirs)].append(theirs)
        for ours in self._run.deeds if waiting else ():
            if ours not in self.partner and (queue := waiting.get(key(ours))):
                theirs = queue.popleft()
                self.partner |= {ours: theirs, theirs: ours}
                cancel(ours, theirs)

    def _cancel_whole(self, ours: Deed, theirs: Deed) -> None:
        self.extra[ours], self.missing[theirs] = [], []

    def _cancel_if_same_records(self, ours: Deed, theirs: Deed) -> None:
        """Rows need not say whom they are for. Then only the calls tell two writes apart."""
        tables = {table for table, _ in ours.named - theirs.named}
        other_record = any(table in tables for table, _ in theirs.named - ours.named)
        is_same_tool = ours.effect.call.tool == theirs.effect.call.tool
        if is_same_tool and (other_record or self._differ_unseen(ours, theirs)):
            self._misaimed |= {ours, theirs}
        else:
            self._cancel_whole(ours, theirs)

    def _differ_unseen(self, ours: Deed, theirs: Deed) -> bool:
        """Whether they ask for different things, which show only in fields that are left out."""
        one, other = (dict(paths.leaves(deed.asked)) for deed in (ours, theirs))
        chosen = [
            (one[path], other[path])
            for path in one.keys() & other.keys()
            if one[path] != other[path] and not looks_fresh(one[path])
        ]
        mine, due = ([edit for _, edit in deed.facts] for deed in (ours, theirs))
        return bool(chosen) and self._run.fields.hide(chosen, mine, due)

    def _cancel_alike(self, ours: Deed, theirs: Deed) -> None:
        """The same request may move a number by the same amount, or bring it to the same value."""
        self._cancel([ours], [theirs], lambda fact, edit: fact)
        self._cancel(
            [ours],
            [theirs],
            lambda fact, edit: fact if _by(fact) is None else (fact[:5], encoded(edit.after)),
        )

    def _cancel_across_writes(self) -> None:
        ours, theirs = (
            [deed for deed, facts in left.items() if facts and deed not in self._misaimed]
            for left in (self.extra, self.missing)
        )
        self._cancel(ours, theirs, lambda fact, edit: fact)

    def _cancel(
        self, ours: list[Deed], theirs: list[Deed], key: Callable[[Fact, RecordEdit], Hashable]
    ) -> None:
        def tally(left: Left, deeds: list[Deed]) -> Counter[Hashable]:
            return Counter(key(*pair) for deed in deeds for pair in left[deed])

        shared = tally(self.extra, ours) & tally(self.missing, theirs)
        for left, deeds in ((self.extra, ours), (self.missing, theirs)):
            rest = shared.copy()
            for deed in deeds if shared else ():
                kept = []
                for pair in left[deed]:
                    rest[one := key(*pair)] -= 1
                    if rest[one] < 0:
                        kept.append(pair)
                left[deed] = kept

    def _forgive(self) -> None:
        """Another way to the same end is right, unless it passes through something wrong."""
        if not any(self.extra.values()) and not any(self.missing.values()):
            return
        ours, theirs = _distances(self._run.deeds), _distances(self._reference.deeds)
        tables = self._tables_alike()
        skipped = {
            fact[:4]
            for deed in self._reference.deeds
            if deed not in self.partner and self.missing[deed]
            for fact, _ in deed.facts
        }
        for deed, facts in self.extra.items():
            if deed not in self._misaimed:
                self.extra[deed] = [
                    (fact, edit)
                    for fact, edit in facts
                    if not (deed in self.partner and fact.table in tables)
                    and not (
                        _by(fact) is not None
                        and ours[fact[:4]] <= theirs[fact[:4]]
                        and self._ends_alike(_cell(fact, edit))
                    )
                ]
        for deed, facts in self.missing.items():
            if deed not in self._misaimed:
                made = deed in self.partner and not self.extra[self.partner[deed]]
                self.missing[deed] = [
                    (fact, edit)
                    for fact, edit in facts
                    if not self._ends_alike(_cell(fact, edit))
                    # What it sets may have depended on a write that was never made.
                    and not (made and (fact.table in tables or fact[:4] in skipped))
                ]

    def _ends_of(self, speller: DeedReader) -> dict[tuple[str, str], list[dict[str, bytes]]]:
        """By name, each row that is there at the end."""
        ends: dict[tuple[str, str], list[dict[str, bytes]]] = {}
        for row, content in speller.ends.items():
            found = ends.setdefault((row.table, speller.name(row)), [])
            if not row.made:
                found.clear()
            if content is not None:
                shaped = speller.shape(content, row.table, "", self._grown)
                found.append({name: encoded(value) for name, value in shaped})
        return ends

    def _ends_alike(self, cell: _Cell) -> bool:
        table, name, top = cell
        seen = []
        for ends in self._ends:
            rows = ends.get((table, name))
            if rows is None:
                rows = self._untouched(table, name)
            seen.append(
                sorted(row.get(top, b"") if top else encoded([*row.values()]) for row in rows)
            )
        return seen[0] == seen[1]

    def _untouched(self, table: str, name: str) -> list[dict[str, bytes]]:
        row = self._run.start.get(table, {}).get(name)
        shaped = self._run.shape(row, table, "", self._grown) if row else []
        return [] if row is None else [{top: encoded(value) for top, value in shaped}]

    def _tables_alike(self) -> set[str]:
        """The tables whose written rows end the same, whichever write made which."""
        tallies: list[dict[str, Counter[Hashable]]] = []
        for ends in self._ends:
            tallies.append(defaultdict(Counter))
            for (table, name), rows in ends.items():
                key = "" if name.startswith(NEW) else name
                tallies[-1][table].update((key, *row.items()) for row in rows)
        return {
            table for table, tally in tallies[0].items() if tally and tally == tallies[1][table]
        }


def _notes_the_latest(deed: Deed, edit: RecordEdit) -> bool:
    """Such as an account's `last_payment`, which is that of whichever new row came last."""
    is_named_so = words_of(edit.path)[0] in ("last", "latest")
    return is_named_so and any(other.verb == "adds" for _, other in deed.facts)


def _by(fact: Fact) -> Decimal | None:
    return fact.value if isinstance(fact.value, Decimal) else None


def _cell(fact: Fact, edit: RecordEdit) -> _Cell:
    return fact.table, fact.row, next(iter(paths.steps(edit.path)), "")


def _distances(deeds: Iterable[Deed]) -> dict[Hashable, Decimal]:
    """How far each number travelled, up and down together."""
    far: dict[Hashable, Decimal] = defaultdict(Decimal)
    for fact in (fact for deed in deeds for fact, _ in deed.facts):
        far[fact[:4]] += abs(_by(fact) or Decimal())
    return far


def _lists_grown_twice(deeds: Iterable[Deed]) -> frozenset[Place]:
    """A list that several writes add to is like a table: its order is only that of the writes."""
    growers = Counter(
        one
        for deed in deeds
        for one in {
            (edit.record.parent, edit.record.table, edit.path.removesuffix(paths.EACH_ITEM))
            for _, edit in deed.facts
            if edit.verb == "adds" and edit.record.key is None
        }
    )
    return frozenset((table, path) for (_, table, path), count in growers.items() if count > 1)
