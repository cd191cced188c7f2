"""The APIs' requests and replies, as JSON. Nothing here sends anything."""

from mayday.core.calls import Row
from mayday.llm.dialects.base import Dialect, ModelTurn
from mayday.llm.dialects.chat import Chat
from mayday.llm.dialects.messages import Messages
from mayday.llm.dialects.responses import Responses
from mayday.llm.names import RESPONSES, ModelName

COUNT = "count_tokens"
"""Set in a request that only asks how many tokens it holds. The reply has `input_tokens`."""


def dialect_of(name: ModelName, value: Row | None = None) -> Dialect:
    """That of a request or a reply, since a user's agent may speak either of OpenAI's APIs.

    With neither, it is the one in which MAYDAY speaks to this model.
    """
    if name.api == "anthropic":
        return Messages()
    if value is None:
        return Responses() if name.provider == RESPONSES else Chat()
    return Chat() if "messages" in value or "choices" in value else Responses()


def turn_of(name: ModelName, reply: Row) -> ModelTurn:
    """Raises `msgspec.ValidationError` if this is no reply of the model's API."""
    if reply.keys().isdisjoint(("content", "choices", "output")) and "input_tokens" in reply:
        return ModelTurn((), f"{reply['input_tokens']} tokens", (), "done")
    return dialect_of(name, reply).turn(reply)
