"""What a world says of its tools: no more than an API reference would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Literal

from mayday.core import paths
from mayday.core.calls import Json, Row, ids_in, listed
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
    "number",
    "decimal",  # an exact number, given as text or as a number
    "bool",
    "date",
    "time",
    "value",  # any scalar, such as the value of a setting
    "rows",  # a list of records with `fields`
    "record",  # one nested record with `fields`
    "map",  # from open keys, such as ids, to records with `fields`
    "json",  # anything else, which only the tool itself can check
]

BARE = ""
"""The name, in a tool's `reply`, of a list that is the whole reply."""

SLEEP, NOW, FINISH = "sleep", "now", "finish"
ABORT = "abort"
"""Sent in place of `finish` when the agent crashes, so that guards can pay what is owed."""

SAY = "say to the user"
"""With spaces, so that a user's own tool may be called `say`."""

CONTROLS = (SAY, SLEEP, NOW, FINISH, ABORT)

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "number": (int, float),
    "decimal": (int, float, str),
    "record": dict,
    "map": dict,
    "json": object,
    "money": int,
    "integer": int,
    "bool": bool,
    "value": (str, int, float, bool),
    "rows": list,
}
_PLAIN_TYPES: dict[str, type] = {
    **dict.fromkeys(("id", "reference", "name", "code", "text", "value"), str),
    "bool": bool,
    "rows": list,
}
_WANTED = {
    "money": "an integer of minor units",
    "integer": "an integer",
    "number": "a number",
    "decimal": "a number",
    "record": "a mapping",
    "map": "a mapping",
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
    keyed: bool = True
    """For `rows`: False where a row has no id of its own."""
    schema: Row | None = None
    """The JSON Schema of one value, where the type alone says too little."""
    default: Json = None
    """For an optional argument: what the tool takes when it is left out."""

    @cached_property
    def by_path(self) -> dict[str, "Field"]:
        """Its fields by path, with nested records opened. A list or a map of rows stays whole."""
        found: dict[str, Field] = {}
        for name, spec in self.fields.items():
            if spec.type == "record" and spec.fields and not spec.many:
                for path, inner in spec.by_path.items():
                    optional = spec.optional or inner.optional
                    found[paths.joined(name, path)] = replace(inner, optional=optional)
            else:
                found[name] = spec
        return found

    @cached_property
    def leaves(self) -> dict[str, "Field"]:
        """Every field that holds no others, by path, through lists and maps of rows too."""
        found: dict[str, Field] = {}
        for name, spec in self.by_path.items():
            if spec.fields:
                each = name + (paths.EACH_VALUE if spec.type == "map" else paths.EACH_ITEM)
                found |= {paths.joined(each, path): inner for path, inner in spec.leaves.items()}
            else:
                found[name] = spec
        return found

    @cached_property
    def key(self) -> str | None:
        """For `rows`: the field that identifies a row, which is the first single id."""
        ids = (n for n, f in self.fields.items() if f.type == "id" and not f.many)
        return next(ids, None) if self.keyed else None

    @cached_property
    def facts(self) -> tuple[str, ...]:
        """For `rows`: the fields that hold neither prose nor a time."""
        return tuple(name for name, f in self.fields.items() if f.type not in ("text", "time"))

    @cached_property
    def _plain_type(self) -> object:
        """A type whose every value fits."""
        return None if self.many else _PLAIN_TYPES.get(self.type)

    def problem(self, value: Json) -> str | None:
        """Why a value does not fit, or None if it does."""
        if type(value) is self._plain_type:
            return None
        if not self.many:
            return self._problem_of_one(value)
        if not isinstance(value, list):
            return "must be a list"
        for one in value:
            if type(one) is not _PLAIN_TYPES.get(self.type) and (why := self._problem_of_one(one)):
                return why
        return None

    def is_sound(self, row: Row) -> bool:
        """For `rows`: whether one has every field that it needs, and each of them fits."""
        for name, spec in self.fields.items():
            if type(value := row.get(name)) is not spec._plain_type and (
                not spec.optional if value is None else spec.problem(value)
            ):
                return False
        return True

    def _problem_of_one(self, value: Json) -> str | None:
        if type(value) is str and value in self.values and self.type == "enum":
            return None
        if type(value) is int and self.type in ("money", "integer") and abs(value) <= _MAX_INTEGER:
            return None
        # Only an id with a schema of its own may be a number.
        wanted = (
            (str, int) if self.type == "id" and self.schema else _PYTHON_TYPES.get(self.type, str)
        )
        fits = isinstance(value, wanted)
        if fits and isinstance(value, int) and self.type in ("money", "integer", "id", "number"):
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
    late_write: float | None = None
    """The user's word that a write lands within this many seconds, or never."""
    read_lag: float | None = None
    """The user's word that a read shows every write that landed this many seconds before."""
    key_lifetime: float | None = None
    """The user's word that the server remembers an idempotency key for this many seconds."""

    @cached_property
    def lists(self) -> dict[str, Field]:
        """The reply's lists of rows, by path. Lists inside those rows are not among them."""
        return {name: spec for name, spec in self.record.by_path.items() if spec.type == "rows"}

    @cached_property
    def record(self) -> Field:
        """The reply itself, seen as one record."""
        return Field("rows", fields=self.reply)

    @cached_property
    def arguments(self) -> Field:
        """The arguments, seen as one record."""
        return Field("rows", fields=self.args, keyed=False)

    @cached_property
    def _required(self) -> list[str]:
        return [name for name, spec in self.args.items() if not spec.optional]

    def opened(self, value: Json) -> Json:
        """A reply as a mapping, also where the tool answers with a bare list."""
        return {BARE: value} if BARE in self.reply and isinstance(value, list) else value

    def rows(self, value: Json) -> Iterator[tuple[Field, Row]]:
        """Each row of a reply with its description. A reply with no lists is one row."""
        if not isinstance(value := self.opened(value), dict):
            return
        if not self.lists:
            yield self.record, value
        for name, spec in self.lists.items():
            for row in listed(paths.value_at(value, name)):
                if isinstance(row, dict):
                    yield spec, row

    def named(self, args: Row) -> dict[str, list[str]]:
        """By the path of the argument, the ids that a call gives. `arguments.leaves` has each."""
        ids = (name for name, spec in self.arguments.leaves.items() if spec.type == "id")
        found = ((name, paths.values_at(args, name)) for name in ids)
        return {name: given for name, at in found if (given := [i for v in at for i in ids_in(v)])}

    def subjects(self, args: Row, among: Sequence[str]) -> list[str]:
        """Those in the first argument that names any. Other tables may use the same numbers."""
        found = ([one for one in among if one in ids] for ids in self.named(args).values())
        return next(filter(None, found), [])

    def problem(self, args: Row) -> str | None:
        """Why these arguments are malformed, or None. An optional one may be None."""
        for name, value in args.items():
            spec = self.args.get(name)
            if spec is None:
                return unknown("argument", name, self.args)
            if not (value is None and spec.optional) and (problem := spec.problem(value)):
                return f"{name}: {problem}"
        for name in self._required:
            if name not in args:
                return f"{name} is required"
        return None


@lru_cache(maxsize=1024)
def _is_iso(kind: str, text: str) -> bool:
    try:
        if kind == "date":
            return date.fromisoformat(text).isoformat() == text
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False
