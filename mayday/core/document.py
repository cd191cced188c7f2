"""Reads YAML as inert, bounded data that remembers its lines, and writes it back."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mayday.core.calls import Json
from mayday.core.errors import InputError, Where, WorldError, dotted

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 20_000
MAX_TEXT = 1_000_000
"""The last two are counted with aliases expanded."""

_TOO_DEEP = f"nested too deeply; the limit is {MAX_DEPTH}"
_HINTS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "retype the no-break space on or above this line as an ordinary one",
    "```": "remove the ``` lines around the text",
}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
)


class Plain(str):
    """An unquoted scalar. It stays as typed until a schema says what it is meant to be."""

    __slots__ = ()


@dataclass(frozen=True)
class Document:
    name: str
    data: Json
    lines: dict[Where, int]

    def line(self, where: Where) -> int:
        """The line of a place, or of the nearest place above it that is in the file."""
        prefixes = (where[:size] for size in range(len(where), -1, -1))
        return next((self.lines[p] for p in prefixes if p in self.lines), 1)

    @contextmanager
    def located(self) -> Iterator[None]:
        """Give the file and line to any `InputError` raised inside."""
        try:
            yield
        except WorldError:
            raise
        except InputError as error:
            raise InputError(f"{self.name}:{self.line(error.where)}: {error}") from None


def read(path: Path) -> Document:
    return parse(text_of(path, MAX_BYTES), str(path))


def text_of(path: Path, most_bytes: int) -> str:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a regular file")
        with path.open("rb") as file:
            raw = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(raw) > most_bytes:
        raise InputError(f"{path}: the file is too large; the limit is {most_bytes // 1024:,} KiB")
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save it as UTF-8") from None


def parse(text: str, name: str) -> Document:
    if control := _UNPRINTABLE.search(text):
        line = text.count("\n", 0, control.start()) + 1
        problem = f"the character U+{ord(control[0]):04X} is not allowed in YAML"
        raise InputError(f"{name}:{line}: {problem}; remove it, and save the file as UTF-8")
    builder = _Builder(name, yaml.parse(text, Loader=_LOADER))
    try:
        return Document(name, builder.document(), builder.lines)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        if "nesting" in str(error.problem):  # newer parsers look ahead, and notice first
            raise InputError(f"{name}:{line}: {_TOO_DEEP}") from None
        near = "".join(text.splitlines()[max(line - 2, 0) : line])
        hints = (hint for sign, hint in _HINTS.items() if sign in near)
        hint = next(hints, "check the indentation and quotes")
        raise InputError(f"{name}:{line}: not valid YAML: {error.problem}; {hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None


class _Builder:
    """Builds values from parser events, so that no tag can construct an object."""

    def __init__(self, name: str, events: Iterator[Any]) -> None:
        self.name = name
        self.events = events
        self.lines: dict[Where, int] = {}
        self.anchors: dict[str, tuple[Json, int, int, int]] = {}
        self.values = 0
        self.text = 0
        self.deepest = 0

    def document(self) -> Json:
        found: list[Json] = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self.events)
                if isinstance(first, yaml.ScalarEvent) and not first.value:
                    continue
                if found:
                    raise self.error(event, (), "a second document starts; keep one to a file")
                found.append(self.value(first, ()))
        if not found:
            raise InputError(f"{self.name}:1: the file is empty")
        return found[0]

    def value(self, event: Any, where: Where) -> Json:
        self.lines.setdefault(where, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(event, where, f"*{event.anchor} has no finished anchor above it")
            value, values, text, height = self.anchors[event.anchor]
            self.spend(event, where, values, text, height)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.error(event, where, f"tags such as {event.tag} are not allowed; remove it")
        values, text, outer = self.values, self.text, self.deepest
        self.deepest = 0
        value = self.node(event, where)
        if event.anchor:
            height = self.deepest - len(where)
            self.anchors[event.anchor] = (value, self.values - values, self.text - text, height)
        self.deepest = max(outer, self.deepest)
        return value

    def node(self, event: Any, where: Where) -> Json:
        if isinstance(event, yaml.ScalarEvent):
            self.spend(event, where, 1, len(event.value))
            return event.value if event.style or event.tag else Plain(event.value)
        self.spend(event, where, 1, 0)
        if isinstance(event, yaml.MappingStartEvent):
            return self.mapping(where)
        items: list[Json] = []
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            items.append(self.value(item, (*where, len(items))))
        return items

    def mapping(self, where: Where) -> Json:
        own: dict[str, Json] = {}
        merged: dict[str, Json] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if type(key) is not yaml.ScalarEvent or key.tag or key.start_mark is None:
                raise self.error(key, where, "a key must be plain text; remove what else is there")
            here = (*where, key.value)
            if key.value in own:
                first = self.lines[here]
                message = f"duplicate key {key.value!r}, first given on line {first}; remove one"
                raise self.error(key, here, message)
            self.lines[here] = key.start_mark.line + 1
            self.spend(key, where, 0, len(key.value))
            own[key.value] = value = self.value(next(self.events), here)
            if key.value == "<<":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self.error(key, here, "only a mapping can be merged")
                    merged = {**source, **merged}
        own.pop("<<", None)
        return {**merged, **own}

    def spend(self, event: Any, where: Where, values: int, text: int, height: int = 0) -> None:
        self.values += values
        self.text += text
        self.deepest = max(self.deepest, len(where) + height)
        if self.deepest > MAX_DEPTH:
            raise self.error(event, where[:2], _TOO_DEEP)
        if self.values > MAX_VALUES or self.text > MAX_TEXT:
            limit = f"the limit is {MAX_VALUES:,} values and {MAX_TEXT:,} characters"
            raise self.error(event, where, f"too large with its aliases expanded; {limit}")

    def error(self, event: Any, where: Where, message: str) -> InputError:
        field = f"{dotted(where)}: " if where else ""
        return InputError(f"{self.name}:{event.start_mark.line + 1}: {field}{message}")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def dump(data: Json, comment: str = "") -> str:
    """YAML for people to read, with each line of the comment above it."""
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in comment)
    head = "".join(f"# {line}".rstrip() + "\n" for line in printable.splitlines())
    sections = (
        yaml.dump(
            {key: value},
            Dumper=_Dumper,
            sort_keys=False,
            default_flow_style=None if isinstance(value, dict | list) else False,
            allow_unicode=True,
            width=100,
        )
        for key, value in data.items()
    )
    return head + "".join(sections)


def save(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name with nothing under it
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
