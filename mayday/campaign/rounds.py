"""A campaign's rounds, a step at a time: attack, mend, hunt, and mend again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from mayday.analysis.finding import Finding
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.campaign.acceptance import Acceptance
from mayday.campaign.course import Course, OpenHunt
from mayday.campaign.events import FindingsShrunk, RoundAttacked, RoundEnded, RoundHunted
from mayday.campaign.findings import Findings
from mayday.campaign.plan import Plan
from mayday.campaign.repairs import Repairs
from mayday.campaign.task_sides import calls_seen
from mayday.campaign.training import Training
from mayday.core.events import Tell
from mayday.core.verdict import Result
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.memory.lessons import Lessons

ATTACK_INSTANCES = 2
HUNTED_FINDINGS = 2
"""With so many new findings, a hunt stops and they are mended. A long one then goes on."""
HUNTED_AT_LENGTH = 8
"""A long hunt stops for as many with harm, or for so many in all, which may share a repair."""
HUNTED_IN_A_STEP = 512


@dataclass
class Rounds:
    """All that a campaign has learned is reached from here, so this is what a checkpoint holds."""

    plan: Plan
    lab: Lab
    lessons: Lessons
    training: Training
    findings: Findings
    acceptance: Acceptance
    repairs: Repairs
    search: Search
    tell: Tell
    is_late: Callable[[], bool]
    course: Course = field(default_factory=Course)

    def step(self) -> None:
        """Begin a round, or go on with its hunt."""
        course = self.course
        if course.open_hunt:
            self._hunt(course.open_hunt)
        else:
            course.rounds += 1
            if course.rounds == 1 and self.training.tasks:
                self._watch_tasks()
            self._attack(course.rounds)
            self._mend()
            self._begin_hunt(self.plan.episodes_in(course.rounds))
        if not course.open_hunt:
            self._end_round()

    def _watch_tasks(self) -> None:
        """See which tools each task takes, so that attacks go to the tasks that they fit."""
        training = self.training
        clean = training.clean("calls", min(len(training.tasks), self.plan.tasks_watched))
        self.course.calls = calls_seen(self.lab, clean, self.repairs.versions[0])
        training.note_calls(self.course.calls)

    def _attack(self, number: int) -> None:
        cases, results = self._attacked(number, ATTACK_INSTANCES)
        if new := self.findings.among(cases, results, self.repairs.version):
            self.tell(FindingsShrunk([finding.name for finding in new]))

    def _attacked(self, number: int, each: int) -> tuple[list[Case], list[Result]]:
        training = self.training
        written = [case for a in training.attacks for case in training.fresh(a, number, each)]
        cases = [*written, *self._beside_the_written(number)]
        results = self.lab.results(cases, self.repairs.version)
        self.course.attacked(len(self.repairs.accepted), written, results[: len(written)], each)
        if number == 1:
            made = zip(written, results, strict=False)
            self.lessons.attacked((case.attack, r) for case, r in made if not r.cut_off)
        verdicts = [result.verdict for result in results]
        self.tell(
            RoundAttacked(
                round=number,
                runs=len(results),
                failed=verdicts.count("fail"),
                inconclusive=verdicts.count("inconclusive"),
            )
        )
        return cases, results

    def _beside_the_written(self, number: int) -> Sequence[Case]:
        """The attacks that the analyzer has written, and clean work."""
        training = self.training
        attacks = [
            Attack(a) for found in self.findings.by_key.values() for a in found.explanation.attacks
        ]
        proposed = training.generated([c for a in attacks for c in training.fresh(a, number, 1)])
        return [*proposed, *training.clean(number, ATTACK_INSTANCES)]

    def _mend(self) -> None:
        self.acceptance.regressions = self.findings.regressions()
        for finding in self.findings.gravest_first():
            if not self.is_late():
                self.repairs.mend(finding)
        if not self.is_late():
            self.repairs.take_precautions(self.findings.gravest_first())
            self.repairs.economize()
        self.findings.take_stock(self.repairs.version)

    def _begin_hunt(self, episodes: int) -> None:
        """Attack the newest version. The search goes on from where the last round left it."""
        course, version = self.course, self.repairs.version
        if not episodes:
            return
        if version != course.hunted:
            self.search.begin()
            course.hunted = version
            for finding, now in self.findings.unmended:
                self.search.avoid(finding.case.attack, {one.check for one in now.violations})
        pursuit = Pursuit(self.search, self.lab, version, self.training.generated)
        course.open_hunt = OpenHunt(pursuit, episodes, len(self.findings.by_key))

    def _hunt(self, open_hunt: OpenHunt) -> None:
        findings, training, pursuit = self.findings, self.training, open_hunt.pursuit
        version, runs, failed = self.repairs.version, pursuit.runs, -pursuit.repeats

        def new() -> list[Finding]:
            return list(findings.by_key.values())[open_hunt.findings_before :]

        def enough() -> bool:
            urgent = [one for one in new() if one.does_harm or not self.plan.hunts_long]
            is_many = len(urgent) >= HUNTED_FINDINGS or len(new()) >= HUNTED_AT_LENGTH
            return is_many or self.is_late()

        for catch in pursuit.catches(min(runs + HUNTED_IN_A_STEP, open_hunt.episodes), enough):
            failed += 1
            if finding := findings.examine(catch.case, catch.result, version, training.allows):
                pursuit.settle(catch, finding.case, finding.result)
                training.note(finding.case.attack)
        self.course.hunted_on(pursuit.runs - runs, failed + pursuit.repeats, pursuit)
        if pursuit.runs >= open_hunt.episodes or pursuit.exhausted or enough():
            self.course.open_hunt = None
            self.tell(RoundHunted(pursuit.runs, [finding.name for finding in new()]))
            self._mend()
            if self.plan.hunts_long and not (pursuit.exhausted or self.is_late()):
                self._begin_hunt(open_hunt.episodes - pursuit.runs)

    def _end_round(self) -> None:
        news = len(self.findings.by_key) + len(self.repairs.accepted)
        self.course.round_ended(news, self.lab.pool.runs)
        self.tell(RoundEnded(self.course.rounds, self.course.reach))
