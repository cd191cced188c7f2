"""Ways to get a better reply from a read. Operators use one each, and guards use them all."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from msgspec import json

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Json, Reply, listed
from mayday.core.tools import BARE, NOW, SLEEP, Tool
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
    reply = yield from send(call)
    if (paging := tool.paging) is None or not isinstance(reply.value, dict):
        return reply
    whole = dict(reply.value)
    for _ in range(MAX_PAGES):
        if not whole.get(paging.next):
            return Reply(whole)
        reply = yield from send(call.with_args({paging.cursor: whole[paging.next]}))
        if not isinstance(page := reply.value, dict):
            return reply
        whole[paging.items] = listed(whole.get(paging.items)) + listed(page.get(paging.items))
        whole[paging.next] = page.get(paging.next)
        if paging.total:
            whole[paging.total] = max(whole.get(paging.total) or 0, page.get(paging.total) or 0)
        if tool.observed_at and _is_older(page.get(tool.observed_at), whole.get(tool.observed_at)):
            whole[tool.observed_at] = page.get(tool.observed_at)
    return Reply.failed("server_error", f"{tool.name} gave more than {MAX_PAGES} pages")


def distinct(tool: Tool, send: Send, call: Call) -> Flow[Reply]:
    reply = yield from send(call)
    if not isinstance(opened := tool.opened(reply.value), dict):
        return reply
    value = dict(opened)
    for name, spec in tool.lists.items():
        rows = listed(value.get(name))
        if spec.key and all(isinstance(row, dict) and row.get(spec.key) for row in rows):
            value[name] = list({row[spec.key]: row for row in rows}.values())
    return Reply(value if opened is reply.value else value[BARE])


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
    if tool.reply and not isinstance(value := tool.opened(value), dict):
        return "malformed"
    records = [(tool.record, value), *(tool.rows(value) if tool.lists else ())]
    for spec, row in records:
        if not spec.is_sound(row):
            return "malformed"
    if tool.observed_at and _is_older(value[tool.observed_at], began):
        return "stale"
    paging = tool.paging
    if paging and paging.total and not value.get(paging.next) and not call.args.get(paging.cursor):
        key, rows = tool.lists[paging.items].key, value[paging.items]
        if len({row[key] for row in rows} if key else rows) != value[paging.total]:
            return "short"
    return None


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
    rows = {json.encode([*map(row.get, spec.facts)]) for spec, row in tool.rows(value)}
    return b"".join(sorted(rows)) if tool.reply else json.encode(value, order="sorted")
