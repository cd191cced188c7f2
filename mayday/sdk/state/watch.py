"""Finds which parts of a user's objects have changed, and puts them back as they were.

Every container is a cell, with a shallow copy of what it held at the last look. There are three
ways to learn that it has changed, and each cell gets the cheapest that cannot miss:

- A dict in a large table, to which nothing else refers, is replaced by a `Telling`, which reports
  its own changes. Nobody can hold the dict that it replaced. A look costs nothing for these.
- Other dicts, lists, sets and objects are compared with their copies in one `==`, which skips
  members that are the very same objects. Lists never tell, since `heapq` would pass them by.
- Where `==` cannot be trusted, as when a user's class defines it, members are compared by identity.
"""

import copyreg
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from itertools import compress, repeat
from operator import attrgetter, call, is_, ne, setitem
from types import ModuleType, SimpleNamespace
from typing import Any, Self
from uuid import UUID

from msgspec import Struct
from yaml.representer import Representer, SafeRepresenter

LARGE = 32
"""From so many members on, a container's dicts tell of their changes."""
_SCALARS = frozenset((str, int, float, bool, type(None)))
_FROZEN = (str, int, float, bytes, Decimal, date, datetime, time, timedelta, UUID, Enum)
_SEQUENCES = (list, tuple, set, frozenset, deque, bytearray)
_ABSENT = object()
MOVED = object()
"""Among the places that changed in a sequence: it has not merely been added to."""


def is_record(value: Any) -> bool:
    """Whether it is a dataclass, a pydantic model or the like."""
    return _is_record_type(value.__class__)


@cache
def _is_record_type(kind: Any) -> bool:
    marks = hasattr(kind, "model_dump") or hasattr(kind, "__attrs_attrs__")
    return marks or is_dataclass(kind) or issubclass(kind, Struct | SimpleNamespace)


class Telling(dict[Any, Any]):
    """A dict that reports which of its keys are written. Its copies are plain dicts."""

    __slots__ = ("_cell",)
    _cell: "Cell"

    def _tell(self, keys: Iterable[Any]) -> None:
        if cell := getattr(self, "_cell", None):
            cell.told.setdefault(cell, {}).update(dict.fromkeys(keys))

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        self._tell((key,))

    def __delitem__(self, key: Any) -> None:
        super().__delitem__(key)
        self._tell((key,))

    def pop(self, key: Any, /, *default: Any) -> Any:
        self._tell((key,))
        return super().pop(key, *default)

    def popitem(self) -> tuple[Any, Any]:
        item = super().popitem()
        self._tell(item[:1])
        return item

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        self._tell((key,))
        return super().setdefault(key, default)

    def clear(self) -> None:
        self._tell(self)
        super().clear()

    def update(self, /, *others: Any, **named: Any) -> None:
        given = dict(*others, **named)
        self._tell(given)
        super().update(given)

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (), None, None, iter(self.items())


for _representer in (SafeRepresenter, Representer):  # a tool may answer in YAML
    _representer.add_representer(Telling, SafeRepresenter.represent_dict)


class Cell:
    __slots__ = ("held", "hidden", "large", "parents", "read", "seen", "told")

    def __init__(self, held: Any, read: Callable[[Any], Any], told: "Touched") -> None:
        self.held, self.read, self.told = held, read, told
        self.seen: Any = None
        self.parents: list[tuple[Cell, Any]] = []
        """Each holder, with its key there; in a sequence, its own id. It may since have left."""
        self.large = self.hidden = False


Touched = dict[Cell, dict[Any, None]]
"""For each cell, the places in it at or under which something has changed."""


