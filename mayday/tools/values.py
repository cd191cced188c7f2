"""Between a user's Python values and JSON."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import tzinfo
from pathlib import PurePath
from typing import Any

import msgspec

from mayday.core.calls import Json

MAX_BYTES = 16 * 1024 * 1024
_TEXTS = list[str]
_AS_TEXT = ("ipaddress", "fractions", "pydantic.networks")
"""The modules whose values are written as their text."""


def to_json(value: Any) -> Json:
    """Raises `ValueError`, naming what cannot be written. Dates and decimals become text."""
    try:
        encoded = _encode(value)
        # A number that is not finite is written as null.
        if len(encoded) <= MAX_BYTES:
            decoded = msgspec.json.decode(encoded)
            if b"null" not in encoded or decoded == value:
                return decoded
    except Exception:
        pass  # the long way says what is wrong
    try:
        plain = msgspec.to_builtins(value, enc_hook=_unpacked, str_keys=True)
        _require_finite(plain)
        encoded = msgspec.json.encode(plain)
    except (TypeError, OverflowError, RecursionError, UnicodeError) as error:
        raise ValueError(str(error)) from None
    if len(encoded) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 2**20} MiB")
    return msgspec.json.decode(encoded)


def from_json(value: Json, kind: Any) -> Any:
    """Raises `ValueError` if it is no such value."""
    if type(value) is kind and kind in (str, int, bool):
        return value
    if kind == _TEXTS and type(value) is list and {str}.issuperset(map(type, value)):
        return value.copy()
    try:
        return msgspec.convert(value, kind, strict=False, dec_hook=_packed)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    except TypeError:  # such as a union of two records
        # A hint that neither library can follow says nothing against the value.
        return adapter.validate_python(value) if (adapter := adapter_for(kind)) else value


def adapter_for(kind: Any) -> Any:
    """pydantic's reader of a hint, or None if it has none."""
    from pydantic import TypeAdapter  # slow to import, and seldom needed

    with suppress(TypeError, NameError, RuntimeError):
        if (adapter := TypeAdapter(kind)).pydantic_complete:
            return adapter
    return None


def _unpacked(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, PurePath | tzinfo) or type(value).__module__ in _AS_TEXT:
        return str(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")


_encode = msgspec.json.Encoder(enc_hook=_unpacked).encode


def _packed(kind: Any, value: Json) -> Any:
    if hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if isinstance(value, str) and (adapter := adapter_for(kind)):  # a path, an address or a URL
        return adapter.validate_python(value)
    return value


def _require_finite(value: Json) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"it holds the number {value}")
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _require_finite(item)
