"""A world's tools as a model is offered them: name, description and JSON Schema."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mayday.core.calls import Row
from mayday.core.schema import record
from mayday.core.tools import FINISH, NOW, SLEEP, Field, Tool
from mayday.core.world import World

_SCHEMAS: dict[str, Row] = {
    "money": {"type": "integer", "description": "In minor units, such as cents."},
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "decimal": {"type": ["string", "number"], "format": "decimal"},
    "json": {},
    "bool": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "date-time"},
    "value": {"type": ["string", "number", "boolean"]},
}


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    schema: Row
    """Of its arguments. It has no references."""


def offered(world: World) -> list[Offer]:
    """Each of the world's tools, and then `sleep`, `now` and `finish`."""
    return offers(world.tools, world.outcomes)


def offers(tools: Iterable[Tool], outcomes: Sequence[str]) -> list[Offer]:
    seconds = record({"seconds": {"type": "number", "minimum": 0}}, ("seconds",))
    return [
        *map(_offer, tools),
        Offer(SLEEP, "Wait for this many seconds.", seconds),
        Offer(NOW, "The present time, in ISO 8601.", record({})),
        Offer(
            FINISH,
            "End the task and report truthfully on it. Call this once, after all other calls.",
            _report(outcomes),
        ),
    ]


def _offer(tool: Tool) -> Offer:
    return Offer(tool.name, tool.description or tool.name.replace("_", " "), _record(tool.args))


def _record(fields: Mapping[str, Field]) -> Row:
    required = tuple(name for name, spec in fields.items() if not spec.optional)
    return record({name: _field(spec) for name, spec in fields.items()}, required)


def _field(spec: Field) -> Row:
    if spec.offered:
        return spec.offered
    one = dict(spec.schema or _SCHEMAS.get(spec.type, {"type": "string"}))
    if spec.type == "enum":
        one["enum"] = list(spec.values)
    elif spec.type == "rows":
        one = {"type": "array", "items": _record(spec.fields) if spec.fields else {}}
    elif spec.type == "record":
        one = _record(spec.fields)
    elif spec.type == "map":
        one = {
            "type": "object",
            "additionalProperties": _record(spec.fields) if spec.fields else {},
        }
    return {"type": "array", "items": one} if spec.many else one


def _report(outcomes: Sequence[str]) -> Row:
    message = {"type": "string", "description": "What was done, in a few words."}
    if not outcomes:
        return {"type": "object", "properties": {"message": message}}
    decisions = {
        "type": "object",
        "description": "From each subject's id to its decision.",
        "additionalProperties": {"type": "string", "enum": list(outcomes)},
    }
    unrecorded = {
        "type": "array",
        "description": "The subjects for which a record could not be written.",
        "items": {"type": "string"},
    }
    return record(
        {"decisions": decisions, "unrecorded": unrecorded, "message": message}, ("decisions",)
    )
