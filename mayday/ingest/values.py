"""Reads arguments, replies and errors out of the text and envelopes in which tracers keep them."""

import re
from contextlib import suppress

from msgspec import DecodeError, json
from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Failure, Json, Reply, Row, listed
from mayday.ingest.calls import ids
from mayday.tools import failures, replies

_TRACEBACK = re.compile(r"Traceback \(most recent call last\):")
_PAUSE = re.compile(r"\b(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred)\b")
_CLASS = re.compile(r"\b(?:\w+\.){0,8}(?!Attribute|Index|Key|Type)([A-Z]\w*?)(?:Error|Exception)\b")
_EXCEPTION = re.compile(r"\s*(?:[\w.]{0,100}(?:Error|Exception)\(|An error occurred while )")
_OPENS_BADLY = re.compile(
    r"\W*(?:(?!no |0 )\w+ ){0,2}(failed|error|declined|insufficient)\b", re.IGNORECASE
)
_TROUBLE = re.compile(
    r"\b(timed out|gateway time-?out|deadline.exceeded|econn\w+|hang up|bad gateway"
    r"|connection (?:reset|aborted|closed|lost)|service unavailable|internal server error"
    r"|too many requests)",
    re.IGNORECASE,
)


def rows(value: Json) -> list[Row]:
    return [item for item in listed(value) if isinstance(item, dict)]


def row(value: Json) -> Row:
    """A mapping, also from its JSON text. Anything else is an empty one."""
    return found if isinstance(found := opened(value), dict) else {}


def first(record: Row, *names: str) -> Json:
    return next((record[name] for name in names if record.get(name) is not None), None)


def text(value: Json) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.encode(value).decode()


def opened(value: Json) -> Json:
    """What a text spells as JSON or as Python prints it, even if it was encoded twice."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(DecodeError):
            value = json.decode(value)
    if isinstance(value, str):
        with suppress(ValueError):
            return replies.decoded(value)
    return value


def arguments_of(value: Json) -> Json:
    """A mapping; or else the bare value of the one argument, or text that was cut short."""
    value = opened(value)
    if not isinstance(value, dict):
        return value
    if value.get("type") == "tool_call" and "args" in value:  # LangChain's, given whole
        return opened(value["args"])
    if value.keys() == {"args", "kwargs"} and isinstance(value["kwargs"], dict):  # a decorator's
        placed = {f"arg{number}": item for number, item in enumerate(listed(value["args"]), 1)}
        return placed | value["kwargs"]
    if value.keys() == {"input"} and isinstance(value["input"], str):
        return row(value["input"]) or value
    return value


def reply_of(result: Json, args: Row, failed: bool = False) -> Reply:
    value, flagged = _unwrapped(opened(result))
    if failed or flagged or (isinstance(value, str) and _EXCEPTION.match(value)):
        return error_of(text(value), args)
    if reported := failures.of_reply(value, args):
        return _with_class_read(Reply(error=reported))
    return Reply(value)


def failure_told(value: Json, args: Row) -> Failure | None:
    """Of a write that hands on its failure unmarked, as with `return str(error)`."""
    if isinstance(value, dict):
        statuses = (value.get(name) for name in ("status_code", "statusCode", "status"))
        status = next((one for one in statuses if type(one) is int and 400 <= one < 600), None)
        if status and not ids(value):
            return failures.of_status(status, {}, text(value))
        has_failed = value.get("ok") is False or value.get("success") is False
        return failures.of_text(text(value)) if has_failed else None
    said = value[: failures.MAX_MESSAGE] if isinstance(value, str) else ""
    found = _OPENS_BADLY.match(said) or _TROUBLE.search(said)
    # A receipt may repeat the subject of a mail, or the reason for a refund.
    if not found or found[1].lower() in text(args).lower():
        return None
    return failures.of_text(said)


def error_of(told: str, args: Row) -> Reply:
    before, *traceback = _TRACEBACK.split(told, maxsplit=1)
    message = before.strip() or "".join(traceback).strip().rpartition("\n")[2]
    return _with_class_read(replies.error_of(message, args))


def _with_class_read(reply: Reply) -> Reply:
    """A trace keeps only an exception's text, so `RateLimitError` is read as its words."""
    if reply.error and _PAUSE.search(reply.error.message):
        return Reply.failed("refused", "the call was paused to wait for a person")
    if not reply.error or reply.code != "server_error" or not _CLASS.search(reply.error.message):
        return reply
    spelled = _CLASS.sub(lambda found: " ".join(paths.words(found[1])), reply.error.message)
    return Reply(error=replace(failures.of_text(spelled), message=reply.error.message))


def _unwrapped(value: Json) -> tuple[Json, bool]:
    """What the tool itself answered, and whether its envelope says that it failed."""
    if message := tool_message(value):
        return _unwrapped(opened(message.get("content")))[0], message.get("status") == "error"
    if isinstance(value, dict) and "content" in value and value.keys() & {"isError", "is_error"}:
        return _unwrapped(value["content"])[0], bool(first(value, "isError", "is_error"))  # MCP
    blocks = rows(value)
    if blocks and blocks == listed(value) and all(map(_is_text_block, blocks)):
        parts = [opened(block["text"]) for block in blocks]
        if all(isinstance(part, str) for part in parts):
            return "\n".join(parts), False
        return parts[0] if len(parts) == 1 else parts, False
    return value, False


def _is_text_block(block: Row) -> bool:
    return block.get("type") in ("text", "input_text", "output_text") and "text" in block


def bare_message(value: Row) -> Row:
    """A LangChain message, out of either form in which it is serialized."""
    if "lc" in value and isinstance(value.get("kwargs"), dict):
        kind = text(listed(value.get("id") or "")[-1]).lower().partition("message")[0]
        return {**value["kwargs"], "type": kind}
    if value.keys() == {"type", "data"} and isinstance(value["data"], dict):
        return {**value["data"], "type": value["type"]}
    return value


def tool_message(value: Json) -> Row | None:
    """LangChain's message of a tool, alone or inside a graph's command."""
    if not isinstance(value, dict):
        return None
    inner = rows(row(value.get("update")).get("messages")) if "goto" in value else [value]
    messages = map(bare_message, inner)
    return next((one for one in messages if "tool_call_id" in one and "content" in one), None)
