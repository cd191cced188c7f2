"""A whole reply as the server-sent events that a client which asked for a stream expects."""

from collections.abc import Iterable, Iterator

from msgspec import json

from mayday.core.calls import Row

Event = tuple[str, Row]
_STREAMED: dict[str, Row] = {"message": {"content": []}, "function_call": {"arguments": ""}}
"""The fields of a response's items that begin empty, and come in later events."""


def chat_stream(reply: Row) -> bytes:
    chunks = [*map(json.encode, _chunks(reply)), b"[DONE]"]
    return b"".join(b"data: %s\n\n" % chunk for chunk in chunks)


def message_stream(reply: Row) -> bytes:
    return _named(message_events(reply))


def response_stream(reply: Row) -> bytes:
    events = enumerate(_response_events(reply))
    return _named((f"response.{kind}", {**e, "sequence_number": n}) for n, (kind, e) in events)


def _named(events: Iterable[Event]) -> bytes:
    return b"".join(
        b"event: %s\ndata: %s\n\n" % (kind.encode(), json.encode({"type": kind, **event}))
        for kind, event in events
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


def message_events(reply: Row) -> Iterator[Event]:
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


def _response_events(reply: Row) -> Iterator[Event]:
    begun: Row = {**reply, "status": "in_progress", "output": [], "usage": None}
    yield from ((kind, {"response": begun}) for kind in ("created", "in_progress"))
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item.get("id")}
        empty = {**item, **_STREAMED.get(item["type"], {})}
        yield "output_item.added", {"output_index": index, "item": empty}
        if item["type"] == "function_call":
            given = item.get("arguments")
            yield "function_call_arguments.delta", {**at, "delta": given}
            yield (
                "function_call_arguments.done",
                {**at, "name": item.get("name"), "arguments": given},
            )
        elif item["type"] == "message":
            for place, part in enumerate(item.get("content") or ()):
                yield from _part_events(part, {**at, "content_index": place})
        yield "output_item.done", {"output_index": index, "item": item}
    yield reply.get("status") or "completed", {"response": reply}


def _part_events(part: Row, at: Row) -> Iterator[Event]:
    field = "refusal" if part["type"] == "refusal" else "text"
    yield "content_part.added", {**at, "part": {**part, field: ""}}
    yield f"{part['type']}.delta", {**at, "delta": part.get(field), "logprobs": []}
    yield f"{part['type']}.done", {**at, field: part.get(field), "logprobs": []}
    yield "content_part.done", {**at, "part": part}
