"""A reply taken apart into its rows, fields and lists, at any depth, for faults to edit."""

from collections.abc import Iterator
from typing import NamedTuple

from mayday.core import paths
from mayday.core.calls import Json, Row, listed
from mayday.core.shapes import is_open, with_replies
from mayday.core.tools import BARE, Field, Tool


class FieldPlace(NamedTuple):
    """One field of one record. `path` leads to it from the top of the reply."""

    path: str
    spec: Field
    record: Row
    name: str

    @property
    def value(self) -> Json:
        return self.record.get(self.name)


class ShownRow(NamedTuple):
    id: str | None
    places: list[FieldPlace]
    """Every field in it, nested ones too."""


class Item(NamedTuple):
    """One item of a list or a map."""

    id: str | None
    path: str
    holder: Json
    at: int | str


class Shown:
    """Edits change the value that it is given. What its tool leaves open is read off the value."""

    def __init__(self, tool: Tool, value: Json) -> None:
        self.tool = with_replies(tool, [value]) if is_open(tool) else tool
        self._top = self.tool.opened(value)
        self._is_bare = self._top is not value
        self._lines: list[str] | None = None

    def value(self) -> Json:
        if self._lines is not None and self._lines != self._top[BARE].split("\n"):
            return "\n".join(self._lines)
        return self._top.get(BARE) if self._is_bare else self._top

    def rows(self) -> list[ShownRow]:
        """As the tool lists them, without the envelope."""
        if not isinstance(self._top, dict):
            return []
        tool = self.tool
        rows = [self.whole()] if tool.shows or not tool.lists else []
        for path, spec in tool.lists.items():
            held = paths.value_at(self._top, path)
            for key, row in _entries(spec, held):
                if isinstance(row, dict):
                    id_ = spec.id_of(row) or (key if isinstance(key, str) else None)
                    rows.append(ShownRow(id_, list(_places(spec, row, _each(path, spec)))))
        return rows

    def whole(self) -> ShownRow:
        if not isinstance(self._top, dict):
            return ShownRow(None, [])
        record = self.tool.record
        return ShownRow(record.id_of(self._top), list(_places(record, self._top, "")))

    def items(self) -> list[Item]:
        """Those of every list and map, of rows or of plain values; or the lines of a text."""
        if self._is_bare and isinstance(text := self._top[BARE], str):
            self._lines = lines = self._lines or text.split("\n")
            found = [Item(None, BARE, lines, at) for at, line in enumerate(lines) if line.strip()]
            return found if len(found) > 1 else []
        return [
            Item(_id(place.spec, at, item), place.path, place.value, at)
            for place in self.whole().places
            if place.spec.many or place.spec.type in ("rows", "map")
            for at, item in _entries(place.spec, place.value)
        ]


def described_paths(spec: Field, at: str = "") -> Iterator[tuple[str, Field]]:
    """Every field of a description by its path, with those that hold others."""
    for name, inner in spec.fields.items():
        yield (path := paths.joined(at, name)), inner
        yield from described_paths(inner, _each(path, inner))


def _places(spec: Field, record: Row, at: str) -> Iterator[FieldPlace]:
    for name, inner in spec.fields.items():
        path, value = paths.joined(at, name), record.get(name)
        yield FieldPlace(path, inner, record, name)
        if inner.type == "record" and isinstance(value, dict):
            yield from _places(inner, value, path)
        elif inner.fields:
            for key, row in _entries(inner, value):
                if isinstance(row, dict):
                    yield from _places(inner, row, _each(path, inner))
                elif BARE in inner.fields and isinstance(key, str) and isinstance(value, dict):
                    yield FieldPlace(_each(path, inner), inner.fields[BARE], value, key)


def _each(path: str, spec: Field) -> str:
    return path + {"rows": paths.EACH_ITEM, "map": paths.EACH_VALUE}.get(spec.type, "")


def _entries(spec: Field, held: Json) -> list[tuple[int | str, Json]]:
    if spec.type == "map" and isinstance(held, dict):
        return list(held.items())
    return list(enumerate(listed(held))) if isinstance(held, list) else []


def _id(spec: Field, at: int | str, item: Json) -> str | None:
    if isinstance(item, dict) and (found := spec.id_of(item)):
        return found
    if isinstance(at, str):
        return at
    return None if isinstance(item, dict | list) else str(item)
