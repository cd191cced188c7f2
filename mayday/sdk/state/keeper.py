"""What the books need of each kind of state, and what all kinds have in common."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from operator import is_not
from typing import Any, Protocol

from msgspec import json

from mayday.core.calls import Json, Row
from mayday.core.errors import InputError, WorldError
from mayday.core.trace import Change, State
from mayday.sdk.state.cells import is_record, members
from mayday.tools.values import to_json

VALUE = "value"
"""The field, or the key, under which a value that is no row is shown."""
_BATCH = 200
"""So many rows are converted at once, since one conversion has a limit on its size."""
_NONE: dict[str, Row] = {}

Found = Mapping[str, Row | None]
"""Rows by key, as they now are. None stands for one that is not there."""


@dataclass(frozen=True)
class Layout:
    tables: dict[str, Row]
    """By table, the schema of a row."""
    keys: dict[str, str]
    """By table, the field that holds its key, where there is one."""
    generated: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By table, the fields that the server fills in with values of its own making."""


class Keeper(Protocol):
    """Reads and writes one kind of state. It never changes a row or table that it has given out."""

    place: str
    """Names state that other processes see too; empty where each has its own."""
    writable: bool

    def prepare(self) -> None:
        """Get ready for the user's reset."""

    def compare(self, one: State, other: State) -> bool:
        """Learn from two resets. Says whether the next will therefore give other rows."""

    def start(self, reset: str) -> State:
        """The state after the user's reset. Equal `reset`s were given the same."""

    def watch(self) -> None:
        """A run begins on that state."""

    def changes(self) -> list[Change]:
        """What has changed since the start, or since this was last asked."""

    def row(self, table: str, key: str) -> Row | None:
        """As of the last `changes`."""

    def placed(self, table: str, row: Row) -> str | None:
        """The key that a row of a setup names, however it is spelled."""

    def write(self, changes: Sequence[Change], apart: bool = False) -> None:
        """Each `before` is the row as it now is. A new row may lack its key.

        With `apart`, a row first stops sharing objects with any other.
        """

    def last_changes(self) -> list[Change]:
        """The same as `changes`, from the most thorough look that it has."""

    def release(self) -> None:
        """Take away whatever it has put into the state in order to watch it."""

    def describe(self) -> Layout: ...


