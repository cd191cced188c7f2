"""How to see in the books that a write has landed. A probe pass learns this."""

from collections.abc import Iterable

from msgspec import Struct

from mayday.core.calls import Call, Json, Row, listed
from mayday.core.tools import Field, Tool

ITSELF = "."
"""In the place of a list's name: the reply is itself the one record."""


class Lookup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where the records that one write tool makes can be read."""

    subject: str = ""
    """The write's argument that names what it is about, if it has one."""
    read: str
    by: str = ""
    """The read's argument that takes that id. With none, the read lists every such record."""
    rows: str
    """The list, in the read's reply, in which the record appears; or `.` for the reply itself."""
    leaves: dict[str, str | bool] = {}
    """For a write that makes no record and only updates its subject: the values that it leaves."""
    same: dict[str, str] = {}
    """The record's fields, and the write's arguments that they repeat."""
    settled: dict[str, bool] = {}
    """What a record that was saved whole says."""
    among_others: bool = False
    """Whether earlier records may stand in that list, so that only one more shows a write."""
    decides: bool = False
    """Whether the record settles its subject, and does not merely accompany one that does."""
    outcome: str = ""
    """The outcome that it stands for, unless `outcome_in` names a field that says."""
    outcome_in: str = ""

    def subjects(self, call: Call) -> list[str]:
        return listed(call.args.get(self.subject))

    def spec(self, read: Tool) -> Field:
        return read.record if self.rows == ITSELF else read.lists[self.rows]

    def shown(self, read: Tool, reply: Json) -> list[Row]:
        """The records in a sound reply. An updated one counts once it shows the update."""
        rows = [reply] if self.rows == ITSELF else listed(read.opened(reply).get(self.rows))
        return [row for row in rows if all(row.get(f) == v for f, v in self.leaves.items())]

    def is_settled(self, row: Row) -> bool:
        return all(row.get(name) == value for name, value in self.settled.items())

    def is_of(self, row: Row, call: Call) -> bool:
        """Whether this write, or one just like it, made the record."""
        return all(_bag(row.get(f)) == _bag(call.args.get(arg)) for f, arg in self.same.items())

    def is_foreign(self, row: Row, write: Tool) -> bool:
        """Whether the record holds a value that the write cannot make, so someone else made it."""
        choices = ((row.get(name), write.args[arg].values) for name, arg in self.same.items())
        return any(values and value not in values for value, values in choices)

    def outcome_of(self, row: Row) -> str:
        return str(row.get(self.outcome_in) or self.outcome)

    def outcome_written(self, call: Call) -> str:
        return str(call.args.get(self.same.get(self.outcome_in, "")) or self.outcome)


Lookups = dict[str, Lookup]
"""By write tool."""


def without(rows: Iterable[Row], earlier: Iterable[Row]) -> list[Row]:
    """The rows that are new. Rows with no id may be equal, so each earlier one goes once."""
    left = list(rows)
    for row in earlier:
        if left:
            left.remove(row if row in left else left[0])
    return left


def _bag(value: Json) -> list[str]:
    """12 and 12.0 are one number."""
    return sorted(str(int(v) if isinstance(v, float) and v % 1 == 0 else v) for v in listed(value))
