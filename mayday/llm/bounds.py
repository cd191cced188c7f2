"""The most tokens that a request can use, and what in it has no such bound."""

from collections.abc import Iterator, Sequence

from msgspec import json

from mayday.core.calls import Json, Row, listed
from mayday.core.spend import Spend
from mayday.llm.trouble import Rejected

HIDDEN_TOKENS = 1024
"""Room for what a provider adds to a request, such as its own words on tool use."""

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


def most_tokens(body: Row, limits: Sequence[str]) -> Spend:
    """No token is shorter than a byte, and the output has its limit in one of these fields."""
    given, copies = [body[name] for name in limits if body.get(name)], body.get("n") or 1
    if not all(isinstance(count, int) and 0 < count < 2**31 for count in (*given, copies)):
        raise Rejected("the limit on output tokens, and n, must be whole numbers above 0")
    size = len(json.encode(body)) + HIDDEN_TOKENS
    return Spend(input_tokens=size, output_tokens=max(given) * copies, unconfirmed=1)


def surcharged(body: Row) -> Iterator[str]:
    """What a request holds that is billed above the listed price of its tokens."""
    yield from (name for name in _SURCHARGED if body.get(name) not in _USUAL)
    for tool in _records(body.get("tools")):
        if tool.get("type") not in _OWN_TOOLS:
            yield "a tool that the provider runs"
    for part in (body, *_records(body.get("tools")), *_parts(body)):
        marks = _records([part.get("cache_control"), part.get("prompt_cache_options")])
        yield from (f"caching for {m['ttl']}" for m in marks if m.get("ttl") not in _USUAL_TTLS)


def unbounded(body: Row) -> Iterator[str]:
    """What a request holds that its length and its limit do not bound the cost of."""
    yield from surcharged(body)
    yield from (name for name in _ADDS_TOKENS if body.get(name) not in _USUAL)
    for managed in _records(body.get("context_management")):
        edits = _records(managed.get("edits", managed))
        yield from ("compaction" for edit in edits if "compact" in str(edit.get("type")))
    for part in _parts(body):
        if part.get("type") not in _TEXT or part.get("audio"):
            yield f"a part of type {part.get('type', 'audio')}"


def _parts(body: Row) -> Iterator[Row]:
    left = [body.get(name) for name in ("system", "messages", "input")]
    while left:
        for part in _records(left.pop()):
            yield part
            left += (part.get("content"), part.get("output"))


def _records(value: Json) -> list[Row]:
    return [one for one in listed(value) if isinstance(one, dict)]
