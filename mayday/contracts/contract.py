"""A contract, and its YAML file."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import networkx as nx
from msgspec import Meta, Struct, convert, field, to_builtins

from mayday.core import document
from mayday.core.calls import Call, Json, listed
from mayday.core.canonical import same
from mayday.core.errors import InputError, unknown
from mayday.core.paths import values_at
from mayday.core.schema import Validator, schema_of, typed

CONTRACT_FORMAT = 1
_BY_PEOPLE = ("forbids", "ignores")
_COMMENT = "`mayday contract derive` keeps `forbids` and `ignores`, and rewrites the rest."


class Edge(Struct, frozen=True, order=True):
    """`then` is called only after `first` has answered."""

    first: str
    then: str


class Ban(Struct, frozen=True, omit_defaults=True):
    """Calls of a tool that have all of these arguments, which are named by path."""

    tool: str
    args: dict[str, Any] = field(default_factory=dict)


class Contract(Struct, frozen=True, kw_only=True):
    format: Annotated[int, Meta(ge=1)] = CONTRACT_FORMAT
    recordings: tuple[str, ...] = ()
    """Paths from the contract's folder."""
    requires: tuple[str, ...] = ()
    for_each_subject: tuple[str, ...] = ()
    permits: tuple[str, ...] = ()
    order: tuple[Edge, ...] = ()
    forbids: tuple[str | Ban, ...] = ()
    ignores: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By tool, the arguments that play no part in finding its recorded reply."""

    @property
    def bans(self) -> list[Ban]:
        return [Ban(entry) if isinstance(entry, str) else entry for entry in self.forbids]

    def graph(self) -> "nx.DiGraph[str]":
        return nx.DiGraph((edge.first, edge.then) for edge in self.order)

    def ban_on(self, call: Call) -> Ban | None:
        for ban in self.bans:
            held = (
                any(_holds(given, banned) for given in values_at(call.args, path))
                for path, banned in ban.args.items()
            )
            if ban.tool == call.tool and all(held):
                return ban
        return None


def _holds(given: Json, banned: Json) -> bool:
    """Loosely, since YAML cannot tell 2.0 from "2.0", and a ban that misses is a false pass."""
    if isinstance(banned, dict):
        inner = given if isinstance(given, dict) else {}
        return all(name in inner and _holds(inner[name], value) for name, value in banned.items())
    if isinstance(given, list) or isinstance(banned, list):
        pairs = ((one, other) for one in listed(given) for other in listed(banned))
        return given == banned or any(_holds(*pair) for pair in pairs)
    if isinstance(given, bool):
        return str(banned).lower() in (("true", "yes", "on") if given else ("false", "no", "off"))
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(given, str) and float(given) == float(banned):
            return True
    return str(given).lower() == str(banned).lower() or same(given, banned)


def read(path: Path) -> Contract:
    found, schema = document.read(path), schema_of(Contract)
    with found.located():
        data = typed(found.data, schema)
        number = data.get("format") if isinstance(data, dict) else None
        if isinstance(number, int) and number > CONTRACT_FORMAT:
            raise InputError("this contract is from a newer MAYDAY; upgrade", ("format",))
        Validator(schema).check(data)
        return convert(data, Contract)


def read_sound(path: Path) -> Contract:
    """One that some run could keep, and some run could break."""
    contract = read(path)
    with document.read(path).located():
        allowed = sorted({*contract.requires, *contract.permits})
        for place, name in enumerate(contract.for_each_subject):
            if name not in allowed:
                raise InputError(unknown("tool", name, allowed), ("for_each_subject", place))
        for place, edge in enumerate(contract.order):
            for name in (edge.first, edge.then):
                if name not in allowed:
                    raise InputError(unknown("tool", name, allowed), ("order", place))
        graph = contract.graph()
        if not nx.is_directed_acyclic_graph(graph):
            circle = ", ".join(pair[0] for pair in nx.find_cycle(graph))
            raise InputError(f"these wait for each other: {circle}; remove an edge", ("order",))
    return contract


def save(contract: Contract, path: Path) -> None:
    data = to_builtins(contract)
    sections = []
    for key, value in data.items():
        if key in _BY_PEOPLE and (own := _as_written(path, key)):
            sections.append(own)
        elif isinstance(value, tuple) and value:  # one entry a line, so that a change is one line
            sections.append(f"{key}:\n" + "".join(map(_entry, value)))
        elif value or key not in ("for_each_subject", "ignores"):
            sections.append(document.dump({key: list(value) if value == () else value}))
    text = document.dump({}, _COMMENT) + "".join(sections)
    if not _says(text, contract):  # their text was laid out in a way that cannot be moved
        text = document.dump(data, _COMMENT)
    document.save(path, text)


def _entry(value: Json) -> str:
    flow = document.dump({"_": value if isinstance(value, dict) else [value]})[3:].rstrip()
    return f"  - {flow if isinstance(value, dict) else flow[1:-1]}\n"


def _as_written(path: Path, key: str) -> str:
    """A section that people wrote, with their comments above it and in it."""
    if not path.exists():
        return ""
    found = document.read(path)
    if key not in found.data:
        return ""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")

    def top(name: str) -> int:
        number = found.lines[(name,)] - 1
        while number and lines[number - 1].startswith("#") and _COMMENT not in lines[number - 1]:
            number -= 1
        return number

    end = min((top(name) for name in found.data if top(name) > top(key)), default=len(lines))
    return "\n".join(lines[top(key) : end]).rstrip() + "\n"


def _says(text: str, contract: Contract) -> bool:
    try:
        data = typed(document.parse(text, "").data, schema_of(Contract))
        return convert(data, Contract) == contract
    except (InputError, ValueError):
        return False
