"""What a world has declared that bears on comparing runs, and what a call's arguments name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from mayday.core import paths
from mayday.core.calls import Call, Json
from mayday.core.canonical import canonical, canonical_record
from mayday.core.tools import Tool
from mayday.core.trace import State, Trace

Named = tuple[str, str]
"""A record, as its table and its key."""

WORD = re.compile(r"[^\s,;:/|()\[\]{}<>'\"=!?]*[^\s,;:/|()\[\]{}<>'\"=!?.]")


@dataclass(frozen=True, eq=False)
class Terms:
    tools: Mapping[str, Tool]
    ids: Mapping[str, str] = field(default_factory=dict)
    """By the name of a field, the table whose rows it names."""
    prose: frozenset[str] = frozenset()
    volatile: frozenset[str] = frozenset()
    subjects: str = ""
    """The table whose keys are the task's subjects, where the world says."""

    def subject_tables(self, trace: Trace) -> set[str]:
        """That table, or else those whose keys fit the subjects best."""
        if self.subjects:
            return {self.subjects}
        subjects = trace.task.subjects
        holding = {t: rows for t, rows in trace.start.items() if all(s in rows for s in subjects)}
        return {table for table, rows in holding.items() if len(rows) == len(subjects)} or {
            *holding
        }

    @cached_property
    def volatile_tables(self) -> set[str]:
        """Those that `volatile` lists whole, as `audit.*`."""
        return {name.removesuffix(".*") for name in self.volatile if name.endswith(".*")}

    def values_near(self, call: Call, start: State) -> list[Json]:
        """What the rows that a call names hold, and those that they refer to."""
        near = [start[table][key] for table, key in self.rows_named_in(call.args, start)]
        near += [start[table][key] for table, key in self.rows_named_in(near, start)]
        return [leaf for _, leaf in paths.leaves(near)]

    def table_named_by(self, path: str, start: State) -> str:
        name = paths.last_name(path)
        return self.ids.get(path) or self.ids.get(name) or table_called(name, tuple(start))

    def rows_named_in(self, value: Json, start: State) -> Iterator[Named]:
        """The rows of the starting books whose keys are among a value's fields."""
        for path, leaf in paths.leaves(value):
            if isinstance(leaf, str | int) and not isinstance(leaf, bool):
                key, table = str(leaf), self.table_named_by(path, start)
                # Any table may have a row 7, so a number names a row only through its field's name.
                tables = [table] if table else [] if key.isdecimal() else start
                yield from ((one, key) for one in tables if key in start.get(one, ()))


@dataclass(frozen=True, slots=True)
class SortedArguments:
    """A call's arguments, sorted by what they are for."""

    facts: Json
    """In canonical form, without prose, keys and preconditions."""
    values: frozenset[Json]
    """Every value among the facts."""
    prose: frozenset[str]
    key: str


def asked(call: Call, terms: Terms) -> SortedArguments:
    tool = terms.tools[call.tool]
    leaves = tool.arguments.leaves
    texts = [path for path, spec in leaves.items() if spec.type == "text"]
    unsteady = [path for path in leaves if paths.last_name(path) in terms.volatile]
    rest = call.without(tool.idempotency, tool.precondition, *texts, *unsteady)
    facts = canonical_record(rest.args, tool.args)
    prose = (one for path in texts for _, one in paths.leaves(call.at(path)))
    return SortedArguments(
        facts,
        frozenset(canonical(leaf) for _, leaf in paths.leaves(facts)),
        frozenset(text for text in prose if isinstance(text, str) and text),
        str(call.at(tool.idempotency) or ""),
    )


@lru_cache(maxsize=4096)
def words_of(path: str) -> tuple[str, ...]:
    """The words in a field's own name."""
    return tuple(paths.words(paths.last_name(path))) or ("",)


@lru_cache(maxsize=4096)
def table_called(name: str, tables: tuple[str, ...]) -> str:
    words = words_of(name)
    stem = "".join(words[:-1] if words[-1] in ("id", "ids") else words)
    forms = (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies") if stem else ()
    return next((t for t in tables if t.rpartition(".")[2].lower().replace("_", "") in forms), "")
