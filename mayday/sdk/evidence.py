"""What clean calls showed of a world's tools and tables, and which table a value belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, Row
from mayday.core.canonical import canonical
from mayday.core.shapes import is_prose
from mayday.core.trace import Change, State
from mayday.sdk.hints import Vocabulary
from mayday.sdk.state.keeper import VALUE

MOST_ROWS = 200
"""How many rows of a table are looked through. Any row is found by its key."""
_MOST_MATCHED = 8
_ID_WORDS = frozenset({"id", "ids", "uuid", "number", "numbers", "no", "num", "ref", "key", "code"})
_LONG_NUMBER = 6


class ShapeEvidence:
    def __init__(self, words: Vocabulary) -> None:
        self.arguments: dict[str, list[Row]] = defaultdict(list)
        """By tool, those of right calls. The ones that were made up for a read are not here."""
        self.replies: dict[str, list[Json]] = defaultdict(list)
        self.marking: set[str] = set()
        self.unsteady: dict[str, set[str]] = defaultdict(set)
        """By read, the fields that differed between two replies with no write between them."""
        self.takes: dict[tuple[str, str], str] = {}
        """By read and argument, the table whose key it was given, and whose row it then showed."""
        self.unpaged: set[str] = set()
        """Reads that gave the same reply for what looked like the next page."""
        self.miscounted: set[str] = set()
        """Reads whose pages did not add up to what looked like their total."""
        self.columns: dict[str, list[Json]] = defaultdict(list)
        """By the name of a field, its values in any table."""
        self._words = words
        self._states: list[State] = []
        self._rows: dict[str, list[tuple[str, Row]]] = defaultdict(list)
        self._keys: dict[str, set[str]] = defaultdict(set)
        self._id_columns: dict[str, str] = {}
        self._cells: dict[str, list[_Cells]] = {}

    def add_state(self, state: State) -> None:
        self._states.append(state)
        for table, rows in state.items():
            first = list(islice(rows.items(), MOST_ROWS))
            if len({self._id_of(table, key, row) for key, row in first}) < len(first):
                self._id_columns[table] = ""  # what looked like an id is shared by several rows
            for key, row in first:
                if self._id_of(table, key, row) not in self._keys[table]:
                    self._add_row(table, key, row)

    def add_changes(self, changes: Iterable[Change]) -> None:
        for change in changes:
            if change.after is not None:
                self._add_row(change.table, change.key, change.after)

    def add_reply(self, call: Call, reply: Reply) -> None:
        if reply.error is None:
            self.replies[call.tool].append(reply.value)

    def table_of_ids(self, path: str, values: Sequence[Json]) -> str:
        """The table of which nearly all of these values are keys.

        Small numbers are keys of many tables by chance, so the name must speak for them too.
        """
        ids = {str(value) for value in values if type(value) in (str, int) and value != ""}
        if not ids or any(type(value) in (float, bool) for value in values):
            return ""
        holding = [
            table
            for table in self._words.tables
            if self.has_keys(table) and 5 * sum(self._has(table, i) for i in ids) >= 4 * len(ids)
        ]
        if (called := self.table_hinted_by(path)) in holding:
            return called
        if all(one.lstrip("-").isdecimal() and len(one) < _LONG_NUMBER for one in ids):
            last = paths.words(paths.last_name(path))[-1:]
            return holding[0] if len(holding) == 1 and last in (["id"], ["ids"]) else ""
        return min(holding, key=lambda table: table not in self._words.keys, default="")

    def table_hinted_by(self, path: str) -> str:
        """As `invoice`, `invoice_number` and `from_account` hint, or the name of a key column."""
        name = paths.last_name(path)
        words = paths.words(name)
        stem = words[:-1] if words[-1:] and words[-1] in _ID_WORDS else words
        called = (self._words.table_called("".join(stem[start:])) for start in range(len(stem)))
        keyed = [table for table, key in self._words.keys.items() if key == name != "id"]
        return next(filter(None, called), "") or (keyed[0] if len(keyed) == 1 else "")

    def has_keys(self, table: str) -> bool:
        """Whether its rows have ids, and are not merely counted."""
        keys = self._keys[table]
        is_counted = all(key.isdecimal() and len(key) < _LONG_NUMBER for key in keys)
        has_column = self._id_columns.get(table, "") not in ("", VALUE)
        return table in self._words.keys or has_column or not is_counted

    def table_shown(self, rows: Sequence[Row]) -> tuple[str, str]:
        """The table that these rows of a reply come from, and their field that holds its key."""
        shown = [cells for row in rows[:_MOST_MATCHED] if (cells := _cells_of(row))]
        found = {t: [self._nearest(t, cells) for cells in shown] for t in self._words.tables}
        scores = {table: sum(score for score, _, _ in near) for table, near in found.items()}
        table = max(scores, key=scores.__getitem__, default="")
        if not shown or scores[table] <= len(shown) / 2:
            return "", ""
        own = ("id", self._words.keys.get(table), self._id_columns.get(table))
        names = [
            name
            for name in shown[0]
            if self.has_keys(table)
            and all(
                cells.get(name) == canonical(key) and (paths.last_name(name) in own or shared > 2)
                for cells, (_, key, shared) in zip(shown, found[table], strict=True)
            )
        ]
        return table, min(names, key=lambda name: name not in own, default="")

    def examples(self, table: str, most: int) -> list[tuple[str, Row]]:
        """The first rows of a table, and then one of each other shape."""
        rows = self._rows[table]
        shapes = {repr([(n, type(v), not v) for n, v in row.items()]): (k, row) for k, row in rows}
        return list(dict([*rows[:1], *map(shapes.__getitem__, sorted(shapes))]).items())[:most]

    def _add_row(self, table: str, key: str, row: Row) -> None:
        key = self._id_of(table, key, row)
        self._keys[table].add(key)
        self._cells.pop(table, None)
        self._rows[table].append((key, row))
        for name, value in _scalars(row):
            self.columns[paths.last_name(name)].append(value)

    def _id_of(self, table: str, key: str, row: Row) -> str:
        """Counted rows may yet have ids: a column such as `accountId`, or a list's own names."""
        if table in self._words.keys or not key.isdecimal():
            return key
        if table not in self._id_columns:
            own = (name for name in row if self._words.table_named_by(name) == table)
            self._id_columns[table] = next(own, VALUE if len(row) == 1 else "")
        given = row.get(column := self._id_columns[table])
        if column == VALUE:
            return (
                given if isinstance(given, str) and given and not is_prose(VALUE, [given]) else key
            )
        return str(given) if column and type(given) in (str, int) else key

    def _has(self, table: str, key: str) -> bool:
        return key in self._keys[table] or any(key in s.get(table, ()) for s in self._states)

    def _nearest(self, table: str, cells: Row) -> tuple[float, str, int]:
        """How well its best row fits, from 0 to 1.5; its key; and how many values they share."""
        if table not in self._cells:
            self._cells[table] = [_Cells.of(key, row) for key, row in self._rows[table]]
        rows = self._states[0].get(table, {}) if self._states else {}
        named = [_Cells.of(k, rows[k]) for k in cells.values() if isinstance(k, str) and k in rows]
        values, pairs, has_keys = set(cells.values()), set(cells.items()), self.has_keys(table)
        best = (0.0, "", 0)
        for key, their_values, their_pairs in (*named, *self._cells[table]):
            shared = len(values & their_values) + (has_keys and key in values - their_values)
            alike = len(pairs & their_pairs)
            score = shared / len(values) + alike / len(pairs) / 2
            if score > best[0] and (alike or shared > 1):  # one value may be equal by chance
                best = (score, key, shared)
        return best


class _Cells(NamedTuple):
    key: str
    values: set[Json]
    pairs: set[tuple[str, Json]]

    @staticmethod
    def of(key: str, row: Row) -> "_Cells":
        cells = _cells_of(row)
        return _Cells(key, set(cells.values()), set(cells.items()))


def _scalars(row: Mapping[str, Json], at: str = "") -> Iterator[tuple[str, Json]]:
    """The single values of a row and of the records in it. Those in lists are other rows'."""
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _scalars(value, paths.joined(at, name)) if not at else ()
        elif value is not None and not isinstance(value, list):
            yield paths.joined(at, name), value


def _cells_of(row: Row) -> Row:
    return {name: canonical(value) for name, value in _scalars(row)}
