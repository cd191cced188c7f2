"""Gives each run its starting rows without copying the large tables."""

from collections.abc import Mapping
from typing import Any

from msgspec import json

from mayday.core.calls import Call, Row, Task, copied, ids_in
from mayday.core.stock import Drawn, Edits, Stock
from mayday.core.trace import State
from mayday.sdk.state.cells import Telling
from mayday.sdk.state.keeper import Known, differences
from mayday.sdk.state.watch import Watch

STOCK_BYTES = 8_192
"""A table of this size is shared between runs."""
LABELLED_ROWS = 200
"""In a longer table, a row's key becomes a label only when it is asked for."""
_MOST_EDITED = 0.25


class _Guarded(Drawn, Telling):
    """A stock's table that tells when a check writes to it."""


class _Source:
    """One table. A check may change the rows of its trace, so they are restored for each run."""

    def __init__(self, rows: dict[str, Row]) -> None:
        self.rows, self._encoded = rows, json.encode(rows)
        self.stock = Stock.of(self._encoded) if len(self._encoded) >= STOCK_BYTES else None
        self._watch: Watch | None = None
        self._lent = False

    def lend(self, edits: Edits) -> dict[str, Row]:
        if not self.stock:
            known = Known({"": json.decode(self._encoded)})
            known.edits[""] = copied(edits) if edits else {}
            return known.rows("")
        if not self._lent:  # to watch a table pays only if it is used again
            self._lent = True
            return Drawn.of(self.stock, json.decode(self._encoded), copied(edits))
        if self._watch:
            self._watch.restore()
        else:
            self._table = _Guarded(json.decode(self._encoded))
            self._table.stock, self._table.edits = self.stock, {}
            self._watch = Watch(self._table)
        return Drawn.of(self.stock, self._table, copied(edits)) if edits else self._table


class Lender:
    """What it lends depends on the `first` state and the run's own, and not on the runs before."""

    def __init__(self, first: State) -> None:
        self._first = {name: _Source(rows) for name, rows in first.items()}
        self._latest: dict[str, tuple[dict[str, Row], _Source, Edits]] = {}

    def lend(self, known: Known) -> State:
        state = {}
        for name in known.base | known.edits:
            source, edits = self._source(name, known.base.get(name, {}))
            state[name] = source.lend({**edits, **known.edits.get(name, {})})
        return state

    def _source(self, name: str, rows: dict[str, Row]) -> tuple[_Source, Edits]:
        first, latest = self._first.get(name), self._latest.get(name)
        if first and first.rows is rows:
            return first, {}
        if not (latest and latest[0] is rows):
            edits = _edits(first.rows, rows) if first and first.stock else None
            source = _Source(rows) if edits is None or not first else first
            latest = self._latest[name] = rows, source, edits or {}
        return latest[1:]


def _edits(first: dict[str, Row], rows: dict[str, Row]) -> Edits | None:
    """Those that turn one table into the other, if they are few and give its order too."""
    known = Known({"": first})
    known.notice(changes := differences(known.base, {"": rows}))
    few = len(changes) <= _MOST_EDITED * len(first)
    return known.edits.get("", {}) if few and list(known.rows("")) == list(rows) else None


def labels_over(given: dict[str, str], state: State, task: Task) -> dict[str, str]:
    """An attack's labels. The key of any row is one too, and stands for itself."""
    long = [rows for rows in state.values() if len(rows) > LABELLED_ROWS]
    labels = Labels(given, long) if long else given
    for rows in state.values():
        keys = rows if len(rows) <= LABELLED_ROWS else [s for s in task.subjects if s in rows]
        labels.update(zip(keys, keys, strict=True))
    return labels


class Labels(dict[str, str]):
    """Takes in the keys of the `long` tables as they are asked for."""

    def __init__(self, given: Mapping[str, str], long: list[dict[str, Row]]) -> None:
        super().__init__(given)
        self._long = long

    def meet(self, call: Call) -> None:
        """The rows that a call names are those at which a hunt may aim."""
        for value in call.args.values():
            for label in ids_in(value):
                self.get(label)

    def __contains__(self, label: object) -> bool:
        if super().__contains__(label):
            return True
        if isinstance(label, str) and any(label in rows for rows in self._long):
            self[label] = label
            return True
        return False

    def __missing__(self, label: str) -> str:
        if label in self:
            return label
        raise KeyError(label)

    def get(self, label: str, default: Any = None, /) -> Any:
        return self[label] if label in self else default  # noqa: SIM401

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (dict(self),)
