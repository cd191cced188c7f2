"""Which values a condition may name: those of a closed set, and never a name, an id or a secret."""

import inspect
import re
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

from mayday.core.calls import Json
from mayday.core.secrets import scrub
from mayday.core.world import World

MOST_WORDS = 10
_DEPTH = 4
_WORD = re.compile(r"[a-z]+(?:[_ -][a-z]+){0,2}|[A-Z]+(?:_[A-Z]+){0,2}|[A-Z][a-z]+")


def is_word(value: Json) -> bool:
    """Whether it looks like a status or a currency, and not like a name, an id or a key."""
    fits = isinstance(value, str) and len(value) <= 24 and _WORD.fullmatch(value)
    return bool(fits and scrub(value) == value)


class CheckWords:
    """The words in the code of a world's checks. They are only tried, and never believed.

    A field typed as plain text has no list of its values, and clean books may show only one.
    """

    def __init__(self, world: World) -> None:
        specs = [spec for tool in world.tools for spec in (tool.arguments, tool.record)]
        names = {step for spec in specs for path in spec.leaves for step in re.split(r"\W+", path)}
        self._names = names | set(world.tables) | set(world.tool)
        seen: set[object] = set()
        own = (check.find for check in world.checks)
        self._groups = [group for find in own for group in _groups(find, seen, _DEPTH)]

    def beside(self, name: str) -> list[str]:
        """Those of the functions that mention a field."""
        found = (word for group in self._groups if name in group for word in group)
        return [w for w in dict.fromkeys(found) if is_word(w) and w not in self._names][:MOST_WORDS]


def _groups(function: object, seen: set[object], depth: int) -> Iterator[list[str]]:
    """The texts of a function, and then of each of the user's functions that it uses."""
    if not isinstance(function, FunctionType) or function in seen or not depth:
        return
    seen.add(function)
    codes = list(_codes(function.__code__))
    names = dict.fromkeys(name for code in codes for name in code.co_names)
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(one) for one in used if isinstance(one, ModuleType)]
    used += [module[name] for module in modules for name in names if name in module]
    used += inspect.getclosurevars(function).nonlocals.values()
    constants = [value for code in codes for value in code.co_consts]
    yield [text for value in (*constants, *used) for text in _texts(value)]
    for other in used:
        yield from _groups(other, seen, depth - 1)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _texts(value: object) -> list[str]:
    """A text, or those in a small collection of them. The books themselves are nested deeper."""
    if isinstance(value, dict):
        value = (
            [*value, *value.values()] if all(type(v) is not dict for v in value.values()) else ()
        )
    if isinstance(value, tuple | list | set | frozenset) and len(value) <= 2 * MOST_WORDS:
        return sorted(one for one in value if isinstance(one, str))
    return [value] if isinstance(value, str) else []
