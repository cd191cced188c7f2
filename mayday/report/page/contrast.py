"""Sets what a caller was told against the real reply, and marks each field that differs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from mayday.core.calls import Json
from mayday.report.text import count
from mayday.report.words import listing

Marked = list[str]
"""Pieces of text, of which every second one is marked. The first is not."""

_LONG_TEXT = 60
_MOST_COMPARED = 200
"""Pairing costs the square of the rows that differ. Those past this many stay unpaired."""
_ABSENT = object()


@dataclass
class Contrast:
    told: list[Marked] = field(default_factory=list)
    really: list[Marked] = field(default_factory=list)
    same: list[str] = field(default_factory=list)
    """The rows that both have."""
    words: str = ""


def contrast(told: Json, real: Json, spell: Callable[[Json], str]) -> Contrast:
    """A row that differs has a line of its own, and is set against the real row most like it."""
    found, marker = Contrast(), _Marker(spell)
    (told_rest, told_tables), (real_rest, real_tables) = _parted(told, real), _parted(real, told)
    if not _same(told_rest, real_rest):
        found.told.append(marker.line(told_rest, real_rest))
        found.really.append(marker.line(real_rest, told_rest))
    missing = extra = 0
    for name in real_tables:
        for ours, theirs in _paired(told_tables[name], real_tables[name]):
            if _same(ours, theirs):
                found.same.append(spell(ours))
                continue
            found.told += [marker.line(ours, theirs)] if ours is not _ABSENT else []
            found.really += [marker.line(theirs, ours)] if theirs is not _ABSENT else []
            missing, extra = missing + (ours is _ABSENT), extra + (theirs is _ABSENT)
    said = [f"Differs in {listing(marker.fields, 6)}."] if marker.fields else []
    said += [f"{count(missing, 'row')} of the real reply left out."] if missing else []
    said += [f"{count(extra, 'row')} more than the real reply has."] if extra else []
    if not (found.told or found.really):
        said = ["The same rows, in another order."]
        ours, theirs = (
            [[spell(row)] for rows in tables.values() for row in rows]
            for tables in (told_tables, real_tables)
        )
        found = Contrast(ours, theirs)
    found.words = " ".join(said)
    return found


def _same(one: Json, other: Json) -> bool:
    """Python takes 1, 1.0 and true for equal, and an agent may not."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return type(one) is type(other) and one == other


def _parted(value: Json, other: Json) -> tuple[Json, dict[str, list[Json]]]:
    """The lists of rows that both replies have, by name, and the rest of this one."""

    def are_rows(*lists: Json) -> bool:
        both = all(isinstance(one, list) for one in lists)
        return both and any(one and isinstance(one[0], dict) for one in lists)

    if are_rows(value, other):
        return {}, {"": value}
    if not (isinstance(value, dict) and isinstance(other, dict)):
        return value, {}
    tables = {name: item for name, item in value.items() if are_rows(item, other.get(name))}
    return {name: item for name, item in value.items() if name not in tables}, tables


def _paired(told: Sequence[Json], real: Sequence[Json]) -> list[tuple[Json, Json]]:
    left, pairs, changed = list(real), [], []
    for row in told:
        place = next((n for n, one in enumerate(left) if one == row and _same(one, row)), None)
        if place is None:
            changed.append(row)
        else:
            pairs.append((row, left.pop(place)))
    for row in changed[:_MOST_COMPARED]:
        shares = [_likeness(row, one) for one in left[:_MOST_COMPARED]]
        is_alike = shares and (max(shares) >= 0.5 or len(changed) == len(real) == 1)
        pairs.append((row, left.pop(shares.index(max(shares))) if is_alike else _ABSENT))
    pairs += [(row, _ABSENT) for row in changed[_MOST_COMPARED:]]
    return pairs + [(_ABSENT, row) for row in left]


def _likeness(one: Json, other: Json) -> float:
    if not (isinstance(one, dict) and isinstance(other, dict) and one):
        return 0
    return sum(value == other.get(name, _ABSENT) for name, value in one.items()) / len(one)


def _shared_start(text: str, other: str) -> int:
    pairs = enumerate(zip(text, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(text), len(other)))


class _Marker:
    def __init__(self, spell: Callable[[Json], str]) -> None:
        self._spell = spell
        self._pieces: Marked = []
        self.fields: dict[str, None] = {}
        """The names of the fields that differ, in the order met."""

    def line(self, value: Json, other: Json) -> Marked:
        self._pieces = [""]
        self._value(value, other, "")
        return self._pieces

    def _plain(self, text: str) -> None:
        self._pieces[-1] += text

    def _marked(self, text: str, name: str) -> None:
        self._pieces += [text, ""]
        if name:
            self.fields[name] = None

    def _value(self, value: Json, other: Json, name: str, lead: str = "") -> None:
        """`lead` is the field's name as it is written, which is marked with its value."""
        if _same(value, other):
            self._plain(lead + self._spell(value))
        elif isinstance(value, dict) and isinstance(other, dict):
            self._plain(lead + "{")
            for place, (key, item) in enumerate(value.items()):
                self._plain(", " * bool(place))
                path = f"{name}.{key}" if name else key
                self._value(item, other.get(key, _ABSENT), path, f"{self._spell(key)}: ")
            self._plain("}")
        elif isinstance(value, list) and isinstance(other, list) and len(value) == len(other):
            self._plain(lead + "[")
            for place, pair in enumerate(zip(value, other, strict=True)):
                self._plain(", " * bool(place))
                self._value(*pair, name)
            self._plain("]")
        elif isinstance(value, str) and isinstance(other, str) and len(value) > _LONG_TEXT:
            self._text(self._spell(value), self._spell(other), name, lead)
        else:
            self._marked(lead + self._spell(value), name)

    def _text(self, text: str, other: str, name: str, lead: str) -> None:
        """Of a long text, only what lies between the start and the end that both share."""
        start = _shared_start(text, other)
        end = len(text) - _shared_start(text[start:][::-1], other[start:][::-1])
        self._plain(lead + text[:start])
        self._marked(text[start:end], name)
        self._plain(text[end:])
