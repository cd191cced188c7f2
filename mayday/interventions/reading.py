"""Ways to get a better reply from a read. Operators use one each, and guards use them all."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from msgspec import json

from mayday.core import paths
from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Json, Reply
from mayday.core.tools import NOW, SLEEP, Tool
from mayday.interventions.base import ATTEMPTS, Flow, Scope

Send = Callable[[Call], Flow[Reply]]
MAX_PAGES = 1000
_LONGEST_BACKOFF_SECONDS = 30


def onward(call: Call) -> Flow[Reply]:
    return (yield call)


def retried(codes: tuple[str, ...], send: Send, call: Call) -> Flow[Reply]:
    reply = yield from send(call)
    for attempt in range(ATTEMPTS - 1):
        if reply.error is None or reply.error.code not in codes:
            break
        wait = reply.error.retry_after or min(2**attempt, _LONGEST_BACKOFF_SECONDS)
        yield Call(SLEEP, {"seconds": wait})
        reply = yield from send(call)
    return reply


def all_pages(tool: Tool, send: Send, call: Call) -> Flow[Reply]:
    """One page that holds them all, with the oldest observation time and the largest total."""
    if (paging := tool.paging) is None:
        return (yield from send(call))
    pages: list[Json] = []
    following: Call | None = call
    while following:
        if len(pages) > MAX_PAGES:
            return Reply.failed("server_error", f"{tool.name} gave more than {MAX_PAGES} pages")
        reply = yield from send(following)
        if not paging.is_page(reply.value):
            return reply
        pages.append(reply.value)
        following = paging.following(call, pages)
    whole = paging.joined(pages)
    if seen_at := tool.observed_at:
        for moment in (paths.value_at(page, seen_at) for page in pages[1:]):
            if _is_older(moment, paths.value_at(whole, seen_at)):
                whole = paths.with_value(whole, seen_at, moment)
    return Reply(whole)


def distinct(tool: Tool, send: Send, call: Call) -> Flow[Reply]:
    reply = yield from send(call)
    value = reply.value
    for name, spec in tool.lists.items():
        if spec.key and isinstance(rows := paths.value_at(value, name), list):
            by_id = {spec.id_of(row): row for row in rows}
            if len(by_id) < len(rows) and all(by_id):
                value = paths.with_value(value, name, list(by_id.values()))
    return reply if value is reply.value else Reply(value)


def until_sound(tool: Tool, send: Send, call: Call) -> Flow[Reply]:
    """A reply that is not stale, short or malformed; or else an error, never the bad reply."""
    for _ in range(ATTEMPTS):
        began = (yield Call(NOW)).value if tool.observed_at else None
        reply = yield from send(call)
        if reply.error or not (defect := _defect(tool, call, reply.value, began)):
            return reply
    return Reply.failed("server_error", f"{tool.name} keeps giving a reply that is {defect}")


def until_agreed(tool: Tool, send: Send, call: Call, known: Reply | None = None) -> Flow[Reply]:
    """The earlier of two replies that say the same, or one that says what is `known`."""
    seen: list[Reply] = []
    for _ in range(ATTEMPTS):
        reply = yield from send(call)
        if reply.error or (known and agree(tool, known.value, reply.value)):
            return reply
        for earlier in seen:
            if agree(tool, earlier.value, reply.value):
                return earlier
        seen.append(reply)
    return Reply.failed("server_error", f"no two replies of {tool.name} agree")


def read_soundly(scope: Scope, call: Call, steady: bool = False) -> Flow[Reply]:
    """How a guard reads for itself: whole, fresh, well formed and confirmed.

    A `steady` read is confirmed by what it last showed. That is no use for a record's own fields,
    where one misread flag could hide a change.
    """
    key, tool, shared = json.encode(call).decode(), scope.tool(call), scope.shared
    if key not in shared.fresh:
        send: Send = partial(retried, TURNED_AWAY + OUTCOME_UNKNOWN, onward)
        for step in (all_pages, distinct, until_sound):
            send = partial(step, tool, send)
        known = shared.agreed[key][1] if steady and key in shared.agreed else None
        shared.fresh[key] = reply = yield from until_agreed(tool, send, call, known)
        if reply.error:
            shared.unread.append(f"{call.tool} answers {reply.code}")
        elif steady and not shared.format_1:
            shared.agreed[key] = call, reply
    return shared.fresh[key]


def _defect(tool: Tool, call: Call, value: Json, began: str | None) -> str | None:
    if not tool.is_sound(value):
        return "malformed"
    if tool.observed_at and _is_older(paths.value_at(value, tool.observed_at), began):
        return "stale"
    return "short" if tool.paging and tool.paging.is_short(call, value) else None


def _is_older(one: Json, other: Json) -> bool:
    try:
        return datetime.fromisoformat(one) < datetime.fromisoformat(other)
    except (TypeError, ValueError):
        return False


def agree(tool: Tool, one: Json, other: Json) -> bool:
    if tool.observed_at and isinstance(one, dict) and isinstance(other, dict):
        untimed = {tool.observed_at: None}
        if tool.lists and json.encode(one | untimed) == json.encode(other | untimed):
            return True  # as nearly always, and far quicker to see
    return _facts(tool, one) == _facts(tool, other)


def _facts(tool: Tool, value: Json) -> bytes:
    """A reply without its order, its prose and its time."""
    rows = {
        json.encode([paths.value_at(row, path) for path in spec.facts])
        for spec, row in tool.rows(value)
    }
    return b"".join(sorted(rows)) if tool.reply else json.encode(value, order="sorted")
