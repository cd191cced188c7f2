"""What a world says of its tools: no more than an API reference would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Literal

from mayday.core import paths
from mayday.core.calls import Json, Row, ids_in, listed
from mayday.core.endpoints import Endpoint
from mayday.core.errors import unknown
from mayday.core.paging import Paging as Paging
from mayday.core.spellings import is_in_range, number, spells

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
"""The name, in a tool's `reply`, of a list, a map or a scalar that is the whole reply."""

SLEEP, NOW, FINISH = "sleep", "now", "finish"
ABORT = "abort"
"""Sent in place of `finish` when the agent crashes, so that guards can pay what is owed."""

SAY = "say to the user"
"""With spaces, so that a user's own tool may be called `say`."""

TURN = "begin the turn"
"""Sent by a framework's hook. An equal write in a later turn of the user's is new work."""

COPY = "copy of the agent"
"""In a script, says which of two live copies makes the moves that follow."""

CONTROLS = (SAY, SLEEP, NOW, FINISH, ABORT, TURN)

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "number": (int, float),
    "map": dict,
    "json": object,
    "money": int,
    "integer": int,
    "bool": bool,
    "value": (str, int, float, bool),
}
_PLAIN_TYPES: dict[str, type] = {
    **dict.fromkeys(("id", "reference", "name", "code", "text", "value"), str),
    "bool": bool,
}
_WANTED = {
    "money": "an integer of minor units",
    "integer": "an integer",
    "number": "a number",
    "decimal": "a number",
    "map": "a mapping",
    "bool": "true or false",
    "date": "a date such as 2026-03-10",
    "time": "a time with its zone, such as 2026-03-10T09:00:00Z",
}


