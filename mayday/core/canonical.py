"""One spelling for each value, so that keys, verdicts and rules agree on what is equal."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from mayday.core.calls import Json, Row
from mayday.core.spellings import number as number
from mayday.core.tools import Field

NUMERIC = ("money", "integer", "number", "decimal")
_EXACT = ("code", "text", "name", "reference", "enum")
# A leading zero marks a code, such as an account number, and not a quantity.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,39})(?:\.[0-9]{1,20})?")
_UUID = re.compile(r"([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


def canonical(value: Json, spec: Field | None = None) -> Json:
    """The value as a tool would receive it: `"7"` and `7`, or `1.5` and `"1.50"`, are one.

    Numbers come out as text. Null fields are dropped, and so are those that spell out their
    default. Lists keep their order. Text that `spec` types as a code or as prose stays as it is.
    """
    if isinstance(value, list):
        return [canonical(item, spec) for item in value]
    if isinstance(value, dict):
        if spec and spec.type == "map":
            return {key: _of_row(item, spec) for key, item in value.items()}
        return canonical_record(value, spec.fields if spec else {})
    if value is None or isinstance(value, bool):
        return value
    if not isinstance(value, str):
        return _spelled(Decimal(str(value)))
    kind = spec.type if spec and not spec.inferred else ""
    if kind in NUMERIC or (spec and (spec.schema or {}).get("format") == "decimal"):
        return value if (amount := number(value)) is None else _spelled(amount)
    if kind == "bool":
        return {"true": True, "false": False}.get(value.lower(), value)
    return value if kind in _EXACT else _by_its_look(value)


def canonical_record(row: Row, fields: Mapping[str, Field]) -> Row:
    """The same for a record, such as a call's arguments with the tool's `args`."""
    record = {}
    for name, item in row.items():
        spec = fields.get(name)
        made = canonical(item, spec)
        if made is not None and not (spec and made == canonical(spec.default, spec)):
            record[name] = made
    return record


def same(one: Json, other: Json, spec: Field | None = None) -> bool:
    return bool(canonical(one, spec) == canonical(other, spec))


def _of_row(item: Json, spec: Field) -> Json:
    return canonical_record(item, spec.fields) if isinstance(item, dict) else canonical(item)


def _spelled(amount: Decimal) -> str:
    text = f"{amount:f}" if amount else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _by_its_look(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return _spelled(Decimal(text))
    if len(text) in (32, 36) and (parts := _UUID.fullmatch(text.lower())):
        return "-".join(parts.groups())
    if _TIME.match(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
    return text