class Watch:
    def __init__(self, root: Any) -> None:
        self._cells: dict[int, Cell] = {}
        self._told: Touched = {}
        self._telling, self._plain, self._objects = _Group(), _Group(), _Group()
        self._exact: dict[Cell, None] = {}
        self._first: dict[Cell, Any] = {}
        self._linked: list[Cell] = []
        self._add(root, None, None)
        self._sizes = [len(part) for part in self._growing()]
        self._linked.clear()

    def look(self, thorough: bool = False) -> dict[int, dict[Any, None]]:
        """By the id of each container that has changed at any depth, the places where it has.

        Code in C can write to a dict without its telling. A `thorough` look finds that too.
        """
        suspects = [*self._plain.differing(), *self._objects.differing()]
        suspects += [cell for cell in self._exact if not _identical(cell)]
        if thorough:
            suspects += self._telling.differing()
        if not (suspects or self._told):
            return {}
        touched = dict(self._told)
        self._told.clear()
        for cell, keys in touched.items():
            self._retake(cell, keys)
        for cell in dict.fromkeys(suspects):
            touched.setdefault(cell, {}).update(self._retake(cell, None))
        climbing = list(touched)
        for cell in climbing:
            for parent, place in cell.parents:
                if parent not in touched:
                    touched[parent] = {}
                    climbing.append(parent)
                touched[parent][place] = None
        return {id(cell.held): places for cell, places in touched.items()}

    def restore(self) -> None:
        """Put back, in place, all that the last look or a `Telling` has shown to have changed."""
        for cell in self._told:
            self._first.setdefault(cell, cell.seen.copy())
        self._told.clear()
        for cell in reversed(self._linked):
            cell.parents.pop()
        for part, size in zip(self._growing(), self._sizes, strict=True):
            while len(part) > size:
                gone = part.popitem() if isinstance(part, dict) else part.pop()
                if part is self._cells and isinstance(gone[1].held, Telling):
                    del gone[1].held._cell
        for cell, first in self._first.items():
            if id(cell.held) in self._cells:
                _refill(cell.seen, first)
                _put(cell)
        self._first.clear()
        self._linked.clear()

    def even_out(self) -> None:
        """Undo what `==` cannot see, such as a new order of keys, or 1.0 in the place of 1."""
        pairs = zip(self._plain.held, self._plain.seen, strict=True)
        for held, seen in pairs:
            if type(held) is list:
                held[:] = seen
            else:
                held.clear()
                held.update(seen)

    def _growing(self) -> list[Any]:
        groups = (self._telling, self._plain, self._objects)
        return [self._cells, self._exact, *(part for group in groups for part in group.parts)]

    def _add(self, value: Any, parent: Cell | None, place: Any) -> None:
        hidden = bool(parent and parent.hidden) or _is_private(parent, place)
        if not (cell := self._cells.get(id(value))):
            if not (read := _reader(value, any_object=not hidden)):
                return
            cell = self._cells[id(value)] = Cell(value, read, self._told)
            cell.large, cell.hidden = bool(parent and parent.large), hidden
            self._enrol(cell)
        if parent:
            cell.parents.append((parent, place))
            self._linked.append(cell)
            if type(value) not in (dict, list, Telling) or cell in self._exact:
                self._distrust(parent)

    def _enrol(self, cell: Cell) -> None:
        held = cell.held
        cell.seen = {} if cell.read is dict else set() if cell.read is set else []
        if isinstance(held, Telling) and not hasattr(held, "_cell"):
            held._cell = cell
            self._telling.add(cell)
        elif type(held) in (dict, list, set):
            self._plain.add(cell)
        elif cell.read not in (dict, list, set):
            self._objects.add(cell)
        elif not isinstance(held, tuple | frozenset):
            self._exact[cell] = None
        if cell.read is dict:
            self._take(cell)
        else:
            self._take_members(cell)

    def _retake(self, cell: Cell, keys: Iterable[Any] | None) -> dict[Any, None]:
        """Bring its copy up to date. Gives the keys that differed, where it has keys."""
        if cell not in self._first:
            self._first[cell] = cell.seen.copy()
        if cell.read is not dict:
            return {} if self._take_members(cell) else {MOVED: None}
        held, seen = cell.held, cell.seen
        if keys is None:
            keys = [key for key in seen if key not in held]
            keys += [key for key, item in held.items() if seen.get(key, _ABSENT) is not item]
        self._take(cell, keys)
        return dict.fromkeys(keys)

    def _take(self, cell: Cell, keys: Iterable[Any] | None = None) -> None:
        held, seen = cell.held, cell.seen
        cell.large = cell.large or len(held) >= LARGE
        if keys is None and _SCALARS.issuperset(map(type, held.values())):
            seen.update(held)
            return
        for key in list(held if keys is None else keys):
            if key not in held:
                seen.pop(key, None)
            elif seen.get(key, _ABSENT) is not held[key]:
                _make_telling(cell, key)
                seen[key] = held[key]
                self._meet(held[key], cell, key)

    def _take_members(self, cell: Cell) -> bool:
        """Of a sequence, a set or an object. Says whether it is a list that has only grown."""
        held, seen, kept = cell.held, cell.seen, 0
        grown = type(held) is list and len(held) >= len(seen)
        if grown and (
            all(map(is_, held, seen)) if cell in self._exact else held[: len(seen)] == seen
        ):
            kept = len(seen)
        else:
            grown = False
        if type(held) is list:
            cell.large = cell.large or len(held) >= LARGE
            for index in range(kept, len(held)):
                _make_telling(cell, index)
        new, known = (held[kept:], set()) if grown else (cell.read(held), set(map(id, seen)))
        if grown:
            seen += new
        else:
            _refill(seen, new)
        places = map(id, new) if cell.read in (list, set) else _slots(held.__class__)
        for place, item in zip(places, new, strict=True):
            if id(item) not in known:
                self._meet(item, cell, place)
        return grown

    def _meet(self, item: Any, parent: Cell, place: Any) -> None:
        if type(item) in _SCALARS:
            return
        if not isinstance(item, _FROZEN):
            self._add(item, parent, place)
        elif not isinstance(parent.held, Telling):
            self._exact[parent] = None  # 1.0 and 1.00 are equal decimals, and are written apart

    def _distrust(self, cell: Cell) -> None:
        """An object's `==` may overlook a field, and so may that of whatever holds it."""
        climbing = [cell]
        for one in climbing:
            if one not in self._exact:
                if not isinstance(one.held, Telling):
                    self._exact[one] = None
                climbing += [parent for parent, _ in one.parents if parent not in climbing]


