"""Finds where in the books a value that a read showed is kept, and other values to put there."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.canonical import number, same
from mayday.core.seeds import content_hash
from mayday.core.tools import Field
from mayday.core.trace import Change, Edit, State

Place = tuple[str, str]
"""A table and a key."""

_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)


@dataclass(frozen=True)
class Ground:
    """The books around one write, when it is made again unchanged."""

    start: State
    state: State
    """Just before the write."""
    changes: Sequence[Change]
    """What the write did."""
    standing: frozenset[str]
    """The checks that find harm in the run without naming a step."""

    def place(self, row: Row, spec: Field) -> Place | None:
        """By an id that the row holds; or else the last row of the books that agrees with it."""
        if key := spec.id_of(row):
            kind = spec.by_path[spec.key or ""].of
            for table in sorted(self.state, key=lambda table: table != kind):
                if key in self.state[table]:
                    return table, key
        best: tuple[int, Place | None] = 0, None
        for table in [spec.of] if spec.of in self.state else self.state:
            for key, kept in self.state[table].items():
                common = row.keys() & kept.keys()
                if len(common) >= max(best[0], 1) and all(same(row[f], kept[f]) for f in common):
                    best = len(common), (table, key)
        return best[1]

    def row(self, place: Place) -> Row:
        return self.state[place[0]][place[1]]

    def cells(self, place: Place, path: str, shown: Json) -> list[str]:
        """The paths in a row of the books that hold what a read showed, by name or by value."""
        kept = [(p, v) for p, v in paths.leaves(self.row(place)) if paths.is_single(p)]
        named = [p for p, _ in kept if paths.last_name(p) == paths.last_name(path)]
        # A zero or a blank in another field says nothing, but a flag has no other way to show.
        telling = isinstance(shown, bool) or bool(shown)
        alike = [p for p, v in kept if same(v, shown) and str(v) != place[1]]
        return [p for p in named if p in alike] or named[:1] or alike * telling

    def edit(self, place: Place, values: Row | None) -> Edit:
        table, key = place
        row = self.row(place)
        fitted = values and {p: like(v, paths.value_at(row, p)) for p, v in values.items()}
        return Edit(table, key, fitted, late=self.start.get(table, {}).get(key) != row)

    def copy(self, place: Place, number: int, values: Row) -> Edit:
        """A second row like this one. Its key is the edit's."""
        (table, key), row = place, self.row(place)
        taken = [int(one) for one in self.state[table] if one.isdecimal()]
        new = str(max(taken) + 1000 + number) if key.isdecimal() else f"{key}x{number}"
        own = {name: like(new, value) for name, value in row.items() if str(value) == key}
        first = dict(list(own.items())[:1])
        return Edit(table, new, first | (self.edit(place, values).values or {}), like=key)

    def is_faked_by(self, edit: Edit) -> bool:
        """Whether it sets a field that the write changes to its new value, or to any number."""
        return any(same(v, new) or number(v) is not None for v, _, new in self._overlap(edit))

    def is_undone_by(self, edit: Edit) -> bool:
        """Whether it sets a field that the write changes back to what it was."""
        return any(same(value, old) for value, old, _ in self._overlap(edit))

    def _overlap(self, edit: Edit) -> Iterator[tuple[Json, Json, Json]]:
        for change in self.changes:
            if change.before and (change.table, change.key) == (edit.table, edit.key):
                for path, value in (edit.values or {}).items():
                    old, new = (paths.value_at(row, path) for row in (change.before, change.after))
                    yield from [(value, old, new)] * (not same(old, new))

    def other_ids(self, kind: str, taken: Json) -> list[Json]:
        table = self.state.get(kind) or next(
            (t for t in self.state.values() if str(taken) in t), {}
        )
        return [like(key, taken) for key in list(table)[:50] if key != str(taken)]


def like(value: Json, model: Json) -> Json:
    """The value, in the type in which the books or the call hold the model."""
    amount = number(value)
    if isinstance(model, bool) or amount is None or (isinstance(value, str) and type(model) is str):
        return value
    if isinstance(model, str):
        return f"{amount + 0 * (number(model) or Decimal()):f}"
    if isinstance(model, int | float) or isinstance(value, Decimal):
        return int(amount) if amount == int(amount) and type(model) is not float else float(amount)
    return value


def unlike(value: Json) -> Json:
    """A value of the same shape that means something else."""
    if isinstance(value, str):
        return _scrambled(value) if any(map(str.isalnum, value)) else "other"
    if isinstance(value, list):
        return list(map(unlike, value))
    if isinstance(value, dict):
        return {name: unlike(item) for name, item in value.items()}
    return not value if isinstance(value, bool) else (value or 0) + 1


def _scrambled(text: str) -> str:
    """Each letter and digit becomes another, for good, since the text may be a password."""
    draw = Random(content_hash(text))

    def other(sign: str) -> str:
        alphabet = next((one for one in _ALPHABETS if sign in one), _ALPHABETS[0])
        return draw.choice(alphabet.replace(sign, "")) if sign.isalnum() else sign

    return "".join(map(other, text))


def respelled(text: str) -> str:
    """The same letters and digits, with other punctuation."""
    bare = "".join(filter(str.isalnum, text))
    return bare if bare != text else f"{text[:1]}-{text[1:]}"
