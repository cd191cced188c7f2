"""The usual rounds, played on the stand-in. Nothing of them reaches memory, a model or the gate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mayday.analysis.finding import Finding
from mayday.analysis.lab import Case
from mayday.analysis.shrink import Allows
from mayday.attack.loader import Attack
from mayday.campaign.acceptance import Acceptance
from mayday.campaign.findings import Findings
from mayday.campaign.rehearsal.repertoire import Repertoire
from mayday.campaign.rehearsal.stand_in_lab import RecordedSearch, StandInLab, StandInTraining
from mayday.campaign.repairs import Repairs
from mayday.campaign.rounds import Rounds
from mayday.core.calls import Row
from mayday.core.events import Progress, Tell
from mayday.core.verdict import Result
from mayday.hunt.search import Search
from mayday.interventions.version import Version
from mayday.memory.lessons import Lessons


class OnTheStandIn(Progress, frozen=True):
    """An event of the rehearsal, which says nothing of the real agent."""

    event: Progress

    @property
    def line(self) -> str:
        return self.event.line and f"  stand-in | {self.event.line}"


@dataclass(frozen=True)
class _Labelled:
    tell: Tell

    def __call__(self, event: Progress) -> None:
        self.tell(OnTheStandIn(event))


class _Unremembered(Lessons):
    def __init__(self) -> None:
        """Memory is about the real agent, so these lessons have no store."""

    def attacked(self, runs: Iterable[tuple[Attack, Result]]) -> None: ...

    def found(self, finding: Finding, source: Attack) -> None: ...

    def tried(self, *attempt: object, **named: object) -> None: ...

    def version(self, campaign: str, number: int, content: Row) -> None: ...


@dataclass
class StandInFindings(Findings):
    repertoire: Repertoire
    shrunk_to: list[tuple[Case, Finding]] = field(default_factory=list)
    """Each recorded case that the stand-in failed too, with what that came down to."""

    def examine(
        self, case: Case, result: Result, version: Version, allows: Allows = lambda attack: True
    ) -> Finding | None:
        def is_playable(attack: Attack) -> bool:
            return allows(attack) and self.repertoire.can_play(Case(attack, case.seed))

        finding = super().examine(case, result, version, is_playable)
        if finding and any(one.case == case for one in self.repertoire.recordings):
            self.shrunk_to.append((case, self.by_key.get(finding.key, finding)))
        return finding


@dataclass
class StandInRounds(Rounds):
    findings: StandInFindings
    recorded: Sequence[Case] = field(default_factory=tuple)

    def _watch_tasks(self) -> None:
        """That was done with the real agent."""

    def _attack(self, number: int) -> None:
        """What the real agent met comes first, since its failures there are sure to be real."""
        if number == 1:
            version = self.repairs.version
            self.findings.among(self.recorded, self.lab.results(self.recorded, version), version)
        super()._attack(number)


def stand_in_rounds(
    real: Rounds, lab: StandInLab, repertoire: Repertoire, folder: Path
) -> StandInRounds:
    plan, lessons, tell = replace(real.plan, varies=False), _Unremembered(), _Labelled(real.tell)
    training, priors = StandInTraining(real.training, repertoire), real.findings.priors
    acceptance = Acceptance(lab, training, _no_gate, may_hold=plan.may_hold)
    folders = [folder / "regressions"]
    anywhere = [Case(Attack({"task": task.id}), plan.seed) for task in real.training.tasks]
    search = (
        Search(lab.world, plan.seed, allows=training.allows)
        if anywhere and all(map(repertoire.can_play, anywhere))
        else RecordedSearch(lab.world, plan.seed, training, repertoire.instances)
    )
    return StandInRounds(
        plan,
        lab,
        lessons,
        training,
        StandInFindings(lab, lessons, priors, folders, real.findings.loader, repertoire),
        acceptance,
        Repairs(real.repairs.version, acceptance, lessons, priors, folder, tell),
        search,
        tell,
        real.is_late,
        recorded=[one.case for one in repertoire.recordings if repertoire.can_play(one.case)],
    )


def _no_gate(current: Version, candidate: Version) -> bool:
    """The gate is asked once, when the real agent validates the rehearsed version."""
    return False