class _Group:
    """Cells that one `==` compares with their copies."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.held: list[Any] = []
        self.seen: list[Any] = []
        self._readers: list[Callable[[Any], Any]] = []
        self.parts = (self.cells, self.held, self.seen, self._readers)

    def add(self, cell: Cell) -> None:
        self.cells.append(cell)
        self.held.append(cell.held)
        self.seen.append(cell.seen)
        if cell.read not in (dict, list, set):
            self._readers.append(cell.read)

    def differing(self) -> Iterable[Cell]:
        now = list(map(call, self._readers, self.held)) if self._readers else self.held
        return () if now == self.seen else compress(self.cells, map(ne, now, self.seen))


def _holders(container: Any, place: Any) -> int:
    return sys.getrefcount(container[place])


_ALONE = _holders([{}], 0)


def _make_telling(parent: Cell, place: Any) -> None:
    held = parent.held
    if type(held[place]) is not dict or not (parent.large or len(held[place]) >= LARGE):
        return
    plain = type(held) in (dict, list) or isinstance(held, Telling)
    if plain and _holders(held, place) == _ALONE:
        put: Any = setitem if type(held) is list else dict.__setitem__
        put(held, place, Telling(held[place]))


def _is_private(parent: Cell | None, place: Any) -> bool:
    """What an object keeps to itself may be a client or a lock, which must be left alone."""
    if not parent or not isinstance(place, str) or not place.startswith("_"):
        return False
    if parent.read is dict:
        return any(key == "__dict__" for _, key in parent.parents) or parent.hidden
    return place not in ("__dict__", "__pydantic_extra__")


def _reader(value: Any, any_object: bool) -> Callable[[Any], Any] | None:
    if isinstance(value, dict) or (isinstance(value, Mapping) and not hasattr(value, "__dict__")):
        return dict
    if isinstance(value, _SEQUENCES):
        return set if type(value) is set else list
    if is_record(value) or (any_object and not (callable(value) or isinstance(value, ModuleType))):
        return _attributes(value.__class__) if _slots(value.__class__) else None
    return None


@cache
def _slots(kind: Any) -> tuple[str, ...]:
    names = getattr(kind, "__struct_fields__", None) or copyreg._slotnames(kind)  # type: ignore[attr-defined]
    return (*(["__dict__"] if kind.__dictoffset__ else []), *names)


@cache
def _attributes(kind: Any) -> Callable[[Any], list[Any]]:
    names = _slots(kind)
    getter = attrgetter(*names, names[0])

    def read(value: Any) -> list[Any]:
        try:
            return list(getter(value)[:-1])
        except AttributeError:
            return list(map(getattr, repeat(value), names, repeat(_ABSENT)))

    return read


def _identical(cell: Cell) -> bool:
    held, seen = cell.held, cell.seen
    if cell.read is dict:
        found = map(seen.get, held, repeat(_ABSENT))
        return len(held) == len(seen) and all(map(is_, found, held.values()))
    if cell.read is set:
        return bool(held == seen)
    now = held if cell.read is list else cell.read(held)
    return len(now) == len(seen) and all(map(is_, now, seen))


def _refill(container: Any, members: Any) -> None:
    container.clear()
    (container.update if isinstance(container, MutableMapping | set) else container.extend)(members)


def _put(cell: Cell) -> None:
    held, seen = cell.held, cell.seen
    if isinstance(held, Telling):
        dict.clear(held)
        dict.update(held, seen)
    elif cell.read in (dict, list, set):
        if hasattr(held, "clear"):
            _refill(held, seen)
    else:
        for name, was, now in zip(_slots(held.__class__), seen, cell.read(held), strict=True):
            if was is _ABSENT and now is not was:
                delattr(held, name)
            elif now is not was:
                (setattr if isinstance(held, Struct) else object.__setattr__)(held, name, was)
