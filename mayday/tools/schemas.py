"""JSON Schemas, from type hints and from other people's descriptions of their tools."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import inspect as kinds

from mayday.core.calls import Json, Row, listed
from mayday.tools.values import adapter_for

_MAX_DEPTH = 8
_MAX_REFERENCES = 10_000
_DEFINITIONS = ("$defs", "definitions")
_NAMES_ITS_KEYS = ("properties", "patternProperties")


def hint_schema(hint: Any, taken: bool = False) -> Row:
    """`taken` is for an argument, which a model may spell otherwise than it does a reply."""

    def foreign(kind: Any) -> Row:
        return model_schema(kind, taken) if is_model(kind) else {"description": ""}

    if is_model(hint):
        return model_schema(hint, taken)
    try:
        schema = inlined(msgspec.json.schema(hint, schema_hook=foreign))
        _mark_times(schema, kinds.type_info(hint))
    except (TypeError, NameError):  # such as a union of two records
        adapter = adapter_for(hint)
        return _by_pydantic(adapter.json_schema, taken) if adapter else {}
    return schema


def is_model(kind: Any) -> bool:
    """Whether it is a class of pydantic's."""
    return isinstance(kind, type) and hasattr(kind, "model_json_schema")


def model_schema(model: Any, taken: bool) -> Row:
    return _by_pydantic(model.model_json_schema, taken)


def _by_pydantic(describe: Callable[..., Row], taken: bool) -> Row:
    mode = "validation" if taken else "serialization"
    return inlined(describe(by_alias=taken, schema_generator=_generator(), mode=mode))


def inlined(schema: Row) -> Row:
    """Without references. What is nested deeper than `_MAX_DEPTH` of them is left undescribed."""
    left = _MAX_REFERENCES

    def of(part: Json, depth: int, names: bool = False) -> Json:
        nonlocal left
        if isinstance(part, list):
            return [of(item, depth) for item in part]
        if not isinstance(part, dict):
            return part
        if names:
            return {key: of(item, depth) for key, item in part.items()}
        rest = {
            key: of(item, depth, key in _NAMES_ITS_KEYS)
            for key, item in part.items()
            if key not in (*_DEFINITIONS, "$ref")
        }
        if isinstance(reference := part.get("$ref"), str) and depth < _MAX_DEPTH and left:
            left -= 1
            return {**of(_pointed_at(schema, reference), depth + 1), **rest}
        whole = rest.get("allOf")
        if isinstance(whole, list) and len(whole) == 1 and isinstance(whole[0], dict):
            return {**rest.pop("allOf")[0], **rest}
        return rest

    return dict(of(schema, 0))


def kinds_of(schema: Json) -> set[str]:
    """The JSON types that a schema allows."""
    if not isinstance(schema, dict):
        return {"any", "null"}
    if isinstance(parts := schema.get("anyOf") or schema.get("oneOf"), list):
        return {kind for part in parts for kind in kinds_of(part)}
    return set(listed(schema.get("type"))) or {"any", "null"}


def _pointed_at(schema: Row, reference: str) -> Row:
    """Nothing is fetched: a reference to another document is left undescribed."""
    place, _, pointer = reference.partition("#")
    found: Json = {} if place else schema
    if pointer and not pointer.startswith("/"):
        defined = (one for key in _DEFINITIONS for one in found.get(key, {}).values())
        return next((d for d in defined if isinstance(d, dict) and d.get("$anchor") == pointer), {})
    for step in unquote(pointer).split("/")[1:]:
        if isinstance(found, list):
            found = {str(number): item for number, item in enumerate(found)}
        key = step.replace("~1", "/").replace("~0", "~")
        found = found.get(key) if isinstance(found, Mapping) else None
    return found if isinstance(found, dict) else {}


def _mark_times(schema: Json, kind: Any) -> None:
    """msgspec gives a datetime its format only where the hint demands a zone."""
    if not isinstance(schema, dict) or not schema:
        return
    if isinstance(kind, kinds.Metadata):
        _mark_times(schema, kind.type)
    elif isinstance(kind, kinds.DateTimeType):
        if schema.get("type") == "string":
            schema.setdefault("format", "date-time")
    elif isinstance(kind, kinds.UnionType):
        for part in schema.get("anyOf", [schema]):
            for member in kind.types:
                _mark_times(part, member)
    elif isinstance(kind, kinds.CollectionType):
        _mark_times(schema.get("items"), kind.item_type)
    elif isinstance(kind, kinds.DictType):
        _mark_times(schema.get("additionalProperties"), kind.value_type)
    else:
        for field in getattr(kind, "fields", ()):
            _mark_times(schema.get("properties", {}).get(field.encode_name), field.type)


@cache
def _generator() -> type:
    from pydantic.json_schema import GenerateJsonSchema  # slow to import

    class Generator(GenerateJsonSchema):
        def decimal_schema(self, schema: Any) -> Row:
            return {"type": "string", "format": "decimal"}

        def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Row:
            return {}

        def emit_warning(self, kind: Any, detail: str) -> None:
            """A default that JSON cannot hold is left out, which needs no warning."""

    return Generator
