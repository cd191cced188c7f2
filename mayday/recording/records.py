"""A recording, and what comes of replaying one."""

from typing import Literal

from msgspec import Struct, field

from mayday.core.calls import Call, Reply, Row, Task
from mayday.core.seeds import content_hash
from mayday.core.trace import Ending
from mayday.core.verdict import Verdict

RECORDING_FORMAT = 1
ANY_FILE = "*"
"""In place of a tool's file, where only its name is known."""

Kind = Literal["tool", "model", "clock", "id", "finish"]
Departure = Literal["missing", "unexpected", "out of order", "forbidden", "blocked", "unrecorded"]
Origin = Literal["live", "recorded", "injected"]


class Event(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One step. `told` is None if the agent never heard a reply."""

    kind: Kind
    asked: Call
    told: Reply | None
    origin: Origin
    began: int
    ended: int
    """Places in the run's one order of questions and replies, which shows parallel calls."""
    fault: str = ""


class ToolNote(Struct, frozen=True, omit_defaults=True):
    """What a replay must know of a real tool."""

    function: str = ""
    """As `file.py:name`, so that a replay can keep it from running."""
    description: str = ""
    schema: Row = field(default_factory=dict)
    """Of its arguments."""
    held: Literal["", "function", "langchain"] = ""
    """If the agent called the tool's own object, what kind of object that was."""
    text: bool = False
    """Whether it gave that caller its replies as text."""


class Recording(Struct, frozen=True, kw_only=True, omit_defaults=True):
    task: Task
    seed: int
    """Of the agent's `random`."""
    tools: dict[str, ToolNote] = field(default_factory=dict)
    branch_of: str = ""
    """For a live branch, the id of the recording that it left."""
    events: tuple[Event, ...]
    ending: Ending
    unrecorded: tuple[str, ...] = ()
    """What the agent reached outside its tools and models. A replay stops there."""

    @property
    def id(self) -> str:
        return content_hash(self)[:16]


class Divergence(Struct, frozen=True):
    step: int
    """Counted from 1, among the steps of the new run."""
    kind: Departure
    message: str

    def __str__(self) -> str:
        return f"step {self.step}: {self.kind}: {self.message}"


class Replay(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    message: str
    divergence: Divergence | None
    run: Recording
    """What the agent did this time."""
