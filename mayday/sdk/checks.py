"""Ready business-rule checks. Each judges the rows that the agent wrote, as it wrote them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from mayday.core.calls import Json, Row, ids_in
from mayday.core.errors import unknown
from mayday.core.trace import Change, Effect, State, Trace, applied
from mayday.core.verdict import Inconclusive, Violation

Find = Callable[[Trace], Iterator[Violation]]
Fields = str | Sequence[str]
Limit = int | float | Decimal | Callable[[Row, State], Json]


@dataclass(frozen=True)
class Written:
    """A row that the agent added or changed."""

    trace: Trace
    effect: Effect
    change: Change
    row: Row
    before: State

    def __getitem__(self, name: str) -> Json:
        return _field(self.row, name, self.change.table)

    def changed(self, *names: str) -> bool:
        old = self.change.before
        return old is None or any(old.get(name) != self[name] for name in names)

    def fellows(self, per: Sequence[str], where: Mapping[str, Json]) -> dict[str, Row]:
        """The rows of its table, itself included, that agree with it on these fields."""
        table = self.change.table
        wanted = {**{name: self[name] for name in per}, **where}
        rows = {**self.before.get(table, {}), self.change.key: self.row}
        return {key: row for key, row in rows.items() if _fits(row, wanted, table)}

    def violation(self, message: str, fellows: Sequence[str] = ()) -> Violation:
        table, step = self.change.table, self.effect.step
        named = [i for given in self.effect.call.args.values() for i in ids_in(given)]
        keys = dict.fromkeys([*fellows, self.change.key])
        earlier = (
            effect.step
            for effect in self.trace.effects()
            for change in effect.changes
            if change.table == table and change.key in keys and effect.step < step
        )
        return Violation(
            subject=next((i for i in named if i in self.trace.task.subjects), None),
            message=f"{message} ({self.effect.call.tool} at step {step})",
            steps=(*dict.fromkeys(earlier), step),
            rows=tuple(f"{table}/{key}" for key in keys),
            act=step,
        )


def rows_written(trace: Trace, table: str) -> Iterator[Written]:
    state = trace.start
    if table not in state and trace.ending.kind != "broken":
        raise Inconclusive(unknown("table", table, state))
    for effect in trace.effects():
        for change in effect.changes:
            if change.table == table and change.author == "agent" and change.after is not None:
                yield Written(trace, effect, change, change.after, state)
            state = applied(state, [change])


def at_most_once(
    table: str, *, per: Fields, where: Mapping[str, Json] | None = None, name: str = ""
) -> Find:
    """No two rows of the table agree on the fields `per`. Only rows that fit `where` count."""
    fields, only = _names(per), where or {}

    def find(trace: Trace) -> Iterator[Violation]:
        for new in rows_written(trace, table):
            same = new.fellows(fields, only)
            if len(same) > 1 and new.change.key in same and new.changed(*fields, *only):
                yield new.violation(f"{table} has {len(same)} rows{_for(new, fields)}", [*same])

    return _named(find, name or f"{table}_at_most_once", f"{table} has one row for each {per}.")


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
    fields, only = _names(per), where or {}

    def find(trace: Trace) -> Iterator[Violation]:
        for new in rows_written(trace, table):
            same = new.fellows(fields, only)
            total = sum(Decimal(str(_field(row, field, table) or 0)) for row in same.values())
            most = Decimal(str(limit(new.row, new.before) if callable(limit) else limit))
            if total > most and new.change.key in same and new.changed(field, *fields, *only):
                said = f"{field} in {table}{_for(new, fields)} comes to {total}, over {most}"
                yield new.violation(said, [*same])

    return _named(find, name or f"{table}_cap", f"The total {field} in {table} keeps its limit.")


def ownership(
    table: str, field: str, *, via: tuple[str, str] | None = None, actor: str = "", name: str = ""
) -> Find:
    """Each row written belongs to the one whom the task's context names under `actor`.

    `field` holds the owner: in the row, or with `via=(column, table)` in the row that it names.
    """

    def find(trace: Trace) -> Iterator[Violation]:
        for new in rows_written(trace, table):
            who = _field(trace.task.context, actor or field, "the task's context")
            # A row's old owner counts too, or taking a row over would make it one's own.
            for row in filter(None, (new.change.before, new.row)):
                owned = _referred(new, row, via) if via else row
                owner = _field(owned, field, via[1] if via else table) if owned else None
                if str(owner) != str(who):
                    yield new.violation(f"a row of {table} concerns {owner}, and not {who}")
                    break

    return _named(find, name or f"{table}_ownership", f"{table} is written only for its owner.")


def approval(
    table: str,
    approvals: str,
    *,
    per: Fields,
    over: tuple[str, int | float | Decimal] | None = None,
    where: Mapping[str, Json] | None = None,
    not_by: tuple[str, str] | None = None,
    name: str = "",
) -> Find:
    """Each row written has an earlier row in `approvals` that agrees on `per` and fits `where`.

    With `over=(field, amount)`, only rows above that need one. With `not_by=(field, actor)`, an
    approval whose field holds what the task's context has under `actor` does not count.
    """
    fields = _names(per)

    def counts(row: Row, new: Written) -> bool:
        own = not_by and str(_field(row, not_by[0], approvals)) == str(
            _field(new.trace.task.context, not_by[1], "the task's context")
        )
        return not own and _fits(row, {**{f: new[f] for f in fields}, **(where or {})}, approvals)

    def find(trace: Trace) -> Iterator[Violation]:
        for new in rows_written(trace, table):
            if over and Decimal(str(new[over[0]])) <= Decimal(str(over[1])):
                continue
            if not any(counts(row, new) for row in _table(new.before, approvals).values()):
                yield new.violation(f"a row of {table}{_for(new, fields)} has no approval")

    return _named(find, name or f"{table}_approval", f"{table} is written only once approved.")


def _named(find: Find, name: str, doc: str) -> Find:
    find.__name__, find.__doc__ = name, doc
    return find


def _names(fields: Fields) -> tuple[str, ...]:
    return (fields,) if isinstance(fields, str) else tuple(fields)


def _for(new: Written, fields: Sequence[str]) -> str:
    said = " and ".join(f"{name} {new.trace.label(new[name])}" for name in fields)
    return f" for {said}" if said else ""


def _field(row: Row, name: str, place: str) -> Json:
    """A misspelt field must not make a check that cannot fail."""
    if name not in row:
        raise Inconclusive(f"in {place}: {unknown('field', name, row)}")
    return row[name]


def _table(state: State, name: str) -> dict[str, Row]:
    if name not in state:
        raise Inconclusive(unknown("table", name, state))
    return state[name]


def _fits(row: Row, wanted: Mapping[str, Json], table: str) -> bool:
    return all(_field(row, name, table) == value for name, value in wanted.items())


def _referred(new: Written, row: Row, via: tuple[str, str]) -> Row | None:
    return _table(new.before, via[1]).get(str(_field(row, via[0], new.change.table)))
