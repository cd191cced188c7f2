"""Gets the JSON value, or the failure, out of whatever a tool returns."""

import ast
import re
from collections import deque
from collections.abc import Iterator, Mapping, Set, ValuesView
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from types import FunctionType, MethodType, ModuleType
from typing import Any

from msgspec import DecodeError, Struct, json, to_builtins

from mayday.core.calls import Json, Reply, Row
from mayday.tools import failures
from mayday.tools.values import to_json

MAX_DEPTH = 64
_SCALARS = (str, int, float, bool, type(None))
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_OPENS_REPR = re.compile(r"\s*(?:\[\s*)?\{'")
_MAX_REPR = 1024 * 1024


@dataclass(slots=True)
class CallOutcome:
    """How one real call went."""

    reply: Reply
    result: Any = None
    """What the tool returned, as it returned it."""
    raised: BaseException | None = None
    odd: str = ""
    """Why the result could not be understood. The call ran, so `reply` is still a success."""


def outcome_of(result: Any, args: Row, prose: bool = False) -> CallOutcome:
    """With `prose`, text is never read as JSON or as an error."""
    try:
        if isinstance(result, Iterator):
            result = list(result)
        return CallOutcome(reply_of(result, args, prose), result)
    except Exception as error:  # a lazy property of the result can raise anything
        why = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        return CallOutcome(Reply(_shown(result)), result, odd=why)


def reply_of(result: Any, args: Row, prose: bool = False) -> Reply:
    """Raises `ValueError` for what cannot be understood."""
    if type(result) not in (dict, list, *_SCALARS):
        if is_response(result):
            if result.status_code >= 400:
                failure = failures.of_status(result.status_code, result.headers, result.text)
                return Reply(error=failure)
            result = result.text or None
        elif isinstance(result, bytes) and result.lstrip().startswith((b"{", b"[")):
            result = result.decode()
        elif message := tool_message(result):
            if message.status == "error":
                return error_of(str(message.content), args)
            result = message.content
    value = json_of(result)
    if isinstance(value, str):
        if prose:
            return Reply(value)
        value = decoded(value)
    reported = failures.of_reply(value, args)
    return Reply(error=reported) if reported else Reply(value)


def error_of(text: str, args: Row) -> Reply:
    """From text that is known to tell of an error."""
    text = failures.without_prefix(text)
    with suppress(ValueError):
        if failure := failures.of_reply(decoded(text), args):
            return Reply(error=failure)
    return Reply(error=failures.of_text(text))


def decoded(text: str) -> Json:
    """The record or the list that the text spells. Other text, such as an id, stays as it is."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return json.decode(text)
    except (DecodeError, RecursionError) as error:
        if _OPENS_JSON.match(text):
            raise ValueError(
                f"its text begins as JSON does, and breaks off ({error}). If it is prose, "
                "declare the tool with returns=str"
            ) from None
    if _OPENS_REPR.match(text) and len(text) <= _MAX_REPR:  # as `str` prints a dict
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return to_json(ast.literal_eval(text.strip()))
    return text


def json_of(value: Any) -> Json:
    """Like `to_json`, and also for the objects of SDKs and ORMs. Raises `ValueError`."""
    if not isinstance(value[0] if type(value) is list and value else value, tuple):
        with suppress(ValueError):
            return to_json(value)
    return to_json(_opened(value, ()))


def argument_json(value: Any) -> Json:
    """Spelled as the argument's schema has it. Raises `ValueError`."""

    def dumped(item: Any) -> Any:
        if hasattr(item, "model_dump"):
            return item.model_dump(mode="json", by_alias=True)
        return to_json(item)

    try:
        return to_json(to_builtins(value, enc_hook=dumped, str_keys=True))
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def is_response(result: Any) -> bool:
    """Whether it is an HTTP client's response."""
    names = ("status_code", "headers", "text", "raise_for_status")
    return all(hasattr(result, name) for name in names)


def tool_message(result: Any) -> Any:
    """The LangChain message that a tool returned, alone or inside a graph's command."""
    update = getattr(result, "update", None) if type(result).__name__ == "Command" else None
    found = update.get("messages", ()) if isinstance(update, dict) else [result]
    found = found if isinstance(found, list | tuple) else [found]
    return next((one for one in found if type(one).__name__ == "ToolMessage"), None)


def _opened(value: Any, within: tuple[int, ...]) -> Any:
    if isinstance(value, (*_SCALARS, Enum)):
        return value
    if id(value) in within:  # such as a row's parent, which lists the row
        return None
    if len(within) >= MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    inner, within = _contents(value), (*within, id(value))
    if isinstance(inner, Mapping):
        return {key: _opened(item, within) for key, item in inner.items()}
    if isinstance(inner, list | tuple | Set | ValuesView | deque):
        return [_opened(item, within) for item in inner]
    return inner


def _contents(value: Any) -> Any:
    """An object's fields, by the way that its library offers; or else the value itself."""
    kind = type(value)
    if kind in (dict, list, tuple):
        return value
    if hasattr(kind, "model_dump"):
        return value.model_dump(mode="json")
    for name in ("_asdict", "to_dict", "as_dict", "dict"):
        if callable(getattr(kind, name, None)):
            return getattr(value, name)()
    if hasattr(kind, "__mapper__"):  # SQLAlchemy
        return {one.key: getattr(value, one.key) for one in kind.__mapper__.column_attrs}
    if is_dataclass(kind):
        return {one.name: getattr(value, one.name) for one in fields(kind)}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    if isinstance(value, Struct | type | FunctionType | MethodType | ModuleType | BaseException):
        return value
    with suppress(ValueError):
        return to_json(value)
    names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
    public = {name: getattr(value, name) for name in names if not name.startswith("_")}
    return {name: item for name, item in public.items() if not callable(item)} or value


def _shown(result: Any) -> str:
    try:
        return str(result)[: failures.MAX_MESSAGE].encode(errors="replace").decode()
    except Exception:
        return type(result).__name__