@dataclass(frozen=True)
class Field:
    type: FieldType
    of: str = ""
    """For an id, the table whose row it names. For rows, the table that they belong to."""
    many: bool = False
    optional: bool = False
    values: tuple[str, ...] = ()
    fields: Mapping[str, "Field"] = field(default_factory=dict)
    keyed: bool = True
    """For `rows`: False where a row has no id of its own."""
    schema: Row | None = None
    """The JSON Schema of one value, where the type alone says too little."""
    offered: Row | None = None
    """For an argument: the tool's own schema of it, where that says more than this does."""
    default: Json = None
    """For an optional argument: what the tool takes when it is left out."""
    inferred: bool = False
    """Whether it was only seen in clean runs. Real values may differ, so every value fits."""
    volatile: bool = False
    """Whether it changes from one reply to the next by itself, as a request's id does."""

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
        """For rows: the path of the field that identifies one, which is the first single id.

        Where `of` names their table, it is the first id of that table, also inside an envelope.
        """
        among = self.by_path if self.of else self.fields
        ids = (n for n, f in among.items() if f.type == "id" and not f.many)
        own = (name for name in ids if self.of in ("", among[name].of))
        return next(own, None) if self.keyed else None

    @cached_property
    def facts(self) -> tuple[str, ...]:
        """For rows: the paths of the fields that hold neither prose nor a time.

        Text that is the whole reply counts, since there is nothing else to compare.
        """
        steady = ((name, f.type) for name, f in self.leaves.items() if not f.volatile)
        return tuple(name for name, kind in steady if kind not in ("text", "time") or name == BARE)

    @cached_property
    def _plain_type(self) -> object:
        """A type whose every value fits."""
        return None if self.many else _PLAIN_TYPES.get(self.type)

    def id_of(self, row: Row) -> str | None:
        """For rows: the id of one, as text."""
        given = paths.value_at(row, self.key) if self.key else None
        return None if given is None else str(given)

    def problem(self, value: Json, lax: bool = False) -> str | None:
        """Why a value does not fit, or None. With `lax`, any spelling that converts to it fits."""
        if type(value) is self._plain_type or self.inferred:
            return None
        if not self.many and self.type != "rows":
            return self._problem_of_one(value, lax)
        if not isinstance(value, list):
            return "must be a list"
        for one in value if self.many or self.fields else ():
            if type(one) is not _PLAIN_TYPES.get(self.type) and (
                why := self._problem_of_one(one, lax)
            ):
                return why
        return None

    def is_sound(self, row: Row) -> bool:
        """For rows: whether one has every field that it needs, and each fits, at any depth."""
        return self._problem_inside(row, True) is None

    def _problem_inside(self, row: Json, lax: bool) -> str | None:
        if not isinstance(row, dict):
            return "must be a mapping"
        for name, spec in self.fields.items():
            if type(value := row.get(name)) is spec._plain_type or spec.inferred:
                continue
            if value is None and not spec.optional and (spec.type != "json" or name not in row):
                return f"{name} is required"
            if value is not None and (why := spec.problem(value, lax)):
                return f"{name}: {why}"
        return None

    def _problem_of_one(self, value: Json, lax: bool) -> str | None:
        if self.type in ("record", "rows"):
            return self._problem_inside(value, lax)
        if self.type == "map" and self.fields and isinstance(value, dict):
            return next(filter(None, (self._problem_inside(v, lax) for v in value.values())), None)
        why = self._problem_of_scalar(value)
        kind = "integer" if self.type == "id" and self.schema else self.type
        return None if why and lax and spells(kind, value) else why

    def _problem_of_scalar(self, value: Json) -> str | None:
        if type(value) is str and value in self.values and self.type == "enum":
            return None
        if (
            type(value) is int
            and self.type in ("money", "integer")
            and is_in_range(self.type, value)
        ):
            return None
        # Only an id with a schema of its own may be a number.
        wanted = (
            (str, int) if self.type == "id" and self.schema else _PYTHON_TYPES.get(self.type, str)
        )
        fits = isinstance(value, wanted)
        if fits and isinstance(value, int) and self.type in ("money", "integer", "id", "number"):
            fits = not isinstance(value, bool) and is_in_range(self.type, value)
        elif self.type == "decimal":
            fits = number(value) is not None
        elif fits and self.type in ("date", "time"):
            fits = _is_iso(self.type, value)
        elif fits and self.type == "enum" and value not in self.values:
            return unknown("value", value, self.values)
        return None if fits else f"must be {_WANTED.get(self.type, 'a string')}"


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
    shows: str = ""
    """The table of which the reply itself is one row."""
    marks: bool = False
    """Whether this read leaves a mark, as by setting a flag. A guard should not make it unasked."""
    learned: bool = False
    """Whether an agent's clean runs added to this description, so that only a version has it."""
    strict: bool = False
    """Whether it takes each argument in one spelling only, and so no "7" for 7."""
    http: Endpoint | None = None
    """Where it is, if it belongs to an HTTP service."""

    def __post_init__(self) -> None:
        if self.paging and (rows := self.lists.get(self.paging.items)):
            object.__setattr__(self, "paging", replace(self.paging, key=rows.key))

    @cached_property
    def lists(self) -> dict[str, Field]:
        """The reply's lists and maps of rows, by path. Those inside the rows are not among them."""
        held = self.record.by_path.items()
        return {
            name: spec
            for name, spec in held
            if spec.type == "rows" or (spec.type == "map" and spec.fields.keys() - {BARE})
        }

    @cached_property
    def record(self) -> Field:
        """The reply itself, seen as one record."""
        return Field("rows", of=self.shows, fields=self.reply)

    @cached_property
    def arguments(self) -> Field:
        """The arguments, seen as one record."""
        return Field("rows", fields=self.args, keyed=False)

    @cached_property
    def _required(self) -> list[str]:
        return [name for name, spec in self.args.items() if not spec.optional]

    def opened(self, value: Json) -> Json:
        """A reply as a mapping, also where the tool answers with a bare list, map or scalar."""
        if (whole := self.reply.get(BARE)) is None or value is None:
            return value
        if isinstance(value, dict) and (whole.type != "map" or value.keys() == {BARE}):
            return value
        return {BARE: value}

    def rows(self, value: Json) -> Iterator[tuple[Field, Row]]:
        """Each row of a reply with its description.

        The reply itself is one if it has no lists, or if it `shows` a table.
        """
        if not isinstance(value := self.opened(value), dict):
            return
        if self.shows or not self.lists:
            yield self.record, value
        for name, spec in self.lists.items():
            for row in self.rows_at(value, name):
                yield spec, row

    def rows_at(self, value: Json, path: str) -> list[Row]:
        """The rows of one of `lists`."""
        held = paths.value_at(self.opened(value), path)
        is_map = self.lists[path].type == "map" and isinstance(held, dict)
        return [row for row in (held.values() if is_map else listed(held)) if isinstance(row, dict)]

    def is_sound(self, value: Json) -> bool:
        """Whether a reply is well formed. Of an inferred one, only JSON that breaks off is not."""
        if all(spec.inferred for spec in self.reply.values()):
            is_cut_json = isinstance(value, str) and value.startswith(('{"', '[{"'))
            return not (is_cut_json and (self.lists or self.reply.keys() - {BARE}))
        return self.record.is_sound(self.opened(value))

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
            if value is None and spec.optional:
                continue
            if problem := spec.problem(value, not self.strict):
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
