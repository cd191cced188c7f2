"""Anthropic's Messages API."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, convert

from mayday.core.calls import Row, copied
from mayday.core.offer import Offer
from mayday.core.spend import Spend
from mayday.llm.dialects.base import STOPS, Choice, ModelTurn, ToolResult, records
from mayday.llm.usage import anthropic_usage


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None


class Messages:
    limits: tuple[str, ...] = ("max_tokens",)
    talk, effort = "messages", "output_config.effort"

    def request(self, system: str, messages: list[Row], tools: Sequence[Offer] = ()) -> Row:
        offers = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in tools
        ]
        body: Row = {"system": system, "messages": messages}
        return {**body, "tools": offers} if offers else body

    def shaped(self, schema: Row) -> Row:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def turn(self, reply: Row) -> ModelTurn:
        read = convert(reply, _Message)
        choices = [
            Choice(block.id, block.name, block.input if isinstance(block.input, dict) else None)
            for block in read.content
            if block.type == "tool_use"
        ]
        text = "".join(block.text for block in read.content if block.type == "text")
        # The API sends empty text, and refuses to take it back.
        kept = [b for b in reply["content"] if b["type"] != "text" or b.get("text", "").strip()]
        said = [{"role": "assistant", "content": kept}] if kept else []
        return ModelTurn(said, text, choices, STOPS.get(read.stop_reason, "done"))

    def usage(self, reply: Row) -> Spend | None:
        return anthropic_usage(reply.get("usage"))

    def results(self, told: Sequence[ToolResult]) -> list[Row]:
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

    def naming(self, value: Row) -> Iterator[Row]:
        yield from records([*records(value.get("tools")), value.get("tool_choice")])
        for message in (value, *records(value.get("messages"))):
            yield from (b for b in records(message.get("content")) if b.get("type") == "tool_use")
