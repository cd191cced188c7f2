"""Breaks a run's changes down into edits: a record added or deleted, or one field set.

A record is a row, or an item of a list or a mapping inside one. Each is followed through the run,
so that an edit does not depend on where other writes have put its record.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import Literal, NamedTuple

from msgspec import json

from mayday.core.calls import Json
from mayday.core.paths import EACH_ITEM, EACH_VALUE, joined
from mayday.core.trace import Change, Effect

Verb = Literal["adds", "deletes", "sets"]
Chosen = Callable[[str, str, Effect], bool]
"""Whether the caller chose a new key, and not the server: from its table, itself and its write."""
Gathering = Mapping[str, Collection[str]]
"""By table, the fields of a new row that several writes add to, whichever of them opens it."""

encoded = json.Encoder(order="sorted").encode


@dataclass(eq=False, slots=True)
class TouchedRecord:
    table: str
    key: str | None
    """None for an item of a list."""
    first: Json
    """What it held when the run first met it."""
    made: bool
    """Whether it is new in this run, so that only its content says which it is."""
    parent: "TouchedRecord | None" = None
    place: str = ""
    """Where it lies in its parent."""
    path: str = ""
    """Where it lies in its row, as a field path."""
    shared: bool = False
    """Whether it was opened for many writes, and so belongs to none of them."""
    lists: dict[str, list["TouchedRecord"]] = field(default_factory=dict)
    entries: dict[tuple[str, str], "TouchedRecord"] = field(default_factory=dict)

    @property
    def row(self) -> "TouchedRecord":
        return self.parent.row if self.parent else self


class RecordEdit(NamedTuple):
    verb: Verb
    record: TouchedRecord
    place: str
    """The field inside the record; empty where the whole record is meant."""
    path: str
    before: Json
    after: Json


class Edited(NamedTuple):
    effect: Effect
    edits: list[RecordEdit]
    rows: list[tuple[TouchedRecord, Change]]


def edited(
    effects: Iterable[Effect], chosen: Chosen, gathering: Gathering = MappingProxyType({})
) -> Iterator[Edited]:
    """The agent's edits in each effect. Other authors' changes only move the records along."""
    known: dict[tuple[str, str], TouchedRecord] = {}
    for effect in effects:
        walk, rows = _Walk(effect, chosen, gathering), []
        for change in effect.changes:
            so_far = len(walk.edits)
            row = walk.row(change, known)
            if change.author == "agent":
                rows.append((row, change))
            else:
                del walk.edits[so_far:]
        yield Edited(effect, walk.edits, rows)


@lru_cache(maxsize=4096)
def is_open_key(key: str) -> bool:
    """Whether a key of a mapping looks like an id, and not like the name of a field."""
    return any(map(str.isdigit, key))


def inside(path: str, key: str) -> str:
    return path + EACH_VALUE if path and is_open_key(key) else joined(path, key)


class _Walk:
    def __init__(self, effect: Effect, chosen: Chosen, gathering: Gathering) -> None:
        self._effect, self._chosen, self._gathering = effect, chosen, gathering
        self.edits: list[RecordEdit] = []

    def row(self, change: Change, known: dict[tuple[str, str], TouchedRecord]) -> TouchedRecord:
        table, key, before, after = change.table, change.key, change.before, change.after
        if before is None:
            made = not self._chosen(table, key, self._effect)
            first = after
            if made and (gathered := self._gathering.get(table)):
                first = {name: v for name, v in (after or {}).items() if name not in gathered}
            row = known[table, key] = TouchedRecord(
                table, key, first, made, shared=first is not after
            )
            self.edits.append(RecordEdit("adds", row, "", "", None, first if made else None))
            # Whichever write comes first makes such a row, so its fields count one by one.
            self._differ(row, "", "", first if made else {}, after)
            return row
        row = known.setdefault((table, key), TouchedRecord(table, key, before, made=False))
        if after is None:
            self.edits.append(RecordEdit("deletes", row, "", "", before, None))
        else:
            self._differ(row, "", "", before, after)
        return row

    def _differ(
        self, record: TouchedRecord, place: str, path: str, before: Json, after: Json
    ) -> None:
        if before == after:
            return
        count = len(self.edits)
        if _both(dict, before, after):
            old, new = before or {}, after or {}
            for key in {**old, **new}:
                if old.get(key) != new.get(key):
                    self._entry(record, place, path, key, old.get(key), new.get(key))
        elif _both(list, before, after):
            self._items(record, place, path, before or [], after or [])
        if len(self.edits) == count and (before or after or not _is_nested(before, after)):
            self.edits.append(RecordEdit("sets", record, place, path, before, after))

    def _entry(
        self, record: TouchedRecord, place: str, path: str, key: str, before: Json, after: Json
    ) -> None:
        at = inside(path, key)
        own = record.entries.get((place, key))
        is_open = bool(place) and is_open_key(key)
        has_id = isinstance(after, dict) and "id" in after
        if is_open and before is None and (has_id or not self._chosen("", key, self._effect)):
            own = TouchedRecord(record.table, key, after, True, record, place, at)
            record.entries[place, key] = own
            self.edits.append(RecordEdit("adds", own, "", at, None, after))
        elif own and after is None:
            self.edits.append(
                RecordEdit("deletes", record.entries.pop((place, key)), "", at, before, None)
            )
        elif own:
            self._differ(own, "", at, before, after)
        else:
            self._differ(record, joined(place, key), at, before, after)

    def _items(
        self, record: TouchedRecord, place: str, path: str, before: list[Json], after: list[Json]
    ) -> None:
        def item(value: Json, made: bool) -> TouchedRecord:
            return TouchedRecord(record.table, None, value, made, record, place, path + EACH_ITEM)

        held = record.lists.get(place)
        if held is None or len(held) != len(before):
            held = [item(value, made=False) for value in before]
        kept = len(before) if after[: len(before)] == before else 0
        came_from = _origins(before[kept:], after[kept:])
        now = held[:kept]
        for value, origin in zip(after[kept:], came_from, strict=True):
            now.append(one := item(value, made=True) if origin is None else held[origin])
            if origin is None:
                self.edits.append(RecordEdit("adds", one, "", one.path, None, value))
            else:
                self._differ(one, "", one.path, before[origin], value)
        for gone in sorted({*range(kept, len(before))} - {*came_from}):
            self.edits.append(
                RecordEdit("deletes", held[gone], "", held[gone].path, before[gone], None)
            )
        record.lists[place] = now


def _origins(before: list[Json], after: list[Json]) -> list[int | None]:
    """For each item of a list, the place that it had before, or None if it is new."""
    unclaimed: dict[bytes, list[int | None]] = {}
    for place in reversed(range(len(before))):
        unclaimed.setdefault(encoded(before[place]), []).append(place)
    if len(before) == len(after) and sum(a != b for a, b in zip(before, after, strict=True)) == 1:
        origins = [n if before[n] == value else None for n, value in enumerate(after)]
    else:
        origins = [(unclaimed.get(encoded(value)) or [None]).pop() for value in after]
    left: dict[bytes, list[int | None]] = {}
    for place in sorted({*range(len(before))} - {*origins}, reverse=True):
        if isinstance(before[place], dict):
            left.setdefault(encoded(before[place].get("id")), []).append(place)
    for place, value in enumerate(after):
        if origins[place] is None and isinstance(value, dict):
            origins[place] = (left.get(encoded(value.get("id"))) or [None]).pop()
    return origins


def _both(kind: type, before: Json, after: Json) -> bool:
    return all(value is None or isinstance(value, kind) for value in (before, after))


def _is_nested(before: Json, after: Json) -> bool:
    return isinstance(before, dict | list) or isinstance(after, dict | list)
