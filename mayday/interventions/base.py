"""The one protocol that every intervention follows."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import Meta, Struct

from mayday.core.calls import Call, Json, Reply, Task
from mayday.core.tools import Tool
from mayday.core.trace import Action, Note
from mayday.interventions.lookups import Lookups

T = TypeVar("T")
Flow = Generator[Call, Reply, T]
"""Yields calls, is sent their replies, and returns a result. Any driver can run it."""

Kind = Literal["tool intervention", "workflow guard", "policy rule", "prompt change", "memory rule"]

ATTEMPTS = 6
"""How often anything is tried: enough to ride out three failures and still read twice."""


@dataclass
class Shared:
    """What the interventions of one start of the agent know in common."""

    tools: Mapping[str, Tool]
    task: Task
    lookups: Lookups
    notes: list[Note] = field(default_factory=list)
    fresh: dict[str, Reply] = field(default_factory=dict)
    """Sound reads, kept until the next write, wait or call of the agent."""
    agreed: dict[str, tuple[Call, Reply]] = field(default_factory=dict)
    """What two replies to a steady read last agreed on, until a write names its record."""
    heard: list[tuple[Call, Json]] = field(default_factory=list)
    """The agent's own calls that succeeded, in order, each with what it was told."""
    written: list[Call] = field(default_factory=list)
    """The writes that reported success."""
    unread: list[str] = field(default_factory=list)
    """Why reads that guards needed have failed, during the agent's present call."""
    spent: Counter[str] = field(default_factory=Counter)
    """By write, how many of its keys the server has bound to a rejection."""
    absent: set[str] = field(default_factory=set)
    """The writes whose last try, as a look has shown, left nothing at all."""
    asked: str = ""
    """The tool of the agent's present call."""
    operation: str = ""
    """In production, the caller's id for this piece of work."""
    format_1: bool = False
    """Set only to replay a run that was stored with a version of format 1, as it went then."""

    def withheld(self, tool: str) -> str:
        """Why the write that the agent is asking for may not be sent now, if there is a reason."""
        if not self.unread or self.format_1 or tool != self.asked or self.tools[tool].hands_off:
            return ""
        return f"its conditions cannot be checked: {self.unread[0]}"


@dataclass
class Scope:
    """All that an intervention sees, which is no more than the agent does."""

    name: str
    shared: Shared
    state: dict[Any, Any] = field(default_factory=dict)
    """Its own, and lost when the agent restarts."""

    def tool(self, call: Call) -> Tool:
        return self.shared.tools[call.tool]

    def note(self, action: Action, text: str) -> None:
        self.shared.notes.append(Note(self.name, action, text))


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

    def placed(self, shared: Shared) -> Iterator[tuple[int, "Intervention"]]:
        """Itself at its depth; or its parts, where tools need different places."""
        yield self.depth, self

    def brief(self, task: Task) -> Task:
        return task

    def watches(self, call: Call) -> bool:
        """By its tool alone: a chain asks once for each."""
        return call.tool in self.tools

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        raise NotImplementedError
