"""Tables that need another reading: those of tuples, logs, and rows that many writes add to."""

from collections.abc import Sequence

from msgspec.structs import replace

from mayday.core.calls import Row
from mayday.core.trace import Change, Effect, State
from mayday.evaluator.edits import Gathering
from mayday.evaluator.terms import Terms


def prepared(
    histories: list[list[Effect]], start: State, terms: Terms
) -> tuple[list[list[Effect]], State]:
    """With a field for each place in a row that is a tuple, and without the volatile tables."""
    changes = [c for effects in histories for effect in effects for c in effect.changes]
    tuples, logs = _of_tuples(changes), terms.volatile_tables
    if not tuples and not logs:
        return histories, start

    def spread(change: Change) -> Change:
        if change.table not in tuples:
            return change
        before, after = (row and _spread(row) for row in (change.before, change.after))
        return replace(change, before=before, after=after)

    def read(effect: Effect) -> Effect:
        return replace(
            effect, changes=tuple(spread(c) for c in effect.changes if c.table not in logs)
        )

    opened = {t: {key: _spread(row) for key, row in start.get(t, {}).items()} for t in tuples}
    return [[*map(read, effects)] for effects in histories], {**start, **opened}


def gathering_fields(histories: Sequence[Sequence[Effect]]) -> Gathering:
    """A tool may open a row, such as a day's batch, and add to it in calls that do not name it."""
    found: dict[str, set[str]] = {}
    for effects in histories:
        openers: dict[tuple[str, str], Effect] = {}
        for effect, change in ((e, c) for e in effects for c in e.changes):
            if change.before is None:
                openers[change.table, change.key] = effect
            elif change.after and (opener := openers.get((change.table, change.key))):
                is_another = opener.call.tool == effect.call.tool and opener.call != effect.call
                if is_another and not effect.call.names(change.key):
                    found.setdefault(change.table, set()).update(
                        name for name, now in change.after.items() if now != change.before.get(name)
                    )
    return found


def _of_tuples(changes: Sequence[Change]) -> set[str]:
    """The tables whose rows are all lists of one length, with no list or mapping inside."""
    lengths: dict[str, set[int]] = {}
    for change in changes:
        for row in filter(None, (change.before, change.after)):
            items = row.get("value") if len(row) == 1 else None
            is_flat = isinstance(items, list) and not any(isinstance(i, dict | list) for i in items)
            lengths.setdefault(change.table, set()).add(len(row["value"]) if is_flat else 0)
    return {table for table, found in lengths.items() if len(found) == 1 and min(found) > 1}


def _spread(row: Row) -> Row:
    items = row.get("value")
    return {f"column_{n}": v for n, v in enumerate(items, 1)} if isinstance(items, list) else row
