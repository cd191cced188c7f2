"""Finds which parts of a user's objects have changed, and puts them back as they were.

Every container is a cell, with a shallow copy of what it held at the last look. There are three
ways to learn that it has changed, and each cell gets the cheapest that cannot miss:

- A dict in a large table, to which nothing else refers, is replaced by a `Telling`, which reports
  its own changes. Nobody can hold the dict that it replaced. A look costs nothing for these.
- Other dicts, lists, sets and objects are compared with their copies in one `==`, which skips
  members that are the very same objects. Lists never tell, since `heapq` would pass them by.
- Where `==` cannot be trusted, as when a user's class defines it, members are compared by identity.
"""

import sys
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import compress
from operator import call, is_, ne, setitem
from typing import Any
from uuid import UUID

from mayday.sdk.state.cells import (
    ABSENT,
    Telling,
    Touched,
    WatchedCell,
    is_identical,
    put_back,
    reader,
    refill,
    slots_of,
    unknowable,
)
from mayday.sdk.state.sources import Sources

LARGE = 32
"""From so many members on, a container's dicts tell of their changes."""
_LONG = 200
_SCALARS = frozenset((str, int, float, bool, type(None)))
_FROZEN = (str, int, float, bytes, Decimal, date, datetime, time, timedelta, UUID, Enum)
MOVED = object()
"""Among the places that changed in a sequence: it has not merely been added to."""


class Watch:
    def __init__(self, root: Any) -> None:
        self._cells: dict[int, WatchedCell] = {}
        self._told: Touched = {}
        self._telling, self._plain, self._objects = _Group(), _Group(), _Group()
        self._long = _Group()
        """Apart from the plain ones, which are compared twice when one of them has changed."""
        self._groups = (self._telling, self._plain, self._objects, self._long)
        self._exact: dict[WatchedCell, None] = {}
        self._first: dict[WatchedCell, Any] = {}
        self._linked: list[WatchedCell] = []
        self.changed: list[int] = []
        """The ids of the containers that had themselves changed at the last look that found any."""
        self._add(root, None, None)
        self.sources = Sources(self._cells.values())
        self._first_cells, self._first_exact = len(self._cells), len(self._exact)
        for group in self._groups:
            group.first_size = len(group.cells)
        self._linked.clear()

    def look(self, thorough: bool = False) -> dict[int, dict[Any, None]]:
        """By the id of each container that has changed at any depth, the places where it has.

        Code in C can write to a dict without its telling. A `thorough` look finds that too.
        """
        plain, told = self._plain, self._told
        suspects = [] if plain.held == plain.seen else plain.differing()
        if self._long.cells:
            suspects += self._long.differing()
        if self._exact or self._objects.cells:
            suspects += self._objects.differing()
            suspects += [cell for cell in self._exact if not is_identical(cell)]
        if thorough and self._telling.held != self._telling.seen:
            suspects += self._telling.differing()
        if not (suspects or told):
            return {}
        touched = told.copy()
        told.clear()
        for cell, keys in touched.items():
            self._retake(cell, keys)
        for cell in dict.fromkeys(suspects):
            touched[cell] = touched.get(cell, {}) | self._retake(cell, None)
        climbing = list(touched)
        self.changed = [id(cell.held) for cell in climbing]
        for cell in climbing:
            for parent, place in cell.parents:
                if parent in touched:
                    touched[parent][place] = None
                else:
                    touched[parent] = {place: None}
                    climbing.append(parent)
        return {id(cell.held): places for cell, places in touched.items()}

    def restore(self) -> None:
        """Put back, in place, all that has changed."""
        self.look()
        if not self._first:
            return
        for cell in reversed(self._linked):
            cell.parents.pop()
        for group in self._groups:
            group.forget_later()
        for _ in range(len(self._exact) - self._first_exact):
            self._exact.popitem()
        for _ in range(len(self._cells) - self._first_cells):
            _, cell = self._cells.popitem()
            if isinstance(cell.held, Telling) and cell.held._cell is cell:
                del cell.held._cell
        for cell, first in self._first.items():
            if id(cell.held) in self._cells:
                refill(cell.seen, first)
                put_back(cell)
        self._first.clear()
        self._linked.clear()

    def even_out(self) -> None:
        """Undo what `==` cannot see, such as a new order of keys, or 1.0 in the place of 1."""
        for cell in self._plain.cells + self._long.cells:
            held, seen = cell.held, cell.seen
            if type(held) is list:
                held[:] = seen
            else:
                held.clear()
                held.update(seen)

    def _add(self, value: Any, parent: WatchedCell | None, place: Any) -> None:
        kind = type(value)
        usual = kind is dict or kind is list
        if not (cell := self._cells.get(id(value))):
            hidden = bool(parent and (parent.hidden or _is_private(parent, place)))
            if not (read := kind if usual else reader(value, any_object=not hidden)):
                return
            cell = self._cells[id(value)] = WatchedCell(value, read, self._told, parent, hidden)
            cell.named = place == "__dict__"
            if usual:
                (self._long if len(value) >= _LONG else self._plain).add(cell)
            else:
                self._enrol(cell)
            if read is dict:
                self._take(cell)
            else:
                self._take_members(cell)
        if parent:
            cell.parents.append((parent, place))
            self._linked.append(cell)
            if not (usual or kind is Telling) or cell in self._exact:
                self._distrust(parent)

    def _enrol(self, cell: WatchedCell) -> None:
        held = cell.held
        if isinstance(held, Telling) and not hasattr(held, "_cell"):
            held._cell = cell
            self._telling.add(cell)
        elif type(held) is set:
            self._plain.add(cell)
        elif cell.read not in (dict, list):
            self._objects.add(cell)
            self._objects.readers.append(cell.read)
        elif not isinstance(held, tuple | frozenset):
            self._exact[cell] = None

    def _retake(self, cell: WatchedCell, keys: Iterable[Any] | None) -> dict[Any, None]:
        """Bring its copy up to date. Gives the places at which it differed."""
        if cell not in self._first:
            self._first[cell] = cell.seen.copy()
        if cell.read is not dict:
            return self._take_members(cell)
        held, seen = cell.held, cell.seen
        if keys is None:
            keys = [key for key in seen if key not in held]
            keys += [key for key, item in held.items() if seen.get(key, ABSENT) is not item]
        self._take(cell, keys)
        return dict.fromkeys(keys)

    def _take(self, cell: WatchedCell, keys: Iterable[Any] | None = None) -> None:
        held, seen = cell.held, cell.seen
        for key in list(held) if keys is None else keys:
            if key not in held:
                seen.pop(key, None)
            elif type(held[key]) in _SCALARS:
                seen[key] = held[key]
            elif seen.get(key) is not held[key]:
                _make_telling(cell, key)
                seen[key] = held[key]
                self._meet(held[key], cell, key)

    def _take_members(self, cell: WatchedCell) -> dict[Any, None]:
        """Of a sequence, a set or an object. A list that has only grown gives no places."""
        held, seen, kept = cell.held, cell.seen, len(cell.seen)
        if cell.read is unknowable:
            return {MOVED: None}
        if type(held) is list and len(held) >= kept:
            exact = cell in self._exact
            if not kept or (all(map(is_, held, seen)) if exact else held[:kept] == seen):
                for index in range(kept, len(held)):
                    if type(held[index]) not in _SCALARS:
                        _make_telling(cell, index)
                        self._meet(held[index], cell, id(held[index]))
                seen += held[kept:]
                return {}
        for index in range(len(held)) if type(held) is list else ():
            _make_telling(cell, index)
        members, known = cell.read(held), set(map(id, seen))
        refill(seen, members)
        places = map(id, members) if cell.read in (list, set) else slots_of(held.__class__)
        new = {p: item for p, item in zip(places, members, strict=True) if id(item) not in known}
        for place, item in new.items():
            self._meet(item, cell, place)
        return dict.fromkeys([MOVED, *new])

    def _meet(self, item: Any, parent: WatchedCell, place: Any) -> None:
        if type(item) in _SCALARS:
            return
        if type(item) in (dict, list) or not isinstance(item, _FROZEN):
            self._add(item, parent, place)
        elif not isinstance(parent.held, Telling):
            self._exact[parent] = None  # 1.0 and 1.00 are equal decimals, and are written apart

    def _distrust(self, cell: WatchedCell) -> None:
        """An object's `==` may overlook a field, and so may that of whatever holds it."""
        climbing, met = [cell], {cell}
        for one in climbing:
            if not isinstance(one.held, Telling):
                self._exact[one] = None
            climbing += (higher := {parent for parent, _ in one.parents} - met)
            met |= higher


