"""A rehearsed campaign, a step at a time: record, rehearse, then validate and confirm."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.campaign.acceptance import Judgement
from mayday.campaign.frugal import FrugalRounds
from mayday.campaign.rehearsal.adoption import AdoptingRepairs
from mayday.campaign.rehearsal.confirmation import Confirmation
from mayday.campaign.rehearsal.repertoire import Repertoire, without_faults
from mayday.campaign.rehearsal.stand_in_lab import FreeRuns, StandInLab
from mayday.campaign.rehearsal.stand_in_rounds import stand_in_rounds
from mayday.campaign.rehearsal.validation import scored_cases, validated
from mayday.campaign.repairs import Repairs
from mayday.core.events import Notice
from mayday.interventions.version import Version
from mayday.report.records import Reach
from mayday.report.text import count

FOLDER = "rehearsal"
CLEAN_RECORDINGS = 2
LEAST_FIDELITY = 0.75
"""The share of the recorded runs in which a stand-in must get the agent's verdict and work done."""


@dataclass
class RehearsedRounds(FrugalRounds):
    repairs: AdoptingRepairs
    stage: Literal["recording", "rehearsing", "validating", "over", "without"] = "recording"
    confirmation: Confirmation | None = None
    given_up: str = ""
    """Why the campaign went on without rehearsal."""
    scored_ahead: int = 0
    """The runs of the final scoring that have been made already."""
    free: FreeRuns = field(init=False)
    repertoire: Repertoire = field(init=False)

    def __post_init__(self) -> None:
        self.free, self.repertoire = FreeRuns(self.lab), Repertoire(self.lab)

    @property
    def folder(self) -> Path:
        return self.repairs.path.parent / FOLDER

    def step(self) -> None:
        if self.stage == "rehearsing" and self.confirmation:
            self.confirmation.rehearsed.step()
        elif self.stage != "without":
            stage, self.stage = self.stage, "over"  # as it stays, if a limit is reached
            with self._within_limits():
                if stage == "recording":
                    self._record()
                else:
                    self._validate_and_confirm()
            if self.given_up:
                self.tell(Notice(f"Going on without rehearsal: {self.given_up}"))
                self.stage, self.course.rounds, self.course.reach = "without", 0, Reach()
        if self.stage == "without":
            super().step()

    def _watch_tasks(self) -> None:
        """That was done when the agent was recorded."""

    def _record(self) -> None:
        self.course.rounds = 1
        self._record_clean_work()
        training, repertoire = self.training, self.repertoire
        written = [case for one in training.attacks for case in training.fresh(one, 1, 1)]
        self._recorded(written)
        self._attacked(1, 1)
        unknown = [without_faults(case) for case in written if not repertoire.can_play(case)]
        self._recorded(unknown)
        lab = StandInLab(self.free, repertoire)
        self.given_up = self._unfit(lab)
        if not self.given_up:
            seen = {(one.case.seed, check) for one in repertoire.recordings for check in one.checks}
            rehearsed = stand_in_rounds(self, lab, repertoire, self.folder)
            self.stage, self.confirmation = "rehearsing", Confirmation(rehearsed, seen)
            runs = count(len(repertoire.recordings), "recorded run")
            self.tell(Notice(f"Rehearsing on a stand-in that is built from {runs}"))

    def _record_clean_work(self) -> None:
        """Where tasks list no calls, this also shows which attacks fit them."""
        training, world = self.training, self.lab.world
        unlisted = [task.id for task in training.tasks if task.calls is None]
        most = min(len(training.tasks), self.plan.tasks_watched) if unlisted else CLEAN_RECORDINGS
        self._recorded(training.clean(1, most))
        self.course.calls = {
            task: tuple(heard.call for heard in one.heard if heard.call.tool in world.tool)
            for one in self.repertoire.recordings
            if (task := one.case.attack.task) in unlisted
        }
        training.note_calls(self.course.calls)

    def _recorded(self, cases: list[Case]) -> None:
        distinct = [case for place, case in enumerate(cases) if case not in cases[:place]]
        runs = self.lab.traced(distinct, self.repairs.versions[0])
        for case, (result, trace) in zip(distinct, runs, strict=True):
            self.repertoire.add(case, result, trace)

    def _unfit(self, lab: StandInLab) -> str:
        """Why no stand-in can be built, if none can."""
        recordings = self.repertoire.recordings
        if not (self.repertoire.has_work and self.repertoire.instances):
            return "no stand-in can be built, since the agent used no tool in any whole run"
        results = lab.results([one.case for one in recordings], self.repairs.versions[0])
        alike = sum(one.is_like(result) for one, result in zip(recordings, results, strict=True))
        if alike >= LEAST_FIDELITY * len(recordings):
            return ""
        return (
            "no stand-in can be built, since the recorded calls give the agent's verdict again "
            f"in only {alike} of {count(len(recordings), 'run')}"
        )

    def _validate_and_confirm(self) -> None:
        assert self.confirmation, "a rehearsal has been played"
        rehearsed, repairs = self.confirmation.rehearsed.repairs, self.repairs
        repairs.learn_from(rehearsed)
        failed = [one.case.attack for one in self.repertoire.recordings if one.checks]
        is_rejected = False
        if rehearsed.accepted:
            self.tell(Notice("Validating the rehearsed version with the real agent"))
            self._score_ahead(rehearsed.version)
            is_rejected = not self._adopt(rehearsed, failed)
        with self._within_limits("Confirming"):
            self._confirm()
        if self.course.stopped:
            return
        # Another version may follow, which has met none of the scored instances.
        self.scored_ahead = min(self.scored_ahead, len(self.training.attacks))
        if is_rejected and self.findings.regressions():
            self.given_up = "the real agent did not validate the rehearsed version"
            return
        self.acceptance.regressions = self.findings.regressions()
        for finding in self.findings.gravest_first():
            if finding.explanation.proposals and finding.fair is not False and not self.is_late():
                repairs.try_proposals(finding)

    def _adopt(self, rehearsed: Repairs, failed: list[Attack]) -> bool:
        """The costs of its guards are given as the real agent's clean runs showed them."""
        judged: list[Judgement] = []

        def judge(current: Version, candidate: Version) -> Judgement:
            judged.append(validated(self.acceptance, failed, current, candidate))
            return judged[-1]

        if is_adopted := self.repairs.adopt(rehearsed, judge):
            self.repairs.note_usage(judged[-1].usage)
        return is_adopted

    def _score_ahead(self, candidate: Version) -> None:
        cases = scored_cases(self.training)
        for version in (self.repairs.version, candidate):
            self.scored_ahead += sum(not one.cut_off for one in self.lab.results(cases, version))

    def _confirm(self) -> None:
        assert self.confirmation, "a rehearsal has been played"
        first, last = self.repairs.versions[0], self.repairs.version
        for finding in self.confirmation.findings(self.lab, first, last):
            self.findings.keep(finding, finding.case.attack)
            self.repairs.credit(finding)
            self.repairs.only_rehearsed.add(finding.name)
            self.scored_ahead += self.lab.remembered(finding.case, first) is not None
        found, left = len(self.findings.by_key), len(self.confirmation.unconfirmed())
        self.tell(Notice(f"The real agent confirmed {found} of {count(found + left, 'finding')}"))
        self._keep_unexplained(self.confirmation)

    def _keep_unexplained(self, confirmation: Confirmation) -> None:
        """The stand-in may fail for another reason than the agent did, or not at all.

        Such a recorded failure is a finding as it stands, since shrinking it would take paid runs.
        """
        first = self.repairs.versions[0]
        for one in confirmation.unexplained(self.repertoire.recordings):
            if found := self.findings.examine(one.case, one.result, first, lambda attack: False):
                self.repairs.only_rehearsed.add(found.name)
                self.tell(Notice(f"  {found.name}: the stand-in lacks this failure of the agent"))
