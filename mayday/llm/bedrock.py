"""Bedrock's ways of asking a Claude model, as the Messages API, and its replies in their shapes."""

import struct
from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import Any
from zlib import crc32

from msgspec import json

from mayday.core.calls import Row, listed
from mayday.core.errors import InputError
from mayday.llm.dialects.base import as_text
from mayday.llm.streams import Event, message_events
from mayday.llm.usage import anthropic_usage

_INFERENCE = {
    "maxTokens": "max_tokens",
    "temperature": "temperature",
    "topP": "top_p",
    "stopSequences": "stop_sequences",
}
_TRANSLATED = {
    "messages",
    "system",
    "inferenceConfig",
    "toolConfig",
    "additionalModelRequestFields",
}
_IDLE = {"requestMetadata", "additionalModelResponseFieldPaths"}
_STOPS = {"refusal": "content_filtered", "schema_enforcement_failed": "malformed_model_output"}


def invoke_request(body: Row) -> Row:
    if "messages" not in body:
        raise InputError("a request in the format of another model than Claude")
    asked = {k: v for k, v in body.items() if k not in ("anthropic_version", "anthropic_beta")}
    betas = ",".join(listed(body.get("anthropic_beta")))
    return {**asked, "betas": betas} if betas else asked


def invoke_stream(reply: Row) -> bytes:
    events = (json.encode({"type": kind, **event}) for kind, event in message_events(reply))
    return _frames(("chunk", {"bytes": event}) for event in events)


def count_request(body: Row) -> Row:
    if "converse" in body["input"]:
        asked = converse_request(body["input"]["converse"])
    else:
        inner = b64decode(body["input"]["invokeModel"]["body"])
        asked = invoke_request(json.decode(inner, type=dict[str, Any]))
    return {name: value for name, value in asked.items() if name != "max_tokens"}


def converse_request(body: Row) -> Row:
    for name in body.keys() - _TRANSLATED - _IDLE:
        raise InputError(f"Converse's {name}")
    messages = [{"role": m["role"], "content": _blocks(m["content"])} for m in body["messages"]]
    config = body.get("inferenceConfig", {})
    asked: Row = {ours: config[name] for name, ours in _INFERENCE.items() if name in config}
    if body.get("system"):
        asked["system"] = _blocks(body["system"])
    if tools := body.get("toolConfig"):
        asked["tools"] = _blocks(tools["tools"])
        for kind, chosen in tools.get("toolChoice", {}).items():
            asked["tool_choice"] = {"type": kind, **chosen}
    more = body.get("additionalModelRequestFields") or {}
    return invoke_request({**asked, **more, "messages": messages})


def _blocks(given: Iterable[Row]) -> list[Row]:
    blocks: list[Row] = []
    for kind, value in (item for one in given for item in one.items()):
        if kind == "cachePoint":
            blocks[-1]["cache_control"] = {**value, "type": "ephemeral"}
        else:
            blocks.append(_block(kind, value))
    return blocks


def _block(kind: str, value: Any) -> Row:
    match kind, value:
        case "text", _:
            return {"type": "text", "text": value}
        case "json", _:
            return {"type": "text", "text": as_text(value)}
        case "toolSpec", {"inputSchema": {"json": schema}}:
            return {k: v for k, v in value.items() if k != "inputSchema"} | {"input_schema": schema}
        case "toolUse", {"toolUseId": id_, "name": name, "input": args}:
            return {"type": "tool_use", "id": id_, "name": name, "input": args}
        case "toolResult", {"toolUseId": id_, "content": content}:
            told = {"content": _blocks(content), "is_error": value.get("status") == "error"}
            return {"type": "tool_result", "tool_use_id": id_, **told}
        case "reasoningContent", {"reasoningText": {"text": text, "signature": signature}}:
            return {"type": "thinking", "thinking": text, "signature": signature}
        case "reasoningContent", {"redactedContent": data}:
            return {"type": "redacted_thinking", "data": b64decode(data).decode()}
    raise InputError(f"Converse's {kind} block")


def converse_reply(reply: Row) -> Row:
    content = [shaped for block in reply["content"] if (shaped := _converse_block(block))]
    stop = reply.get("stop_reason") or "end_turn"
    used = anthropic_usage(reply.get("usage"))
    read, written = (used.cache_read_tokens, used.cache_write_tokens) if used else (0, 0)
    usage = {
        "inputTokens": used.input_tokens - read - written if used else 0,
        "outputTokens": used.output_tokens if used else 0,
        "totalTokens": used.tokens if used else 0,
        "cacheReadInputTokens": read,
        "cacheWriteInputTokens": written,
    }
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": _STOPS.get(stop, stop),
        "usage": usage,
        "metrics": {"latencyMs": 0},  # a replay must tell the agent the same
    }


def _converse_block(block: Row) -> Row | None:
    match block:
        case {"type": "text", "text": text}:
            return {"text": text}
        case {"type": "tool_use", "id": id_, "name": name, "input": args}:
            return {"toolUse": {"toolUseId": id_, "name": name, "input": args}}
        case {"type": "thinking", "thinking": text}:
            thought = {"text": text, "signature": block.get("signature", "")}
            return {"reasoningContent": {"reasoningText": thought}}
        case {"type": "redacted_thinking", "data": data}:
            return {"reasoningContent": {"redactedContent": str(data).encode()}}
    return None


def converse_stream(reply: Row) -> bytes:
    return _frames(_converse_events(converse_reply(reply)))


def _converse_events(whole: Row) -> Iterator[Event]:
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(whole["output"]["message"]["content"]):
        at, deltas = {"contentBlockIndex": index}, [block]
        if use := block.get("toolUse"):
            deltas = [{"toolUse": {"input": as_text(use.pop("input"))}}]
            yield "contentBlockStart", {**at, "start": block}
        elif thought := block.get("reasoningContent", {}).get("reasoningText"):
            deltas = [{"reasoningContent": {name: value}} for name, value in thought.items()]
        yield from (("contentBlockDelta", {**at, "delta": delta}) for delta in deltas)
        yield "contentBlockStop", at
    yield "messageStop", {"stopReason": whole["stopReason"]}
    yield "metadata", {"usage": whole["usage"], "metrics": whole["metrics"]}


def _frames(events: Iterable[Event]) -> bytes:
    """AWS's event stream. Its SDK only reads them."""
    frames = []
    for kind, event in events:
        named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
        headers = b"".join(
            struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k.encode(), 7, len(v), v.encode())
            for k, v in named.items()
        )
        payload = json.encode(event)
        lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
        frames.append(frame + struct.pack(">I", crc32(frame)))
    return b"".join(frames)
