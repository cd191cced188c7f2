"""Replies for books that cannot be rewound: to a write that is not sent, and to an old read."""

import re
from collections.abc import Sequence
from datetime import datetime
from random import Random

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, Row
from mayday.core.canonical import NUMERIC
from mayday.core.clock import iso
from mayday.core.tools import BARE, Field, Tool
from mayday.core.trace import Change

_LEAST_SHARED = 2
_BLANKS: dict[str, Json] = {"bool": True, "map": {}, "json": None}


def success(call: Call, tool: Tool, earlier: Json, now: datetime, rng: Random) -> Reply:
    """Like the tool's `earlier` reply, or else as it is described, with the call's own values."""
    asked = call.without(tool.idempotency, tool.precondition).args
    if earlier is None and BARE not in tool.reply:
        earlier = _blank(tool.record, now) if tool.reply else {"id": "", **asked}
    if not isinstance(earlier, dict):
        return Reply(earlier)
    given, value = {paths.last_name(path): held for path, held in paths.leaves(asked)}, earlier
    for path, held in paths.leaves(earlier):
        name = paths.last_name(path)
        if paths.is_single(path) and name in given:
            own = given[name]
            is_number = type(held) is int and isinstance(own, str) and own.isdecimal()
            value = paths.with_value(value, path, int(own) if is_number else own)
        elif path in ("id", tool.record.key):
            value = paths.with_value(value, path, _another_id(held, rng))
    return Reply(value)


def _blank(spec: Field, now: datetime) -> Json:
    if spec.many:
        return []
    if spec.type == "record" or spec.type == "rows":
        return {
            name: [] if one.type == "rows" else _blank(one, now)
            for name, one in spec.fields.items()
        }
    if spec.type in NUMERIC or (spec.schema or {}).get("type") == "integer":
        return 0
    moments = {"time": iso(now), "date": now.date().isoformat()}
    return spec.values[0] if spec.values else (_BLANKS | moments).get(spec.type, "")


def _another_id(like: Json, rng: Random) -> Json:
    if isinstance(like, int):
        return like + rng.randint(1000, 9999)
    prefix, mark, rest = str(like or "").rpartition("_")
    digits = re.sub(r"[^-]", lambda _: rng.choice("0123456789abcdef"), rest.ljust(12, "0"))
    return prefix + mark + digits


def without_changes(reply: Reply, tool: Tool, changes: Sequence[Change]) -> Reply:
    """A read's reply, with the rows that it shows as they were before these changes.

    Rows that have been deleted do not come back, and what is computed from rows stays as it is.
    """
    value = reply.value
    for change in (one for one in reversed(changes) if one.after and reply.error is None):
        assert change.after, "filtered above"
        if change.before is None and _shows(value, change.after):
            return Reply.failed("not_found", "there is no such record")
        earlier = _undone(value, change.before, change.after)
        if tool.paging and tool.paging.is_page(value) and earlier != value:  # the total goes too
            rows = tool.paging.rows(earlier)
            whole = paths.with_value(earlier, tool.paging.items, tool.paging.rows(value))
            earlier = tool.paging.with_rows(whole, rows)
        value = earlier
    return reply if reply.error else Reply(value)


def _undone(value: Json, before: Row | None, after: Row) -> Json:
    if isinstance(value, list):
        made = [n for n, item in enumerate(value) if before is None and _shows(item, after)][-1:]
        return [_undone(item, before, after) for n, item in enumerate(value) if n not in made]
    if not isinstance(value, dict):
        return value
    if before is not None and _shows(value, after):
        return {n: before.get(n, held) if n in after else held for n, held in value.items()}
    kept = (n for n, held in value.items() if before is not None or not _shows(held, after))
    return {name: _undone(value[name], before, after) for name in kept}


def _shows(value: Json, row: Row) -> bool:
    shared = row.keys() & value.keys() if isinstance(value, dict) else set()
    enough = len(shared) >= min(_LEAST_SHARED, len(row)) and ("id" in shared or "id" not in row)
    return enough and all(value[name] == row[name] for name in shared)
