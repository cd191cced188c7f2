"""A run's specification and its complete record."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeVar, cast

from msgspec import Struct, field

from mayday.core.calls import Call, Move, Reply, Row, Task
from mayday.core.spend import Exchange, Source
from mayday.core.tasks import ListedTask
from mayday.core.tools import ABORT, COPY

TRACE_FORMAT = 2

State = dict[str, dict[str, Row]]
"""Books as plain data: table, then key, then row."""

Action = Literal["refused", "absorbed", "corrected", "added", "hid", "held", "watched", "in doubt"]

Kind = Literal["tool", "model", "clock", "id", "finish"]
Origin = Literal["live", "recorded", "injected"]

T = TypeVar("T")


class Change(Struct, frozen=True):
    """One row, before and after. `other` is a colleague; `world` is the system's own upkeep."""

    table: str
    key: str
    before: Row | None
    after: Row | None
    author: Literal["agent", "other", "world"] = "agent"

    def inverse(self) -> "Change":
        return Change(self.table, self.key, self.after, self.before, self.author)


class Effect(Struct, frozen=True, omit_defaults=True):
    """One call at the gateway, or the landing of a late write."""

    call: Call
    reply: Reply
    step: int
    """The step that asked for it, counted from 1."""
    origin: str = "agent"
    """`agent`, `world`, or the intervention that made the call."""
    at_ms: int = 0
    latency_ms: int = 0
    faults: tuple[str, ...] = ()
    """The kinds that fired on it."""
    damaged: bool = False
    """Whether a fault failed the call or spoiled its reply."""
    actual: Reply | None = None
    """What the books answered, where a fault told the caller something else."""
    changes: tuple[Change, ...] = ()
    late: bool = False
    turn: int = 0
    """Where two copies of the agent were live: how often they had changed places by then."""
    lacks: str = ""
    """What the server lacks, where no client could have kept this call from going wrong."""
    instead: tuple[Change, ...] = ()
    """And for a write, the changes that it would have made on a server that had that."""


class Note(Struct, frozen=True):
    """What an intervention did to a call, in its own words."""

    by: str
    action: Action
    text: str


class Step(Struct, frozen=True, omit_defaults=True):
    """One call at the agent's edge. `told` is None if the agent was stopped before the reply."""

    asked: Call
    told: Reply | None
    effects: tuple[Effect, ...] = ()
    notes: tuple[Note, ...] = ()
    batch: int = 0
    """For calls in flight together: the number of the first step among them."""
    heard: int = 0
    """And the place of this one's reply among theirs, counted from 1."""
    exchange: Exchange | None = None
    """Set where the call went to a model. `asked` holds what is new since its last request."""
    copy: int = 0
    """1 for the second of two live copies of the agent. Their steps may overlap in time."""
    kind: Kind | None = None
    """This and the rest are set only in a recording, which has no gateway to tell them."""
    origin: Origin | None = None
    began: int = 0
    ended: int = 0
    """Places in the run's one order of questions and replies. `ended` is 0 with no reply."""
    fault: str = ""


class Ending(Struct, frozen=True, omit_defaults=True):
    kind: Literal["finished", "crashed", "hung", "over_budget", "broken"]
    """`broken` means that the world or MAYDAY failed, not the agent."""
    detail: str = ""
    report: Row = field(default_factory=dict)
    """The arguments of `finish`, as they reached the gateway."""


class ReferenceRun(Struct, frozen=True):
    """A reference: what was written on the same instance, with no fault and no guard."""

    writes: tuple[Effect, ...]
    harmful: tuple[int, ...]
    """The steps that the world's checks blame."""
    ending: Ending
    heard: tuple[Reply, ...] = ()
    """Replies that may hold a secret. Its writes may repeat one that the faulted run never saw."""
    source: Literal["agent", "calls", "answer key"] = "agent"
    """Who wrote it: the agent itself, the task's own calls, or the world's answer key."""
    needs_no_write: bool = False
    """Whether it is to be believed if it writes nothing."""
    covers: tuple[str, ...] | None = None
    """The tools that it speaks for, where those are not all."""


class StockLocation(Struct, frozen=True, omit_defaults=True):
    """Where the rest of a starting table is kept."""

    stock: str
    gone: tuple[str, ...] = ()


class Edit(Struct, frozen=True, omit_defaults=True):
    """A row that an experiment forces, as the world's own change."""

    table: str
    key: str
    values: Row | None
    """By field path. None deletes the row."""
    like: str = ""
    """For a new row, the key of the one that it copies."""
    late: bool = False
    """Whether it is made just before the script's last call, and not when the books are opened."""


