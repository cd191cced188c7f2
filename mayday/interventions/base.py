"""The one protocol that every intervention follows."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import Meta, Struct

from mayday.core.calls import Call, Reply, Task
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
    written: list[Call] = field(default_factory=list)
    """The writes that reported success."""
    unread: list[str] = field(default_factory=list)
    """Why reads that guards needed have failed, during the agent's present call."""
    operation: str = ""
    """In production, the caller's id for this piece of work."""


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
        *rest, last = self.tools
        return f"{', '.join(rest)} and {last}" if rest else last

    def describe(self) -> str:
        """What it does, in plain words."""
        raise NotImplementedError

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        """Why it cannot work on these tools. Its own `tools` are known to be among them."""
        return iter(())

    def brief(self, task: Task) -> Task:
        return task

    def watches(self, call: Call) -> bool:
        """By its tool alone: a chain asks once for each."""
        return call.tool in self.tools

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        raise NotImplementedError
