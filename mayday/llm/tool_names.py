"""Gives tools whose names a provider would refuse other names, on the wire alone."""

import re
from collections.abc import Iterable, Mapping

from mayday.core.calls import Row, copied
from mayday.core.seeds import content_hash
from mayday.llm.dialects.base import Dialect

_LONGEST = 64
_REFUSED = re.compile(r"[^A-Za-z0-9_-]+")


def wire_names(dialect: Dialect, body: Row) -> dict[str, str]:
    """For each name in the request that must change, a name that no other tool has."""
    names = list(dict.fromkeys(_names(dialect.naming(body))))
    taken, changed = set(names), {}
    for name in names:
        if (plain := _REFUSED.sub("_", name)) == name and len(name) <= _LONGEST:
            continue
        if plain in taken or len(plain) > _LONGEST:
            plain = f"{plain[: _LONGEST - 9]}_{content_hash(name)[:8]}"
        taken.add(plain)
        changed[name] = plain
    return changed


def renamed(dialect: Dialect, value: Row, names: Mapping[str, str]) -> Row:
    """A request or a reply, with these names changed."""
    if not names:
        return value
    other: Row = copied(value)
    for part in dialect.naming(other):
        if isinstance(name := part.get("name"), str):
            part["name"] = names.get(name, name)
    return other


def _names(parts: Iterable[Row]) -> Iterable[str]:
    return (name for part in parts if isinstance(name := part.get("name"), str))
