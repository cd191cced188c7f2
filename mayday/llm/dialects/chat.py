"""OpenAI's Chat Completions API, which most other servers speak too."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, convert

from mayday.core.calls import Row, copied
from mayday.core.offer import Offer
from mayday.core.spend import Spend
from mayday.llm.dialects.base import (
    STOPS,
    Choice,
    ModelTurn,
    ToolResult,
    arguments,
    as_text,
    records,
)
from mayday.llm.usage import openai_usage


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


class Chat:
    limits: tuple[str, ...] = ("max_completion_tokens", "max_tokens")
    talk, effort = "messages", "reasoning_effort"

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

    def turn(self, reply: Row) -> ModelTurn:
        first = convert(reply.get("choices"), list[Any])[:1]
        (read,) = convert(first, tuple[_Completion])
        said = read.message
        choices = [
            Choice(call.id, call.function.name, arguments(call.function.arguments))
            for call in said.tool_calls or ()
        ]
        message = {key: value for key, value in first[0]["message"].items() if value}
        if choices:  # some servers fail on a conversation that holds arguments which are not JSON
            message["tool_calls"] = [
                {**call, "function": {"name": c.tool, "arguments": as_text(c.args or {})}}
                for call, c in zip(message["tool_calls"], choices, strict=True)
            ]
        stop = "refused" if said.refusal else STOPS.get(read.finish_reason, "done")
        text = said.content or said.refusal or ""
        whole = [{**message, "role": "assistant", "content": text}] if text or choices else []
        return ModelTurn(whole, text, choices, stop)

    def usage(self, reply: Row) -> Spend | None:
        return openai_usage(reply.get("usage"), "prompt_tokens", "completion_tokens")

    def results(self, told: Sequence[ToolResult]) -> list[Row]:
        return [{"role": "tool", "tool_call_id": t.choice.id, "content": t.text} for t in told]

    def replaced(self, reply: Row, place: int, choice: Choice) -> Row:
        other: Row = copied(reply)
        call = other["choices"][0]["message"]["tool_calls"][place]
        call["function"] = {"name": choice.tool, "arguments": as_text(choice.args)}
        return other

    def naming(self, value: Row) -> Iterator[Row]:
        said = [choice.get("message") for choice in records(value.get("choices"))]
        messages = records([*records(value.get("messages")), *said])
        calls = [call for message in messages for call in records(message.get("tool_calls"))]
        for one in (*records(value.get("tools")), *records(value.get("tool_choice")), *calls):
            yield from records(one.get("function"))
