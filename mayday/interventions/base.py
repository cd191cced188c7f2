"""The one protocol that every intervention follows."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

from msgspec import Struct

from mayday.core.calls import Call, Reply, Task
from mayday.core.tools import Tool
from mayday.core.trace import Action, Note
from mayday.interventions.lookups import Lookups

T = TypeVar("T")
Flow = Generator[Call, Reply, T]
"""Yields calls, is sent their replies, and returns a result. Any driver can run it."""

Kind = Literal["tool intervention", "workflow guard", "policy rule"]


@dataclass
class Scope:
    """All that an intervention sees, which is no more than the agent does."""

    name: str
    tools: Mapping[str, Tool]
    task: Task
    lookups: Lookups
    notes: list[Note]
    state: dict[Any, Any] = field(default_factory=dict)
    """Its own, and lost when the agent restarts."""

    def note(self, action: Action, text: str) -> None:
        self.notes.append(Note(self.name, action, text))

    def subjects_of(self, call: Call) -> list[str]:
        return [subject for subject in self.task.subjects if call.names(subject)]


class Intervention(Struct, frozen=True, kw_only=True, tag_field="use", omit_defaults=True):
    kind: ClassVar[Kind]
    depth: ClassVar[int]
    """Its place in the chain: the lowest is nearest to the agent."""

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    def describe(self) -> str:
        """What it does, in plain words."""
        raise NotImplementedError

    def brief(self, task: Task) -> Task:
        return task

    def watches(self, call: Call, scope: Scope) -> bool:
        raise NotImplementedError

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        raise NotImplementedError
