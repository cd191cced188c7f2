"""Copies of a user's values that are quick to make, and quick to compare with what they were."""

from collections.abc import Callable
from copy import deepcopy
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Any
from uuid import UUID

_SCALARS = frozenset((str, int, float, bool, type(None)))
_FROZEN = frozenset((Decimal, date, datetime, time, timedelta, UUID))


class _Itself:
    """Equal to one object alone: 1.0 and 1.00 are equal decimals, and are written differently."""

    def __init__(self, held: object) -> None:
        self._held = held

    def __eq__(self, other: object) -> bool:
        return other is self._held


UNLIKE = _Itself(object())
"""Equal to nothing."""


def twin(value: Any) -> Any:
    """Equal to the value until that changes. A user's own `==` may overlook a field, so an object
    that can change is never taken to be as it was."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, dict):
        if _SCALARS.issuperset(map(type, value.values())):
            return dict(value)
        return {key: twin(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(twin, value))
    if type(value) is tuple:
        return tuple(map(twin, value))
    return _Itself(value) if _is_frozen(value) else UNLIKE


def copier(value: Any) -> Callable[[], Any]:
    """Makes deep copies of a value, which must not change meanwhile."""
    try:
        return _copier(value, set())
    except _Tangled:
        return partial(deepcopy, value)


class _Tangled(Exception):
    """It holds one object in two places, or an object that might."""


def _copier(value: Any, met: set[int]) -> Callable[[], Any]:
    if type(value) not in (dict, list) or id(value) in met:
        raise _Tangled
    met.add(id(value))
    items = value.items() if isinstance(value, dict) else enumerate(value)
    inner = [(place, _copier(item, met)) for place, item in items if not _is_frozen(item)]

    def copy() -> Any:
        made = value.copy()
        for place, copy_item in inner:
            made[place] = copy_item()
        return made

    return copy if inner else value.copy


def _is_frozen(value: Any) -> bool:
    return type(value) in _SCALARS or type(value) in _FROZEN or isinstance(value, Enum)
