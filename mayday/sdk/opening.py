"""Resets a user's state, lays an attack's rows over it, and opens it as books."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from random import Random
from typing import Any

from mayday.core.calls import Call, Reply, Row, Task, copied
from mayday.core.errors import InputError, WorldError, unknown
from mayday.core.schema import record
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Change, State
from mayday.core.world import Instance, Intrusion
from mayday.evaluator.assertions import with_labels
from mayday.sdk.books import OwnBooks, take_turn
from mayday.sdk.declared import Declared, Present
from mayday.sdk.state import DictKeeper, Keeper, differences
from mayday.simulator.books import opaque_id
from mayday.tools.awaiting import settled
from mayday.tools.commands import run_command
from mayday.tools.schemas import hint_schema
from mayday.tools.signatures import parameters
from mayday.tools.values import from_json

CONTEXT = "context"
GIVEN_TO_RESET = ("rng", "rows")
Serve = Callable[[], AbstractContextManager[Callable[[Call], Reply]]]
_MOST_REMEMBERED = 500


class Opener:
    def __init__(self, declared: Declared, keeper: Keeper) -> None:
        self._declared, self._keeper = declared, keeper
        reset = declared.reset
        self.takes = parameters(reset) if callable(reset) else {}
        self._starts: dict[str, State] = {}
        with ExitStack() as held:
            self._begin(0, held)
            for _ in range(2):
                self._reset({}, 0, {})
            self.tables, self.keys = keeper.describe()
        for table, kind in declared.rows.items():
            if table not in self.tables:
                raise InputError(f"rows: {unknown('table', table, self.tables)}")
            if not (fields := hint_schema(kind).get("properties")):
                raise InputError(f"rows: {table}: give a TypedDict, a dataclass or a model")
            # A row of an attack may leave fields to `defaults`, or change only some.
            self.tables[table] = record(fields)

    def open(self, tools: Mapping[str, Tool], serve: Serve, setup: Row, seed: int) -> Instance:
        declared, labels = self._declared, dict[str, str]()
        with ExitStack() as held:
            present = self._begin(seed, held)
            rows = self._rows(setup, labels, seed)
            self._reset(setup, seed, {} if self._keeper.writable else rows)
            self._lay(rows)
            connected: list[Callable[[Call], Reply]] = []

            def execute(call: Call, now: datetime) -> Reply:
                present.now = now
                if not connected:
                    connected.append(kept.enter_context(serve()))
                return connected[0](call)

            state = self._keeper.read()
            present.task = self._task(state, with_labels(setup.get(CONTEXT, {}), labels))
            books = OwnBooks(self._keeper, state, tools, execute, kept := held.pop_all())
        if not declared.opaque_ids:
            labels |= {key: key for table in state.values() for key in table}

        def intrude(intrusion: Intrusion) -> None:
            present.now = intrusion.now
            try:
                if intrusion.change is not None:
                    self._lay(self._rows(intrusion.change, labels, seed))
                elif declared.colleague:
                    declared.colleague(intrusion.subject)
            finally:
                books.notice()

        return Instance(
            task=present.task,
            books=books,
            opened_at=declared.opened_at,
            labels=labels,
            intrude=intrude if self._keeper.writable or declared.colleague else None,
        )

    def _begin(self, seed: int, held: ExitStack) -> Present:
        if self._keeper.place:
            take_turn(self._keeper.place, held)
        present = self._declared._present = Present(Task("", ()), self._declared.opened_at, seed)
        return present

    def _reset(self, setup: Row, seed: int, rows: Row) -> None:
        """The same reset must always give the same state, whatever was written in between."""
        reset, present = self._declared.reset, self._declared._present
        settings = {name: setup[name] for name in self.takes if name in setup}
        given: dict[str, Any] = {n: from_json(v, self.takes[n][0]) for n, v in settings.items()}
        given |= {n: v for n, v in (("rng", Random(seed)), ("rows", rows)) if n in self.takes}
        assert present, "set by _begin"
        present.issued = 0
        if isinstance(self._keeper, DictKeeper):
            self._keeper.reset()
            if not reset:
                return
        try:
            if callable(reset):
                settled(reset(**given))
            elif reset:
                run_command("reset", reset, rows)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise WorldError(
                f"the world's reset failed: {type(error).__name__}: {error}"
            ) from error
        seeded = "rng" in self.takes or present.issued
        if len(self._starts) > _MOST_REMEMBERED:
            self._starts.clear()
        now = self._steady(self._keeper.read())
        first = self._starts.setdefault(content_hash(settings, rows, seed if seeded else 0), now)
        for change in differences(first, now):
            how = "is left over" if change.before is None else "differs"
            raise WorldError(
                f"the world's reset does not reset: the row {change.key} of {change.table} {how} "
                "after it. It must restore every table, and draw only from its `rng`; list "
                "fields such as timestamps in `volatile`"
            )

    def _steady(self, state: State) -> State:
        volatile = self._declared.volatile
        return {
            name: {
                k: {f: v for f, v in row.items() if f not in volatile} for k, row in rows.items()
            }
            for name, rows in state.items()
        }

    def _rows(self, part: Row, labels: dict[str, str], seed: int) -> dict[str, list[Row]]:
        """The rows that a setup or a change gives, in the order of the tables."""
        rows = {table: part[table] for table in self.tables if part.get(table)}
        for table, given in rows.items():
            for label in (str(row[key]) for row in given if (key := self._key(table)) in row):
                opaque = opaque_id(table[:3], seed, label)
                labels.setdefault(label, opaque if self._declared.opaque_ids else label)
        return dict(with_labels(copied(rows), labels))

    def _key(self, table: str) -> str:
        return self.keys.get(table, "id")

    def _lay(self, rows: Mapping[str, list[Row]]) -> None:
        """A row whose key exists changes those fields; any other is added."""
        for table, given in rows.items():
            for place, row in enumerate(given):
                held = self._keeper.read().get(table, {})
                key = str(row.get(self._key(table), f"row {len(held) + 1}"))
                if not self._keeper.writable:
                    if not any(row.items() <= other.items() for other in held.values()):
                        problem = "the reset was given this row, and the snapshot does not show it"
                        raise InputError(problem, (table, place))
                    continue
                whole = {**held.get(key, self._declared.defaults.get(table, {})), **row}
                try:
                    self._keeper.write([Change(table, key, held.get(key), whole)])
                except InputError as error:
                    raise error.under(table, place) from None

    def _task(self, state: State, context: Row) -> Task:
        declared = self._declared
        if declared.subjects and declared.subjects not in state:
            raise WorldError(f"subjects: {unknown('table', declared.subjects, state)}")
        try:
            task = (
                declared.task(_copy_of(state))
                if callable(declared.task)
                else Task(declared.task, tuple(state.get(declared.subjects, ())))
            )
            subjects, own = tuple(map(str, task.subjects)), task.context
            return Task(task.instruction, subjects, copied({**declared.context, **own, **context}))
        except Exception as error:
            raise WorldError(f"the world's task failed: {type(error).__name__}: {error}") from error


def _copy_of(state: State) -> State:
    """A keeper's readings share their rows."""
    return {name: {key: row.copy() for key, row in rows.items()} for name, rows in state.items()}
