"""Follows the rows that an agent wrote, at a cost that is linear in its writes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice

from msgspec import UNSET

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.errors import unknown
from mayday.core.trace import Change, Effect, State, Trace
from mayday.core.verdict import Inconclusive, Violation
from mayday.evaluator.edits import encoded
from mayday.evaluator.selecting import amount, fits, picked, require_fields, spelled

Group = bytes
"""The values on which some rows agree."""
_MOST_CITED = 20


class RunningBooks:
    """The books as a run goes along. Only a table that has changed is copied, and only once."""

    def __init__(self, trace: Trace) -> None:
        self._start = trace.start
        self._changed: dict[str, dict[str, Row | None]] = {}
        self._copies: State = {}

    def apply(self, change: Change) -> None:
        self._changed.setdefault(change.table, {})[change.key] = change.after
        if change.table in self._copies:
            _put(self._copies[change.table], change.key, change.after)

    def row(self, table: str, key: str) -> Row | None:
        changed = self._changed.get(table, {})
        return changed[key] if key in changed else table_of(self._start, table).get(key)

    def whole(self) -> State:
        """For a user's function, which must not keep it: it moves on with the run."""
        for table in self._changed.keys() - self._copies.keys():
            self._copies[table] = rows = dict(self._start.get(table, {}))
            for key, row in self._changed[table].items():
                _put(rows, key, row)
        return {**self._start, **self._copies}


@dataclass(frozen=True)
class Written:
    """A change to a row, with the books as they were just before it."""

    trace: Trace
    effect: Effect
    change: Change
    books: RunningBooks

    @property
    def row(self) -> Row:
        """As it was written, or as it was before it was deleted."""
        return (self.change.before if self.change.after is None else self.change.after) or {}

    @property
    def by_agent(self) -> bool:
        return self.change.author == "agent"

    def violation(self, message: str, fellows: Sequence[str] = ()) -> Violation:
        table, step, trace = self.change.table, self.effect.step, self.trace
        named = (str(leaf) for _, leaf in paths.leaves(self.effect.call.args))
        keys = dict.fromkeys([*fellows, self.change.key])
        writes = trace.view(_steps_by_row)
        earlier = (one for key in keys for one in writes.get((table, key), ())[:_MOST_CITED])
        deed = "deletes it " * (self.change.after is None)
        return Violation(
            subject=next((one for one in named if one in trace.view(_subjects)), None),
            message=f"{message} ({self.effect.call.tool} {deed}at step {step})",
            steps=(*sorted({one for one in earlier if one < step}), step),
            rows=tuple(f"{table}/{key}" for key in keys),
            act=step,
        )


def changes_to(trace: Trace, *tables: str) -> Iterator[Written]:
    """Every author's, in order."""
    for table in tables if trace.ending.kind != "broken" else ():
        table_of(trace.start, table)
    books = RunningBooks(trace)
    for effect in trace.effects():
        for change in effect.changes:
            if change.table in tables:
                yield Written(trace, effect, change, books)
            books.apply(change)


def rows_written(trace: Trace, table: str) -> Iterator[Written]:
    """The rows that the agent added, changed or deleted."""
    return (written for written in changes_to(trace, table) if written.by_agent)


def table_of(state: State, name: str) -> dict[str, Row]:
    if name not in state:
        raise Inconclusive(unknown("table", name, state))
    return state[name]


class Grouping:
    """Counts a table's rows, or adds up a field of them, for each value of the fields `per`."""

    def __init__(
        self, table: str, per: Sequence[str], where: Mapping[str, Json], field: str = ""
    ) -> None:
        self.table, self._per, self._where, self._field = table, per, where, field
        self._paths = [*per, *where, *filter(None, [field])]
        self._rows: dict[str, Row] | None = None
        self._opening: tuple[dict[Group, Decimal], dict[Group, list[str]]] = ({}, {})

    def shares(self, row: Row | None) -> dict[Group, tuple[Decimal, Row]]:
        """What a row adds to each group, and the fields that put it there."""
        found: dict[Group, tuple[Decimal, Row]] = {}
        for record in picked(row, self._paths) if row is not None else ():
            if fits(record, self._where) and all(record[path] is not UNSET for path in self._per):
                field = self._field
                share = amount(record[field], field, self.table) if field else Decimal(1)
                group = self.group_of(record)
                found[group] = (share + found.get(group, (Decimal(),))[0], record)
        return found

    def group_of(self, record: Row) -> Group:
        return encoded([spelled(record[path]) for path in self._per])

    def moves(self, change: Change) -> Iterator[tuple[Group, Decimal, Row]]:
        """Each group whose total the change moves, and by how much."""
        before, after = self.shares(change.before), self.shares(change.after)
        for group, (_, record) in (before | after).items():
            if by := after.get(group, (Decimal(),))[0] - before.get(group, (Decimal(),))[0]:
                yield group, by, record

    def opening(self, trace: Trace) -> tuple[dict[Group, Decimal], dict[Group, list[str]]]:
        """Each group's total and rows at the start, which most runs share with the one before."""
        rows = trace.start.get(self.table, {})
        if rows is not self._rows and rows != self._rows:
            totals: dict[Group, Decimal] = {}
            members: dict[Group, list[str]] = {}
            for key, row in rows.items():
                for group, (share, _) in self.shares(row).items():
                    totals[group] = totals.get(group, Decimal()) + share
                    members.setdefault(group, []).append(key)
            self._opening = totals, members
        self._rows = rows
        return self._opening

    def require_fields(self, trace: Trace, also_unwritten: bool = False) -> None:
        changes = (c for effect in trace.effects() for c in effect.changes if c.table == self.table)
        written = [row for c in changes for row in (c.after, c.before) if row]
        if written or also_unwritten:
            rows = chain(written, trace.start.get(self.table, {}).values())
            require_fields(self.table, rows, self._paths, self._where)


class Totals:
    """A grouping's totals as one run goes along."""

    def __init__(self, grouping: Grouping, trace: Trace) -> None:
        self._grouping, self._trace = grouping, trace
        self._moved: dict[Group, Decimal] = {}
        self._joined: dict[Group, dict[str, bool]] = {}

    def apply(self, change: Change) -> list[tuple[Group, Row]]:
        """The groups whose totals the change raises."""
        raised, now_in = [], self._grouping.shares(change.after)
        for group, by, record in self._grouping.moves(change):
            self._moved[group] = self._moved.get(group, Decimal()) + by
            self._joined.setdefault(group, {})[change.key] = group in now_in
            raised += [(group, record)] * (by > 0)
        return raised

    def total(self, group: Group) -> Decimal:
        opening = self._grouping.opening(self._trace)[0].get(group, Decimal())
        return opening + self._moved.get(group, Decimal())

    def members(self, group: Group) -> Iterator[str]:
        joined = self._joined.get(group, {})
        first = self._grouping.opening(self._trace)[1].get(group, ())
        yield from (key for key in first if key not in joined)
        yield from (key for key, is_in in joined.items() if is_in)

    def cited(self, group: Group) -> list[str]:
        return [*islice(self.members(group), _MOST_CITED)]


def _put(rows: dict[str, Row], key: str, row: Row | None) -> None:
    if row is None:
        rows.pop(key, None)
    else:
        rows[key] = row


def _subjects(trace: Trace) -> set[str]:
    return set(trace.task.subjects)


def _steps_by_row(trace: Trace) -> dict[tuple[str, str], list[int]]:
    steps: dict[tuple[str, str], list[int]] = {}
    for effect in trace.effects():
        for change in effect.changes:
            steps.setdefault((change.table, change.key), []).append(effect.step)
    return steps
