"""State that can only be looked at, through a function or a command of the user's."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import ne
from typing import Any

from mayday.core.calls import Row
from mayday.core.canonical import same
from mayday.core.errors import WorldError
from mayday.core.trace import Change, State
from mayday.sdk.state.cells import is_record
from mayday.sdk.state.keeper import Known, Layout, as_rows, in_safe_order, layout_of
from mayday.sdk.state.listing import Listing
from mayday.sdk.state.tables import TableSource, keyed, listed, parts_of


class Snapshots:
    writable = False

    def __init__(self, snapshot: Callable[[], Any], place: str) -> None:
        self._snapshot, self.place = snapshot, place
        self._known = Known({})
        self._documents: dict[str, bool] = {}
        self._listings: dict[str, Listing] = {}

    def prepare(self) -> None:
        self._known, self._documents, self._listings = Known({}), {}, {}

    def start(self, reset: str) -> State:
        state = {}
        for name, part in self._parts().items():
            if part.kind == "list":
                rows = as_rows(listed(part.held))
                listing = self._listings[name] = Listing(rows, rows)
                state[name] = dict(zip(listing.keys, rows, strict=True))
            else:
                state[name] = keyed(part)
        self._known = Known(state)
        return state

    def changes(self) -> list[Change]:
        known, parts, changes = self._known, self._parts(), []
        for name in parts | known.base | known.edits:
            part = parts.get(name)
            if part and part.kind == "list":
                if name not in self._listings:
                    changes += known.note_all(name, {})
                listing = self._listings.setdefault(name, Listing((), ()))
                found = listing.update(as_rows(listed(part.held)), (), partial(known.row, name), ne)
                changes += known.note(name, found)
            else:
                self._listings.pop(name, None)
                changes += known.note_all(name, keyed(part) if part else {})
        return in_safe_order(changes)

    def row(self, table: str, key: str) -> Row | None:
        return self._known.row(table, key)

    def placed(self, table: str, row: Row) -> str | None:
        rows = self._known.rows(table)
        return next((key for key, other in rows.items() if _shows(other, row)), None)

    def write(self, changes: Sequence[Change], apart: bool = False) -> None:
        if changes:
            raise WorldError("MAYDAY cannot change state that it knows only from snapshots")

    def last_changes(self) -> list[Change]:
        return self.changes()

    def watch(self) -> None:
        pass

    def release(self) -> None:
        pass

    def compare(self, one: State, other: State) -> bool:
        return False

    def describe(self) -> Layout:
        return layout_of(self._known.base)

    def _parts(self) -> dict[str, TableSource]:
        data = self._snapshot()
        if not (isinstance(data, dict) or is_record(data)):
            raise WorldError("the world's snapshot must map each table's name to its rows")
        return parts_of(data, self._documents)


def _shows(row: Row, given: Row) -> bool:
    return all(name in row and same(row[name], value) for name, value in given.items())
