"""Refuses a setting of a world or of a tool that is of the wrong type, and says what it takes."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, fields
from datetime import datetime
from typing import Any

from mayday.core.errors import InputError

Wanted = tuple[Callable[[Any], bool], str]


def _is_text(given: Any) -> bool:
    return isinstance(given, str)


def _is_texts(given: Any) -> bool:
    is_list = isinstance(given, Collection) and not isinstance(given, str)
    return is_list and all(map(_is_text, given))


def _is_command(given: Any) -> bool:
    is_words = isinstance(given, list | tuple)
    return all(isinstance(word, str | os.PathLike) for word in (given if is_words else [given]))


def _mapping_of(is_value: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda given: isinstance(given, Mapping) and all(map(is_value, given.values()))


_is_mapping = _mapping_of(lambda value: True)
_FUNCTIONS = ("answer_key", "work", "claims", "features", "colleague", "unsurvivable", "fails")
_ACTION: Wanted = (lambda given: callable(given) or _is_command(given), "a function or a command")
_WANTED: dict[str, Wanted] = {
    **dict.fromkeys(("name", "template", "selfcheck"), (_is_text, "text")),
    **dict.fromkeys(("subjects", "shows"), (_is_text, "the name of a table")),
    **dict.fromkeys(("idempotency", "precondition"), (_is_text, "the name of an argument")),
    **dict.fromkeys(("marks", "hands_off", "opaque_ids"), (lambda given: given == 1, "True")),
    **dict.fromkeys(("context", "clean_setup", "expect", "rows"), (_is_mapping, "a mapping")),
    **dict.fromkeys(_FUNCTIONS, (callable, "a function")),
    **dict.fromkeys(("reset", "snapshot"), _ACTION),
    "volatile": (lambda given: _is_text(given) or _is_texts(given), "a list of fields"),
    "outcomes": (_is_texts, "a list of names"),
    "mcp": (_is_command, "a URL or a command"),
    "http": (_is_text, "a URL"),
    "openapi": (lambda given: isinstance(given, str | os.PathLike | Mapping), "a path"),
    "task": (lambda given: callable(given) or _is_text(given), "text or a function"),
    "observed_at": (_is_text, "the name of a field"),
    "opened_at": (lambda given: isinstance(given, datetime), "a datetime"),
    "ids": (_mapping_of(_is_text), "a mapping from fields to tables"),
    "types": (_mapping_of(_is_text), "a mapping from fields to types"),
    "paging": (_mapping_of(lambda name: _is_text(name or "")), 'a mapping such as {"page": "p"}'),
    "defaults": (_mapping_of(_is_mapping), "a mapping from tables to rows"),
    "agents": (_mapping_of(_is_text), "a mapping from names to import strings"),
    "mutations": (_mapping_of(callable), "a mapping from names to functions"),
    "given": (_is_mapping, "a mapping from parameters to their values"),
}


def check_settings(said: Any) -> None:
    """`said` is a dataclass. Nothing, however it is spelled, stands for a default."""
    for one in fields(said):
        given = getattr(said, one.name)
        if one.name not in _WANTED or (not given and one.default_factory is MISSING):
            continue
        fits, wanted = _WANTED[one.name]
        if not fits(given):
            raise InputError(f"{one.name}: give {wanted}, not {repr(given)[:60]}")