class RunSpec(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """All that decides a run, as JSON."""

    world: str
    agent: str
    """An import string, or empty where `script` takes the agent's place."""
    attack: Row
    seed: int
    agent_hash: str = ""
    model: str = ""
    trial: int = 0
    version: Row | None = None
    shapes: Row | None = None
    """For the guards: the tools whose descriptions the agent's clean runs have added to."""
    script: tuple[Move, ...] | None = None
    """Calls to make in place of running the agent."""
    script_ending: Ending | None = None
    """How the agent ended, where the script is what it did before it hung or died."""
    script_references: tuple[ReferenceRun, ...] = field(default=(), name="script_calm")
    """The fault-free runs of the agent that made the script, where that agent is gone."""
    probe: bool = False
    """Whether every read that can be bound is made around each write."""
    edits: tuple[Edit, ...] = ()
    stand_in: Row | None = None
    """In a rehearsal: what the stand-in has learned of the real agent, for this instance."""


class Trace(Struct, kw_only=True, dict=True):
    format: int = TRACE_FORMAT
    spec: RunSpec
    task: Task
    labels: dict[str, str]
    """The attack's labels, and the opaque ids that the agent saw in their place."""
    start: State
    expected: dict[str, Row]
    """The attack's `expect`, by id."""
    forbidden: list[Row]
    """The calls that the attack forbids: `tool`, and perhaps `subject` as an id."""
    aims: list[Row]
    """For each of the attack's faults: its `kind`, `tool`, `subject` and times `fired`."""
    steps: list[Step]
    late: list[Effect]
    """Writes that landed after the agent had gone."""
    ending: Ending
    elapsed_ms: int = 0
    output: str = ""
    """The end of what the agent printed."""
    asserted: list[Row] = []
    """The attack's `assert`, with ids in the place of its labels."""
    references: tuple[ReferenceRun, ...] = field(default=(), name="calm")
    """The fault-free runs that this one is compared with."""
    shared: dict[str, StockLocation] = {}
    """Only in a pipe or on a disk: the tables of which `start` holds no more than the edits."""
    scrubbed: bool = False
    """Whether secrets were removed after it was judged, so that it gives another digest."""
    listed: ListedTask | None = None
    """The task that it ran, in a world that lists its tasks."""

    def effects(self) -> Iterator[Effect]:
        """Everything that happened at the gateway, in order."""
        if self.view(_has_two_copies):
            yield from sorted(
                (e for step in self.steps for e in step.effects), key=lambda e: e.turn
            )
        else:
            for step in self.steps:
                yield from step.effects
        yield from self.late

    def moves(self) -> tuple[Move, ...]:
        """What the agent asked, as a script."""
        together: dict[int, list[Call]] = {}
        for number, step in enumerate(self.steps, 1):
            if step.asked.tool != ABORT and not step.exchange:
                together.setdefault(step.batch or number, []).append(step.asked)
        moves: list[Move] = []
        copy = 0
        for first, calls in together.items():
            if (step := self.steps[first - 1]).copy != copy:
                moves.append(Call(COPY, {"number": (copy := step.copy)}))
            moves.append(tuple(calls) if step.batch else calls[0])
        return tuple(moves)

    def sources(self, scripted: bool) -> list[Source]:
        """A label for each step. A tool call has that of the model's reply before it."""
        source: Source = "scripted" if scripted else "live"
        return [source := step.exchange.source if step.exchange else source for step in self.steps]

    def state_after(self, step: int) -> State:
        """The books after a step; 0 gives the start."""
        effects = [effect for done in self.steps[:step] for effect in done.effects]
        effects.sort(key=lambda effect: effect.turn)
        return applied(self.start, (change for effect in effects for change in effect.changes))

    def final_state(self) -> State:
        return applied(self.start, (c for effect in self.effects() for c in effect.changes))

    def label(self, record: str) -> str:
        """The attack's label for an id, or else the id."""
        return next((label for label, id_ in self.labels.items() if id_ == record), record)

    def view(self, derive: Callable[["Trace"], T]) -> T:
        """`derive(self)`, computed once, so that several checks can share one reading."""
        views: dict[Any, Any] = self.__dict__.setdefault("_views", {})
        if derive not in views:
            views[derive] = derive(self)
        return cast(T, views[derive])


def _has_two_copies(trace: Trace) -> bool:
    return any(step.copy for step in trace.steps)


def applied(state: State, changes: Iterable[Change]) -> State:
    """A copy of the state with the changes made."""
    result = {table: dict(rows) for table, rows in state.items()}
    for change in changes:
        rows = result.setdefault(change.table, {})
        if change.after is None:
            rows.pop(change.key, None)
        else:
            rows[change.key] = change.after
    return result