class Known:
    """The rows as they were last seen: a state that stays as it is, and the edits to it."""

    def __init__(self, base: State) -> None:
        self.base = base
        self.edits: dict[str, dict[str, Row | None]] = {}

    def row(self, table: str, key: str) -> Row | None:
        if (edits := self.edits.get(table)) and key in edits:
            return edits[key]
        return self.base[table].get(key) if table in self.base else None

    def rows(self, table: str) -> dict[str, Row]:
        rows = self.base.get(table, {})
        if edits := self.edits.get(table):
            rows = rows.copy()
            for key, row in edits.items():
                if row is None:
                    rows.pop(key, None)
                else:
                    rows[key] = row
        return rows

    def whole(self) -> State:
        return {table: self.rows(table) for table in self.base | self.edits}

    def note(self, table: str, found: Found) -> list[Change]:
        """The changes by which those rows differ from what was known."""
        changes, edits = [], self.edits.get(table)
        for key, row in found.items():
            before = edits[key] if edits and key in edits else self.base.get(table, _NONE).get(key)
            if before != row:
                edits = edits or self.edits.setdefault(table, {})
                edits[key] = row
                changes.append(Change(table, key, before, row))
        return changes

    def note_all(self, table: str, rows: Mapping[str, Row]) -> list[Change]:
        """The same, where these are all the rows of the table."""
        known = self.rows(table)
        if known == rows:
            return []
        return self.note(table, {**{key: None for key in known if key not in rows}, **rows})

    def notice(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self.edits.setdefault(change.table, {})[change.key] = change.after


def force(keeper: Keeper, changes: Sequence[Change]) -> list[Change]:
    """Write these changes and no others, as far as that can be done. Gives those that it made.

    Writing one row can change another, through an object that they share or a user's trigger.
    """
    keeper.write(changes)
    made = keeper.changes()
    wanted = {(c.table, c.key): c.before for c in reversed(made)}
    wanted |= {(c.table, c.key): c.after for c in changes}
    astray = [Change(*place, keeper.row(*place), row) for place, row in wanted.items()]
    if astray := [change for change in astray if change.before != change.after]:
        with suppress(InputError):
            keeper.write(in_safe_order(astray), apart=True)
        made += keeper.changes()
    return made


def in_safe_order(changes: list[Change]) -> list[Change]:
    """Deletions first, and from the last table back, so that references hold throughout."""
    if len(changes) < 2:
        return changes
    gone = [change for change in reversed(changes) if change.after is None]
    return gone + [change for change in changes if change.after is not None]


def differences(before: State, after: State) -> list[Change]:
    gone = [
        Change(table, key, row, None)
        for table, rows in before.items()
        if rows is not (now := after.get(table, {})) and not rows.keys() <= now.keys()
        for key, row in rows.items()
        if key not in now
    ]
    return gone[::-1] + [
        Change(table, key, then.get(key), row)
        for table, rows in after.items()
        if rows is not (then := before.get(table, {}))
        for key, row in compress(rows.items(), map(is_not, map(then.get, rows), rows.values()))
        if then.get(key) != row
    ]


def json_of(value: Any) -> Json:
    """Raises `ValueError`, as `to_json` does, which knows no plain objects."""
    try:
        return to_json(value)
    except ValueError:
        return to_json(_opened(value))


def _opened(value: Any) -> Any:
    if isinstance(value, list | tuple | deque):
        return list(map(_opened, value))
    if isinstance(value, Mapping) or is_record(value):
        return {key_text(name): _opened(item) for name, item in members(value).items()}
    return value


def as_row(item: Any) -> Row:
    try:
        value = json_of(item)
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None
    return value if type(value) is dict else {VALUE: value}


def as_rows(items: Sequence[Any]) -> list[Row]:
    try:
        values = [
            v for at in range(0, len(items), _BATCH) for v in json_of(items[at : at + _BATCH])
        ]
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None
    return [value if type(value) is dict else {VALUE: value} for value in values]


def key_text(key: Any) -> str:
    try:
        if isinstance(key, tuple):
            return "/".join(map(key_text, key))
        return key if type(key) is str else str(next(iter(to_json({key: None}))))
    except ValueError as error:
        raise not_json(error) from None


def not_json(error: Exception) -> WorldError:
    return WorldError(f"the world's state is not JSON: {error}")


def numbered(keys: Sequence[str]) -> list[str]:
    """The keys, made distinct: a, a#2, a#3."""
    if len(set(keys)) == len(keys):
        return list(keys)
    seen: dict[str, int] = {}
    distinct = []
    for key in keys:
        seen[key] = seen.get(key, 0) + 1
        distinct.append(key if seen[key] == 1 else f"{key}#{seen[key]}")
    return distinct


def content(row: Json) -> bytes:
    """The same for equal rows."""
    return json.encode(row, order="sorted")


def layout_of(state: State) -> Layout:
    """What the rows themselves show."""
    keys = {
        name: column
        for name, rows in state.items()
        for column in list(next(iter(rows.values()), ()))[::-1]
        if all(str(row.get(column)) == key for key, row in rows.items())
    }
    return Layout({name: _schema(list(rows.values())) for name, rows in state.items()}, keys)


def _schema(rows: Sequence[Row]) -> Row:
    names = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
    properties: Row = {}
    for column in dict.fromkeys(column for row in rows for column in row):
        kinds = {names.get(type(row.get(column)), "") for row in rows}
        properties[column] = {} if "" in kinds or kinds == {"null"} else {"type": sorted(kinds)}
    return {"type": "object", "properties": properties}
