"""Keys the rows of a list so that each keeps its key when others come, go or move."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress, count
from typing import Any

from mayday.core.calls import Row
from mayday.sdk.state.keeper import Found, as_row, as_rows, content, numbered

Lookup = Callable[[str], Row | None]
Differ = Callable[[Any, Any], bool]


class Listing:
    """A row's key is its `id`. Without one it is a number: its place at the start, or the next."""

    def __init__(self, items: Sequence[Any], rows: Sequence[Row]) -> None:
        ids = map(_id, rows)
        self.items = list(items)
        self.keys = numbered([str(n) if i is None else i for n, i in enumerate(ids, 1)])
        self._last = len(rows)
        self._first_places = dict(zip(map(id, self.items), count()))
        self._later_places: dict[int, int] = {}
        self.moved = len(self._first_places) < len(self.items)
        """Whether those two fail to give each item's one place."""

    def copy(self) -> "Listing":
        other = object.__new__(Listing)
        vars(other).update(vars(self))
        other.items, other.keys = self.items.copy(), self.keys.copy()
        other._later_places = self._later_places.copy()
        return other

    def update(
        self, items: Sequence[Any], stale: Collection[Any], known: Lookup, differ: Differ | None
    ) -> Found:
        """The rows that may have changed, given the items as they now are.

        `stale` has the ids of those that changed within. With no `differ`, none has left or moved.
        """
        old = self.items
        if not (differ or stale) and len(items) == len(old) + 1:
            return self._appended(items[-1], known)
        head, tail = _shared_ends(old, items, differ) if differ else (len(old), 0)
        between = slice(head, len(old) - tail)
        was = dict(zip(self.keys[between], old[between], strict=True))
        new = list(items[head : len(items) - tail])
        rows, keys = _matched(was, new, stale, known)
        old[between], self.keys[between] = new, keys
        self.moved |= bool(was or tail)
        for place, item in enumerate(new, head):
            self._place(item, place)
        changed = dict(enumerate(rows, head))
        for place in self._places(stale):
            if place not in changed:
                changed[place] = as_row(old[place])
        return self._keyed(sorted(changed.items()), was, known)

    def _appended(self, item: Any, known: Lookup) -> Found:
        """The short way for the commonest change."""
        row = as_row(item)
        self._place(item, len(self.items))
        self.items.append(item)
        self.keys.append(key := self._free(row, {}, known))
        return {key: row}

    def _place(self, item: Any, place: int) -> None:
        self.moved |= id(item) in self._first_places or id(item) in self._later_places
        self._later_places[id(item)] = place

    def _places(self, ids: Collection[Any]) -> Iterable[int]:
        if ids and self.moved:
            return compress(count(), map(ids.__contains__, map(id, self.items)))
        places = (self._first_places.get(one, self._later_places.get(one)) for one in ids)
        return [place for place in places if place is not None]

    def _keyed(self, changed: list[tuple[int, Row]], left: Iterable[str], known: Lookup) -> Found:
        keys = self.keys
        found: dict[str, Row | None] = dict.fromkeys(left)
        for place, row in changed:
            if not keys[place]:
                continue
            if _id(row) == _id(known(keys[place]) or {}):
                found[keys[place]] = row
            else:  # a row whose id has changed is another row
                found[keys[place]], keys[place] = None, ""
        for place, row in changed:
            key = keys[place] = keys[place] or self._free(row, found, known)
            found.pop(key, None)  # so that they end up in the order of the list
            found[key] = row
        return found

    def _free(self, row: Row, found: Found, known: Lookup) -> str:
        stem = _id(row)
        if not stem:
            self._last += 1
            stem = str(self._last)
        key, repeats = stem, 1
        while (found[key] if key in found else known(key)) is not None:
            repeats += 1
            key = f"{stem}#{repeats}"
        return key


def _shared_ends(old: Sequence[Any], new: Sequence[Any], differ: Differ) -> tuple[int, int]:
    """How many items the two have in common at their starts, and then at their ends."""
    shorter = min(len(old), len(new))
    head = next(compress(count(), map(differ, old, new)), shorter)
    tail = next(compress(count(), map(differ, reversed(old), reversed(new))), shorter)
    return head, min(tail, shorter - head)


def _matched(
    was: dict[str, Any], new: list[Any], stale: Collection[Any], known: Lookup
) -> tuple[list[Row], list[str]]:
    """For each new item its row, and the key of the old row that it is, or else no key."""
    keys, left = [""] * len(new), dict(was)
    if not was:
        return as_rows(new), keys

    def pair(old_mark: Callable[[str], Any], new_mark: Callable[[int], Any]) -> None:
        waiting: dict[Any, deque[str]] = {}
        for key in left:
            waiting.setdefault(old_mark(key), deque()).append(key)
        for place in range(len(new)) if left else ():
            if not keys[place] and (mark := new_mark(place)) and waiting.get(mark):
                keys[place] = waiting[mark].popleft()
                del left[keys[place]]

    pair(lambda key: id(was[key]), lambda place: id(new[place]))
    rows = [
        (known(key) if key and id(item) not in stale else None) or as_row(item)
        for key, item in zip(keys, new, strict=True)
    ]
    pair(lambda key: content(known(key)), lambda place: content(rows[place]))
    pair(lambda key: _id(known(key) or {}), lambda place: _id(rows[place]))
    if len(was) == len(new):  # a row that was put in the place of another is that row, changed
        pair({key: place for place, key in enumerate(was, 1)}.get, lambda place: place + 1)
    return rows, keys


def _id(row: Row) -> str | None:
    return None if row.get("id") in (None, "") else str(row["id"])
