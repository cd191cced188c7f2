"""OpenAI's Responses API."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct, convert

from mayday.core.calls import Row, copied
from mayday.core.offer import Offer
from mayday.core.spend import Spend
from mayday.llm.dialects.base import (
    STOPS,
    Choice,
    ModelTurn,
    Stop,
    ToolResult,
    arguments,
    as_text,
    records,
)
from mayday.llm.usage import openai_usage

CALL = "function_call"


class _Part(Struct):
    type: str
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[_Item]
    status: Literal["completed", "incomplete"] | None = None
    incomplete_details: _Incomplete | None = None


class Responses:
    limits: tuple[str, ...] = ("max_output_tokens",)
    talk, effort = "input", "reasoning.effort"

    def request(self, system: str, messages: list[Row], tools: Sequence[Offer] = ()) -> Row:
        # Here a tool is strict unless it says otherwise, and then every argument is required.
        usual = {"type": "function", "strict": False}
        offers = [
            {**usual, "name": t.name, "description": t.description, "parameters": t.schema}
            for t in tools
        ]
        body: Row = {"instructions": system, "input": messages, "store": False}
        return {**body, "tools": offers} if offers else body

    def shaped(self, schema: Row) -> Row:
        shape = {"type": "json_schema", "name": "answer", "strict": True, "schema": schema}
        return {"text": {"format": shape}}

    def turn(self, reply: Row) -> ModelTurn:
        read = convert(reply, _Response)
        parts = [p for item in read.output if item.type == "message" for p in item.content or ()]
        said, choices = [], []
        for item, whole in zip(read.output, reply["output"], strict=True):
            if item.type == CALL:
                choices.append(
                    Choice(item.call_id or "", item.name or "", arguments(item.arguments))
                )
            is_broken = item.type == CALL and choices[-1].args is None
            said.append({**whole, "arguments": "{}"} if is_broken else whole)
        while said and said[-1]["type"] == "reasoning":  # it is refused without what it led to
            said.pop()
        stop: Stop = "refused" if any(part.refusal for part in parts) else "done"
        if read.status == "incomplete":
            stop = STOPS.get((read.incomplete_details or _Incomplete()).reason, "cut")
        return ModelTurn(said, "".join(part.text or part.refusal for part in parts), choices, stop)

    def usage(self, reply: Row) -> Spend | None:
        return openai_usage(reply.get("usage"), "input_tokens", "output_tokens")

    def results(self, told: Sequence[ToolResult]) -> list[Row]:
        return [{"type": f"{CALL}_output", "call_id": t.choice.id, "output": t.text} for t in told]

    def replaced(self, reply: Row, place: int, choice: Choice) -> Row:
        other: Row = copied(reply)
        calls = [item for item in other["output"] if item["type"] == CALL]
        calls[place].update(name=choice.tool, arguments=as_text(choice.args))
        return other

    def naming(self, value: Row) -> Iterator[Row]:
        for field in ("tools", "tool_choice", "input", "output"):
            items = records(value.get(field))
            yield from (item for item in items if item.get("type") in ("function", CALL))
