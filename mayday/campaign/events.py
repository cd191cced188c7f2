"""What a hunt and a campaign tell as they go. No event holds anything of a holdout attack."""

from pathlib import Path

from mayday.core.events import EngineEvent, Progress
from mayday.report.reach import dry_spell
from mayday.report.records import Attempt, CampaignRecord, Reach
from mayday.report.text import count


class FailureFound(Progress, frozen=True, kw_only=True):
    """A hunt has met a new way to fail."""

    run: int
    check: str
    form: str
    """The faults that it takes, in words."""
    fair: bool | None
    lacks: str
    """What the server lacks, if no client could have prevented the harm."""

    @property
    def line(self) -> str:
        apart = (
            " (the server's)" if self.lacks else " (careful fails it too)" * (self.fair is False)
        )
        return f"Run {self.run}: {self.check}, with {self.form}{apart}"


class CampaignBegan(Progress, frozen=True):
    campaign: str
    resumed: bool = False
    supersedes: str = ""
    """The campaign of another release that this one takes over."""

    @property
    def line(self) -> str:
        if self.supersedes:
            return (
                f"Another release began campaign {self.supersedes}. It goes on as "
                f"{self.campaign}, from memory, with its spend, time, gate count and model answers"
            )
        return f"Resuming campaign {self.campaign}" if self.resumed else ""


class RoundAttacked(Progress, frozen=True, kw_only=True):
    round: int
    runs: int
    failed: int
    inconclusive: int

    @property
    def line(self) -> str:
        """Never without the inconclusive runs, or "0 failed" could be taken for a pass."""
        failed = f"{self.failed} of {count(self.runs, 'run')} failed"
        return f"Round {self.round}: {failed}, {self.inconclusive} inconclusive"


class FindingsShrunk(Progress, frozen=True):
    """The failures of a round's attacks came down to these new findings."""

    names: list[str]

    @property
    def line(self) -> str:
        return f"  shrunk to {count(len(self.names), 'new finding')}"


class CandidateJudged(Progress, frozen=True):
    attempt: Attempt
    operators: str
    """What the candidate adds or drops, in words."""

    @property
    def line(self) -> str:
        version, reason = self.attempt.version, self.attempt.reason
        ending = f"accepted as {Path(version).stem}" if version else f"rejected: {reason}"
        return f"  {self.attempt.finding}: {self.operators} {ending}"


class RoundHunted(Progress, frozen=True):
    runs: int
    names: list[str]
    """Those of the new findings."""

    @property
    def line(self) -> str:
        return f"  hunted {count(self.runs, 'run')}: {count(len(self.names), 'new finding')}"


class RoundEnded(Progress, frozen=True):
    round: int
    reach: Reach

    @property
    def line(self) -> str:
        return f"  {dry}" if (dry := dry_spell(self.reach)) else ""


class ScoringBegan(Progress, frozen=True):
    @property
    def line(self) -> str:
        return "Scoring the first and the last version"


class CampaignStopped(Progress, frozen=True):
    """The campaign stopped before its end and left this record. Its error is raised next."""

    record: CampaignRecord


class GateAsked(EngineEvent, frozen=True):
    """The gate is about to answer, so the query must be counted whatever happens next."""

    question: str
    """A hash of the two versions."""
