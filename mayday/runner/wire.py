"""What the pool and its workers say to each other."""

from typing import IO, Literal

from msgspec import Struct, json
from msgspec.structs import replace

from mayday.agents.line import Question
from mayday.core.calls import Call
from mayday.core.stock import Recent, Stock, among, slimmed, whole
from mayday.core.stored import Packed
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result

Keep = Literal["all", "failed", "none", "packed"]
"""Which traces to send back. `packed` is all, each packed for the store where that can be."""

HEARTBEAT = Call("", {"heartbeat": True})
"""In a journal, a sign of life that is no call of the run."""

AT_TOOL = Call("", {"at tool": True})
"""And a sign that until the next line, the time is a tool's, and not the agent's."""

ANSWERED = b"="
"""In a call log, this starts a line that holds a response. Later lines are the next run's."""

BURST_SECONDS = 0.05
"""For so long a worker goes from run to run: to wake the pool costs a tenth of a quick one."""


class Outcome(Struct, frozen=True):
    result: Result
    trace: Trace | None = None
    packed: Packed | None = None
    """In the place of the trace."""
    stocks: dict[str, bytes] = {}
    """Only in a pipe: the large tables that were taken out of either."""


class WorkerRequest(Struct, frozen=True):
    spec: RunSpec
    keep: Keep = "none"
    load_only: bool = False
    """Load the world and the agent, and answer with the hash of the agent's source."""
    then: tuple[RunSpec, ...] = ()
    """Runs to go on to while time is short. All responses but the last are left in the call log."""


class WorkerResponse(Struct, frozen=True):
    outcome: Outcome | None = None
    agent_hash: str = ""
    error: str = ""
    spent: bool = False
    """The agent left a thread or process behind, or closed a stream: replace this worker."""
    question: Question | None = None
    """The run goes on, and waits for a `ModelAnswer` from its model."""


def for_the_pipe(outcome: Outcome, sent: Recent) -> Outcome:
    if outcome.trace:
        slim, stocks = slimmed(outcome.trace)
        return replace(outcome, trace=slim, stocks=sent.send(stocks))
    if outcome.packed and (held := outcome.packed.stocks):
        tables = sent.send(Stock.unpacked(*pair) for pair in held.items())
        return replace(outcome, packed=replace(outcome.packed, stocks={}), stocks=tables)
    return outcome


def from_the_pipe(response: WorkerResponse, received: Recent) -> WorkerResponse:
    """Each of a worker's responses must come here, in order."""
    if not ((outcome := response.outcome) and outcome.stocks):
        return response
    stocks = received.receive(outcome.stocks)
    trace = outcome.trace and whole(outcome.trace, among(stocks))
    packed = outcome.packed and replace(outcome.packed, stocks={s.id: s.packed for s in stocks})
    return replace(response, outcome=Outcome(outcome.result, trace, packed))


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(json.encode(message) + b"\n")
    pipe.flush()
