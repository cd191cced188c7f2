"""The providers' endpoints that the relay serves: how each is read, and how it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from msgspec import json

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.llm import bedrock, streams
from mayday.llm.dialects import COUNT
from mayday.llm.names import Api

_FRAMES = "application/vnd.amazon.eventstream"


@dataclass(frozen=True)
class ModelEndpoint:
    read: Callable[[Row], Row] = dict
    """Gives the request for the model. Raises `InputError` with what it cannot pass on."""
    write: Callable[[Row], bytes] = json.encode
    media_type: str = "application/json"
    stream: Callable[[Row], bytes] | None = None
    """Gives server-sent events, for a request that sets `stream`."""
    talk: str = "messages"


def _response_request(body: Row) -> Row:
    if body.get("background"):
        raise InputError("a response in the background")
    if "messages" in body:
        raise ValueError("the Responses API takes input, and no messages")
    given = body.get("input") or []
    said = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return {**body, "input": said}


def _counting(read: Callable[[Row], Row]) -> Callable[[Row], Row]:
    return lambda body: {**read(body), COUNT: True}


ENDPOINTS: Mapping[Api, Mapping[str, ModelEndpoint]] = {
    "anthropic": {
        "/v1/messages": ModelEndpoint(stream=streams.message_stream),
        "/v1/messages/count_tokens": ModelEndpoint(_counting(dict)),
        "/model/ID/invoke": ModelEndpoint(bedrock.invoke_request),
        "/model/ID/invoke-with-response-stream": ModelEndpoint(
            bedrock.invoke_request, bedrock.invoke_stream, _FRAMES
        ),
        "/model/ID/converse": ModelEndpoint(
            bedrock.converse_request, lambda reply: json.encode(bedrock.converse_reply(reply))
        ),
        "/model/ID/converse-stream": ModelEndpoint(
            bedrock.converse_request, bedrock.converse_stream, _FRAMES
        ),
        "/model/ID/count-tokens": ModelEndpoint(
            _counting(bedrock.count_request),
            lambda reply: json.encode({"inputTokens": reply["input_tokens"]}),
        ),
    },
    "openai": {
        "/v1/chat/completions": ModelEndpoint(stream=streams.chat_stream),
        "/v1/responses": ModelEndpoint(
            _response_request, stream=streams.response_stream, talk="input"
        ),
        "/v1/responses/input_tokens": ModelEndpoint(_counting(_response_request), talk="input"),
    },
}
