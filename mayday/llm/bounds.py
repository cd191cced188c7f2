"""The most tokens that a request can use, and what in it has no such bound."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import json

from mayday.core.calls import Json, Row
from mayday.core.spend import Spend
from mayday.llm.dialects.base import records
from mayday.llm.trouble import RequestRejected

HIDDEN_TOKENS = 1024
"""Room for what a provider adds to a request, such as its own words on tool use."""

Stored = Mapping[str, int]
"""By id, the tokens of what a server keeps from a run's replies. A request may name it."""

_USUAL: tuple[Json, ...] = (
    None,
    [],
    "auto",
    "default",
    "flex",
    "standard",
    "standard_only",
    "global",
)
_SURCHARGED = (
    *("mcp_servers", "web_search_options", "search_parameters", "plugins", "container"),
    *("speed", "service_tier", "inference_geo", "audio", "fallbacks", "models"),
)
_ADDS_TOKENS = ("compaction", "thread", "conversation", "prompt", "prediction", "best_of")
_OWN_TOOLS = (None, "custom", "function", "namespace")
_USUAL_TTLS = (None, "5m", "30m")
_TEXT = (
    *(None, "message", "text", "input_text", "output_text", "refusal", "search_result"),
    *("thinking", "redacted_thinking", "reasoning", "reasoning_text", "item_reference"),
    *("tool_use", "tool_result", "tool_reference", "function_call", "function_call_output"),
    *("custom_tool_call", "custom_tool_call_output"),
)
"""The parts that are billed by their length. One that is not known here may be anything."""


def most_tokens(body: Row, limits: Sequence[str], stored: Stored) -> Spend:
    """No token is shorter than a byte, and the output has its limit in one of these fields."""
    given, copies = [body[name] for name in limits if body.get(name)], body.get("n") or 1
    if not all(isinstance(count, int) and 0 < count < 2**31 for count in (*given, copies)):
        raise RequestRejected("the limit on output tokens, and n, must be whole numbers above 0")
    size = len(json.encode(body)) + HIDDEN_TOKENS
    size += sum(stored.get(id_, 0) for id_ in _stored_parts(body))
    return Spend(input_tokens=size, output_tokens=max(given) * copies, unconfirmed=1)


def surcharged(body: Row) -> Iterator[str]:
    """What a request holds that is billed above the listed price of its tokens."""
    yield from (name for name in _SURCHARGED if body.get(name) not in _USUAL)
    for tool in records(body.get("tools")):
        if tool.get("type") not in _OWN_TOOLS:
            yield "a tool that the provider runs"
    for part in (body, *records(body.get("tools")), *_parts(body)):
        marks = records([part.get("cache_control"), part.get("prompt_cache_options")])
        yield from (f"caching for {m['ttl']}" for m in marks if m.get("ttl") not in _USUAL_TTLS)


def unbounded(body: Row, stored: Stored) -> Iterator[str]:
    """What a request holds that its length and its limit do not bound the cost of."""
    yield from surcharged(body)
    yield from (name for name in _ADDS_TOKENS if body.get(name) not in _USUAL)
    if any(id_ not in stored for id_ in _stored_parts(body)):
        yield "a stored response from outside this run"
    for managed in records(body.get("context_management")):
        edits = records(managed.get("edits", managed))
        yield from ("compaction" for edit in edits if "compact" in str(edit.get("type")))
    for part in _parts(body):
        if part.get("type") not in _TEXT or part.get("audio"):
            yield f"a part of type {part.get('type', 'audio')}"


def stored_by(reply: Row, used: Spend) -> Stored:
    """A response stands for all that led to it too, and each item for some of its output."""
    if "output" not in reply or not used.tokens:
        return {}
    items = {str(item.get("id")): used.output_tokens for item in records(reply["output"])}
    return {**items, str(reply.get("id")): used.tokens}


def _stored_parts(body: Row) -> Iterator[str]:
    if earlier := body.get("previous_response_id"):
        yield str(earlier)
    for item in records(body.get("input")):
        is_whole = item.get("role") or item.get("encrypted_content") or item.get("content")
        if item.get("type") in (None, "item_reference", "reasoning") and not is_whole:
            yield str(item.get("id"))


def _parts(body: Row) -> Iterator[Row]:
    left = [body.get(name) for name in ("system", "messages", "input")]
    while left:
        for part in records(left.pop()):
            yield part
            left += (part.get("content"), part.get("output"))
