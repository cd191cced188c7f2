"""JSON Schemas: made from typed records, used to type YAML scalars, and enforced readably."""

import re
from collections.abc import Iterator, Mapping
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

from msgspec import NODEFAULT, to_builtins
from msgspec import inspect as info

from mayday.core.calls import Json, Row, listed
from mayday.core.document import Plain
from mayday.core.errors import InputError, Where, unknown

if TYPE_CHECKING:
    from jsonschema import ValidationError

TEXT: Row = {"type": "string"}
LABEL: Row = {"type": "string", "format": "label"}

_NULLS = ("", "~", "null")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_DECIMAL = re.compile(r"[+-]?[0-9]{1,19}(\.[0-9]{1,19})?")
_CANONICAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NOUNS = {
    "object": "a mapping of keys to values",
    "array": "a list, such as [a, b]",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}
_SCALARS: dict[Any, str] = {
    info.StrType: "string",
    info.BoolType: "boolean",
    info.FloatType: "number",
}


def record(properties: Row, required: tuple[str, ...] = ()) -> Row:
    """The schema of a mapping with these keys and no others."""
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": list(required)} if required else schema


def tagged(tag: str, title: str, variants: Mapping[str, Row]) -> Row:
    """The schema of a mapping whose `tag` says which other keys it takes."""
    return {
        "type": "object",
        "required": [tag],
        "properties": {tag: {"title": title, "enum": list(variants)}},
        "allOf": [
            {
                "if": {"properties": {tag: {"const": name}}, "required": [tag]},
                "then": {**variant, "properties": {tag: TEXT, **variant["properties"]}},
            }
            for name, variant in variants.items()
        ],
    }


def schema_of(kind: Any) -> Row:
    """The schema of an annotated type, with no references, so that it is easy to walk."""
    return _schema(info.type_info(kind))


def _schema(kind: Any) -> Row:
    match kind:
        case info.Metadata(extra_json_schema={"$comment": "cut"}):
            return dict(kind.extra_json_schema or {})  # a type that holds itself ends here
        case info.Metadata():
            return {**_schema(kind.type), **(kind.extra_json_schema or {})}
        case info.StructType():
            fields = {f.encode_name: _with_default(f) for f in kind.fields}
            schema = record(fields, tuple(f.encode_name for f in kind.fields if f.required))
            return {"description": cleandoc(kind.cls.__doc__ or ""), **schema}
        case info.UnionType():
            return _union([t for t in kind.types if not isinstance(t, info.NoneType)])
        case info.LiteralType():
            return {"enum": list(kind.values)}
        case info.VarTupleType() | info.ListType():
            least = {"minItems": kind.min_length} if kind.min_length else {}
            return {"type": "array", "items": _schema(kind.item_type), **least}
        case info.DictType():
            return {"type": "object", "additionalProperties": _schema(kind.value_type)}
        case info.IntType():
            bounds = {"minimum": kind.ge, "maximum": kind.le}
            return {"type": "integer", **{k: v for k, v in bounds.items() if v is not None}}
    return {"type": _SCALARS[type(kind)]} if type(kind) in _SCALARS else {}


def _union(kinds: list[Any]) -> Row:
    if len(kinds) == 1:
        return _schema(kinds[0])
    if all(getattr(kind, "tag", None) for kind in kinds):
        return tagged(kinds[0].tag_field, kinds[0].tag_field, {k.tag: _schema(k) for k in kinds})
    parts = [_schema(kind) for kind in kinds]
    keywords = {key: value for part in parts for key, value in part.items()}
    return {**keywords, "type": [part["type"] for part in parts]}


def _with_default(field: Any) -> Row:
    schema = _schema(field.type)
    if field.default not in (NODEFAULT, None, (), ""):
        schema["default"] = to_builtins(field.default)
    return schema


