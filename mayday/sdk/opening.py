"""Resets a user's state, lays an attack's rows over it, and opens it as books."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from functools import partial
from random import Random
from typing import Any

from mayday.core.calls import Call, Reply, Row, Task, copied
from mayday.core.canonical import same
from mayday.core.errors import InputError, WorldError, unknown
from mayday.core.schema import record
from mayday.core.seeds import content_hash, derive
from mayday.core.tools import Tool
from mayday.core.trace import Change
from mayday.core.world import Instance, Intrusion
from mayday.evaluator.assertions import with_labels
from mayday.sdk.books import UserStateBooks, take_turn
from mayday.sdk.declared import Declared, Present
from mayday.sdk.state.edge import StateEdge
from mayday.sdk.state.entropy import Entropy
from mayday.sdk.state.keeper import Keeper, Known
from mayday.sdk.state.lending import Labels, Lender, labels_over
from mayday.sdk.state.starts import Reset, Starts
from mayday.simulator.books import opaque_id
from mayday.tools.awaiting import settled
from mayday.tools.commands import run_command
from mayday.tools.schemas import hint_schema
from mayday.tools.signatures import parameters
from mayday.tools.values import from_json

CONTEXT = "context"
GIVEN_TO_RESET = ("rng", "rows")
Serve = Callable[[], AbstractContextManager[Callable[[Call], Reply]]]


class Opener:
    def __init__(self, declared: Declared, keeper: Keeper) -> None:
        self._declared, self._keeper = declared, keeper
        reset = declared.reset
        self.takes = parameters(reset) if callable(reset) else {}
        self._starts = Starts(declared.opened_at, declared.volatile)
        with ExitStack() as held:
            self._begin(0, held)
            one, other = (self._reset({}, 0, {}) for _ in range(2))
            if keeper.compare(one.rows, other.rows):
                one, other = (self._reset({}, 0, {}) for _ in range(2))
            layout = keeper.describe()
        self._starts.learn(one, other, layout.generated)
        self._starts.after(one)
        self._lender = Lender(self._starts.after(other).rows)
        self.tables, self.keys = dict(layout.tables), layout.keys
        for table, kind in declared.rows.items():
            if table not in self.tables:
                raise InputError(f"rows: {unknown('table', table, self.tables)}")
            if not (fields := hint_schema(kind).get("properties")):
                raise InputError(f"rows: {table}: give a TypedDict, a dataclass or a model")
            # A row of an attack may leave fields to `defaults`, or change only some.
            self.tables[table] = record(fields)

    def open(self, tools: Mapping[str, Tool], serve: Serve, setup: Row, seed: int) -> Instance:
        declared, keeper, labels = self._declared, self._keeper, dict[str, str]()
        with ExitStack() as held:
            present = self._begin(seed, held)
            rows = self._rows(setup, labels, seed)
            start = self._starts.after(self._reset(setup, seed, {} if keeper.writable else rows))
            is_seeded = bool("rng" in self.takes or present.issued or rows or declared.opaque_ids)
            is_remote = bool(declared.mcp or declared.http) or not keeper.writable
            edge = StateEdge(keeper, start, seed, remote=is_remote)
            known = Known(start.rows)
            keeper.watch()
            self._lay(rows, edge, known, labels)
            connected: list[Callable[[Call], Reply]] = []

            def execute(call: Call, now: datetime) -> Reply:
                present.now = now
                if not connected:
                    connected.append(kept.enter_context(serve()))
                if isinstance(labels, Labels):
                    labels.meet(call)
                return connected[0](call)

            present.task = self._task(known, with_labels(setup.get(CONTEXT, {}), labels))
            state = self._lender.lend(known)
            books = UserStateBooks(keeper, edge, state, tools, execute, kept := held.pop_all())
        if not declared.opaque_ids:
            labels = labels_over(labels, state, present.task)

        def intrude(intrusion: Intrusion) -> None:
            present.now = intrusion.now
            if intrusion.change is not None:
                given = self._rows(intrusion.change, labels, seed)
                self._lay(given, edge, books, labels, intrusion.now)
            elif colleague := declared.colleague:
                act = partial(_as_tool, lambda call: colleague(call.args["subject"]))
                call = Call("colleague", {"subject": intrusion.subject})
                books.notice(edge.through(call, intrusion.now, act)[1])

        def vary(number: int) -> None:
            present.seed = derive(seed, number)
            edge.vary(number)

        return Instance(
            task=present.task,
            books=books,
            opened_at=declared.opened_at,
            labels=labels,
            intrude=intrude if keeper.writable or declared.colleague else None,
            vary=vary,
            can_rewind=keeper.writable,
            is_seeded=is_seeded or bool(present.issued),
        )

    def _begin(self, seed: int, held: ExitStack) -> Present:
        if self._keeper.place:
            take_turn(self._keeper.place, held)
        held.callback(self._keeper.release)
        present = self._declared._present = Present(Task("", ()), self._declared.opened_at, seed)
        return present

    def _reset(self, setup: Row, seed: int, rows: Row) -> Reset:
        reset, present = self._declared.reset, self._declared._present
        settings = {name: setup[name] for name in self.takes if name in setup}
        given: dict[str, Any] = {n: from_json(v, self.takes[n][0]) for n, v in settings.items()}
        given |= {"rng": Random(seed)} if "rng" in self.takes else {}
        given |= {"rows": rows} if "rows" in self.takes else {}
        assert present, "set by _begin"
        present.issued = 0
        self._keeper.prepare()
        began = time.time()
        try:
            if callable(reset):
                # The seed is fixed, so that an attack can name a row that the reset made.
                with Entropy(lambda: 0, applies=self._keeper.writable):
                    settled(reset(**given))
            elif reset:
                run_command("reset", reset, rows)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise WorldError(
                f"the world's reset failed: {type(error).__name__}: {error}"
            ) from error
        span, seeded = (began, time.time()), "rng" in self.takes or present.issued
        key = content_hash(settings, rows, seed if seeded else 0)
        return Reset(key, self._keeper.start(key), span, [settings, rows])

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

    def _lay(
        self,
        rows: Mapping[str, list[Row]],
        edge: StateEdge,
        onto: Known | UserStateBooks,
        labels: dict[str, str],
        now: datetime | None = None,
    ) -> None:
        """A row whose key exists changes those fields; any other is added."""
        for table, given in rows.items():
            for place, row in enumerate(given):
                act = partial(_as_tool, partial(self._lay_row, table))
                try:
                    _, made = edge.through(Call(table, row), now or self._declared.opened_at, act)
                except InputError as error:
                    raise error.under(table, place) from None
                onto.notice(made)
                # The row goes by its key as the attack spells it, too.
                label, key = row.get(self._key(table)), self._keeper.placed(table, row)
                if (
                    isinstance(label, str)
                    and key
                    and same(key, label)
                    and labels.get(label) == label
                ):
                    labels[label] = key

    def _lay_row(self, table: str, call: Call) -> None:
        keeper, row = self._keeper, call.args
        key = keeper.placed(table, row)
        if not keeper.writable:
            if key is None:
                raise InputError("the reset was given this row, and the snapshot does not show it")
            return
        held = keeper.row(table, key) if key else None
        whole = {**(self._declared.defaults.get(table, {}) if held is None else held), **row}
        keeper.write([Change(table, key or "", held, whole)])

    def _task(self, known: Known, context: Row) -> Task:
        declared = self._declared
        if declared.subjects and declared.subjects not in known.base:
            raise WorldError(f"subjects: {unknown('table', declared.subjects, known.base)}")
        try:
            task = (
                declared.task(self._lender.lend(known))
                if callable(declared.task)
                else Task(declared.task, tuple(known.rows(declared.subjects)))
            )
            subjects, own = tuple(map(str, task.subjects)), task.context
            return Task(task.instruction, subjects, copied({**declared.context, **own, **context}))
        except Exception as error:
            raise WorldError(f"the world's task failed: {type(error).__name__}: {error}") from error


def _as_tool(act: Callable[[Call], object], call: Call) -> Reply:
    act(call)
    return Reply()
