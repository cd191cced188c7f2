"""Reads the entries of `World(tasks=…)`, from a list or a file, and remembers where each is."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mayday.core import document
from mayday.core.calls import Json
from mayday.core.errors import InputError, Where
from mayday.tools.values import to_json

MAX_TASKS = 10_000
MAX_LINES_BYTES = 32 * 1024 * 1024
_YAML, _LINES = (".yaml", ".yml", ".json"), (".jsonl", ".ndjson")

Given = str | os.PathLike[str] | Iterable[Any]


@dataclass(frozen=True)
class TaskEntry:
    data: Json
    place: str
    """Such as `tasks[3]` or `tasks.jsonl:4`."""
    source: document.Document | None = None
    within: Where = ()

    def refused(self, error: InputError) -> InputError:
        if self.source is None:
            return InputError(f"{self.place}: {error}")
        line = self.source.line((*self.within, *error.where))
        return InputError(f"{self.source.name}:{line}: {error}")


def entries_of(given: Given, folder: Path) -> list[TaskEntry]:
    """A file is looked for in `folder`, where the world is declared, and then from here."""
    entries: list[TaskEntry] = []
    if isinstance(given, str | os.PathLike):
        path = folder / given if os.path.exists(folder / given) else Path(given)
        found = _from_file(path)
    elif isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
        found = _from_list(given)
    else:
        wanted = "a list of mappings, or the path of a YAML or JSON Lines file"
        raise InputError(f"tasks is a {type(given).__name__}; give {wanted}")
    for entry in found:
        if len(entries) == MAX_TASKS:
            raise InputError(f"{entry.place}: there are too many tasks; the limit is {MAX_TASKS:,}")
        if _is_deep(entry.data, document.MAX_DEPTH):
            raise _too_deep(entry.place)
        entries.append(entry)
    if not entries:
        raise InputError("tasks: there are none; give at least one, or leave `tasks` out")
    return entries


def _from_list(given: Iterable[Any]) -> Iterator[TaskEntry]:
    for number, item in enumerate(given):
        try:
            yield TaskEntry(to_json(item), f"tasks[{number}]")
        except ValueError as error:
            raise InputError(f"tasks[{number}]: it cannot be written as JSON: {error}") from None


def _from_file(path: Path) -> Iterator[TaskEntry]:
    if path.suffix.lower() in _LINES:
        return _from_lines(path)
    if path.suffix.lower() not in _YAML:
        raise InputError(f"{path}: the name of a file of tasks must end in .yaml or .jsonl")
    if os.path.isfile(path) and path.stat().st_size > document.MAX_BYTES:
        limit = f"the limit is {document.MAX_BYTES // 1024} KiB"
        raise InputError(f"{path}: the file is too large; {limit}, so use JSON Lines (.jsonl)")
    source = document.read(path)
    wrapped = isinstance(source.data, dict) and source.data.keys() == {"tasks"}
    items, above = (source.data["tasks"], ("tasks",)) if wrapped else (source.data, ())
    if not isinstance(items, list):
        raise InputError(f"{path}:1: expected a list of tasks, each beginning with `- id: …`")
    places = (((*above, number), item) for number, item in enumerate(items))
    return (TaskEntry(item, f"{path}:{source.line(at)}", source, at) for at, item in places)


def _from_lines(path: Path) -> Iterator[TaskEntry]:
    text = document.text_of(path, MAX_LINES_BYTES)
    # Not `splitlines`, which would also cut a line at a separator inside a string.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path}:{number}"
        try:
            yield TaskEntry(to_json(json.loads(line, object_pairs_hook=_without_twins)), place)
        except RecursionError:
            raise _too_deep(place) from None
        except json.JSONDecodeError as error:
            problem = f"not valid JSON at column {error.colno}: {error.msg}"
            raise InputError(f"{place}: {problem}; write one task on each line") from None
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None


def _without_twins(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"duplicate key {key[:80]!r}; remove one")
        found[key] = value
    return found


def _is_deep(value: Json, room: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_is_deep(item, room - 1) for item in items)


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: nested too deeply; the limit is {document.MAX_DEPTH}")
