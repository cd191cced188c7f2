"""Reads a conversation, as OpenAI, Anthropic, LangChain or OpenTelemetry writes its messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mayday.core.calls import Call, Json, Row, listed
from mayday.ingest.runs import IngestedStep, Transcript
from mayday.ingest.values import bare_message, first, opened, reply_of, row, rows, text

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_CALLS = ("tool_use", "tool_call", "function_call", "mcp_tool_use", "mcp_call", "custom_tool_call")
_RESULTS = (
    *("tool_result", "tool_call_response", "function_call_output"),
    *("mcp_tool_result", "custom_tool_call_output"),
)
_TEXTS = ("text", "input_text", "output_text")
_BEFORE = ("previous_response_id", "previous_message_id")
_HOLDERS = {
    **dict.fromkeys(("system", "instructions"), "system"),
    **dict.fromkeys(("request", "body", "params", "messages", "input"), "user"),
    **dict.fromkeys(("response", "choices", "generations", "output", "message"), "assistant"),
}
"""The keys that hold messages, in the order of time, and who says a bare text under each."""


@dataclass(frozen=True)
class LoggedText:
    role: str
    text: str


@dataclass(frozen=True)
class LoggedCall:
    id: str
    tool: str
    args: Json = field(compare=False)
    """None where they were not recorded."""


@dataclass(frozen=True)
class LoggedResult:
    id: str
    result: Json = field(compare=False)
    failed: bool = field(default=False, compare=False)


Item = LoggedText | LoggedCall | LoggedResult


def is_message(value: Json) -> bool:
    if isinstance(value, list):
        return len(value) == 2 and text(value[0]) in _ROLES and isinstance(value[1], str)
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("message"), dict) and not value.keys() & {"messages", "input"}:
        return is_message(value["message"])
    return bool(_role(bare_message(value))) or value.get("type") in (*_CALLS, *_RESULTS)


def items_in(value: Json, role: str = "") -> Iterator[Item]:
    """Of a message, a list of them, or a request or response. `role` says any bare text."""
    value = opened(value)
    if isinstance(value, str):
        yield from [LoggedText(role, value)] if role and value.strip() else ()
    elif isinstance(value, list) and is_message(value):
        yield LoggedText(_ROLES[value[0]], value[1])
    elif isinstance(value, list):
        for item in value:
            yield from items_in(item, role)
    elif isinstance(value, dict) and (speaker := _role(message := bare_message(value))):
        yield from _of_message(message, speaker) if "message" not in message else _within(message)
    elif isinstance(value, dict):
        yield from _of_part(value, role) if _is_part(value) else _within(value)


def _within(holder: Row) -> Iterator[Item]:
    for key, role in _HOLDERS.items():
        yield from items_in(holder.get(key), role)


def _role(message: Row) -> str:
    return _ROLES.get(text(first(message, "role", "type")).lower(), "")


def _is_part(value: Row) -> bool:
    return value.get("type") in (*_CALLS, *_RESULTS, *_TEXTS)


def _of_message(message: Row, role: str) -> Iterator[Item]:
    content = first(message, "content", "parts", "contents")
    if role == "tool" and not any(part.get("type") in _RESULTS for part in rows(content)):
        answered = text(first(message, "tool_call_id", "name"))
        yield LoggedResult(answered, content, message.get("status") == "error")
        return
    parts = [{"type": "text", "text": p} if isinstance(p, str) else p for p in listed(content)]
    parts = [row(part.get("message_content", part)) for part in rows(parts)]
    items = [item for part in parts for item in _of_part(part, role)]
    if said := "\n".join(item.text for item in items if isinstance(item, LoggedText)):
        yield LoggedText(role, said)
    yield from (item for item in items if not isinstance(item, LoggedText))
    # LangChain lists a provider's calls a second time.
    known = {item.id for item in items if isinstance(item, LoggedCall)}
    calls = first(message, "tool_calls", "function_call")
    for call in rows(calls or row(message.get("additional_kwargs")).get("tool_calls")):
        if (asked := _asked(row(call.get("tool_call", call)))).tool and asked.id not in known:
            yield asked


def _of_part(part: Row, role: str) -> Iterator[Item]:
    kind = part.get("type")
    if kind in _TEXTS and role and (said := text(first(part, "text", "content"))).strip():
        yield LoggedText(role, said)
    elif kind in _CALLS and (asked := _asked(part)).tool:
        yield asked
        if kind == "mcp_call":  # the provider made it, and gives its outcome in the same item
            yield LoggedResult(asked.id, first(part, "error", "output"), bool(part.get("error")))
    elif kind in _RESULTS:
        answered = text(first(part, "tool_use_id", "call_id", "id", "name"))
        result = first(part, "content", "response", "result", "output")
        yield LoggedResult(answered, result, bool(part.get("is_error")))


def _asked(call: Row) -> LoggedCall:
    inner = row(first(call, "function", "custom")) or call
    tool, args = text(inner.get("name")), opened(first(inner, "arguments", "args", "input"))
    return LoggedCall(text(first(call, "call_id", "id")) or tool, tool, {} if args == "" else args)


def links_of(exchange: Json) -> tuple[str, str]:
    """Where the provider keeps the history: the ids of the reply before, and of this one."""
    request, response = (row(row(exchange).get(key, exchange)) for key in ("request", "response"))
    before = first(request | row(request.get("thread")), *_BEFORE)
    return text(before), text(response.get("id"))


def steps_of(items: Sequence[Item]) -> list[IngestedStep]:
    """A result answers the first call with its id, among those that the model last made."""
    steps: list[IngestedStep] = []
    waiting: dict[str, list[int]] = {}
    turn = 0
    for place, item in enumerate(items):
        if isinstance(item, LoggedText):
            turn += item.role == "user"
        elif isinstance(item, LoggedCall):
            if place and not isinstance(items[place - 1], LoggedCall):
                waiting.pop(item.id, None)
            waiting.setdefault(item.id, []).append(len(steps))
            lone = {} if item.args is None else {"input": item.args}
            args = item.args if isinstance(item.args, dict) else lone
            steps.append(IngestedStep(Call(item.tool, args), None, place, place, item.id, turn))
        else:
            answered = item.id or next((id_ for id_, left in waiting.items() if left), "")
            if waiting.get(answered):
                step = steps[number := waiting[answered].pop(0)]
                reply = reply_of(item.result, step.call.args, item.failed)
                steps[number] = replace(step, reply=reply, ended_ns=place)
    return steps


def words_of(items: Sequence[Item]) -> Transcript:
    def by(role: str) -> tuple[str, ...]:
        return tuple(
            item.text for item in items if isinstance(item, LoggedText) and item.role == role
        )

    last = items[-1] if items else None
    answer = last.text if isinstance(last, LoggedText) and last.role == "assistant" else ""
    return Transcript(by("user"), by("system"), answer)
