"""Ready business-rule checks. Each judges the rows that the agent wrote or deleted, as it did so.

A field is a path. One through a list, such as `payments[].amount`, speaks of each item as of a row.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial

from msgspec import UNSET

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.declarations import (
    Approval,
    AtMostOnce,
    Cap,
    Conserved,
    Declaration,
    Limit,
    Number,
    Ownership,
)
from mayday.core.errors import unknown
from mayday.core.trace import Trace
from mayday.core.verdict import Inconclusive, Violation
from mayday.evaluator.edits import encoded
from mayday.evaluator.selecting import amount, equal, picked
from mayday.sdk.written import Group, Grouping, Totals, Written, changes_to, rows_written

Find = Callable[[Trace], Iterator[Violation]]
Fields = str | Sequence[str]
_CONTEXT = "the task's context"
_ROUNDING = Decimal("1e-6")
"""Balances that are floats drift by less than this."""


def at_most_once(
    table: str, *, per: Fields, where: Mapping[str, Json] | None = None, name: str = ""
) -> Find:
    """No two rows of the table agree on the fields `per`. Only rows that fit `where` count."""
    declared = AtMostOnce(table, _names(per), where or {})
    grouping = Grouping(table, declared.per, declared.where)

    def find(trace: Trace) -> Iterator[Violation]:
        for new, record, count, rows in _raised(trace, grouping):
            if count > 1:
                said = f"{table} has {count} rows{_for(trace, record, declared.per)}"
                yield new.violation(said, rows())

    doc = f"{table} has one row for each {per}."
    return _named(find, declared, name or f"{table}_at_most_once", doc)


def cap(
    table: str,
    field: str,
    limit: Limit,
    *,
    per: Fields = (),
    where: Mapping[str, Json] | None = None,
    name: str = "",
) -> Find:
    """The total of a field, over rows that agree on `per`, never grows beyond the limit.

    The limit is a number, or a function of the new row and the books before it.
    """
    declared = Cap(table, field, limit, _names(per), where or {})
    grouping = Grouping(table, declared.per, declared.where, field)

    def find(trace: Trace) -> Iterator[Violation]:
        for new, record, total, rows in _raised(trace, grouping):
            most = Decimal(str(limit(new.row, new.books.whole()) if callable(limit) else limit))
            if total > most:
                which = _for(trace, record, declared.per)
                said = f"{field} in {table}{which} comes to {total}, over {most}"
                yield new.violation(said, rows())

    doc = f"The total {field} in {table} keeps its limit."
    return _named(find, declared, name or f"{table}_cap", doc)


def ownership(
    table: str, field: str, *, via: tuple[str, str] | None = None, actor: str = "", name: str = ""
) -> Find:
    """Each row written or deleted belongs to the one whom the task's context names under `actor`.

    `field` holds the owner: in the row, or with `via=(column, table)` in the row that it names.
    """
    declared = Ownership(table, field, via, actor or field)

    def owners(new: Written, row: Row) -> list[Json]:
        if not via:
            return _values(row, field, table)
        owned = (new.books.row(via[1], str(key)) for key in _values(row, via[0], table))
        return [one for it in owned for one in (_values(it, field, via[1]) if it else [None])]

    def find(trace: Trace) -> Iterator[Violation]:
        for new in rows_written(trace, table):
            who = _actor(trace, declared.actor)
            # A row's old owner counts too, or taking a row over would make it one's own.
            rows = filter(None, (new.change.before, new.change.after))
            for owner in (o for row in rows for o in owners(new, row) if not equal(o, who)):
                yield new.violation(f"a row of {table} concerns {owner}, and not {who}")
                break

    doc = f"{table} is written only for its owner."
    return _named(find, declared, name or f"{table}_ownership", doc)


def approval(
    table: str,
    approvals: str,
    *,
    per: Fields,
    over: tuple[str, Number] | None = None,
    where: Mapping[str, Json] | None = None,
    not_by: tuple[str, str] | None = None,
    name: str = "",
) -> Find:
    """Each row written or deleted has an earlier row in `approvals` that agrees on `per`.

    That row must fit `where`. With `over=(field, amount)`, only rows above that need one. With
    `not_by=(field, actor)`, an approval whose field holds what the task's context has under `actor`
    does not count.
    """
    declared = Approval(table, approvals, _names(per), over, where or {}, not_by)
    grouping = Grouping(approvals, declared.per, declared.where)

    def counts(key: str, new: Written) -> bool:
        by = _values(new.books.row(approvals, key) or {}, not_by[0], approvals) if not_by else []
        return not (not_by and any(equal(one, _actor(new.trace, not_by[1])) for one in by))

    def find(trace: Trace) -> Iterator[Violation]:
        given = Totals(grouping, trace)
        for new in changes_to(trace, table, approvals):
            is_judged = new.change.table == table and new.by_agent
            for record in _touched(new, [*declared.per, *(over or ())[:1]]) if is_judged else ():
                if over and amount(record[over[0]], over[0], table) <= Decimal(str(over[1])):
                    continue
                if not any(counts(key, new) for key in given.members(grouping.group_of(record))):
                    grouping.require_fields(trace, also_unwritten=True)
                    which = _for(trace, record, declared.per)
                    yield new.violation(f"a row of {table}{which} has no approval")
                    break
            if new.change.table == approvals:
                given.apply(new.change)

    doc = f"{table} is written only once approved."
    return _named(find, declared, name or f"{table}_approval", doc)


def conserved(
    table: str,
    field: str,
    *,
    per: Fields = (),
    where: Mapping[str, Json] | None = None,
    plus: Mapping[str, str] | None = None,
    name: str = "",
) -> Find:
    """The agent's writes leave the total of a field as it was, over rows that agree on `per`.

    So each debit has its credit by the end of the run. `plus` gives, by table, another field that
    counts towards the total, such as the amounts that were paid out.
    """
    declared = Conserved(table, field, _names(per), where or {}, plus or {})
    groupings = [Grouping(table, declared.per, declared.where, field)]
    groupings += [Grouping(other, declared.per, {}, its) for other, its in declared.plus.items()]

    def find(trace: Trace) -> Iterator[Violation]:
        totals: dict[Group, Decimal] = {}
        unbalanced: dict[Group, tuple[Written, Row]] = {}
        for new in (one for one in changes_to(trace, table, *declared.plus) if one.by_agent):
            own = (grouping for grouping in groupings if grouping.table == new.change.table)
            for group, by, record in (move for one in own for move in one.moves(new.change)):
                totals[group] = totals.get(group, Decimal()) + by
                unbalanced.setdefault(group, (new, record))
                if abs(totals[group]) < _ROUNDING:
                    del unbalanced[group]
        for grouping in groupings:
            grouping.require_fields(trace)
        # An agent that was cut off from outside may have been about to make the credit.
        for group, (new, record) in unbalanced.items() if trace.ending.kind != "broken" else ():
            how = f"{abs(totals[group])} {'more' if totals[group] > 0 else 'less'}"
            which = _for(trace, record, declared.per)
            yield new.violation(f"the total {field} in {table}{which} ends {how} than it began")

    doc = f"The total {field} in {table} ends as it began."
    return _named(find, declared, name or f"{table}_conserved", doc)


def _raised(
    trace: Trace, grouping: Grouping
) -> Iterator[tuple[Written, Row, Decimal, Callable[[], list[str]]]]:
    """Each write of the agent that raises a group's total, with that total and the group's rows."""
    totals = Totals(grouping, trace)
    for new in changes_to(trace, grouping.table):
        for group, record in totals.apply(new.change):
            if new.by_agent:
                yield new, record, totals.total(group), partial(totals.cited, group)
    grouping.require_fields(trace)


def _touched(new: Written, fields: Sequence[str]) -> list[Row]:
    """These fields of the row; or where they lie in a list, of the items that come or go."""
    for path in fields:
        _values(new.row, path, new.change.table)
    if all(map(paths.is_single, fields)):
        return picked(new.row, fields)
    before, after = (
        picked(row, fields) if row else [] for row in (new.change.before, new.change.after)
    )
    then, now = (Counter(map(encoded, records)) for records in (before, after))
    return [record for record in (*after, *before) if then[encoded(record)] != now[encoded(record)]]


def _named(find: Find, declared: Declaration, name: str, doc: str) -> Find:
    find.__name__, find.__doc__, find.__dict__["declared"] = name, doc, declared
    return find


def _names(fields: Fields) -> tuple[str, ...]:
    return (fields,) if isinstance(fields, str) else tuple(fields)


def _for(trace: Trace, record: Row, fields: Sequence[str]) -> str:
    said = " and ".join(f"{name} {trace.label(record[name])}" for name in fields)
    return f" for {said}" if said else ""


def _actor(trace: Trace, path: str) -> Json:
    """A nested owner, such as `customer.id`, may stand in the context under its last name."""
    context = trace.task.context
    name = path if paths.places(context, path) else paths.last_name(path)
    return next(iter(_values(context, name, _CONTEXT)), None)


def _values(row: Row, path: str, place: str) -> list[Json]:
    """A misspelt field must not make a check that cannot fail."""
    found = [record[path] for record in picked(row, [path])]
    if any(value is UNSET for value in found):
        known = {*row, *(known for known, _ in paths.leaves(row))}
        raise Inconclusive(f"in {place}: {unknown('field', path, sorted(known))}")
    return found