def _children(value: Json, schema: Row) -> Iterator[tuple[str | int, Json, Row]]:
    if isinstance(value, list):
        yield from ((n, item, schema.get("items", {})) for n, item in enumerate(value))
    elif isinstance(value, dict):
        for variant in schema.get("allOf", ()):
            if all(value.get(k) == c["const"] for k, c in variant["if"]["properties"].items()):
                schema = variant["then"]
        others = schema.get("additionalProperties") or {}
        for key, item in value.items():
            yield key, item, schema.get("properties", {}).get(key, others)


def typed(value: Json, schema: Row) -> Json:
    """Give each unquoted scalar the type that its place calls for; text stays as it was typed."""
    if isinstance(value, list):
        return [typed(item, sub) for _, item, sub in _children(value, schema)]
    if isinstance(value, dict):
        return {key: typed(item, sub) for key, item, sub in _children(value, schema)}
    if not isinstance(value, Plain):
        return value
    text, wanted = str(value), listed(schema.get("type"))
    if "integer" in wanted and _INTEGER.fullmatch(text):
        return int(text)
    if "boolean" in wanted and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if text in _NULLS:
        empty: Row = {"string": "", "array": [], "object": {}}
        return next((empty[kind] for kind in empty if kind in wanted), None)
    if "number" in wanted and _DECIMAL.fullmatch(text):
        return float(text) if "." in text else int(text)
    if wanted or "enum" in schema:
        return text
    if text in ("true", "false"):
        return text == "true"
    return int(text) if _CANONICAL_INTEGER.fullmatch(text) else text


def walk(value: Json, schema: Row, where: Where = ()) -> Iterator[tuple[Where, Json, Row]]:
    """Every value in a document, with its place and its schema."""
    yield where, value, schema
    for key, item, sub in _children(value, schema):
        yield from walk(item, sub, (*where, key))


class Validator:
    def __init__(self, schema: Row) -> None:
        from jsonschema import Draft202012Validator  # slow to import, and workers never need it

        self.schema = schema
        self._validator = Draft202012Validator(schema)

    def check(self, value: Json) -> None:
        """Raise an `InputError` for the most telling mistake."""
        # A misspelt key also leaves a required one missing; the spelling is the cause.
        errors = sorted(self._validator.iter_errors(value), key=lambda e: e.validator == "required")
        if errors:
            raise _readable(errors[0])


def _readable(error: "ValidationError") -> InputError:
    where = tuple(error.absolute_path)
    schema: Any = error.schema
    given: Any = error.instance
    limit: Any = error.validator_value
    rule: object = error.validator
    if rule == "additionalProperties":
        known = schema.get("properties", {})
        key = next(key for key in given if key not in known)
        return InputError(unknown("key", key, known), (*where, key))
    if rule == "required":
        key = next(key for key in limit if key not in given)
        return InputError(f"{key!r} is missing; add it", where)
    if rule == "enum":
        shown = "" if given is None else given
        return InputError(unknown(schema.get("title", "value"), shown, limit), where)
    if rule == "pattern" and "title" not in schema:
        return InputError(f"expected text that matches {limit}, not {_described(given)}", where)
    if rule in ("type", "pattern"):
        wanted = schema.get("title") or " or ".join(_NOUNS[t] for t in listed(schema["type"]))
        return InputError(f"expected {wanted}, not {_described(given)}", where)
    if rule in ("minimum", "maximum"):
        side = "least" if rule == "minimum" else "most"
        return InputError(f"{given} is out of range; give at {side} {limit}", where)
    if rule in ("minItems", "maxItems", "minProperties", "maxProperties", "minLength", "maxLength"):
        side = "least" if str(rule).startswith("min") else "most"
        unit = "characters" if isinstance(given, str) else "entries"
        return InputError(f"has {len(given)} {unit}; give at {side} {limit}", where)
    return InputError(error.message[:200], where)


def _described(value: Json) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "nothing" if value in (None, "") else repr(value)[:60]
