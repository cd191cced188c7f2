"""Forces the rows that an experiment asks for."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Call, Reply
from mayday.core.trace import Change, Edit, Effect, Step
from mayday.core.world import Books


def force(books: Books, edits: Sequence[Edit]) -> list[Change]:
    """The changes that the books took. Whoever experiments reads afterwards what came of them."""
    made: list[Change] = []
    for edit in edits:
        rows = books.snapshot().get(edit.table, {})
        if (row := rows.get(edit.like or edit.key)) is None:
            continue
        for path, value in (edit.values or {}).items():
            row = paths.with_value(row, path, value)
        after = None if edit.values is None else row
        change = Change(edit.table, edit.key, rows.get(edit.key), after, "world")
        with suppress(Exception):  # a constraint of the user's own may refuse the row
            books.apply([change])
            made.append(change)
    return made


def with_late_edits(steps: Sequence[Step], books: Books, edits: Sequence[Edit]) -> Step:
    """The last step, with the edits made at its end."""
    changes = tuple(force(books, [edit for edit in edits if edit.late]))
    effect = Effect(Call("edit"), Reply(), len(steps), "world", changes=changes)
    return replace(steps[-1], effects=(*steps[-1].effects, effect)) if changes else steps[-1]
