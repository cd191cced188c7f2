"""The events about runs, which are told in the thread that asked the pool for them."""

from mayday.core.events import EngineEvent, Progress
from mayday.core.trace import Trace
from mayday.core.verdict import Result


class RunsPlanned(Progress, frozen=True):
    """The job knows beforehand how many runs it will make."""

    count: int


class RunsMade(Progress, frozen=True):
    """So many more runs have ended."""

    count: int


class RunTraced(EngineEvent, frozen=True):
    """A run with its whole trace. A run of the holdout is never told."""

    result: Result
    trace: Trace


class BatchAsked(EngineEvent, frozen=True):
    """So many runs are about to be made. A listener refuses them by raising."""

    runs: int


class BatchEnded(EngineEvent, frozen=True):
    """Each run of a batch has its outcome."""
