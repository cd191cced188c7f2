"""A user's state, seen as tables of rows: a dict, or whatever a snapshot function gives."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import chain, compress, repeat
from operator import is_not, ne
from typing import Any, Protocol

from msgspec import Struct

from mayday.core.calls import Json, Row
from mayday.core.errors import WorldError
from mayday.core.trace import Change, State
from mayday.sdk.twins import UNLIKE, copier, twin
from mayday.tools.values import from_json, to_json

VALUE = "value"
"""The field, or the key, under which a value that is no row is shown."""
_WHOLE = ...
"""The key of the one item in a table that is neither a dict nor a list."""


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
            raise _not_json(error) from None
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


class _Seen(Struct):
    """A table as it was last read."""

    twin: Any
    values: dict[Any, Json]
    """Its items as JSON, by their own keys or places."""
    rows: dict[str, Row]


class DictKeeper(Snapshots):
    """Changes the dict and its tables in place, since the tools hold on to them.

    It converts only the rows that differ from their twins. Readings share the rest.
    """

    writable = True

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(lambda: data, "")
        self._data, self._first = data, copier(deepcopy(data))
        self._seen: dict[str, _Seen] = {}
        self._twins: dict[str, Any] | None = None
        self._start: dict[str, tuple[Any, Callable[[], Any]]] | None = None
        self._examples: dict[str, tuple[Any, Any]] = {}

    def reset(self) -> None:
        first = self._first()
        for name in self._data.keys() - first.keys():
            del self._data[name]
        for name, table in first.items():
            self._refill(name, table)
        # Each run has rows of its own, since a check may change those of its trace.
        self._twins, self._seen = None, {}
        if self._start is None:
            with suppress(WorldError):  # the user's reset is still to come
                self.read()
            self._start = {
                name: (seen.twin, copier(deepcopy(seen.values)))
                for name, seen in self._seen.items()
            }
        for name, (same, copy) in self._start.items():
            self._seen[name] = _Seen(same, values := copy(), _keyed(same, values))

    def read(self) -> State:
        seen, twins, state = {}, {}, {}
        try:
            for name, table in self._data.items():
                seen[name] = found = self._look(name, table)
                twins[name] = found.twin
                state[name if type(name) is str else _text(name)] = found.rows
        except (ValueError, RecursionError) as error:
            raise _not_json(error) from None
        self._seen, self._twins = seen, twins
        return state

    def untouched(self) -> bool:
        return self._twins == self._data

    def _look(self, name: str, table: Any) -> _Seen:
        seen = self._seen.get(name)
        if seen and type(table) is dict is type(seen.twin) and (grown := _grown(seen, table)):
            return grown
        if seen and seen.twin == table:
            return seen
        if seen and type(table) is list is type(seen.twin) and (longer := _longer(seen, table)):
            return longer
        items, earlier = _items(table), _items(seen.twin) if seen else {}
        new = {key: item for key, item in items.items() if earlier.get(key, UNLIKE) != item}
        twins = earlier | twin(new)
        values = (seen.values if seen else {}) | dict(
            zip(new, to_json([*new.values()]), strict=True)
        )
        if list(twins) != list(items):
            twins, values = ({key: held[key] for key in items} for held in (twins, values))
        same: Any = twins
        if not isinstance(table, dict):
            same = [*twins.values()] if isinstance(table, list) else twins[_WHOLE]
        return _Seen(same, values, _keyed(same, values))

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


def _grown(seen: _Seen, table: dict[Any, Any]) -> _Seen | None:
    """The short way for a dict of rows under text keys, none of which has gone or moved."""
    if [*seen.twin] != [*table][: len(seen.twin)]:
        return None
    differs = chain(map(ne, seen.twin.values(), table.values()), repeat(True))
    if not (new := dict(compress(table.items(), differs))):
        return seen
    twins = seen.twin.copy()
    for key, row in new.items():
        if type(key) is not str or type(row) is not dict:
            return None
        twins[key] = twin(row)
    rows = to_json(new)
    return _Seen(twins, seen.values | rows, seen.rows | rows)


def _longer(seen: _Seen, table: list[Any]) -> _Seen | None:
    """And for a list that has only been added to."""
    if seen.twin != table[: (size := len(seen.twin))]:
        return None
    values = seen.values | dict(enumerate(to_json(table[size:]), size))
    return _Seen(seen.twin + twin(table[size:]), values, _rows([*values.values()]))


def _not_json(error: Exception) -> WorldError:
    return WorldError(f"the world's state is not JSON: {error}")


def _items(table: Any) -> dict[Any, Any]:
    if isinstance(table, dict):
        return table
    return dict(enumerate(table)) if isinstance(table, list) else {_WHOLE: table}


def _keyed(table: Any, values: dict[Any, Json]) -> dict[str, Row]:
    """The rows of a table of that shape, from its items as JSON."""
    if isinstance(table, dict):
        keys = _as_text(values)
        return _rows(values if keys is values else dict(zip(keys, values.values(), strict=True)))
    return _rows([*values.values()] if isinstance(table, list) else values[_WHOLE])


def _as_text(keys: Collection[Any]) -> Collection[str]:
    if {str}.issuperset(map(type, keys)):
        return keys
    return list(map(_text, keys))


def _text(key: Any) -> str:
    return str(next(iter(to_json({key: None}))))


def differences(before: State, after: State) -> list[Change]:
    """Deletions first, and from the last table back, so that references hold throughout."""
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


def _rows(table: Json) -> dict[str, Row]:
    if isinstance(table, list):
        ids = [str(row["id"]) for row in table if isinstance(row, dict) and "id" in row]
        # Two rows with one id must stay two rows, so a repeat is numbered.
        keys = numbered(ids) if len(ids) == len(table) else map(str, range(1, len(table) + 1))
        table = dict(zip(keys, table, strict=True))
    elif not isinstance(table, dict):
        table = {VALUE: table}
    if {dict}.issuperset(map(type, table.values())):
        return dict(table)
    return {key: row if isinstance(row, dict) else {VALUE: row} for key, row in table.items()}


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
