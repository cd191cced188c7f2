"""The tasks that a user lists for a world."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct, field

from mayday.core import paths
from mayday.core.calls import Call, Json, Row
from mayday.core.seeds import content_hash

Split = Literal["train", "gate", "sealed"]

TASK_IN_SETUP = "listed task"
"""The key under which `World.open` is told the id of the task to open."""

REPLY_OF, FIELD = "reply_of", "field"
"""In a task's calls, `{reply_of: 1, field: id}` stands for that field of the first call's reply."""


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
    split_is_given: bool = False
    """Whether the user chose the split."""

    @property
    def content(self) -> str:
        """The same for two tasks that differ only in their ids, which count as one."""
        parts = (self.instruction, self.subjects, self.context, self.setup, self.turns, self.calls)
        return content_hash(*parts)[:16]


def is_reference(value: Json) -> bool:
    return isinstance(value, dict) and REPLY_OF in value and value.keys() <= {REPLY_OF, FIELD}


def references(value: Json) -> Iterator[Row]:
    """The places in a call's arguments that stand for a part of an earlier reply."""
    if is_reference(value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references(item)


def resolved(call: Call, replies: Sequence[Json]) -> Call:
    """One of a task's calls, ready to send. `replies` has a value for each call before it.

    Raises `LookupError` if a reply lacks the field that the call refers to.
    """

    def filled(value: Json) -> Json:
        if is_reference(value):
            number, path = value[REPLY_OF], value.get(FIELD, "")
            if (found := paths.value_at(replies[number - 1], path)) is None:
                raise LookupError(f"the reply of call {number} has no {path or 'value'}")
            return found
        if isinstance(value, dict):
            return {name: filled(item) for name, item in value.items()}
        return [filled(item) for item in value] if isinstance(value, list) else value

    return Call(call.tool, {name: filled(value) for name, value in call.args.items()})
