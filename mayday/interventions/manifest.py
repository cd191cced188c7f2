"""What a version file says of its tools, so that its guards can run where there is no world."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from functools import lru_cache
from typing import Any

from msgspec import DecodeError, ValidationError, convert, json

from mayday.core import document
from mayday.core.calls import Json, Row
from mayday.core.endpoints import Endpoint
from mayday.core.errors import InputError, Where, unknown
from mayday.core.paging import Paging
from mayday.core.schema import TEXT
from mayday.core.secrets import names_a_secret, scrub
from mayday.core.tools import CONTROLS, Field, Tool

MANIFEST_SCHEMA: Row = {
    "outcomes": {"type": "array", "items": TEXT},
    "tools": {"type": "object", "additionalProperties": {"type": "object"}},
}
_HOLD_FIELDS = ("args", "reply", "fields")
_RECORDS = {"paging": Paging, "http": Endpoint}
_AS_JSON = ("schema", "offered", "default")
"""Kept as JSON text, since YAML's bare numbers and words would not all come back as they were."""


@dataclass(frozen=True)
class ToolManifest:
    tools: Mapping[str, Tool]
    outcomes: tuple[str, ...] = ()

    def text(self) -> str:
        tools = {name: _written(tool) for name, tool in self.tools.items()}
        for one in tools.values():
            del one["name"]
        about = "The tools as they were when this was validated. `protect` and `proxy` go by it."
        return document.dump({"outcomes": list(self.outcomes), "tools": tools}, about)


def manifest_from(data: Row) -> ToolManifest:
    if not data.get("tools"):
        raise InputError(
            "this version does not describe its tools. `mayday improve --with FILE --out DIR` "
            "writes one that does"
        )
    tools = {}
    for name, written in data["tools"].items():
        where = ("tools", name)
        tools[name] = _read(Tool, {**written, "name": name}, where)
        for problem in _loose_ends(tools[name]):
            raise InputError(problem, where)
    return ToolManifest(tools, tuple(data.get("outcomes", ())))


def learned_of(tools: Mapping[str, Tool]) -> Row:
    """As data, those descriptions that an agent's clean runs added to."""
    return {name: _written(tool) for name, tool in tools.items() if tool.learned}


def own_of(described: Mapping[str, Tool], tools: Mapping[str, Tool]) -> Row:
    """As data, those of a version's descriptions that its guards keep in a world of these tools.

    A version that compares an argument goes on doing so, though the world now takes it for prose.
    """
    return {
        name: _written(replace(tool, learned=True))
        for name, tool in described.items()
        if tool.learned or (name in tools and _prose(tools[name]) - _prose(tool))
    }


def _prose(tool: Tool) -> set[str]:
    return {name for name, spec in tool.args.items() if spec.type == "text"}


def with_learned(tools: Mapping[str, Tool], *learned: Row | None) -> Mapping[str, Tool]:
    """The tools as guards know them: a world's own, under the first of these that is given."""
    given = next(filter(None, learned), None)
    return {**tools, **_decoded(json.encode(given))} if given else tools


@lru_cache(maxsize=8)
def _decoded(learned: bytes) -> Mapping[str, Tool]:
    return manifest_from({"tools": json.decode(learned)}).tools


def _written(record: Any) -> Row:
    """Without what has its default, and without the secrets that a docstring may hold."""
    data: Row = {}
    for one in fields(record):
        value = getattr(record, one.name)
        if value == (one.default if one.default_factory is MISSING else one.default_factory()):
            continue
        if one.name in _HOLD_FIELDS:
            value = {name: _written(_discreet(name, spec)) for name, spec in value.items()}
        elif one.name == "description":
            value = scrub(value)
        elif one.name in _AS_JSON:
            value = json.encode(scrub(value)).decode()
        elif isinstance(value, tuple):
            value = list(value)
        data[one.name] = _written(value) if is_dataclass(value) else value
    return data


def _discreet(name: str, spec: Field) -> Field:
    """A secret's default is a secret."""
    if spec.default is None or not names_a_secret(name):
        return spec
    offered = {key: part for key, part in (spec.offered or {}).items() if key != "default"}
    return replace(spec, default=None, offered=offered or None)


def _read(kind: Any, data: Json, where: Where) -> Any:
    known, given = [one.name for one in fields(kind)], dict(_mapping(data, where))
    try:
        for key, value in given.items():
            here = (*where, key)
            if key not in known:
                raise InputError(unknown("key", key, known), here)
            if key in _HOLD_FIELDS:
                specs = _mapping(value, here).items()
                given[key] = {name: _read(Field, spec, (*here, name)) for name, spec in specs}
            elif key in _RECORDS:
                given[key] = _read(_RECORDS[key], value, here)
            elif key in _AS_JSON:
                given[key] = json.decode(str(value))
        return convert(given, kind)
    except (ValidationError, DecodeError, RecursionError) as error:
        raise InputError(str(error), where) from None


def _mapping(value: Json, where: Where) -> Row:
    if not isinstance(value, dict):
        raise InputError("expected a mapping of keys to values", where)
    return value


def _loose_ends(tool: Tool) -> Iterator[str]:
    if tool.name in CONTROLS:
        yield "MAYDAY keeps this name for itself"
    arguments, replied = [tool.idempotency, tool.precondition], [tool.observed_at]
    if paging := tool.paging:
        arguments.append(paging.cursor)
        replied += [paging.next, paging.total, paging.more, paging.pages]
        if paging.items not in tool.lists:
            yield unknown("list", paging.items, tool.lists)
    for what, names, known in (
        ("argument", arguments, {**tool.args, **tool.arguments.by_path}),
        ("field", replied, {**tool.reply, **tool.record.by_path}),
    ):
        yield from (unknown(what, name, known) for name in names if name and name not in known)
