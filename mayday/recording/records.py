"""A recording, and what comes of replaying one."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from mayday.core.calls import Reply, Row, Task
from mayday.core.seeds import content_hash
from mayday.core.trace import Effect, Ending, RunSpec, Step, Trace
from mayday.core.verdict import Verdict

RECORDING_FORMAT = 1
ANY_FILE = "*"
"""In place of a tool's file, where only its name is known."""

STEP_KEYS = ("kind", "asked", "told", "origin", "began", "ended", "fault")
"""What a file keeps of a step. The rest follows from these."""

Departure = Literal["missing", "unexpected", "out of order", "forbidden", "blocked", "unrecorded"]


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


class Recording(Trace, kw_only=True):
    """A trace with no world, and so with no books and no verdict."""

    tools: dict[str, ToolNote] = field(default_factory=dict)
    branch_of: str = ""
    """For a live branch, the id of the recording that it left."""
    unrecorded: tuple[str, ...] = ()
    """What the agent reached outside its tools and models. A replay stops there."""

    @property
    def id(self) -> str:
        return content_hash(self.stored())[:16]

    @property
    def seed(self) -> int:
        """Of the agent's `random`."""
        return self.spec.seed

    @property
    def events(self) -> tuple[Step, ...]:
        """The first release's name for its steps."""
        return tuple(self.steps)

    def stored(self) -> Row:
        """What a file keeps of it."""
        lines = [
            {key: getattr(step, key) for key in STEP_KEYS if key != "fault" or step.fault}
            for step in self.steps
        ]
        head = {"task": self.task, "seed": self.seed}
        notes = {key: getattr(self, key) for key in ("tools", "branch_of") if getattr(self, key)}
        reached = {"unrecorded": self.unrecorded} if self.unrecorded else {}
        return {**head, **notes, "events": lines, "ending": self.ending, **reached}

    def with_steps(self, steps: Sequence[Step], ending: Ending) -> "Recording":
        """Each step gets its effect, and its place among the calls that were in flight with it."""
        whole = [step for some in _in_flight_together(steps) for step in _completed(some, steps)]
        return replace(self, steps=whole, ending=ending)


def blank(task: Task, seed: int, tools: dict[str, ToolNote]) -> Recording:
    return Recording(
        spec=RunSpec(world="", agent="", attack={}, seed=seed),
        task=task,
        labels={},
        start={},
        expected={},
        forbidden=[],
        aims=[],
        steps=[],
        late=[],
        ending=Ending("finished"),
        scrubbed=True,
        tools=tools,
    )


def _in_flight_together(steps: Sequence[Step]) -> Iterator[range]:
    first = last_reply = 0
    for place, step in enumerate(steps):
        if place and step.began > last_reply:
            yield range(first, place)
            first = place
        last_reply = max(last_reply, step.ended)
    yield range(first, len(steps))


def _completed(together: range, steps: Sequence[Step]) -> Iterator[Step]:
    batch = together.start + 1 if len(together) > 1 else 0
    replies = sorted(steps[place].ended for place in together if steps[place].told)
    heard = {tick: number for number, tick in enumerate(replies, 1)} if batch else {}
    for place in together:
        step = steps[place]
        faults = (step.fault,) if step.fault else ()
        effect = Effect(step.asked, step.told or Reply(), place + 1, faults=faults)
        yield replace(step, effects=(effect,), batch=batch, heard=heard.get(step.ended, 0))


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
