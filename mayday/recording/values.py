"""Turns Python values into JSON, and compares new ones with those that lost their secrets."""

import json
from collections.abc import Iterator

from mayday.core.calls import Call, Json
from mayday.core.errors import Where, dotted
from mayday.core.secrets import REMOVED, Secrets
from mayday.tools.values import to_json

MAX_DEPTH = 64
_SHOWN = 60
_ABSENT = object()


def as_plain(value: object) -> Json:
    """Raises `ValueError` with the cause. Dates, decimals and models become what JSON holds."""
    plain = to_json(value)
    if too_deep(plain):
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    return plain


def too_deep(value: Json, limit: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return limit == 0 or any(too_deep(item, limit - 1) for item in items)


def same_call(recorded: Call, made: Call, secrets: Secrets) -> bool:
    return _fits(recorded.tool, made.tool) and difference(recorded, made, secrets) is None


def difference(recorded: Call, made: Call, secrets: Secrets) -> str | None:
    """The first argument that differs, in words. A removed secret stands for any other."""
    if next(_differences(recorded.args, made.args), None) is None:
        return None
    for where, was, now in _differences(recorded.args, secrets.scrub(made.args)):
        if isinstance(was, str) and isinstance(now, str):
            was, now = _from_parting(was, now)
        return f"{dotted(where)} is {shown(now)}, and was {shown(was)}"
    return None


def shown(value: Json) -> str:
    text = "absent" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"


def _differences(was: Json, now: Json, where: Where = ()) -> Iterator[tuple[Where, Json, Json]]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in {**was, **now}:
            yield from _differences(was.get(key, _ABSENT), now.get(key, _ABSENT), (*where, key))
    elif isinstance(was, list) and isinstance(now, list):
        for n in range(max(len(was), len(now))):
            pair = (side[n] if n < len(side) else _ABSENT for side in (was, now))
            yield from _differences(next(pair), next(pair), (*where, n))
    elif isinstance(was, str) and isinstance(now, str):
        if not _fits(was, now):
            yield where, was, now
    elif was != now or isinstance(was, bool) != isinstance(now, bool):
        yield where, was, now


def _fits(was: str, now: str) -> bool:
    """Each removed secret stands for one word, since the replay may not know it for a secret."""
    first, *parts = was.split(REMOVED)
    if not now.startswith(first):
        return False
    done = len(first)
    for number, part in enumerate(parts, 1):
        last = number == len(parts)
        start = len(now) - len(part) if last else now.find(part, done + 1)
        word = now[done:start]
        if start <= done or not now.startswith(part, start) or word.split() != [word]:
            return False
        done = start + len(part)
    return done == len(now)


def _from_parting(was: str, now: str) -> tuple[str, str]:
    """Two long texts, from shortly before the place where they part."""
    shared = next((n for n, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), None)
    start = (min(len(was), len(now)) if shared is None else shared) - _SHOWN // 3
    return (f"…{was[start:]}", f"…{now[start:]}") if start > _SHOWN // 3 else (was, now)