class _Group:
    """Cells that one `==` compares with their copies."""

    def __init__(self) -> None:
        self.cells: list[WatchedCell] = []
        self.held: list[Any] = []
        self.seen: list[Any] = []
        self.readers: list[Callable[[Any], Any]] = []
        self.first_size = 0

    def add(self, cell: WatchedCell) -> None:
        self.cells.append(cell)
        self.held.append(cell.held)
        self.seen.append(cell.seen)

    def differing(self) -> list[WatchedCell]:
        now = map(call, self.readers, self.held) if self.readers else self.held
        return list(compress(self.cells, map(ne, now, self.seen)))

    def forget_later(self) -> None:
        for part in (self.cells, self.held, self.seen, self.readers):
            del part[self.first_size :]


def _holders(container: Any, place: Any) -> int:
    return sys.getrefcount(container[place])


_ALONE = _holders([{}], 0)


def _make_telling(parent: WatchedCell, place: Any) -> None:
    held = parent.held
    parent.large = parent.large or len(held) >= LARGE
    if type(held[place]) is not dict or not (parent.large or len(held[place]) >= LARGE):
        return
    plain = type(held) in (dict, list) or isinstance(held, Telling)
    if plain and _holders(held, place) == _ALONE:
        put: Any = setitem if type(held) is list else dict.__setitem__
        put(held, place, Telling(held[place]))


def _is_private(parent: WatchedCell, place: Any) -> bool:
    """What an object keeps to itself may be a client or a lock, which must be left alone."""
    if not isinstance(place, str) or not place.startswith("_"):
        return False
    if parent.read is dict:
        return parent.named
    return place not in ("__dict__", "__pydantic_extra__")
