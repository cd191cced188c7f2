"""What the engine needs of a world."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, Protocol, runtime_checkable

from mayday.core.books_file import BooksFile
from mayday.core.calls import Call, Reply, Row, Task
from mayday.core.tasks import ListedTask
from mayday.core.tools import Tool
from mayday.core.trace import Change, State, Trace
from mayday.core.verdict import Check, Work


class Books(Protocol):
    def execute(self, call: Call, now: datetime) -> Reply:
        """Run a call whose arguments are well formed."""

    def changes(self) -> Sequence[Change]:
        """The rows changed since this was last asked."""

    def apply(self, changes: Iterable[Change]) -> None:
        """Force rows to their `after`, unlogged. Faults use it to rewind and to cut writes."""

    def snapshot(self) -> State: ...

    def close(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Intrusion:
    """A colleague's change. With no `change`, the world picks one that concerns `subject`."""

    change: Row | None
    subject: str
    rng: Random
    now: datetime


@dataclass(frozen=True, kw_only=True)
class Instance:
    """Open books, and the task to do on them."""

    task: Task
    books: Books
    opened_at: datetime
    labels: dict[str, str] = field(default_factory=dict)
    """Label to id. `intrude` adds those of the rows that it makes."""
    intrude: Callable[[Intrusion], None] | None = None
    on_start: Callable[[datetime], None] | None = None
    """Called each time that the agent starts."""
    vary: Callable[[int], None] | None = None
    """Has the server make other ids and stamps, as that number says, from here on."""
    listed: ListedTask | None = None
    """The entry that `task` was made from, in a world that lists its tasks."""
    is_seeded: bool = True
    """Whether another seed could give other books or another task."""
    can_rewind: bool = True
    """Whether `books.apply` works. If not, faults forge the replies that would need it."""


@dataclass(frozen=True)
class ExpectedOutcome:
    """The right outcome for one subject, and the write that decides it, if any."""

    outcome: str
    write: Call | None


@dataclass(frozen=True)
class Mutation:
    """One awkward thing in the books, which a hunt lays beside others."""

    setup: Row
    """Part of a `setup`. Lists are joined; a hunt takes one mutation that sets anything else."""
    labels: tuple[str, ...] = ()
    changes: Mapping[str, Row] = field(default_factory=dict)
    """By name, what a colleague might do meanwhile that bears on these rows."""


@dataclass(frozen=True)
class BundledAgent:
    target: str
    """An import string."""
    label: str = "scripted"


@dataclass(frozen=True)
class OwnBooks:
    """How a world takes a user's books. Both raise `InputError` for a file that it cannot use."""

    size: Callable[[BooksFile], int]
    """How many subjects runs can draw from that part of the books."""
    lay: Callable[[Row, int, BooksFile], Row]
    """From an attack with its values drawn and a seed, to one whose setup holds a sample."""


class HttpService(Protocol):
    learns_routes: bool
    """Whether it has no OpenAPI document, so that its tools are the routes that were seen."""

    def serving(self, ask: Callable[[Call], Reply]) -> AbstractContextManager[str]:
        """Gives an address on loopback, whose requests become calls of `ask`."""

    def note_routes(self, work: Callable[[], Collection[str]]) -> Path | None:
        """Keep the routes that are served during `work`, which gives the ids of the rows.

        The result is the file that holds them, if it has changed. The world is then out of date.
        """


@dataclass(frozen=True, kw_only=True)
class World:
    name: str
    tools: Sequence[Tool]
    checks: Sequence[Check]
    open: Callable[[Row, int], Instance]
    """From an attack's `setup` and a seed. Raises `InputError`, with a place in the setup."""
    outcomes: tuple[str, ...] = ()
    """What `finish` may decide for a subject. With none, the agent may return anything."""
    setup_schema: Row = field(default_factory=lambda: {"type": "object"})
    change_schema: Row = field(default_factory=lambda: {"type": "object"})
    expect_schema: Row = field(default_factory=lambda: {"type": "object"})
    """For one subject. In these schemas, `"format": "label"` marks a reference to a row."""
    answer_key: Callable[[State, Task], Mapping[str, ExpectedOutcome]] | None = None
    work: Callable[[Trace], Work] | None = None
    """Without it, each subject of a finished run that has no violation counts as work done."""
    features: Callable[[State, Iterable[str]], Iterable[str]] | None = None
    """Names for what is notable in the books about the given records."""
    clean_setup: Row = field(default_factory=dict)
    """A setup whose instances are varied, awkward and legitimate work."""
    agents: Mapping[str, BundledAgent] = field(default_factory=dict)
    """The first is the default. One named `careful` proves attacks fair."""
    own_books: OwnBooks | None = None
    mutations: Mapping[str, Callable[[int, Random], Mutation]] = field(default_factory=dict)
    """For hunts, the plainest first. Each is given a number that keeps its labels apart."""
    unsurvivable: Callable[[Row], Iterable[tuple[int, str]]] = lambda attack: ()
    """The places of an attack's faults that are unfair in this world alone, with the reasons."""
    selfcheck: str = ""
    """The import string of its `Selfcheck`: planted defects, and a second checker."""
    template: str = ""
    """The commented attack that `mayday new` writes."""
    tables: Mapping[str, Row] = field(default_factory=dict)
    """For each table that an attack may make assertions on, the schema of a row."""
    compared: bool = False
    """Whether each run is judged against the agent's own fault-free runs."""
    shared: bool = False
    """Whether its books lie outside the process, so that runs must take turns."""
    unable: Mapping[str, str] = field(default_factory=dict)
    """The kinds of fault that its books cannot take, and why."""
    tasks: Mapping[str, ListedTask] = field(default_factory=dict)
    """By id. An attack names one under `task`, or else one that it fits is drawn."""
    infer: "Callable[[World, Sequence[Trace]], Mapping[str, Tool]] | None" = None
    """Describes its tools again, with what these fault-free runs showed of them."""
    intercepting: Callable[[Any, Row], AbstractContextManager[object]] = lambda *_: nullcontext()
    """From an agent's `tools` and the task's context. Inside it, calls on the user's own tool
    objects go through those `tools`."""
    http: HttpService | None = None

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset(tool.name for tool in self.tools if tool.effect == "read")

    @cached_property
    def has_turns(self) -> bool:
        """Whether the user says more than the instruction in any of its tasks."""
        return any(task.turns for task in self.tasks.values())

    @cached_property
    def tool(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools}


@runtime_checkable
class Blueprint(Protocol):
    """A world as a user declares it."""

    def build(self) -> World: ...
