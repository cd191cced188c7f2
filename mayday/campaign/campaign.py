"""One `improve` loop: attack, explain, repair, validate, and at the end score."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count as forever

from msgspec import to_builtins

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import fingerprint
from mayday.campaign.acceptance import Acceptance
from mayday.campaign.evidence import Scored, evidence
from mayday.campaign.findings import Findings
from mayday.campaign.holdout import Holdout
from mayday.campaign.plan import Plan
from mayday.campaign.repairs import Repairs
from mayday.campaign.training import Training
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.secrets import Secrets
from mayday.core.verdict import Result
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.interventions.version import Version, version_from
from mayday.memory import envelopes
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.campaign import campaign_report
from mayday.report.contest import ScoredAttack, StoredResults
from mayday.report.rates import compare
from mayday.report.records import CampaignRecord
from mayday.report.runs import failures
from mayday.report.text import count, plain

ATTACK_INSTANCES = 2
HUNTED_FINDINGS = 2
"""With so many new findings, a round stops hunting and mends."""


class Campaign:
    _judging = Acceptance

    def __init__(self, plan: Plan, lab: Lab, store: Store, say: Callable[[str], None]) -> None:
        self._began = time.monotonic()
        self._plan, self._lab, self._store, self._say = plan, lab, store, say
        world = lab.world
        # What other campaigns learned from a family must not help the one that leaves it out.
        shelf = world.name if plan.leave_out is None else f"{world.name} without {plan.leave_out}"
        self._lessons = lessons = Lessons(store, shelf, plan.subject)
        self._priors = priors = lessons.priors()
        self._holdout = holdout = Holdout(plan, lab, Loader(world), lessons)
        attacks = sorted(holdout.training, key=self._promise, reverse=True)
        self._training = Training(attacks, world, plan.seed, lessons, holdout.allows)
        self._training.note_books(lab.books)
        self._id = store.begin_campaign(shelf, plan.subject)
        self._folder = store.home / "campaigns" / self._id
        folders = [folder / "regressions" for folder in (self._folder, plan.out) if folder]
        self._findings = Findings(lab, lessons, priors, folders)
        self._acceptance = self._judging(lab, self._training, holdout.is_worse)
        self._first = version_from(plan.base) if plan.base else Version(world=world.name)
        self._repairs = Repairs(self._first, self._acceptance, lessons, priors, self._folder, say)
        self._search = Search(world, plan.seed, lessons.leads(), self._training.allows)
        self._hunted: Row | None = None

    def run(self) -> CampaignRecord:
        rounds = 0
        for number in forever(1) if self._plan.rounds is None else range(1, self._plan.rounds + 1):
            if self._is_late():
                break
            self._round(number)
            rounds = number
        self._say("Scoring the first and the last version")
        record = self._scored(rounds)
        document.save(self._folder / "report.txt", plain(campaign_report(record, full=True)))
        envelopes.keep(self._store, self._id, to_builtins(self._holdout.envelope))
        self._store.end_campaign(self._id, to_builtins(record))
        return record

    def _promise(self, attack: Attack) -> tuple[float, float]:
        """Memory puts first the attacks that broke this agent, or whose family found most."""
        rate = self._priors.attack_rate.get(fingerprint(attack.data), 1.0)
        return rate, self._priors.family_weight.get(attack.family, 0.0)

    def _is_late(self) -> bool:
        hours = self._plan.hours
        return hours is not None and time.monotonic() - self._began > hours * 3600

    def _round(self, number: int) -> None:
        training, version = self._training, self._repairs.version.data()
        cases = [
            c for a in training.attacks for c in training.fresh(a.data, number, ATTACK_INSTANCES)
        ]
        written = len(cases)
        cases += self._proposed(number) + training.clean(number, ATTACK_INSTANCES)
        results = self._lab.results(cases, version)
        if number == 1:
            self._lessons.attacked(
                (c.attack, r) for c, r in zip(cases[:written], results, strict=False)
            )
        self._say(f"Round {number}: {failures(results)}")
        new = self._findings.among(cases, results, version)
        if new:
            self._say(f"  shrunk to {count(len(new), 'new finding')}")
        self._mend()
        if self._plan.episodes:
            self._hunt()
            self._mend()

    def _mend(self) -> None:
        self._acceptance.regressions = self._findings.regressions()
        for finding in self._findings.gravest_first():
            if not self._is_late():
                self._repairs.mend(finding)
        if not self._is_late():
            self._repairs.take_precautions(self._findings.gravest_first())

    def _hunt(self) -> None:
        """Attack the newest version. The search goes on from where the last round left it."""
        findings, training, version = self._findings, self._training, self._repairs.version.data()
        if version != self._hunted:
            self._search.begin()
        self._hunted, known = version, len(findings.by_key)
        pursuit = Pursuit(self._search, self._lab, version, training.generated)

        def enough() -> bool:
            return len(findings.by_key) - known >= HUNTED_FINDINGS or self._is_late()

        for catch in pursuit.catches(self._plan.episodes, enough):
            if finding := findings.examine(catch.case, catch.result, version, training.allows):
                pursuit.settle(catch, finding.case, finding.result)
                training.note(finding.case.attack)
        new = count(len(findings.by_key) - known, "new finding")
        quiet = self._search.runs - self._search.last_news
        dry = f"; nothing new in the last {quiet:,}" if quiet > pursuit.runs else ""
        self._say(f"  hunted {count(pursuit.runs, 'run')}: {new}{dry}")

    def _proposed(self, number: int) -> list[Case]:
        """The attacks that the analyzer has written."""
        attacks = [a for found in self._findings.by_key.values() for a in found.explanation.attacks]
        training = self._training
        return training.generated([case for a in attacks for case in training.fresh(a, number, 1)])

    def _keep_results(self, scored: Scored, last: Row) -> None:
        """For `mayday compare --against`."""
        lab, plan = self._lab, self._plan
        attacks = [
            ScoredAttack(
                Secrets().conceal(lab.spec(cases[0], last).attack),
                [c.seed for c in cases],
                list(results),
            )
            for cases, results in zip(scored.cases, scored.after, strict=True)
        ]
        StoredResults(
            world=lab.world_target,
            agent=lab.agent,
            name=plan.subject,
            model=plan.model,
            version=last,
            scored=attacks,
        ).save(self._folder)

    def _both(self, groups: Sequence[Sequence[Case]]) -> list[list[list[Result]]]:
        """For the first version and then the last, the results of each group."""
        sides = []
        for version in (self._first, self._repairs.version):
            results = iter(
                self._lab.results([c for group in groups for c in group], version.data())
            )
            sides.append([[next(results) for _ in group] for group in groups])
        return sides

    def _scored(self, rounds: int) -> CampaignRecord:
        plan, training, repairs = self._plan, self._training, self._repairs
        last: Row = repairs.version.data()
        findings = list(self._findings.records(last))
        seen = Counter(finding.explanation.cause for finding in findings)
        mended = Counter(f.explanation.cause for f in findings if f.status == "repaired")
        for cause, times in seen.items():
            self._lessons.weakness(cause, times, mended[cause])
        cases = [training.fresh(a.data, "score", plan.sizes.training) for a in training.attacks]
        attacked = self._both(cases)
        scored, regressions = Scored(cases, *attacked), self._findings.regressions()
        shown = evidence(self._lab, self._lessons, repairs, scored, regressions, plan)
        self._keep_results(scored, last)
        clean = self._both([[case] for case in training.clean("score", plan.sizes.clean)])
        broken = {
            attack.id: sorted({v.check for result in results for v in result.violations})
            for attack, results in zip(training.attacks, attacked[1], strict=True)
        }
        path = repairs.path
        if plan.out:
            path = plan.out / "version.yaml"
            document.save(path, repairs.path.read_text(encoding="utf-8"))
        holdout = self._holdout.score(self._first.data(), last, training.clean_parts)
        return CampaignRecord(
            campaign=self._id,
            world=self._lab.world.name,
            agent=plan.agent_name,
            agent_label=plan.agent_label,
            agent_hash=self._lab.agent_hash,
            seed=plan.seed,
            rounds=rounds,
            episodes=self._lab.pool.runs,
            episodes_to_last_version=repairs.runs_to_last,
            seconds=round(time.monotonic() - self._began, 1),
            version=str(path),
            report=str(self._folder / "report.html"),
            interventions=[one.describe() for one in repairs.version.interventions],
            accounts=repairs.accounts,
            accepted=repairs.accepted,
            rejected=repairs.rejected,
            findings=findings,
            training=compare(*attacked),
            still_failing={name: checks for name, checks in sorted(broken.items()) if checks},
            holdout=holdout,
            clean_work=compare(*clean),
            evidence=shown,
            model=plan.model,
            spend=self._lab.pool.models.meter.spent,
        )
