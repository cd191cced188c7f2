"""The tasks that a user lists for a world."""

from typing import Literal

from msgspec import Struct, field

from mayday.core.calls import Call, Row

Split = Literal["train", "gate", "sealed"]


class ListedTask(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of `World(tasks=…)`. The agent is given only a `Task` that is made from it."""

    id: str
    instruction: str
    subjects: tuple[str, ...] = ()
    context: Row = field(default_factory=dict)
    setup: Row = field(default_factory=dict)
    turns: tuple[str, ...] = ()
    """The user's later messages."""
    calls: tuple[Call, ...] | None = None
    """The right calls. None where they are not known, and empty where the task needs none."""
    split: Split = "train"
