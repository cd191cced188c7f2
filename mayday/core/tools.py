"""What a world says of its tools: no more than an API reference would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Literal

from mayday.core.calls import Json, Row, listed
from mayday.core.errors import unknown

FieldType = Literal[
    "id",  # names a record of the kind in `of`
    "reference",  # compared without case or punctuation
    "name",  # likewise, and without a legal suffix
    "code",  # from an open set, compared exactly
    "enum",  # one of `values`
    "text",  # prose, never compared
    "money",  # integer minor units
    "integer",
    "bool",
    "date",
    "time",
    "value",  # any scalar, such as the value of a setting
    "rows",  # a list of records with `fields`
]

SLEEP, NOW, FINISH = "sleep", "now", "finish"
ABORT = "abort"
"""Sent in place of `finish` when the agent crashes, so that guards can pay what is owed."""

CONTROLS = (SLEEP, NOW, FINISH, ABORT)

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "money": int,
    "integer": int,
    "bool": bool,
    "value": (str, int, float, bool),
    "rows": list,
}
_WANTED = {
    "money": "an integer of minor units",
    "integer": "an integer",
    "bool": "true or false",
    "date": "a date such as 2026-03-10",
    "time": "a time with its zone, such as 2026-03-10T09:00:00Z",
}
_MAX_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class Field:
    type: FieldType
    of: str = ""
    many: bool = False
    optional: bool = False
    values: tuple[str, ...] = ()
    fields: Mapping[str, "Field"] = field(default_factory=dict)

    @cached_property
    def key(self) -> str | None:
        """For `rows`: the field that identifies a row, which is the first single id."""
        return next((n for n, f in self.fields.items() if f.type == "id" and not f.many), None)

    def problem(self, value: Json) -> str | None:
        """Why a value does not fit, or None if it does."""
        if not self.many:
            return self._problem_of_one(value)
        if not isinstance(value, list):
            return "must be a list"
        return next(filter(None, map(self._problem_of_one, value)), None)

    def _problem_of_one(self, value: Json) -> str | None:
        wanted = _PYTHON_TYPES.get(self.type, str)
        fits = isinstance(value, wanted)
        if fits and wanted is int:
            fits = not isinstance(value, bool) and abs(value) <= _MAX_INTEGER
        elif fits and self.type in ("date", "time"):
            fits = _is_iso(self.type, value)
        elif fits and self.type == "enum" and value not in self.values:
            return unknown("value", value, self.values)
        return None if fits else f"must be {_WANTED.get(self.type, 'a string')}"


@dataclass(frozen=True, kw_only=True)
class Paging:
    """The argument and the reply fields with which a read gives its rows a page at a time."""

    items: str
    cursor: str
    next: str
    total: str | None = None


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    effect: Literal["read", "write"]
    description: str = ""
    args: Mapping[str, Field] = field(default_factory=dict)
    reply: Mapping[str, Field] = field(default_factory=dict)
    paging: Paging | None = None
    observed_at: str | None = None
    """The reply field that says when the data was read."""
    idempotency: str | None = None
    """The argument that takes an idempotency key."""
    precondition: str | None = None
    """The argument that takes an observation time, and fails the write if its rows are newer."""
    hands_off: bool = False
    """Whether this write reaches a person."""

    @cached_property
    def lists(self) -> dict[str, Field]:
        """The reply's fields that hold rows."""
        return {name: spec for name, spec in self.reply.items() if spec.type == "rows"}

    @cached_property
    def record(self) -> Field:
        """The reply itself, seen as one record."""
        return Field("rows", fields=self.reply)

    def rows(self, value: Json) -> Iterator[tuple[Field, Row]]:
        """Each row of a reply with its description. A reply with no lists is one row."""
        if not isinstance(value, dict):
            return
        if not self.lists:
            yield self.record, value
        for name, spec in self.lists.items():
            for row in listed(value.get(name)):
                if isinstance(row, dict):
                    yield spec, row

    def problem(self, args: Row) -> str | None:
        """Why these arguments are malformed, or None. An optional one may be None."""
        for name, value in args.items():
            spec = self.args.get(name)
            if spec is None:
                return unknown("argument", name, self.args)
            if not (value is None and spec.optional) and (problem := spec.problem(value)):
                return f"{name}: {problem}"
        missing = [n for n, spec in self.args.items() if not spec.optional and n not in args]
        return f"{missing[0]} is required" if missing else None


def _is_iso(kind: str, text: str) -> bool:
    try:
        if kind == "date":
            return date.fromisoformat(text).isoformat() == text
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False
