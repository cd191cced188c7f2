"""Describes a tool's arguments and reply, from their JSON Schemas."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

from mayday.core import paths
from mayday.core.calls import Json, Row, listed
from mayday.core.errors import InputError, unknown
from mayday.core.shapes import MAX_DEPTH
from mayday.core.tools import BARE, Field, FieldType

_BY_TYPE: dict[str, FieldType] = {
    "string": "code",
    "integer": "integer",
    "number": "number",
    "boolean": "bool",
}
_BY_FORMAT: dict[str, FieldType] = {"date": "date", "date-time": "time", "decimal": "decimal"}
ANY_ID: Row = {"type": ["string", "integer"]}
_ID_SCHEMAS: dict[str | None, Row] = {"integer": {"type": "integer"}, None: ANY_ID}
_DECLARABLE = ("money", "text", "reference", "name", "code", "date", "time", "value")
_SAID_BY_A_FIELD = {"type", "title", "items", "anyOf"}


@dataclass(frozen=True)
class Vocabulary:
    """What a world says of its fields: by path, or by a name wherever it appears."""

    ids: Mapping[str, str]
    types: Mapping[str, str]
    tables: Mapping[str, Row]
    """The schema of each table's rows."""
    keys: Mapping[str, str]
    """Each table's key column, where it is known."""

    def check(self) -> None:
        for name, table in self.ids.items():
            if table not in self.tables:
                raise InputError(f"ids: {name}: {unknown('table', table, self.tables)}")
        for name, kind in self.types.items():
            if kind not in _DECLARABLE:
                raise InputError(f"types: {name}: {unknown('type', kind, _DECLARABLE)}")

    def arguments(self, schema: Row) -> dict[str, Field]:
        given = schema.get("properties", {})
        return {
            name: spec if _is_plain(given[name], spec) else replace(spec, offered=given[name])
            for name, spec in self._fields(schema, "", "").items()
        }

    def reply(self, schema: Row, table: str) -> Field:
        """The reply as one record. With a `table`, what the hints leave open holds its rows."""
        schema, _ = _without_null(schema)
        if schema.get("type") == "array":
            rows = self._rows(_part(schema, "items"), paths.EACH_ITEM, table)
            return Field("rows", fields={BARE: rows} if rows.fields else {})
        if not schema.get("properties") and _part(schema, "additionalProperties").get("properties"):
            rows = self._rows(schema["additionalProperties"], paths.EACH_VALUE, table)
            return Field("rows", fields={BARE: replace(rows, type="map")})
        whole = self._rows(schema, "", table)
        if table and schema.get("properties") and self.keys.get(table, "id") not in whole.fields:
            return self._envelope(schema, "", table)
        return whole

    def declared_type(self, path: str) -> FieldType | None:
        said = _said_of(path, self.types)
        return next((kind for kind in get_args(FieldType) if kind == said), None)

    def table_named_by(self, path: str, own: str = "") -> str:
        """The table of which a field holds ids, as declared or as its name says."""
        name = paths.last_name(path)
        if own and name == self.keys.get(own, "id"):
            return own
        *stem, ending = paths.words(name) or [""]
        by_name = self.table_called("".join(stem)) if ending in ("id", "ids") else ""
        return _said_of(path, self.ids) or by_name

    def table_called(self, word: str) -> str:
        """A table inside a schema or a document also goes by the last part of its name."""
        stem = word.lower().replace("_", "")
        forms = (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies") if stem else ()
        called = [t for t in self.tables if paths.last_name(t).lower().replace("_", "") in forms]
        return min(called, key=lambda table: table.count("."), default="")

    def _envelope(self, schema: Row, at: str, table: str) -> Field:
        """A record that is no row of the table, and holds such rows."""
        fields, of = self._fields(schema, at, ""), ""
        for name, part in schema["properties"].items():
            (part, _), path = _without_null(part), paths.joined(at, name)
            if _part(part, "items").get("type") == "object":
                made = self._rows(part["items"], path + paths.EACH_ITEM, table)
            elif self.keys.get(table, "id") in part.get("properties", ()):
                made, of = replace(self._rows(part, path, table), type="record"), table
            elif part.get("properties"):
                made = replace(self._envelope(part, path, table), type="record")
                of = of or made.of
            else:
                continue
            fields[name] = replace(made, optional=fields[name].optional)
        return Field("rows", of=of, fields=fields)

    def _rows(self, schema: Row, at: str, table: str = "") -> Field:
        own = table or self.table_called(schema.get("title", ""))
        if table and not schema.get("properties"):
            schema = _as_rows_are(self.tables[table])
        fields = self._fields(schema, at, own)
        key = next((n for n, f in fields.items() if f.type == "id" and f.of == own), "")
        key = self.keys[own] if self.keys.get(own) in fields else key
        ordered = {key: fields[key], **fields} if key else fields
        return Field("rows", of=own, fields=ordered, keyed=bool(key))

    def _fields(self, schema: Row, at: str, own: str) -> dict[str, Field]:
        required, fields = schema.get("required", ()), {}
        for name, part in schema.get("properties", {}).items():
            whole = part if isinstance(part, dict) else {}
            one, nullable = _without_null(whole)
            spec = self._field(one, paths.joined(at, name), own)
            fields[name] = replace(
                spec,
                optional=nullable or name not in required,
                default=whole.get("default"),
                schema=whole if spec.type == "json" else spec.schema,
            )
        return fields

    def _field(self, schema: Row, path: str, own: str) -> Field:
        many = schema.get("type") == "array" and isinstance(schema.get("items"), dict)
        one = schema["items"] if many else schema
        if len(paths.steps(path)) > MAX_DEPTH:
            return Field("json")
        if one.get("properties"):
            named = self.table_called(paths.last_name(path)) if "title" not in one else ""
            rows = self._rows({"title": named, **one}, path + paths.EACH_ITEM * many)
            return rows if many else replace(rows, type="record")
        if not many and (values := _part(one, "additionalProperties")).get("properties"):
            return replace(self._rows(values, path + paths.EACH_VALUE), type="map")
        return self._scalar(one, path, own, many)

    def _scalar(self, schema: Row, path: str, own: str, many: bool) -> Field:
        kind = _BY_FORMAT.get(schema.get("format", "")) or _BY_TYPE.get(_type_of(schema))
        if table := self.table_named_by(path, own):
            return Field("id", of=table, many=many, schema=_ID_SCHEMAS.get(kind))
        if declared := self.declared_type(path):
            if declared == "money" and kind not in ("integer", None):
                raise InputError(f"{path} is money, so it must be an int of minor units")
            return Field(declared, many=many)
        if schema.get("enum") and all(isinstance(value, str) for value in schema["enum"]):
            return Field("enum", values=tuple(schema["enum"]), many=many)
        if schema.get("format") == "uuid":
            # Not a code, which is compared letter by letter: a UUID has several spellings.
            return Field("value", many=many, schema={"type": "string", "format": "uuid"})
        return Field(kind, many=many) if kind else Field("json")


def _said_of(path: str, said: Mapping[str, str]) -> str:
    """What is declared of a field. The longest of the paths that fit counts."""
    names = [name for name in said if paths.ends_with(path, name)]
    return said[max(names, key=len)] if names else ""


def _as_rows_are(table: Row) -> Row:
    columns = table.get("properties", {})
    typed = {name: listed(part.get("type")) for name, part in columns.items()}
    return {
        "properties": columns,
        "required": [name for name, kinds in typed.items() if kinds and "null" not in kinds],
    }


def _is_plain(schema: Json, spec: Field) -> bool:
    """Whether the field alone says all that its schema does."""
    if not isinstance(schema, dict):
        return True
    if spec.fields or spec.type == "decimal":
        return False
    said = _SAID_BY_A_FIELD | ({"enum"} if spec.type == "enum" else set())
    said |= {"default"} if schema.get("default") is None else set()
    parts = (schema.get("items"), *schema.get("anyOf", ()))
    return schema.keys() <= said and all(_is_plain(part, spec) for part in parts)


def _part(schema: Row, key: str) -> Row:
    return part if isinstance(part := schema.get(key), dict) else {}


def _type_of(schema: Row) -> str:
    kinds = sorted(map(str, listed(schema.get("type"))))
    if not kinds and schema.get("enum") and all(type(one) is int for one in schema["enum"]):
        return "integer"
    return "number" if kinds == ["integer", "number"] else "/".join(kinds)


def _without_null(schema: Json) -> tuple[Row, bool]:
    if not isinstance(schema, dict):
        return {}, False
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        parts = [part for part in choices if isinstance(part, dict)]
        real = [part for part in parts if part.get("type") != "null"]
        return real[0] if len(real) == 1 else _either(schema, real), len(real) < len(parts)
    if len(only := schema.get("allOf", ())) == 1:
        return _without_null(only[0])
    kinds = [kind for kind in listed(schema.get("type")) if kind != "null"]
    one = {**schema, "type": kinds[0] if len(kinds) == 1 else kinds} if kinds else schema
    if None in one.get("enum", ()):
        return {**one, "enum": [value for value in one["enum"] if value is not None]}, True
    return one, "null" in listed(schema.get("type"))


def _either(schema: Row, parts: list[Row]) -> Row:
    """One schema that every value of a union fits, or an empty one."""
    kinds = {str(part.get("type")) for part in parts}
    formats = {part.get("format") for part in (schema, *parts)}
    if "decimal" in formats and kinds <= {"string", "number", "integer"}:
        return {"format": "decimal"}
    if kinds == {"integer", "number"}:
        return {"type": "number"}
    if not parts or not all(part.get("properties") for part in parts):
        return {}
    # Of a union of records, a field is known where all that have it agree on it.
    known: Row = {}
    for name, field in (item for part in parts for item in part["properties"].items()):
        known[name] = field if known.get(name, field) == field else {}
    return {"type": "object", "properties": known}
