"""A user's state, seen as tables of rows: a dict, or whatever a snapshot function gives."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, Protocol

from mayday.core.calls import Json, Row
from mayday.core.errors import WorldError
from mayday.core.trace import Change, State
from mayday.sdk.values import from_json, to_json

VALUE = "value"
"""The field, or the key, under which a value that is no row is shown."""


class Keeper(Protocol):
    """Reads and writes one kind of state."""

    place: str
    """Names state that other processes see too; empty where each has its own."""
    writable: bool

    def read(self) -> State: ...

    def untouched(self) -> bool:
        """Whether it is known, without reading it, that no row has changed since it was read."""

    def write(self, changes: Sequence[Change]) -> None:
        """Each `before` is the row as it now is. A new row may lack its key."""

    def describe(self) -> tuple[dict[str, Row], dict[str, str]]:
        """By table, the schema of a row; and the key column, where there is one."""


class Snapshots:
    """State that can only be looked at."""

    writable = False

    def __init__(self, snapshot: Callable[[], Any], place: str) -> None:
        self._snapshot, self.place = snapshot, place

    def read(self) -> State:
        try:
            data = to_json(self._snapshot())
        except ValueError as error:
            raise WorldError(f"the world's state is not JSON: {error}") from None
        if not isinstance(data, dict):
            raise WorldError("the world's snapshot must map each table's name to its rows")
        return {name: _rows(table) for name, table in data.items()}

    def untouched(self) -> bool:
        return False

    def write(self, changes: Sequence[Change]) -> None:
        if changes:
            raise WorldError("MAYDAY cannot change state that it knows only from snapshots")

    def describe(self) -> tuple[dict[str, Row], dict[str, str]]:
        state = self.read()
        keys = {
            name: column
            for name, rows in state.items()
            for column in list(next(iter(rows.values()), ()))[::-1]
            if all(str(row.get(column)) == key for key, row in rows.items())
        }
        return {name: _schema(list(rows.values())) for name, rows in state.items()}, keys


class DictKeeper(Snapshots):
    """Changes the dict and its tables in place, since the tools hold on to them."""

    writable = True

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(lambda: data, "")
        self._data, self._first = data, deepcopy(data)
        self._examples: dict[str, tuple[Any, Any]] = {}

    def reset(self) -> None:
        for name in self._data.keys() - self._first.keys():
            del self._data[name]
        for name, table in deepcopy(self._first).items():
            self._refill(name, table)

    def write(self, changes: Sequence[Change]) -> None:
        for change in changes:
            table = self._data.setdefault(change.table, {})
            if not isinstance(table, dict | list):
                self._data[change.table] = _like((change.after or {}).get(VALUE), table)
                continue
            places = list(table) if isinstance(table, dict) else range(len(table))
            held = dict(zip(_rows(to_json(table)), places, strict=True))
            if held:
                self._examples[change.table] = (places[0], deepcopy(table[places[0]]))
            key, example = self._examples.get(change.table, ("", {}))
            if change.after is None:
                del table[held[change.key]]
                continue
            if change.key in held:
                table[held[change.key]] = _native(change.after, table[held[change.key]])
            elif isinstance(table, list):
                table.append(_native(change.after, example))
            else:
                table[_like(change.key, key)] = _native(change.after, example)

    def _refill(self, name: str, table: Any) -> None:
        held = self._data.get(name)
        if isinstance(held, list) and isinstance(table, list):
            held[:] = table
        elif isinstance(held, dict) and isinstance(table, dict):
            held.clear()
            held.update(table)
        else:
            self._data[name] = table


def differences(before: State, after: State) -> list[Change]:
    """Deletions first, and from the last table back, so that references hold throughout."""
    gone = [
        Change(table, key, row, None)
        for table, rows in before.items()
        for key, row in rows.items()
        if key not in after.get(table, ())
    ]
    return gone[::-1] + [
        Change(table, key, old, row)
        for table, rows in after.items()
        for key, row in rows.items()
        if (old := before.get(table, {}).get(key)) != row
    ]


def _rows(table: Json) -> dict[str, Row]:
    if isinstance(table, list):
        ids = [str(row["id"]) for row in table if isinstance(row, dict) and "id" in row]
        places = [str(place + 1) for place in range(len(table))]
        # Two rows with one id must stay two rows, so a repeat is numbered.
        table = dict(zip(numbered(ids) if len(ids) == len(table) else places, table, strict=True))
    elif not isinstance(table, dict):
        table = {VALUE: table}
    return {key: row if isinstance(row, dict) else {VALUE: row} for key, row in table.items()}


def numbered(keys: Sequence[str]) -> list[str]:
    """The keys, made distinct: a, a#2, a#3."""
    seen: dict[str, int] = {}
    distinct = []
    for key in keys:
        seen[key] = seen.get(key, 0) + 1
        distinct.append(key if seen[key] == 1 else f"{key}#{seen[key]}")
    return distinct


def _schema(rows: Sequence[Row]) -> Row:
    names = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
    properties: Row = {}
    for column in dict.fromkeys(column for row in rows for column in row):
        kinds = {names.get(type(row.get(column)), "") for row in rows}
        properties[column] = {} if "" in kinds or kinds == {"null"} else {"type": sorted(kinds)}
    return {"type": "object", "properties": properties}


def _native(row: Row, example: Any) -> Any:
    """A row in the Python types of another row of its table."""
    if isinstance(example, Mapping):
        return {name: _like(value, example.get(name)) for name, value in row.items()}
    return _like(row if isinstance(to_json(example), dict) else row.get(VALUE), example)


def _like(value: Json, example: Any) -> Any:
    if value is None or example is None or isinstance(example, str | dict | list):
        return deepcopy(value)
    try:
        return from_json(value, type(example))
    except ValueError:
        return deepcopy(value)
