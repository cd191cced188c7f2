"""The JSON Schemas of a function's arguments and reply, from its type hints."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import msgspec

from mayday.core.calls import Json, Row
from mayday.core.errors import InputError

_MAX_DEPTH = 8


def parameters(function: Callable[..., Any]) -> dict[str, tuple[Any, bool]]:
    """Each parameter's type, and whether it is required."""
    hints = _hints(function)
    found = {}
    for name, one in inspect.signature(function).parameters.items():
        if one.kind not in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY):
            raise InputError(f"its parameter {one} cannot be passed by name")
        found[name] = (hints.get(name, Any), one.default is one.empty)
    return found


def arguments_schema(function: Callable[..., Any]) -> Row:
    given = parameters(function)
    return {
        "properties": {name: hint_schema(hint) for name, (hint, _) in given.items()},
        "required": [name for name, (_, required) in given.items() if required],
    }


def reply_schema(function: Callable[..., Any]) -> Row:
    return hint_schema(_hints(function).get("return", Any))


def hint_schema(hint: Any) -> Row:
    def foreign(kind: Any) -> Row:
        describe = getattr(kind, "model_json_schema", None)  # a pydantic model
        return inlined(describe(mode="serialization")) if describe else {"description": ""}

    try:
        return inlined(msgspec.json.schema(hint, schema_hook=foreign))
    except TypeError:  # such as a union of two records
        return {}


def inlined(schema: Row) -> Row:
    """Without references. What is nested deeper than `_MAX_DEPTH` is left undescribed."""

    def of(part: Json, depth: int) -> Json:
        if isinstance(part, list):
            return [of(item, depth) for item in part]
        if not isinstance(part, dict):
            return part
        if isinstance(part.get("$ref"), str):
            target = schema.get("$defs", {}).get(part["$ref"].rpartition("/")[2], {})
            return of(target, depth + 1) if depth < _MAX_DEPTH else {}
        return {key: of(item, depth) for key, item in part.items() if key != "$defs"}

    return dict(of(schema, 0))


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        return get_type_hints(function)
    except (NameError, TypeError) as error:
        raise InputError(f"its type hints cannot be read: {error}") from None
