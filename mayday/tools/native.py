"""Gives a caller its reply, or its error, in the form that the tool itself would give it.

If the reply is what the real call gave, the caller gets that very object. One that a fault or a
guard has changed or made up is rebuilt, after the tool's last result or else its type hint.
"""

import copy
import json
import sys
from contextlib import suppress
from dataclasses import is_dataclass, replace
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any, get_args, get_origin, get_type_hints
from uuid import UUID

from msgspec import Struct

from mayday.core.calls import MARK, Json, Row
from mayday.core.errors import ToolError
from mayday.tools import imitating
from mayday.tools.callers import Agent, Attributes, DivertedCall
from mayday.tools.real import RealTool
from mayday.tools.replies import is_response, tool_message
from mayday.tools.schemas import is_model
from mayday.tools.values import from_json

_PLAIN = (str, int, float, bool, dict, list, type(None))
_MOST_EXAMPLES = 20


def success(tool: RealTool, value: Json, asked: DivertedCall, agent: Agent) -> Any:
    own = [one for one in asked.outcomes if not one.reply.error and not one.odd]
    for outcome in reversed(asked.outcomes):
        if outcome.reply.error or outcome.reply.value != value:
            continue
        # The object may be part of the state, which may have changed since the call.
        if outcome.odd or tool.read(outcome.result, asked.args).reply.value == value:
            agent.shown[tool.name] = outcome.result
            return outcome.result
    like = own[-1].result if own else agent.shown.get(tool.name)
    artifact = None
    if tool.paired and isinstance(like, tuple) and len(like) == 2:
        like, artifact = like[0], like[1] if own else None
    if not own and (message := tool_message(like)):  # it answered another call
        like = message.content
    in_text = imitating.answers_in_text(tool) if like is None else isinstance(like, str)
    if not in_text and isinstance(value, dict) and value.keys() == {"result", MARK}:
        value = value["result"]  # a list or a number has no room for a guard's mark
    if like is not None:
        made = rebuilt(value, like)
    elif in_text:
        made = _text(value)
    else:
        made = _by_hint(value, tool.returns)
    return (made, artifact) if tool.paired else made


def failure(tool: RealTool, error: ToolError, asked: DivertedCall, agent: Agent) -> Any:
    """Raises it, or returns it where the tool returns its errors."""
    for outcome in reversed(asked.outcomes):
        told = outcome.reply.error
        if told and (told.code, told.message) == (error.code, error.message):
            if outcome.raised:
                raise outcome.raised
            if outcome.result is not None:
                return outcome.result
    made = imitating.failure(tool, error)
    if isinstance(made, BaseException):
        raise made from error.__cause__
    if imitating.answers_in_text(tool) or isinstance(agent.shown.get(tool.name), str):
        made = _text(made)
    return (made, None) if tool.paired else made


def rebuilt(value: Json, like: Any) -> Any:
    """`value`, in the types that `like` has. What a fault has spoiled stays spoiled."""
    if isinstance(like, str) and not isinstance(like, Enum):
        if value is None and not like.lstrip().startswith(("{", "[")):
            return ""  # prose has no null
        return repr(value) if like.startswith(("{'", "[{'")) else _text(value)
    if isinstance(like, bytes):
        return _text(value).encode()
    if is_response(like):
        return imitating.Response(200, _text(value))
    if message := tool_message(like):
        changed = message.model_copy(update={"content": _text(value)})
        if like is message:
            return changed
        messages = [changed if one is message else one for one in like.update["messages"]]
        return replace(like, update={**like.update, "messages": messages})
    return _like(value, [like])


def _like(value: Json, examples: list[Any]) -> Any:
    """Rows may have been dropped or moved, so each goes by all the rows of its list."""
    if not (examples := [one for one in examples if one is not None]):
        return value
    like = examples[0]
    if isinstance(value, list):
        lists = [one for one in examples if isinstance(one, list | tuple | set)]
        items = [item for one in lists for item in one][:_MOST_EXAMPLES]
        made = [_like(item, items) for item in value]
        return type(like)(made) if type(like) in (tuple, set) else made
    if isinstance(like, Decimal | UUID | date | time | Enum):
        with suppress(ValueError):
            return from_json(value, type(like))
    if not isinstance(value, dict):
        return value
    if len(set(map(type, examples))) > 1:
        like = max(examples, key=lambda one: sum(_part(one, key) is not None for key in value))
    parts = {key: [_part(one, key) for one in examples] for key in value}
    return _object({key: _like(item, parts[key]) for key, item in value.items()}, like)


def _part(like: Any, key: str) -> Any:
    if type(like) is dict:
        return like.get(key)
    with suppress(Exception):
        return like[key] if hasattr(type(like), "keys") else getattr(like, key)
    return None


def _object(fields: dict[str, Any], like: Any) -> Any:
    kind = type(like)
    if kind in _PLAIN:
        return fields
    if hasattr(kind, "__mapper__"):  # a copy would share the row's session, and could be saved
        return Attributes(fields)
    with suppress(Exception):
        if is_model(kind):
            return kind.model_construct(**fields)
        if hasattr(kind, "_fields") and isinstance(like, tuple):
            return kind(**fields)
        if hasattr(kind, "_mapping"):  # a SQLAlchemy row, which is read by name or by place
            # Whoever has made one has imported it.
            return sys.modules["sqlalchemy"].result_tuple(list(fields))(fields.values())
        if isinstance(like, Struct):
            return kind(**fields)
        if is_dataclass(kind) or fields.keys() == getattr(like, "__dict__", {}).keys():
            made = copy.copy(like)
            for name in getattr(kind, "__dataclass_fields__", fields):
                object.__setattr__(made, name, fields.get(name))
            return made
    return Attributes(fields)


def _by_hint(value: Json, hint: Any) -> Any:
    with suppress(ValueError):
        if not isinstance(made := from_json(value, hint), dict | list) or made != value:
            return made
    kinds = [kind for kind in get_args(hint) if kind is not type(None)]
    if isinstance(value, list):
        return [_by_hint(item, kinds[0] if kinds else Any) for item in value]
    if get_origin(hint) not in (None, dict) and len(kinds) == 1:
        return _by_hint(value, kinds[0])
    if not isinstance(value, dict) or not isinstance(hint, type) or hint is Any:
        return value
    with suppress(Exception):
        return _unchecked(value, hint)
    return value if issubclass(hint, _PLAIN) else Attributes.throughout(value)


def _unchecked(value: Row, kind: Any) -> Any:
    """A model or a dataclass, although a guard has left some of its fields blank."""
    if hasattr(kind, "__mapper__") or not (is_model(kind) or is_dataclass(kind)):
        raise TypeError("it cannot be made from its fields")
    if is_model(kind):
        hints = {name: field.annotation for name, field in kind.model_fields.items()}
        return kind.model_construct(**{n: _by_hint(value.get(n), h) for n, h in hints.items()})
    made = kind.__new__(kind)
    for name, hint in get_type_hints(kind).items():
        object.__setattr__(made, name, _by_hint(value.get(name), hint))
    return made


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
