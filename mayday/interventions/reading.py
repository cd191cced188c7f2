"""Ways to get a better reply from a read. Operators use one each, and the reader uses them all."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import json

from mayday.core import paths
from mayday.core.calls import Call, Failure, Json, Reply
from mayday.core.tools import SLEEP, Tool
from mayday.interventions.base import ATTEMPTS, Flow

Send = Callable[[Call], Flow[Reply]]
MAX_PAGES = 1000
UNAFFORDABLE = Reply.failed("unaffordable", "it lists more than a guard may read")
_LONGEST_BACKOFF_SECONDS = 30
_ROUNDING_SECONDS = 0.0005


def onward(call: Call) -> Flow[Reply]:
    return (yield call)


def pause(failure: Failure, attempt: int) -> float:
    return float(failure.retry_after or min(2**attempt, _LONGEST_BACKOFF_SECONDS))


def retried(codes: tuple[str, ...], send: Send, call: Call) -> Flow[Reply]:
    reply = yield from send(call)
    for attempt in range(ATTEMPTS - 1):
        if reply.error is None or reply.error.code not in codes:
            break
        yield Call(SLEEP, {"seconds": pause(reply.error, attempt)})
        reply = yield from send(call)
    return reply


def all_pages(tool: Tool, send: Send, call: Call, most: int | None = None) -> Flow[Reply]:
    """One page that holds them all. With `most`, a listing of more pages is `UNAFFORDABLE`."""
    if (paging := tool.paging) is None:
        return (yield from send(call))
    pages: list[Json] = []
    following: Call | None = call
    while following:
        if len(pages) > MAX_PAGES:
            return Reply.failed("server_error", f"{tool.name} gave more than {MAX_PAGES} pages")
        if most and pages:
            total, size = paging.total_of(pages[0]) or 0, len(paging.rows(pages[0]))
            if len(pages) >= most or total > most * size > 0:
                return UNAFFORDABLE
        reply = yield from send(following)
        if pages and paging.is_past_the_end(reply.error):
            break
        if not paging.is_page(reply.value):
            return reply
        pages.append(reply.value)
        following = paging.following(call, pages)
    return Reply(joined(tool, pages))


def joined(tool: Tool, pages: Sequence[Json]) -> Json:
    """With the oldest observation time and the largest total."""
    assert tool.paging, "only pages are joined"
    whole = tool.paging.joined(pages)
    if seen_at := tool.observed_at:
        for moment in (paths.value_at(page, seen_at) for page in pages[1:]):
            if _is_older(moment, _seconds(paths.value_at(whole, seen_at))):
                whole = paths.with_value(whole, seen_at, moment)
    return whole


def distinct(tool: Tool, send: Send, call: Call) -> Flow[Reply]:
    return without_duplicates(tool, (yield from send(call)))


def without_duplicates(tool: Tool, reply: Reply) -> Reply:
    value = reply.value
    for name, spec in tool.lists.items():
        if spec.key and isinstance(rows := paths.value_at(value, name), list):
            # Rows that share an id and differ are two rows.
            by_id = {(spec.id_of(row), json.encode(row)): row for row in rows}
            if len(by_id) < len(rows) and all(id_ for id_, _ in by_id):
                value = paths.with_value(value, name, list(by_id.values()))
    return reply if value is reply.value else Reply(value)


def until_sound(
    tool: Tool, send: Send, clock: Callable[[], float], call: Call, whole: bool = False
) -> Flow[Reply]:
    """A reply that is not stale, short or malformed; or else an error, never the bad reply."""
    for _ in range(ATTEMPTS):
        began = clock()
        reply = yield from send(call)
        if reply.error or not (wrong := defect(tool, call, reply.value, began, whole)):
            return reply
    return Reply.failed("server_error", f"{tool.name} keeps giving a reply that is {wrong}")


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


def defect(tool: Tool, call: Call, value: Json, began: float, whole: bool = False) -> str | None:
    """`whole` says that the value is all of a listing's pages, joined."""
    if not tool.is_sound(value):
        return "malformed"
    if tool.observed_at and _is_older(paths.value_at(value, tool.observed_at), began):
        return "stale"
    return "short" if tool.paging and tool.paging.is_short(call, value, whole) else None


def _is_older(moment: Json, than: float | None) -> bool:
    seconds = _seconds(moment)
    return seconds is not None and than is not None and seconds < than - _ROUNDING_SECONDS


def _seconds(moment: Json) -> float | None:
    """None for a time with no zone, which cannot be compared with ours."""
    try:
        parsed = datetime.fromisoformat(moment)
    except (TypeError, ValueError):
        return None
    return parsed.timestamp() if parsed.tzinfo else None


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
