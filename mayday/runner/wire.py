"""What the pool and its workers say to each other."""

from typing import IO, Literal

from msgspec import Struct, json

from mayday.agents.line import Question
from mayday.core.calls import Call
from mayday.core.stored import Packed
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result

Keep = Literal["all", "failed", "none", "packed"]
"""Which traces to send back. `packed` is all, each packed for the store where that can be."""

HEARTBEAT = Call("", {"heartbeat": True})
"""In a journal, a sign of life that is no call of the run."""

ANSWERED = b"="
"""On a slate, the start of a line that holds a response. The lines after it are the next run's."""

BURST_SECONDS = 0.05
"""For so long a worker goes from run to run: to wake the pool costs a tenth of a quick one."""


class Outcome(Struct, frozen=True):
    result: Result
    trace: Trace | None = None
    packed: Packed | None = None
    """In the place of the trace."""


class Request(Struct, frozen=True):
    spec: RunSpec
    keep: Keep = "none"
    load_only: bool = False
    """Load the world and the agent, and answer with the hash of the agent's source."""
    then: tuple[RunSpec, ...] = ()
    """Runs to go on to while time is short. All responses but the last are left on the slate."""


class Response(Struct, frozen=True):
    outcome: Outcome | None = None
    agent_hash: str = ""
    error: str = ""
    spent: bool = False
    """The agent left a thread or process behind, or closed a stream: replace this worker."""
    question: Question | None = None
    """The run goes on, and waits for an `Answer` from its model."""


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(json.encode(message) + b"\n")
    pipe.flush()
