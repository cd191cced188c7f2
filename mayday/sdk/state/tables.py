"""Which tables a user's objects make."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mayday.core.calls import Row
from mayday.sdk.state.cells import is_machinery, is_record, members
from mayday.sdk.state.keeper import VALUE, as_rows, content, key_text

LISTS = (list, tuple, set, frozenset, deque)
_MOST_FIELDS = 64
_MOST_DEPTH = 8


@dataclass(slots=True)
class TableSource:
    """What one table is made from."""

    kind: Literal["map", "list", "document", "value"]
    held: Any
    owner: Any
    name: Any
    """Its key or attribute in `owner`."""
    above: tuple[Any, ...] = ()
    """The documents that it lies in."""
    own: dict[Any, Any] | None = None
    """Of a document, the members that are not tables themselves. They make its one row."""


def parts_of(root: Any, documents: dict[str, bool]) -> dict[str, TableSource]:
    """By table. `documents` remembers which dicts are documents, so that none changes its kind."""
    parts: dict[str, TableSource] = {}
    for name, held in members(root).items():
        if is_machinery(held):
            continue
        parts.update(_parts(key_text(name), TableSource("value", held, root, name), documents))
    return parts


def frame_of(root: Any, parts: Mapping[str, TableSource]) -> set[int]:
    """The ids of the containers that hold the tables. Until one changes, the parts stay."""
    held = [root, *(one for part in parts.values() for one in part.above)]
    held += [part.held for part in parts.values() if part.kind == "document"]
    inner = (
        getattr(one, name, None) for one in held for name in ("__dict__", "__pydantic_extra__")
    )
    return {*map(id, held), *map(id, inner)}


def _parts(
    path: str, part: TableSource, documents: dict[str, bool]
) -> Iterator[tuple[str, TableSource]]:
    held = part.held
    if isinstance(held, LISTS):
        part.kind = "list"
    elif isinstance(held, Mapping):
        if path not in documents:  # a dict in a field of a model is a map by declaration
            documents[path] = isinstance(part.owner, Mapping) and _is_document(held)
        part.kind = "document" if documents[path] else "map"
    elif is_record(held):
        part.kind = "document"
    if part.kind != "document":
        yield path, part
        return
    every = members(held)
    deep = path.count(".") >= _MOST_DEPTH
    inner = {} if deep else {name: item for name, item in every.items() if _is_nested(item)}
    part.own = {name: item for name, item in every.items() if name not in inner}
    if part.own or not inner:
        yield path, part
    for name, item in inner.items():
        nested = TableSource("value", item, held, name, (*part.above, held))
        yield from _parts(f"{path}.{key_text(name)}", nested, documents)


def _is_nested(item: Any) -> bool:
    return isinstance(item, (*LISTS, Mapping)) or is_record(item)


def _is_document(held: Mapping[Any, Any], depth: int = 0) -> bool:
    """Whether its keys are fields, of which some hold records, and not the keys of rows."""
    if len(held) > _MOST_FIELDS or not all(type(k) is str and k.isidentifier() for k in held):
        return False
    items = list(held.values())
    lists = [item for item in items if isinstance(item, list)]
    maps = [item for item in items if isinstance(item, Mapping) or is_record(item)]
    if any(not rows or isinstance(rows[0], Mapping) or is_record(rows[0]) for rows in lists):
        return len(lists) < len(items) or all(map(_is_field, held))
    if len(maps) in (0, len(items)) or depth >= _MOST_DEPTH:
        return False
    if any(_is_nested(item) and not _is_field(name) for name, item in held.items()):
        return False
    return any(_is_document(members(item), depth + 1) or _is_table(members(item)) for item in maps)


def _is_field(name: str) -> bool:
    return name[0].islower() and not any(map(str.isdigit, name))


def _is_table(held: Mapping[Any, Any]) -> bool:
    return bool(held) and all(isinstance(row, Mapping) or is_record(row) for row in held.values())


def listed(held: Any) -> Sequence[Any]:
    if isinstance(held, set | frozenset):
        return sorted(held, key=lambda item: content(as_rows([item])))
    return held if isinstance(held, list) else list(held)


def keyed(part: TableSource) -> dict[str, Row]:
    """All the rows of a table that is no list."""
    if part.kind == "map":
        return dict(zip(map(key_text, part.held), as_rows([*part.held.values()]), strict=True))
    return {VALUE: as_rows([part.own if part.kind == "document" else {VALUE: part.held}])[0]}
