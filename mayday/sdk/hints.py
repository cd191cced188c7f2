"""Describes a tool's arguments and reply, from their JSON Schemas."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

from mayday.core.calls import Json, Row, listed
from mayday.core.errors import InputError, unknown
from mayday.core.tools import BARE, Field, FieldType

_PLAIN: dict[str, FieldType] = {
    "string": "code",
    "integer": "integer",
    "number": "number",
    "boolean": "bool",
    "date": "date",
}
_ID_SCHEMAS: dict[str | None, Row] = {
    "integer": {"type": "integer"},
    None: {"type": ["string", "integer"]},
}
_DECLARABLE = ("money", "text", "reference", "name", "code", "date", "time", "value")


@dataclass(frozen=True)
class Vocabulary:
    """What a world says of its fields, by name, wherever they appear."""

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

    def fields(self, schema: Row, own: str = "") -> dict[str, Field]:
        required = schema.get("required", ())
        return {
            name: self._field(name, part, own, name in required)
            for name, part in schema.get("properties", {}).items()
        }

    def reply(self, schema: Row, table: str) -> dict[str, Field]:
        """With a `table`, a reply or list that the hints leave open holds that table's rows."""
        schema, _ = _without_null(schema)
        if schema.get("type") == "array":
            rows = self._rows(schema.get("items", {}), table)
            return {BARE: rows} if rows.fields else {}
        fields = dict(self._rows(schema, table).fields)
        for name, part in schema.get("properties", {}).items():
            if table and part.get("type") == "array" and _is_record(part.get("items", {})):
                fields[name] = self._rows(part["items"], table)
        return fields

    def _rows(self, schema: Row, table: str = "") -> Field:
        own = table or self._table_called(schema.get("title", ""))
        if table and not schema.get("properties"):
            columns = self.tables[table].get("properties", {})
            whole = [
                name for name, part in columns.items() if "null" not in listed(part.get("type"))
            ]
            schema = {"properties": columns, "required": whole}
        fields = self.fields(schema, own)
        key = next((n for n, f in fields.items() if f.type == "id" and f.of == own), "")
        key = self.keys[own] if self.keys.get(own) in fields else key
        ordered = {key: fields[key], **fields} if key else fields
        return Field("rows", fields=ordered, keyed=bool(key))

    def _field(self, name: str, schema: Json, own: str, required: bool) -> Field:
        whole = schema if isinstance(schema, dict) else {}
        one, nullable = _without_null(whole)
        many = one.get("type") == "array" and isinstance(one.get("items"), dict)
        one = one["items"] if many else one
        optional = nullable or not required
        if many and one.get("properties"):
            return replace(self._rows(one), optional=optional, schema=None)
        kind = _PLAIN.get(one.get("format", "")) or _PLAIN.get(str(one.get("type")))
        shared: Row = {"many": many, "optional": optional}
        if table := self._table_named_by(name, own):
            return Field("id", of=table, schema=_ID_SCHEMAS.get(kind), **shared)
        if name in self.types:
            declared: FieldType = next(t for t in get_args(FieldType) if t == self.types[name])
            if declared == "money" and kind not in ("integer", None):
                raise InputError(f"{name} is money, so it must be an int of minor units")
            return Field(declared, **shared)
        if one.get("enum") and all(isinstance(value, str) for value in one["enum"]):
            return Field("enum", values=tuple(one["enum"]), **shared)
        if kind is None or one.get("format", "date") != "date":
            return Field("json", optional=optional, schema=whole)
        return Field(kind, **shared)

    def _table_named_by(self, name: str, own: str) -> str:
        if own and name == self.keys.get(own, "id"):
            return own
        stem, _, ending = name.rpartition("_")
        return self.ids.get(name) or (self._table_called(stem) if ending in ("id", "ids") else "")

    def _table_called(self, word: str) -> str:
        stem = word.lower().replace("_", "")
        forms = (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies") if stem else ()
        return next((t for t in self.tables if t.lower().replace("_", "") in forms), "")


def _is_record(schema: Row) -> bool:
    return schema.get("type") == "object"


def _without_null(schema: Row) -> tuple[Row, bool]:
    if "anyOf" in schema:
        real = [part for part in schema["anyOf"] if part.get("type") != "null"]
        return real[0] if len(real) == 1 else {}, len(real) < len(schema["anyOf"])
    kinds = [kind for kind in listed(schema.get("type")) if kind != "null"]
    one = {**schema, "type": kinds[0]} if len(kinds) == 1 else schema
    return one, "null" in listed(schema.get("type"))
