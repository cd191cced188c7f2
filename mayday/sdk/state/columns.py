"""Between the values of a database's columns and JSON."""

from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any
from uuid import UUID

from sqlalchemy import ARRAY, CHAR, JSON, Column, Enum, cast, literal, null
from sqlalchemy.dialects.postgresql import DOMAIN, Range
from sqlalchemy.dialects.postgresql.ranges import AbstractMultiRange, AbstractRange
from sqlalchemy.types import NullType, TypeEngine

from mayday.core.calls import Json, Row
from mayday.tools.values import from_json, to_json

_SCHEMAS: dict[Any, Row] = {
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    str: {"type": "string"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string", "format": "date-time"},
}
_PLAIN = frozenset((str, int, bool, type(None), UUID, date, datetime, time, timedelta, bytes))
_HEX_UUID = 32


def shown(value: Any) -> Any:
    """In a form that can be written as JSON: a range, an address or a NaN as its text."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind in (float, Decimal):
        return value if kind is Decimal or value - value == 0 else str(value)
    if isinstance(value, list | tuple):
        return [shown(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): shown(item) for key, item in value.items()}
    if isinstance(value, Range) and not value.empty:
        low, high = ("" if end is None else to_json(end) for end in (value.lower, value.upper))
        return f"{value.bounds[0]}{low},{high}{value.bounds[1]}"
    return bytes(value) if isinstance(value, memoryview | bytearray) else str(value)


def schema_of(column: Column[Any]) -> Row:
    kind = _base(column.type)
    schema = {} if _is_textual(kind) else dict(_SCHEMAS.get(_python_type(kind), {}))
    if isinstance(kind, Enum) and kind.enums:
        return {"enum": [*kind.enums, *([None] if column.nullable else [])]}
    if schema and column.nullable and not column.primary_key:
        schema["type"] = [schema["type"], "null"]
    return schema


def native(value: Json, kind: TypeEngine[Any]) -> Any:
    """The value as a column of that type wants it. Raises `ValueError` if it is no such value."""
    kind = _base(kind)
    if value is None or isinstance(kind, JSON):
        return value
    if isinstance(kind, ARRAY) and isinstance(value, list):
        return [native(item, kind if isinstance(item, list) else kind.item_type) for item in value]
    wanted = _python_type(kind)
    if wanted is UUID:
        return UUID(str(value))
    if wanted is Decimal:
        try:
            return Decimal(str(value))
        except InvalidOperation:
            raise ValueError(f"{value!r} is not a number") from None
    if wanted is bytes and isinstance(value, str):
        return b64decode(value, validate=True)
    if wanted is datetime and isinstance(value, str):
        return datetime.fromisoformat(value)
    if is_hex_uuid(kind) and len(str(value)) > _HEX_UUID:
        with suppress(ValueError):
            return UUID(str(value)).hex
    return from_json(value, wanted) if wanted in _PLAIN or wanted is float else value


def is_hex_uuid(kind: TypeEngine[Any]) -> bool:
    """Whether it is what SQLAlchemy keeps a UUID in, where there is no such type."""
    return isinstance(kind, CHAR) and kind.length == _HEX_UUID


def bound(value: Json, column: Column[Any]) -> Any:
    """What to put in a statement for that value."""
    kind = _base(column.type)
    if value is None:
        return null()
    if isinstance(kind, AbstractMultiRange) and isinstance(value, list):
        value = "{" + ",".join(value) + "}"
    if isinstance(value, str) and isinstance(kind, AbstractRange):
        return cast(literal(value), kind)
    return literal(native(value, kind), column.type)


def _base(kind: TypeEngine[Any]) -> TypeEngine[Any]:
    return _base(kind.data_type) if isinstance(kind, DOMAIN) else kind


def _is_textual(kind: TypeEngine[Any]) -> bool:
    return isinstance(kind, AbstractRange | NullType)


def _python_type(kind: TypeEngine[Any]) -> Any:
    try:
        found = kind.python_type
    except NotImplementedError:
        return Any
    return Any if found in (dict, object) else found
