"""Replies as the text that a model reads, the same over MCP and in LangChain."""

from msgspec import json

from mayday.core.calls import Failure, Json
from mayday.core.errors import ToolError


def reply_text(value: Json) -> str:
    return json.encode(value).decode()


def error_value(error: ToolError) -> Json:
    return json.decode(
        json.encode({"error": Failure(error.code, error.message, error.retry_after)})
    )
