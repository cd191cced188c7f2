"""Where each write shows in a read. The probe pass learns this, and a version carries it."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from mayday.core import paths
from mayday.core.calls import Call, Json, Row, listed
from mayday.core.canonical import canonical
from mayday.core.errors import unknown
from mayday.core.tools import Field, Tool

ITSELF = "."
"""In the place of a path: the reply is itself the one record, or a row is itself the value."""
STATUSES = ("status", "state")
_NOT_DONE = frozenset(
    ("pending", "processing", "queued", "failed", "declined", "rejected", "canceled", "cancelled")
)
"""For a status field that the sandbox's rows did not have."""
_NAMING = ("id", "enum")


class Lookup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where the records that one write tool makes or changes can be read. All names are paths."""

    subject: str = ""
    """The write's argument that names what it is about, if it has one."""
    read: str
    by: str = ""
    """The read's argument that takes that id. With none, the read lists every such record."""
    rows: str
    """The list, in the read's reply, in which the record appears; or `.` for the reply itself."""
    same: dict[str, str] = {}
    """The record's fields, and the write's arguments that they repeat."""
    sets: dict[str, str] = {}
    """For a write that updates a record: the fields that it sets, and the argument for each."""
    leaves: dict[str, str | bool] = {}
    """Likewise: the values that it always leaves."""
    statuses: dict[str, tuple[str, ...]] = {}
    """The statuses that landed rows were seen to have. A row with another proves nothing."""
    settled: dict[str, bool] = {}
    """The flags by which a record that was saved whole differed from one that was cut short."""
    answers_with_id: bool = False
    """Whether the write's reply gives the id of the record that it has made."""
    among_others: bool = False
    """Whether earlier records may stand in that list, so that only one more shows a write."""
    decides: bool = False
    """Whether the record settles its subject, and does not merely accompany one that does."""
    outcome: str = ""
    """The outcome that it stands for, unless `outcome_in` names a field that says."""
    outcome_in: str = ""

    @property
    def updates(self) -> bool:
        return bool(self.sets or self.leaves)

    def subjects(self, call: Call) -> list[str]:
        return listed(call.at(self.subject))

    def call_for(self, read: Tool, subject: Json) -> Call:
        if not self.by:
            return Call(read.name)
        many = read.arguments.by_path[self.by].many
        return Call(read.name).with_value(self.by, [subject] if many else subject)

    def spec(self, read: Tool) -> Field | None:
        """The description of its rows, where the read has one."""
        return read.record if self.rows == ITSELF else read.lists.get(self.rows)

    def listed(self, reply: Json) -> list[Json]:
        if self.rows == ITSELF:
            return [reply]
        held = paths.values_at(reply, self.rows)
        if self.rows.endswith(paths.EACH_VALUE):
            return held
        return [row for rows in held for row in listed(rows)]

    def shown(self, reply: Json) -> list[Row]:
        """The records in a sound reply. An updated one counts once it shows the update."""
        rows = (row for row in self.listed(reply) if isinstance(row, dict))
        return [r for r in rows if all(field_of(r, f) == v for f, v in self.leaves.items())]

    def is_settled(self, row: Json) -> bool:
        flags = (field_of(row, name) == value for name, value in self.settled.items())
        others = (name for name in STATUSES if name not in (*self.statuses, *self.same))
        if not self.updates and any(str(field_of(row, n)).lower() in _NOT_DONE for n in others):
            return False
        return all(flags) and all(field_of(row, f) in seen for f, seen in self.statuses.items())

    def is_of(self, row: Json, call: Call, write: Tool, loosely: bool = False) -> bool:
        """Whether this write, or one just like it, could have made the record.

        With `loosely`, only ids and choices must agree, since a server may rewrite other values.
        """
        for name, argument in self.same.items():
            spec = write.arguments.by_path.get(argument)
            if loosely and (not spec or spec.type not in _NAMING):
                continue
            given = call.at(argument)
            given = spec.default if given is None and spec else given
            if given is not None and bag(field_of(row, name)) != bag(given):
                return False
        return True

    def is_foreign(self, row: Row, write: Tool) -> bool:
        """Whether the record holds a value that the write cannot make, so someone else made it."""
        specs = ((name, write.arguments.by_path.get(arg)) for name, arg in self.same.items())
        return any(s and s.values and field_of(row, name) not in s.values for name, s in specs)

    def outcome_of(self, row: Row) -> str:
        return str((self.outcome_in and field_of(row, self.outcome_in)) or self.outcome)

    def outcome_written(self, call: Call) -> str:
        return str(call.at(self.same.get(self.outcome_in)) or self.outcome)


Lookups = dict[str, Lookup]
"""By write tool."""


def field_of(row: Json, path: str) -> Json:
    return row if path == ITSELF else paths.value_at(row, path)


def bag(value: Json) -> list[str]:
    """A server may show a list in another order than it was given, and a value as a list of one."""
    return sorted(repr(canonical(_sorted(one))) for one in listed(value))


def lacking_lookups(tools: tuple[str, ...], lookups: Lookups) -> Iterator[str]:
    return (f"it needs an entry for {name} in lookups" for name in tools if name not in lookups)


def lookup_problem(name: str, lookup: Lookup, tools: Mapping[str, Tool]) -> str | None:
    for tool in (name, lookup.read):
        if tool not in tools:
            return unknown("tool", tool, tools)
    read, write = tools[lookup.read], tools[name]
    if read.effect != "read":
        return f"{read.name} is not a read"
    if not (lookup.among_others or lookup.updates) and not (lookup.by and lookup.subject):
        return "without `subject` and `by`, it needs `among_others: true`"
    if lookup.by and not lookup.subject:
        return "`by` needs `subject`, the argument of the write whose value it takes"
    if lookup.rows == ITSELF and not lookup.updates:
        return unknown("list", lookup.rows, read.lists)
    fields = [*lookup.same, *lookup.sets, *lookup.settled, *lookup.statuses, *lookup.leaves]
    spec = lookup.spec(read)
    wanted = (
        ("list", [lookup.rows] if spec is None else [], _declared(read.record, read.lists)),
        ("argument", [lookup.subject, *lookup.same.values(), *lookup.sets.values()], write.args),
        ("argument", [lookup.by], read.args),
        ("field", fields, spec and _declared(spec, spec.fields)),
    )
    for what, names, known in wanted:
        for path in (path for path in names if path not in ("", ITSELF) and known is not None):
            if path not in (known or ()) and paths.steps(path)[0] not in (known or ()):
                return unknown(what, path, known or ())
    if lookup.outcome_in and lookup.outcome_in not in lookup.same:
        return unknown("field of `same`", lookup.outcome_in, lookup.same)
    return None


def _declared(record: Field, more: Mapping[str, Field]) -> list[str] | None:
    """None where the fields were only inferred, since a real reply may hold others."""
    if "" in record.fields or all(spec.inferred for spec in record.fields.values()):
        return None
    return [*more, *record.fields]


def _sorted(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _sorted(value[name]) for name in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
