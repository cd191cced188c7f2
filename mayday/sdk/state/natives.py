"""Writes JSON into a user's objects, in the Python types that they hold."""

import typing
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from mayday.core.calls import Json, Row
from mayday.sdk.state.cells import is_plain_class, is_record, members
from mayday.sdk.state.keeper import content, json_of, key_text
from mayday.sdk.state.tables import LISTS, listed
from mayday.tools.values import from_json

_Path = tuple[Any, ...]


class Natives:
    """What it takes out of the objects it keeps, so that the very same can be put back."""

    def __init__(self) -> None:
        self._taken: dict[tuple[_Path, bytes], list[Any]] = {}

    def keep(self, path: _Path, value: Any) -> None:
        self._taken.setdefault((path, content(json_of(value))), []).append(value)

    def patched(self, held: Any, wanted: Json, path: _Path, like: list[Any], hint: Any) -> Any:
        """`held`, changed in place where it can be. `like` has values from the same field."""
        if content(json_of(held)) == content(wanted):
            return held
        if isinstance(wanted, dict) and (isinstance(held, MutableMapping) or is_record(held)):
            self.fill(held, json_of(held), wanted, path, like)
            return held
        if isinstance(wanted, list) and isinstance(held, list):
            held[:] = self._items(held, wanted, path, like, hint)
            return held
        made = self.made(wanted, path, [held, *like], hint)
        self.keep(path, held)
        return made

    def fill(self, held: Any, now: Row, wanted: Row, path: _Path, like: list[Any]) -> None:
        """Change those fields of a dict or an object in which `wanted` differs from `now`."""
        names = {key_text(name): name for name in members(held)}
        if isinstance(held, MutableMapping):
            for text in now.keys() - wanted.keys():
                self.keep((*path, text), held.pop(names[text]))
        for text, value in wanted.items():
            if text in now and content(now[text]) == content(value):
                continue
            inner, hint = (*path, text), hint_of(held, text)
            others = [members(one).get(text) for one in like if has_fields(one)]
            if text in names:
                old = members(held)[names[text]]
                put(held, names[text], self.patched(old, value, inner, others, hint))
            elif isinstance(held, MutableMapping):
                siblings = [item for item in held.values() if has_fields(item)]
                held[converted(text, names.values())] = self.made(
                    value, inner, others + siblings, hint
                )
            elif not isinstance(getattr(type(held), text, None), property):
                put(held, text, self.made(value, inner, others, hint))

    def made(self, value: Json, path: _Path, like: list[Any], hint: Any) -> Any:
        """A new value, of the hinted type, or else of the types of those that it is like."""
        if taken := self._taken.get((path, content(value))):
            return taken.pop()
        if value is None:
            return None
        records = [one for one in like if has_fields(one)]
        example = records[0] if isinstance(value, dict) and records else None
        if hint in (None, Any) and is_record(example):
            hint = type(example)
        if hint not in (None, Any) and (made := _as_hinted(value, hint)) is not None:
            return made
        if isinstance(value, dict):
            fresh: Any = object.__new__(type(example)) if is_record(example) else {}
            self.fill(fresh, {}, value, path, records)
            return fresh
        if isinstance(value, list):
            kind = next((type(one) for one in like if isinstance(one, LISTS)), list)
            items = self._items([], value, path, like, None)
            return kind(items) if kind in LISTS else items
        return converted(value, like)

    def _items(
        self, held: list[Any], wanted: list[Json], path: _Path, like: list[Any], hint: Any
    ) -> list[Any]:
        others = [item for one in (held, *like) if isinstance(one, LISTS) for item in listed(one)]
        for item in reversed(held):
            self.keep(path, item)
        return [self.made(value, path, others, item_hint(hint)) for value in wanted]


def converted(value: Json, like: Iterable[Any]) -> Any:
    """A single value, in the type of those that it is like, if it can be one."""
    options = []
    for kind in dict.fromkeys(type(one) for one in like if one is not None):
        if kind is type(value):
            options.append(value)
        elif kind not in (str, bool, float, dict, list):
            with suppress(ValueError):
                options.append(from_json(value, kind))
    spelled_alike = (option for option in options if json_of(option) == value)
    return next(spelled_alike, options[0] if options else value)


def put(owner: Any, name: Any, value: Any) -> None:
    if isinstance(owner, MutableMapping):
        owner[name] = value
    elif hasattr(owner, "__dict__") and name in vars(owner):  # also where it is frozen
        vars(owner)[name] = value
    else:
        setattr(owner, name, value)


def hint_of(owner: Any, name: Any) -> Any:
    """The declared type of an object's field, or None."""
    if isinstance(owner, Mapping):
        return None
    if declared := getattr(type(owner), "model_fields", {}).get(name):
        return declared.annotation
    try:
        return typing.get_type_hints(type(owner)).get(name)
    except NameError:  # a hint that only a type checker can follow
        return None


def item_hint(hint: Any) -> Any:
    """That of a list's items, or of a dict's values."""
    origin, given = typing.get_origin(hint), typing.get_args(hint)
    holds = isinstance(origin, type) and issubclass(origin, Iterable) and origin is not tuple
    return given[-1] if holds and given else None


def has_fields(value: Any) -> bool:
    return isinstance(value, Mapping) or is_record(value)


def _as_hinted(value: Json, hint: Any) -> Any:
    """None where the hint is a plain class, which nothing says how to make."""
    if isinstance(value, dict) and isinstance(hint, type) and is_plain_class(hint):
        return None
    if hasattr(hint, "model_validate") and isinstance(value, dict):
        return hint.model_validate(value, by_name=True)
    return from_json(deepcopy(value), hint)
