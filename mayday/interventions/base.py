"""The one protocol that every intervention follows."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import Meta, Struct

from mayday.core.calls import Call, Json, Reply, Task
from mayday.core.tools import Tool
from mayday.core.trace import Action, Note
from mayday.interventions.intents import Intent, Ledger
from mayday.interventions.lookups import Lookups

if TYPE_CHECKING:  # these are built on the protocol here
    from mayday.interventions.reader import Reader
    from mayday.interventions.sameness import OperationIntents
    from mayday.interventions.witness import Witness
    from mayday.interventions.writes import WritePlan
    from mayday.interventions.writing import Write

T = TypeVar("T")
Flow = Generator[Call, Reply, T]
"""Yields calls, is sent their replies, and returns a result. Any driver can run it."""

Kind = Literal["tool intervention", "workflow guard", "policy rule", "prompt change", "memory rule"]

ATTEMPTS = 6
"""How often anything is tried: enough to ride out three failures and still read twice."""


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What the lab or `protect` gives to the guards. It outlives a restart of the agent."""

    tools: Mapping[str, Tool]
    outcomes: Sequence[str] = ()
    ledger: Ledger
    clock: Callable[[], float]
    """Seconds since 1970."""
    clock_lag: float = 0
    """How far the server's clock may be behind that."""
    holds_all: bool = False
    """Whether every repeat of a write in doubt waits for a person."""
    asks_a_person: Collection[str] = ()
    """The writes that a person approves before each is sent, so that no rule need hold them."""


class Ruling(Struct, frozen=True):
    """What a check says of one write."""

    call: Call | None
    """The call to send, with its precondition filled in. None if it may not be sent."""
    reason: str = ""
    """Why not, as the agent is to be told."""
    held: bool = False
    """Whether a person may still approve it. If not, it is refused."""
    refer: bool = True
    """Whether a person should be told of the refusal."""
    record: Json = None
    """Set where the write is needless: what the agent is told in its place."""


@dataclass(kw_only=True)
class GuardState:
    """What the interventions of one start of the agent know in common."""

    given: Surroundings
    task: Task
    lookups: Lookups
    plans: Mapping[str, "WritePlan"]
    witnesses: Mapping[str, "Witness"]
    reader: "Reader"
    intents: "OperationIntents"
    notes: list[Note] = field(default_factory=list)
    heard: list[tuple[Call, Json]] = field(default_factory=list)
    """The agent's own calls that succeeded, in order, each with what it was told."""
    to_confirm: list["Write"] = field(default_factory=list)
    """Reported successes that wait for the look that follows another write."""
    unread: list[Intent] = field(default_factory=list)
    """Reported successes whose look failed. They are believed, and the report discloses them."""
    asked: str = ""
    """The tool of the agent's present call."""
    acting: str = ""
    """The operator on whose account `writing` is making calls."""
    refused: str = ""
    """Why a rule has just stopped a write, until a person has been told."""

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self.given.tools

    def note(self, by: str, action: Action, text: str) -> None:
        if (note := Note(by, action, text)) not in self.notes:
            self.notes.append(note)


@dataclass
class Scope:
    """All that an intervention sees, which is no more than the agent does."""

    name: str
    shared: GuardState
    state: dict[Any, Any] = field(default_factory=dict)
    """Its own, and lost when the agent restarts."""

    def tool(self, call: Call) -> Tool:
        return self.shared.tools[call.tool]

    def note(self, action: Action, text: str) -> None:
        self.shared.note(self.name, action, text)


def listing(names: Sequence[str]) -> str:
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


class Intervention(Struct, frozen=True, kw_only=True, tag_field="use", omit_defaults=True):
    kind: ClassVar[Kind]
    depth: ClassVar[int]
    """Its place in the chain: the lowest is nearest to the agent."""
    effect: ClassVar[Literal["read", "write", "any"]]

    tools: Annotated[tuple[str, ...], Meta(min_length=1)]

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def slot(self) -> str:
        """On one tool, an intervention takes the place of another with the same slot."""
        return self.name

    @property
    def listing(self) -> str:
        return listing(self.tools)

    def describe(self) -> str:
        """What it does, in plain words."""
        raise NotImplementedError

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        """Why it cannot work on these tools. Its own `tools` are known to be among them."""
        return iter(())

    def applies(self, shared: GuardState) -> bool:
        """Whether it may act here at all."""
        return True

    def brief(self, task: Task) -> Task:
        return task

    def watches(self, call: Call) -> bool:
        """By its tool alone: a chain asks once for each."""
        return call.tool in self.tools

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        raise NotImplementedError
