"""The two APIs' requests and replies, as JSON. Nothing here sends anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from msgspec import DecodeError, Struct, convert, json

from mayday.core.calls import Json, Row, copied
from mayday.core.offer import Offer
from mayday.core.spend import Spend
from mayday.llm.names import Api
from mayday.llm.usage import anthropic_usage, openai_usage

Stop = Literal["done", "paused", "cut", "refused", "full"]
"""`cut`: the turn is not whole, so its calls must not be made. `full`: no context is left."""

_STOPS: dict[str | None, Stop] = {
    "pause_turn": "paused",
    "max_tokens": "cut",
    "length": "cut",
    "schema_enforcement_failed": "cut",
    "refusal": "refused",
    "content_filter": "refused",
    "model_context_window_exceeded": "full",
}


@dataclass(frozen=True)
class Choice:
    """A tool call that the model asks for. `args` is None where it wrote no JSON object."""

    id: str
    tool: str
    args: Row | None


@dataclass(frozen=True)
class Turn:
    message: Row
    """To send back as it is, thinking included."""
    text: str
    choices: Sequence[Choice]
    stop: Stop


@dataclass(frozen=True)
class Told:
    choice: Choice
    text: str
    failed: bool


class Dialect(Protocol):
    limits: tuple[str, ...]
    """The fields of a request that limit the output. The first is set where none is."""

    def request(self, system: str, messages: list[Row], tools: Sequence[Offer] = ()) -> Row: ...

    def shaped(self, schema: Row) -> Row:
        """The fields that ask for an answer in this schema."""

    def turn(self, reply: Row) -> Turn:
        """Raises `msgspec.ValidationError` if this is no reply of the API."""

    def usage(self, reply: Row) -> Spend | None: ...

    def results(self, told: Sequence[Told]) -> list[Row]: ...

    def replaced(self, reply: Row, place: int, choice: Choice) -> Row:
        """The reply with another choice in the place of one."""


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None


class _Anthropic:
    limits: tuple[str, ...] = ("max_tokens",)

    def request(self, system: str, messages: list[Row], tools: Sequence[Offer] = ()) -> Row:
        offers = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in tools
        ]
        body: Row = {"system": system, "messages": messages}
        return {**body, "tools": offers} if offers else body

    def shaped(self, schema: Row) -> Row:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def turn(self, reply: Row) -> Turn:
        read = convert(reply, _Message)
        choices = [
            Choice(block.id, block.name, block.input if isinstance(block.input, dict) else None)
            for block in read.content
            if block.type == "tool_use"
        ]
        text = "".join(block.text for block in read.content if block.type == "text")
        # The API sends empty text, and refuses to take it back.
        kept = [b for b in reply["content"] if b["type"] != "text" or b.get("text", "").strip()]
        message = {"role": "assistant", "content": kept}
        return Turn(message, text, choices, _STOPS.get(read.stop_reason, "done"))

    def usage(self, reply: Row) -> Spend | None:
        return anthropic_usage(reply.get("usage"))

    def results(self, told: Sequence[Told]) -> list[Row]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": one.choice.id,
                "content": one.text,
                "is_error": one.failed,
            }
            for one in told
        ]
        return [{"role": "user", "content": blocks}]

    def replaced(self, reply: Row, place: int, choice: Choice) -> Row:
        other: Row = copied(reply)
        uses = [block for block in other["content"] if block["type"] == "tool_use"]
        uses[place].update(name=choice.tool, input=choice.args)
        return other


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class _ToolCall(Struct):
    function: _Function
    id: str = ""


class _Said(Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Completion(Struct):
    message: _Said
    finish_reason: str | None = None


class _OpenAI:
    limits: tuple[str, ...] = ("max_completion_tokens", "max_tokens")

    def request(self, system: str, messages: list[Row], tools: Sequence[Offer] = ()) -> Row:
        offers = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.schema},
            }
            for t in tools
        ]
        body: Row = {"messages": [{"role": "system", "content": system}, *messages]}
        return {**body, "tools": offers} if offers else body

    def shaped(self, schema: Row) -> Row:
        named = {"name": "answer", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def turn(self, reply: Row) -> Turn:
        first = convert(reply.get("choices"), list[Any])[:1]
        (read,) = convert(first, tuple[_Completion])
        said = read.message
        choices = [
            Choice(call.id, call.function.name, _arguments(call.function.arguments))
            for call in said.tool_calls or ()
        ]
        message = {key: value for key, value in first[0]["message"].items() if value}
        if choices:  # some servers fail on a conversation that holds arguments which are not JSON
            message["tool_calls"] = [
                {**call, "function": {"name": c.tool, "arguments": _text(c.args or {})}}
                for call, c in zip(message["tool_calls"], choices, strict=True)
            ]
        stop = "refused" if said.refusal else _STOPS.get(read.finish_reason, "done")
        text = said.content or said.refusal or ""
        return Turn({**message, "role": "assistant", "content": text}, text, choices, stop)

    def usage(self, reply: Row) -> Spend | None:
        return openai_usage(reply.get("usage"), "prompt_tokens", "completion_tokens")

    def results(self, told: Sequence[Told]) -> list[Row]:
        return [{"role": "tool", "tool_call_id": t.choice.id, "content": t.text} for t in told]

    def replaced(self, reply: Row, place: int, choice: Choice) -> Row:
        other: Row = copied(reply)
        call = other["choices"][0]["message"]["tool_calls"][place]
        call["function"] = {"name": choice.tool, "arguments": _text(choice.args)}
        return other


DIALECTS: dict[Api, Dialect] = {"anthropic": _Anthropic(), "openai": _OpenAI()}


def _text(value: Json) -> str:
    return json.encode(value).decode()


def _arguments(given: str | Row | None) -> Row | None:
    if not isinstance(given, str):
        return given or {}
    try:
        return json.decode(given or "{}", type=dict[str, Any])
    except (DecodeError, RecursionError):
        return None
