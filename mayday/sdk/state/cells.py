"""The containers in a user's objects: how each kind is read, copied and put back."""

import copyreg
import sys
from abc import ABC
from collections import deque
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from itertools import count, repeat
from operator import attrgetter, is_
from types import BuiltinFunctionType, FunctionType, MethodType, SimpleNamespace
from typing import Any, Generic, Self

from msgspec import Struct
from yaml.representer import Representer, SafeRepresenter

_SEQUENCES = (list, tuple, set, frozenset, deque, bytearray)
_BASES = (object, Generic, ABC)
_NOT_RECORDS = {"sqlalchemy", "pydantic"}
_MACHINERY = {"_thread", "threading", "asyncio", "logging", "random"}
ABSENT = object()


def is_record(value: Any) -> bool:
    """Whether it is a dataclass, a pydantic model, or a plain object of the user's own class."""
    return _is_declared(value.__class__) or is_plain_class(value.__class__)


@cache
def _is_declared(kind: Any) -> bool:
    marks = hasattr(kind, "model_dump") or hasattr(kind, "__attrs_attrs__")
    return marks or is_dataclass(kind) or issubclass(kind, Struct | SimpleNamespace)


@cache
def is_plain_class(kind: Any) -> bool:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__ if base not in _BASES}
    foreign = packages & sys.stdlib_module_names or packages & _NOT_RECORDS
    return bool(kind.__dictoffset__) and not (foreign or _is_declared(kind))


def members(held: Any) -> Mapping[Any, Any]:
    """The entries of a dict, or the public fields of an object."""
    if isinstance(held, Mapping):
        return held
    names: Any = getattr(held, "__struct_fields__", None)
    if is_dataclass(held):
        names = [one.name for one in fields(held)]
    elif attributes := getattr(held, "__attrs_attrs__", None):
        names = [one.name for one in attributes]
    elif names is None:
        names = [*vars(held), *(getattr(held, "__pydantic_extra__", None) or ())]
    public = ((name, getattr(held, name, None)) for name in names if not name.startswith("_"))
    return {name: value for name, value in public if not is_machinery(value)}


def is_machinery(value: object) -> bool:
    """Whether it is a lock, a logger, a counter or the like, which a service holds beside data."""
    kind: type = type(value)
    return _is_machinery(kind)


@cache
def _is_machinery(kind: type) -> bool:
    is_listed = kind in (FunctionType, MethodType, BuiltinFunctionType, partial, count)
    return is_listed or kind.__module__.partition(".")[0] in _MACHINERY


class Telling(dict[Any, Any]):
    """A dict that reports which of its keys are written. Its copies are plain dicts."""

    __slots__ = ("_cell",)
    _cell: "WatchedCell"

    def _tell(self, keys: Iterable[Any]) -> None:
        if cell := getattr(self, "_cell", None):
            cell.told.setdefault(cell, {}).update(dict.fromkeys(keys))

    def __setitem__(self, key: Any, value: Any) -> None:
        dict.__setitem__(self, key, value)
        self._tell((key,))

    def __delitem__(self, key: Any) -> None:
        super().__delitem__(key)
        self._tell((key,))

    def pop(self, key: Any, /, *default: Any) -> Any:
        self._tell((key,))
        return super().pop(key, *default)

    def popitem(self) -> tuple[Any, Any]:
        item = super().popitem()
        self._tell(item[:1])
        return item

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        self._tell((key,))
        return super().setdefault(key, default)

    def clear(self) -> None:
        self._tell(self)
        super().clear()

    def update(self, /, *others: Any, **named: Any) -> None:
        given = dict(*others, **named)
        self._tell(given)
        super().update(given)

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (), None, None, iter(self.items())


for _representer in (SafeRepresenter, Representer):  # a tool may answer in YAML
    _representer.add_representer(Telling, SafeRepresenter.represent_dict)


class WatchedCell:
    __slots__ = ("held", "hidden", "large", "named", "parents", "read", "seen", "told")

    def __init__(
        self,
        held: Any,
        read: Callable[[Any], Any],
        told: "Touched",
        parent: "WatchedCell | None",
        hidden: bool,
    ) -> None:
        self.held, self.read, self.told = held, read, told
        self.seen: Any = {} if read is dict else set() if read is set else []
        """A shallow copy of what it held at the last look."""
        self.parents: list[tuple[WatchedCell, Any]] = []
        """Each holder, with its key there; in a sequence, its own id. It may since have left."""
        self.large: bool = parent is not None and parent.large
        self.hidden = hidden
        """Whether it lies under an attribute that an object keeps to itself."""
        self.named = False
        """Whether it holds the attributes of an object."""


Touched = dict[WatchedCell, dict[Any, None]]
"""For each cell, the places in it at or under which something has changed."""


def reader(value: Any, any_object: bool) -> Callable[[Any], Any] | None:
    if isinstance(value, dict) or (isinstance(value, Mapping) and not hasattr(value, "__dict__")):
        return dict
    if isinstance(value, _SEQUENCES):
        return set if type(value) is set else list
    if _is_declared(value.__class__) or (
        any_object and (is_record(value) or isinstance(value, Mapping))
    ):
        return _attributes(value.__class__) if slots_of(value.__class__) else None
    hashing: Any = value.__class__.__hash__
    is_value = hashing not in (None, object.__hash__)
    return unknowable if any_object and not (is_value or is_machinery(value)) else None


def unknowable(value: Any) -> list[Any]:
    """For an object that shows nothing of itself, such as an array: it may always have changed."""
    return [ABSENT]


@cache
def slots_of(kind: Any) -> tuple[str, ...]:
    names = getattr(kind, "__struct_fields__", None) or copyreg._slotnames(kind)  # type: ignore[attr-defined]
    return (*(["__dict__"] if kind.__dictoffset__ else []), *names)


@cache
def _attributes(kind: Any) -> Callable[[Any], list[Any]]:
    names = slots_of(kind)
    getter = attrgetter(*names, names[0])

    def read(value: Any) -> list[Any]:
        try:
            return list(getter(value)[:-1])
        except AttributeError:
            return list(map(getattr, repeat(value), names, repeat(ABSENT)))

    return read


def is_identical(cell: WatchedCell) -> bool:
    held, seen = cell.held, cell.seen
    if cell.read is dict:
        found = map(seen.get, held, repeat(ABSENT))
        return len(held) == len(seen) and all(map(is_, found, held.values()))
    if cell.read is set:
        return bool(held == seen)
    now = held if cell.read is list else cell.read(held)
    return len(now) == len(seen) and all(map(is_, now, seen))


def refill(container: Any, members: Any) -> None:
    container.clear()
    (container.update if isinstance(container, MutableMapping | set) else container.extend)(members)


def put_back(cell: WatchedCell) -> None:
    held, seen = cell.held, cell.seen
    if isinstance(held, Telling):
        dict.clear(held)
        dict.update(held, seen)
    elif cell.read in (dict, list, set):
        if hasattr(held, "clear"):
            refill(held, seen)
    elif cell.read is not unknowable:
        for name, was, now in zip(slots_of(held.__class__), seen, cell.read(held), strict=True):
            if was is ABSENT and now is not was:
                delattr(held, name)
            elif now is not was:
                (setattr if isinstance(held, Struct) else object.__setattr__)(held, name, was)
