"""A whole reply as the server-sent events that a client which asked for a stream expects."""

from collections.abc import Iterator

from msgspec import json

from mayday.core.calls import Row
from mayday.llm.names import Api


def events(api: Api, reply: Row) -> bytes:
    if api == "openai":
        chunks = [*map(json.encode, _chunks(reply)), b"[DONE]"]
        return b"".join(b"data: %s\n\n" % chunk for chunk in chunks)
    return b"".join(
        b"event: %s\ndata: %s\n\n" % (kind.encode(), json.encode({"type": kind, **event}))
        for kind, event in _message_events(reply)
    )


def _chunks(reply: Row) -> Iterator[Row]:
    head = {**reply, "object": "chat.completion.chunk", "usage": None}
    for index, choice in enumerate(reply["choices"]):
        delta = {key: value for key, value in choice["message"].items() if value is not None}
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{**call, "index": place} for place, call in enumerate(calls)]
        yield {**head, "choices": [{"index": index, "delta": delta, "finish_reason": None}]}
        end = {"index": index, "delta": {}, "finish_reason": choice.get("finish_reason")}
        yield {**head, "choices": [end], "usage": reply.get("usage")}


def _message_events(reply: Row) -> Iterator[tuple[str, Row]]:
    yield "message_start", {"message": {**reply, "content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        start, deltas = _in_pieces(block)
        yield "content_block_start", {"index": index, "content_block": start}
        yield from (("content_block_delta", {"index": index, "delta": d}) for d in deltas)
        yield "content_block_stop", {"index": index}
    stop = {name: reply.get(name) for name in ("stop_reason", "stop_sequence")}
    yield "message_delta", {"delta": stop, "usage": reply.get("usage") or {"output_tokens": 0}}
    yield "message_stop", {}


def _in_pieces(block: Row) -> tuple[Row, list[Row]]:
    if block["type"] == "tool_use":
        text = json.encode(block.get("input")).decode()
        return {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": text}]
    names = [name for name in ("text", "thinking", "signature") if name in block]
    deltas = [{"type": f"{name}_delta", name: block[name]} for name in names]
    return {**block, **dict.fromkeys(names, "")}, deltas
