"""What a rule can see, and the terms that name it.

A term is a side and a field path. `call.amount` is the write's own argument, `task.customer` is
from the task's context, `setting.limit` is a named value that a read lists, and `first.users` is
the first record of that kind which the agent looked up. Any other side is in the rule's `records`.
The term `now` is the time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from mayday.core import paths
from mayday.core.calls import Json, Row, listed
from mayday.core.tools import Field
from mayday.interventions.rules.origin import Origins

CALL, TASK, SETTING, FIRST, NOW = "call", "task", "setting", "first", "now"
BUILT_IN = (CALL, TASK, SETTING, FIRST, NOW)


def side_of(term: str) -> str:
    return term.partition(".")[0]


def path_of(term: str) -> str:
    return term.partition(".")[2]


def spec_of(term: str, specs: Mapping[str, Field]) -> Field | None:
    side, _, path = term.partition(".")
    return specs[side].leaves.get(path) if side in specs else None


@dataclass(frozen=True)
class Facts:
    sides: Mapping[str, Sequence[Row]]
    """By side, its records. A side that could not be read is missing."""
    specs: Mapping[str, Field]
    named: tuple[str, ...] = ()
    """The sides whose records the write itself names."""
    others: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """For those sides, every record of the kind. They are read only for `no_rival`."""
    now: str = ""
    origins: Origins | None = None
    bound: tuple[tuple[str, Row], ...] = ()
    """For each list that a condition is going through, the row that it has come to."""

    def values(self, term: str) -> list[Json]:
        """One for each record. Raises `KeyError` if a record lacks a field that it should have."""
        if term == NOW:
            return [self.now]
        rows, path = self._within(term)
        found: list[Json] = []
        for row in rows:
            held = [row[path]] if path in row else self._nested(term, row, path)
            for value in held:
                found += value if type(value) is list else (value,)
        # An argument that is left out has nothing to be wrong about.
        return [v for v in found if v is not None] if term.startswith(f"{CALL}.") else found

    def each(self, of: str) -> Iterator["Facts"]:
        """These facts for each row of a side, or of a list within it such as `call.items[]`."""
        rows, path = self._within(of)
        inner = [one for record in rows for one in paths.values_at(record, path)] if path else rows
        for row in inner:
            bound = ((of, row), *self.bound)
            yield Facts(
                self.sides, self.specs, self.named, self.others, self.now, self.origins, bound
            )

    def _within(self, term: str) -> tuple[Sequence[Row], str]:
        for of, row in self.bound:
            if term.startswith(of) and term[len(of) : len(of) + 1] == ".":
                return [row], term[len(of) + 1 :]
        side, path = _parts(term)
        return self.sides[side], path

    def _nested(self, term: str, row: Row, path: str) -> list[Json]:
        if (found := paths.values_at(row, path)) or not paths.is_single(path):
            return found
        spec = spec_of(term, self.specs)
        if side_of(term) == CALL:
            return listed(spec.default if spec else None)
        if spec is None or not (spec.optional or spec.inferred):
            raise KeyError(term)
        return [None]


@lru_cache(maxsize=4096)
def _parts(term: str) -> tuple[str, str]:
    return side_of(term), path_of(term)
