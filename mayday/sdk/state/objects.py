"""State in a user's own objects: a dict, a pydantic model or a dataclass."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial, wraps
from itertools import islice
from operator import is_not
from typing import Any, ParamSpec, TypeVar, cast

from mayday.core.calls import Row
from mayday.core.errors import InputError, WorldError
from mayday.core.trace import Change, State
from mayday.sdk.state.cells import members
from mayday.sdk.state.flaws import located, require_shown
from mayday.sdk.state.keeper import (
    VALUE,
    Found,
    Known,
    Layout,
    as_row,
    as_rows,
    in_safe_order,
    key_text,
    layout_of,
)
from mayday.sdk.state.listing import Listing
from mayday.sdk.state.natives import converted, has_fields, hint_of, item_hint, put
from mayday.sdk.state.tables import TableSource, frame_of, keyed, listed, parts_of
from mayday.sdk.state.watch import MOVED, Watch
from mayday.sdk.state.writer import Writer
from mayday.tools.schemas import hint_schema

_EXAMPLES = 20
Places = Mapping[Any, None]
P = ParamSpec("P")
T = TypeVar("T")


class _Tables:
    """The tables as they stood at one time."""

    def __init__(self, root: Any) -> None:
        self.documents: dict[str, bool] = {}
        self.parts = parts_of(root, self.documents)
        self.frame = frame_of(root, self.parts)
        self.rows: State = {}
        self.listings: dict[str, Listing] = {}

    def put(self, name: str, rows: dict[str, Row], listing: Listing | None) -> None:
        self.rows[name] = rows
        if listing:
            self.listings[name] = listing


def _locating(method: Callable[P, T]) -> Callable[P, T]:
    @wraps(method)
    def locating(*args: P.args, **named: P.kwargs) -> T:
        try:
            return method(*args, **named)
        except (WorldError, RecursionError) as error:
            raise located(error, cast(ObjectKeeper, args[0])._root) from None

    return locating


class ObjectKeeper:
    """Changes and restores the objects in place, since the tools hold on to their parts."""

    place, writable = "", True

    def __init__(self, root: Any) -> None:
        require_shown(root)
        self._root = root
        try:
            self._watch = Watch(root)
        except RecursionError as error:
            raise located(error, root) from None
        self._first: _Tables | None = None
        self._finished = False
        self._layout = Layout({}, {})
        self._examples: dict[str, list[Any]] = {}

    def _begin(self, tables: _Tables) -> None:
        self._parts, self._frame = tables.parts, tables.frame
        self._documents, self._listings = tables.documents.copy(), tables.listings.copy()
        self._known = Known(tables.rows)
        self._writer = Writer()
        self._written: list[Change] = []
        self._shared = set(self._listings)
        """The listings that later runs start from too, which are copied before they change."""

    @_locating
    def prepare(self) -> None:
        if not self._finished:
            self._watch.look(thorough=True)
        self._watch.restore()
        self._watch.even_out()
        self._watch.sources.rewind()
        self._finished = False
        if self._first is None:
            self._first = first = _Tables(self._root)
            for name, part in first.parts.items():
                with suppress(WorldError):  # the user's reset is still to come, and may mend it
                    first.put(name, *_read(part))

    @_locating
    def start(self, reset: str) -> State:
        tables, touched = self._first, self._watch.look()
        assert tables, "read by prepare"
        if touched or len(tables.rows) < len(tables.parts):
            first, tables = tables, _Tables(self._root)
            for name, part in tables.parts.items():
                if name not in first.rows or not _is_same(part, first.parts[name]):
                    tables.put(name, *_read(part))
                    continue
                rows, listing = first.rows[name], first.listings.get(name)
                if (places := touched.get(id(part.held))) is not None:
                    rows, listing = _read_again(part, rows, listing, places)
                tables.put(name, rows, listing)
        self._begin(tables)
        return tables.rows

    def changes(self, thorough: bool = False) -> list[Change]:
        try:
            touched = self._watch.look(thorough)
            return self._changes(touched) if touched or self._written else []
        except (WorldError, RecursionError) as error:
            raise located(error, self._root) from None

    def _changes(self, touched: Mapping[int, Places]) -> list[Change]:
        changes, self._written, earlier = self._written, [], self._parts
        if self._frame.isdisjoint(self._watch.changed):
            for name, part in earlier.items():
                if (places := touched.get(id(part.held))) is not None:
                    changes += self._changes_in(name, part, places)
            return in_safe_order(changes)
        self._parts = parts_of(self._root, self._documents)
        self._frame = frame_of(self._root, self._parts)
        for name in self._parts | earlier:
            now, was = self._parts.get(name), earlier.get(name)
            if not (now and was and _is_same(now, was)):
                changes += self._changes_in(name, now, None)
            elif id(now.held) in touched:
                changes += self._changes_in(name, now, touched[id(now.held)])
        return in_safe_order(changes)

    def _changes_in(
        self, name: str, part: TableSource | None, places: Places | None
    ) -> list[Change]:
        """With no `places`, any row may have changed."""
        known = self._known
        if part and part.kind == "list":
            cleared = [] if name in self._listings else known.note_all(name, {})
            return cleared + known.note(name, self._listed(name, part.held, places))
        if part and places is not None and part.kind == "map" and isinstance(part.held, dict):
            if isinstance(held := part.held, defaultdict):  # a look for a key makes it, empty
                places = {
                    key: None for key in places if held.get(key) or known.row(name, key_text(key))
                }
            return known.note(name, _entries(held, places))
        self._listings.pop(name, None)
        return known.note_all(name, keyed(part) if part else {})

    def _listed(self, name: str, held: Any, places: Places | None) -> Found:
        listing, known = self._listing(name), partial(self._known.row, name)
        if places is not None and MOVED not in places and type(held) is list:
            return listing.update(held, places, known, None)
        was = list(zip(keys := listing.keys.copy(), listing.items, strict=True))
        stale = set(map(id, listing.items)) if places is None else places
        found = listing.update(listed(held), stale, known, is_not)
        if gone := {key for key, row in found.items() if row is None}:
            self._writer.removed |= {(name, key): (item, keys) for key, item in was if key in gone}
        return found

    def _listing(self, name: str) -> Listing:
        if name in self._shared or name not in self._listings:
            self._shared.discard(name)
            self._listings[name] = self._listings.get(name, Listing((), ())).copy()
        return self._listings[name]

    def row(self, table: str, key: str) -> Row | None:
        return self._known.row(table, key)

    def placed(self, table: str, row: Row) -> str | None:
        part, column = self._parts.get(table), self._layout.keys.get(table, "id")
        if part and part.kind in ("document", "value"):
            return VALUE
        if column not in row:
            return None
        like = [members(one).get(column) for one in self._like(table) if has_fields(one)]
        if part and part.kind == "map":
            like = [*islice(part.held, 1)]
        return key_text(converted(row[column], like))

    def last_changes(self) -> list[Change]:
        changes = self.changes(thorough=True)
        self._finished = True
        return changes

    def watch(self) -> None:
        pass

    def release(self) -> None:
        pass

    def compare(self, one: State, other: State) -> bool:
        return False

    def describe(self) -> Layout:
        self._layout = layout = layout_of(self._known.base)
        for name, part in self._parts.items():
            fields = layout.tables[name]["properties"]
            hint = item_hint(hint_of(part.owner, part.name)) if part.kind != "document" else None
            for column, schema in hint_schema(hint).get("properties", {}).items() if hint else ():
                plain = schema.get("type") in ("string", "integer", "number", "boolean")
                fields.setdefault(column, {"type": [schema["type"]]} if plain else {})
            self._examples[name] = examples = self._like(name)
            for row in filter(has_fields, examples):
                for column, value in members(row).items():
                    if isinstance(value, Decimal) and column in fields:
                        fields[column] = {"type": ["null", "number", "string"]}
        return layout

    def write(self, changes: Sequence[Change], apart: bool = False) -> None:
        for change in changes:
            part = self._parts.get(change.table) or self._put_back(change.table)
            like = self._like(change.table)
            try:
                if part.kind != "list":
                    self._writer.write(part, change, like, apart)
                    continue
                listing = self._listing(change.table)
                row = self._writer.write_in_list(part, listing, change, like, apart)
            except (ValueError, TypeError, AttributeError) as error:
                problem = " ".join(str(error).split())[:300]
                raise InputError(f"{change.table} cannot take this row: {problem}") from None
            if change.key:  # the listing has it already, so the next look would take it for old
                self._written += self._known.note(change.table, {change.key: row})

    def _put_back(self, table: str) -> TableSource:
        """A table that a tool has taken away."""
        if first := self._first and self._first.parts.get(table):
            kind, owner, name = first.kind, first.owner, first.name
        else:
            kind, owner, name = "map", self._root, table
        held: Any = [] if kind == "list" else None if kind == "value" else {}
        if kind == "document" and name in members(owner):
            held = members(owner)[name]
        put(owner, name, held)
        self._parts = {**self._parts, table: TableSource(kind, held, owner, name)}
        return self._parts[table]

    def _like(self, table: str) -> list[Any]:
        """Some of its items, to show of what types a row is."""
        part = self._parts.get(table)
        if not part or part.kind in ("document", "value"):
            return [part.held] if part else []
        items = part.held.values() if part.kind == "map" else part.held
        return [*islice(items, _EXAMPLES), *self._examples.get(table, ())]


def _is_same(part: TableSource, other: TableSource) -> bool:
    return part.held is other.held and part.kind == other.kind


def _read(part: TableSource) -> tuple[dict[str, Row], Listing | None]:
    if part.kind != "list":
        return keyed(part), None
    rows = as_rows(items := listed(part.held))
    listing = Listing(items, rows)
    return dict(zip(listing.keys, rows, strict=True)), listing


def _read_again(
    part: TableSource, rows: dict[str, Row], listing: Listing | None, places: Places
) -> tuple[dict[str, Row], Listing | None]:
    """The same as `_read`, for a table of which the reset has changed only those places."""
    if listing:
        fresh = dict(zip(map(id, listing.items), rows.values(), strict=True))
        items = listed(part.held)
        found = [
            (None if id(item) in places else fresh.get(id(item))) or as_row(item) for item in items
        ]
        listing = Listing(items, found)
        return dict(zip(listing.keys, found, strict=True)), listing
    if part.kind != "map" or not isinstance(part.held, dict):
        return _read(part)
    known = rows | {key: row for key, row in _entries(part.held, places).items() if row is not None}
    return {key: known[key] for key in map(key_text, part.held)}, None


def _entries(held: dict[Any, Any], places: Places) -> Found:
    if len(places) == 1 and (key := next(iter(places))) in held:
        return {key_text(key): as_row(held[key])}
    there = [key for key in places if key in held]
    if len(there) > 1:
        there = list(filter(places.__contains__, held))
    rows = zip(map(key_text, there), as_rows([held[key] for key in there]), strict=True)
    return {key_text(key): None for key in places if key not in held} | dict(rows)
