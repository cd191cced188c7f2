"""Field paths, which name a place inside nested JSON values.

`request.money.amount` goes through records, `data[].id` through each item of a list, and
`payment_methods{}.amount` through each value of a mapping. The empty path is the value itself. A
key that really holds a dot is found as it is written, before it is read as a path.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import UNSET

Json = Any
EACH_ITEM, EACH_VALUE = "[]", "{}"
_STEP = re.compile(r"\[\]|\{\}|(?:(?!\[\]|\{\})[^.])+")

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


@lru_cache(maxsize=4096)
def steps(path: str) -> tuple[str, ...]:
    return tuple(_STEP.findall(path))


def joined(path: str, more: str) -> str:
    dotted = path and more and not more.startswith((EACH_ITEM, EACH_VALUE))
    return f"{path}.{more}" if dotted else path + more


def is_single(path: str) -> bool:
    """Whether it names one place at most."""
    return EACH_ITEM not in path and EACH_VALUE not in path


def last_name(path: str) -> str:
    """The field's own name: `amount` for `payment_methods{}.amount`."""
    return next((s for s in reversed(steps(path)) if s not in (EACH_ITEM, EACH_VALUE)), "")


def words(name: str) -> list[str]:
    """The words of a name or a path, in lower case, whether it is snake_case or camelCase."""
    return [word.lower() for word in _WORD.findall(name)]


def ends_with(path: str, name: str) -> bool:
    """Whether a name, or the tail of a path, names this field. `[]` and `{}` may be left out."""
    tail = _names(name)
    return path == name or (bool(tail) and _names(path)[-len(tail) :] == tail)


def places(value: Json, path: str) -> list[tuple[Json, str | int]]:
    """Each list or mapping that holds a value at the path, with that value's index or key."""
    if isinstance(value, dict) and path in value:
        return [(value, path)]
    found: list[tuple[Json, str | int]] = [([value], 0)]
    for step in steps(path):
        holders = [holder[key] for holder, key in found]
        found = [(holder, key) for holder in holders for key in _keys(holder, step)]
    return found


def values_at(value: Json, path: str) -> list[Json]:
    return [holder[key] for holder, key in places(value, path)]


def value_at(value: Json, path: str) -> Json:
    """None where the field is missing. A path through `[]` or `{}` gives a list."""
    if isinstance(value, dict) and path in value:
        return value[path]
    found = values_at(value, path)
    return next(iter(found), None) if is_single(path) else found


def with_value(value: Json, path: str, new: Json) -> Json:
    """A copy that holds `new` at the path. Records that are missing on the way are made."""
    return _edited(
        value, (path,) if isinstance(value, dict) and path in value else steps(path), new
    )


def without(value: Json, path: str) -> Json:
    """A copy that lacks the field."""
    return with_value(value, path, UNSET) if path and places(value, path) else value


def leaves(value: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """Each value that is neither a list nor a mapping, with its path."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, joined(path, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path + EACH_ITEM)
    else:
        yield path, value


def _names(path: str) -> list[str]:
    return [step for step in steps(path) if step not in (EACH_ITEM, EACH_VALUE)]


def _keys(holder: Json, step: str) -> Any:
    if step == EACH_ITEM:
        return range(len(holder)) if isinstance(holder, list) else ()
    if not isinstance(holder, dict):
        return ()
    return holder if step == EACH_VALUE else (step,) if step in holder else ()


def _edited(value: Json, route: tuple[str, ...], new: Json) -> Json:
    if not route:
        return new
    step, rest = route[0], route[1:]
    if step == EACH_ITEM:
        if not isinstance(value, list):
            return value
        return [made for item in value if (made := _edited(item, rest, new)) is not UNSET]
    if not isinstance(value, dict) and (step == EACH_VALUE or new is UNSET):
        return value
    record = dict(value) if isinstance(value, dict) else {}
    for name in list(record) if step == EACH_VALUE else [step]:
        if name in record or new is not UNSET:
            record[name] = _edited(record.get(name), rest, new)
    return {name: item for name, item in record.items() if item is not UNSET}
