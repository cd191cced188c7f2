"""The other spellings of a value that a tool takes, since its arguments are converted for it."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache

from mayday.core.calls import Json

_MAX_DIGITS = 60
_MAX_MONEY, _MAX_INTEGER = 2**63 - 1, 10**_MAX_DIGITS - 1
_MAX_TEXT = 1_000
_FLAGS = ("true", "false", "1", "0", "yes", "no", "on", "off", "t", "f", "y", "n")


def number(value: Json) -> Decimal | None:
    """The finite number that a value spells, if it spells one."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        return None
    return _number(text) if len(text := str(value)) <= _MAX_TEXT else None


@lru_cache(maxsize=4096)
def _number(text: str) -> Decimal | None:
    with suppress(InvalidOperation):
        if (found := Decimal(text)).is_finite() and abs(found.adjusted()) < _MAX_DIGITS:
            return found
    return None


def is_in_range(kind: str, value: int) -> bool:
    """Money fits a database's integer. Other numbers may be wider, such as amounts of wei."""
    return abs(value) <= (_MAX_MONEY if kind == "money" else _MAX_INTEGER)


def spells(kind: str, value: Json) -> bool:
    """Whether a value that is not of this type of field can be converted to it."""
    if kind in ("money", "integer"):
        found = number(value)
        return found is not None and found == int(found) and is_in_range(kind, int(found))
    if kind == "number":
        return number(value) is not None
    if kind == "bool":
        return isinstance(value, str | int) and str(value).lower() in _FLAGS
    if kind == "time":  # with no zone, or in seconds since 1970
        return number(value) is not None or is_moment(value)
    if kind == "date":  # as its midnight
        is_midnight = is_moment(value) and str(value)[10:19] in ("T00:00:00", " 00:00:00")
        return is_midnight or (type(value) is int and value % 86_400 == 0)
    return False


def is_moment(value: Json) -> bool:
    try:
        return bool(datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False
