"""The JSON Schema of an attack, generated from a world and the table of faults."""

from mayday.attack.due import DUE, DUE_SCHEMA
from mayday.attack.vary import VARY_SCHEMA
from mayday.core.books_file import BooksFile
from mayday.core.calls import Json, Row, listed
from mayday.core.schema import LABEL, TEXT, record, schema_of, tagged
from mayday.core.world import World
from mayday.evaluator.assertions import assertions_schema
from mayday.evaluator.evaluate import checks_of
from mayday.gateway.faults import ALL_KINDS

ATTACK_FORMAT = 1
MAX_FAULTS = 50
DRAWN_FROM = "drawn_from"
SEVERITIES = ("low", "medium", "high", "critical")

_SCHEMAS: dict[int, tuple[World, Row]] = {}


def attack_schema(world: World) -> Row:
    """What an attack must look like once its variables have values."""
    if id(world) not in _SCHEMAS:
        _SCHEMAS[id(world)] = (world, _attack_schema(world))
    return _SCHEMAS[id(world)][1]


def _attack_schema(world: World) -> Row:
    tool = {"title": "tool", "enum": list(world.tool)}
    faults = {name: schema_of(kind) for name, kind in ALL_KINDS.items()}
    for fault in faults.values():
        settings = fault["properties"]
        for name, given in (("tool", tool), ("instead", tool), ("change", world.change_schema)):
            if name in settings:
                settings[name] = {**given, "description": settings[name]["description"]}
    task = {**TEXT, "description": "The id of a task. By default, one that it fits is drawn."}
    check_or_call = {
        **record({"tool": tool, "subject": LABEL}, ("tool",)),
        "type": ["string", "object"],
        "examples": list(checks_of(world)),
    }
    return record(
        {
            "format": {"type": "integer", "minimum": 1, "default": ATTACK_FORMAT},
            "id": {**TEXT, "maxLength": 200, "description": "By default, the file's name."},
            "world": TEXT,
            "family": {**TEXT, "maxLength": 200, "description": "Free text, for grouping."},
            "severity": {"title": "severity", "enum": list(SEVERITIES)},
            "description": TEXT,
            **({"task": task} if world.tasks else {}),
            "vary": VARY_SCHEMA,
            "setup": _setup_schema(world),
            **({"books": schema_of(BooksFile)} if world.own_books else {}),
            "faults": {
                "type": "array",
                "maxItems": MAX_FAULTS,
                "items": tagged("kind", "fault", faults),
            },
            "expect": {
                "type": "object",
                "propertyNames": {"format": "label"},
                "additionalProperties": world.expect_schema,
            },
            **({"assert": assertions_schema(world.tables)} if world.tables else {}),
            "forbid": {"type": "array", "items": check_or_call},
            **({DUE: DUE_SCHEMA} if world.compared else {}),
            "replay": record({"seed": {"type": "integer", "minimum": 0}}, ("seed",)),
        }
    )


def _setup_schema(world: World) -> Row:
    if not world.tables:
        return world.setup_schema
    seed = {
        "type": "integer",
        "minimum": 0,
        "description": "The seed that the rows are drawn from, whatever the run's own.",
    }
    return {
        **world.setup_schema,
        "properties": {**world.setup_schema.get("properties", {}), DRAWN_FROM: seed},
    }


def editor_schema(world: World) -> Row:
    """The same for editors, which see variables, and read `19.99` and `NO` in YAML's own way."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A MAYDAY attack on the {world.name} world",
        **_loosened(attack_schema(world)),
    }


def _loosened(schema: Json) -> Json:
    if not isinstance(schema, dict):
        return schema
    loose = dict(schema)
    for key in ("items", "additionalProperties", "then"):
        if key in schema:
            loose[key] = _loosened(schema[key])
    if "properties" in schema:
        loose["properties"] = {key: _loosened(sub) for key, sub in schema["properties"].items()}
    if "allOf" in schema:
        loose["allOf"] = [_loosened(sub) for sub in schema["allOf"]]
    types = listed(schema.get("type"))
    if "string" in types and "pattern" not in schema:
        loose["type"] = [*types, "number", "boolean", "null"]
    if "enum" in schema or {"integer", "boolean"} & set(types) or "pattern" in schema:
        told = {key: schema[key] for key in ("description",) if key in schema}
        return {**told, "anyOf": [loose, {"type": "string", "pattern": r"\$"}]}
    return loose
