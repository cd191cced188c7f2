"""Whether real tools are those that a version was validated with."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from mayday.core.calls import Json, Row
from mayday.core.errors import unknown
from mayday.core.offer import offers
from mayday.core.tools import CONTROLS, Field, Tool
from mayday.tools.schemas import kinds_of

_TAKEN_AS = {
    "money": {"integer"},
    "integer": {"integer", "number"},
    "number": {"number"},
    "bool": {"boolean"},
    "id": {"string", "integer"},
    "rows": {"array"},
    **{kind: {"string"} for kind in ("reference", "name", "code", "enum", "text", "date", "time")},
}


def misfits(
    described: Mapping[str, Tool], real: Mapping[str, Row], unguarded: Collection[str]
) -> Iterator[str]:
    """`real` holds the JSON Schema of each tool's arguments."""
    for name, tool in described.items():
        if name in real:
            yield from _argument_misfits(tool, real[name])
        else:
            yield f"the version needs the tool {name}, which is missing"
    for name in real:
        if name in CONTROLS:
            yield f"MAYDAY keeps the name {name} for itself"
        elif name not in described and name not in unguarded:
            yield f"the version does not know {name}; leave it out, or name it as unguarded"
    for name in unguarded:
        if name in described:
            yield f"{name} is in the version, so it cannot be unguarded"
        elif name not in real:
            yield f"unguarded: {unknown('tool', name, real)}"


def changed_tools(described: Mapping[str, Tool], tools: Mapping[str, Tool]) -> Iterator[str]:
    """The same for a world's tools, so that the lab refuses what `protect` would."""
    real = {one.name: one.schema for one in offers(tools.values(), ()) if one.name in described}
    return misfits(described, real, ())


def as_it_is_now(tool: Tool, takes: Row) -> Tool:
    """With the real tool's defaults, and with any optional argument that it has gained."""
    return replace(tool, args=_with_schema(tool.args, takes, top=True))


def _with_schema(fields: Mapping[str, Field], schema: Row, top: bool) -> dict[str, Field]:
    merged = dict(fields)
    for name, part in (schema.get("properties") or {}).items():
        part = part if isinstance(part, dict) else {}
        if spec := fields.get(name) or (Field("json", optional=True, schema=part) if top else None):
            inner = _with_schema(spec.fields, part.get("items") or part, top=False)
            merged[name] = replace(spec, fields=inner, default=part.get("default", spec.default))
    return merged


def _argument_misfits(tool: Tool, takes: Row) -> Iterator[str]:
    properties = takes.get("properties") or {}
    for name, spec in tool.args.items():
        if name in properties:
            if not _takes(properties[name], spec):
                kind = f"a list of {spec.type}" if spec.many else spec.type
                yield f"{name} of {tool.name} is {kind} in the version, and of another type here"
        # A tool that drops a key without a word would make every retry a second write.
        elif takes.get("additionalProperties") is not True:
            yield f"{tool.name} does not take the argument {name}"
    may_be_left_out = {name for name, spec in tool.args.items() if spec.optional}
    may_be_left_out -= {tool.idempotency, tool.precondition}
    for name in takes.get("required", ()):
        if name not in tool.args:
            yield f"{tool.name} requires the argument {name}, which the version does not know"
        elif name in may_be_left_out and "null" not in kinds_of(properties.get(name)):
            yield f"{tool.name} requires the argument {name}, which the version may leave out"


def _takes(schema: Json, spec: Field) -> bool:
    """True also where either side leaves the type open."""
    wanted = {"array"} if spec.many else _TAKEN_AS.get(spec.type)
    kinds = kinds_of(schema)
    return not wanted or "any" in kinds or bool(wanted & kinds)
