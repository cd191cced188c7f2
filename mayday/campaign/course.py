"""How far a campaign's rounds have come, with their runs folded into counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from mayday.analysis.lab import Case
from mayday.campaign.evidence import version_score
from mayday.campaign.task_sides import Seen
from mayday.core.verdict import Result
from mayday.hunt.pursuit import Pursuit
from mayday.interventions.version import Version
from mayday.report.rates import passes
from mayday.report.records import Reach, VersionScore


@dataclass
class OpenHunt:
    """A round's hunt of one version, while it lasts."""

    pursuit: Pursuit
    episodes: int
    findings_before: int


@dataclass
class Course:
    rounds: int = 0
    over: bool = False
    """Once it is, the sealed set may be open, so no round ever follows."""
    stopped: str = ""
    open_hunt: OpenHunt | None = None
    hunted: Version | None = None
    """The version that the search is attacking."""
    reach: Reach = field(default_factory=Reach)
    scores: dict[int, VersionScore] = field(default_factory=dict)
    """Of each version that began a round, in the first that it began."""
    calls: Seen = field(default_factory=dict)
    """What the agent calls with no fault, in the training tasks that list no calls."""
    _news: int = 0
    _runs_at_news: int = 0

    def attacked(
        self, version: int, cases: Sequence[Case], results: Sequence[Result], each: int
    ) -> None:
        """`each` is how many instances of one attack follow one another."""
        if version not in self.scores:
            attacks = [case.attack for case in cases[::each]]
            self.scores[version] = version_score(version, attacks, results[::each])
        self._add(written_runs=len(results), written_passes=passes(results))

    def hunted_on(self, runs: int, failures: int, pursuit: Pursuit) -> None:
        self._add(hunted_runs=runs, hunted_failures=failures)
        levels = pursuit.search.sweep.levels if pursuit.search.sweep else []
        deep = max((level.faults for level in levels if level.survived or level.failed), default=0)
        self.reach = replace(self.reach, faults_deep=deep, exhausted=pursuit.exhausted)

    def round_ended(self, news: int, runs: int) -> None:
        """`news` counts the findings and the accepted repairs so far, and `runs` all runs."""
        quiet = self.reach.quiet_rounds + 1
        if news != self._news:
            self._news, self._runs_at_news, quiet = news, runs, 0
        self.reach = replace(self.reach, quiet_rounds=quiet, quiet_runs=runs - self._runs_at_news)

    def _add(self, **counts: int) -> None:
        sums = {name: getattr(self.reach, name) + count for name, count in counts.items()}
        self.reach = replace(self.reach, **sums)
