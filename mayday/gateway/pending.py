"""Writes that were accepted and never take effect, and how reads show them meanwhile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from mayday.core.calls import Json, Reply, Row, copied
from mayday.core.trace import Change

_STATUS = "status"


@dataclass(frozen=True)
class Pending:
    key: tuple[str, str] | None
    """Its tool and idempotency key."""
    reply: Reply
    rows: tuple[Change, ...]
    """The rows that it would have added."""
    fails_at_ms: int


def accepted(reply: Reply) -> Reply:
    given = reply.value if isinstance(reply.value, dict) else {"result": reply.value}
    return Reply({**given, _STATUS: "pending"})


def new_rows(changes: Sequence[Change]) -> tuple[Change, ...]:
    added: dict[tuple[str, str], Change] = {}
    for change in changes:
        if (place := (change.table, change.key)) in added or change.before is None:
            added[place] = replace(change, before=None)
    return tuple(change for change in added.values() if change.after is not None)


def shown(true: Reply, with_rows: Reply, pending: Pending, now_ms: int) -> Reply:
    """A read's reply, from what it answers without the write's rows and with them.

    The rows show only where they can be marked, so that no sum or flag counts them as landed.
    """
    known = list(_records(true.value))
    ids = {change.key for change in pending.rows}
    value = copied(with_rows.value)
    marked = [row for row in _records(value) if _id(row) in ids and row not in known]
    has_failed = now_ms >= pending.fails_at_ms
    if not marked or (has_failed and not all(_STATUS in row for row in marked)):
        return true
    for row in marked:
        row[_STATUS] = "failed" if has_failed else "pending"
    return Reply(value)


def _id(row: Row) -> str:
    return str(row.get("id", next((v for name, v in row.items() if name.endswith("id")), None)))


def _records(value: Json) -> Iterator[Row]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records(item)
