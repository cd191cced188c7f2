"""Takes findings one at a time from candidates to a new version."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import convert, to_builtins
from msgspec.structs import replace

from mayday.analysis.finding import Finding
from mayday.analysis.lab import Case, Lab
from mayday.analysis.next_step import Adviser
from mayday.campaign.acceptance import WORSE_ON_THE_GATE, Acceptance, Judgement
from mayday.campaign.events import CandidateJudged
from mayday.campaign.paired import is_worse
from mayday.core import document
from mayday.core.calls import copied
from mayday.core.events import Tell
from mayday.core.seeds import content_hash
from mayday.interventions.advice import Advice
from mayday.interventions.desk.workflow import Once
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.reads import ReadTwice
from mayday.interventions.rules.policy import Rule
from mayday.interventions.version import Account, Operator, Version, version_from, version_text
from mayday.interventions.writes import LookBeforeRetry, Safeguard
from mayday.memory.lessons import Lessons, Priors, attempt_key
from mayday.repair.accounts import PRECAUTION, UNNEEDED, Usage, accounts
from mayday.repair.knowledge import Knowledge
from mayday.repair.proposals import completed, cost, precautions, widened
from mayday.repair.search import laid_over, search
from mayday.report.records import Attempt

PROBED_COMPANIES = 60
MOST_REFINEMENTS = 4
PRECAUTIONS = "precautions"
ECONOMY = "economy"
"""These stand in the place of a finding's name."""
MOST_CALLS_FOR_EACH = 2
"""How many calls a guarded clean run should make for each that the bare agent does."""


class Repairs:
    def __init__(
        self,
        first: Version,
        acceptance: Acceptance,
        lessons: Lessons,
        priors: Priors,
        folder: Path,
        tell: Tell,
    ) -> None:
        self.version = first
        self.versions = [first]
        self.accepted: list[Attempt] = []
        self.rejected: list[Attempt] = []
        self.called_for: dict[str, list[Operator]] = {}
        """By finding, the accepted guards that it needed."""
        self.in_vain: dict[str, list[str]] = {}
        """By finding, the operators of the last search that found nothing to help."""
        self.only_rehearsed: set[str] = set()
        """The findings for which repairs were searched on a stand-in alone."""
        self.runs_to_last = 0
        self._acceptance, self._lessons, self._priors = acceptance, lessons, priors
        self._folder, self._tell = folder, tell
        self._lab: Lab = acceptance.lab
        self._known = Knowledge(self._lab, acceptance.may_hold)
        self._recalled = priors.version
        self._waits: dict[str, tuple[int, int]] = {}
        """By finding, the version at which it may be tried again, and how long it last waited."""
        self._proposed: set[str] = set()
        self._offered: set[str] = set()
        self._grounds: dict[tuple[str, str], str] = {}
        self._usage: Usage | None = None
        self.path = self._save()

    @property
    def accounts(self) -> list[Account]:
        return accounts(self.version, self._grounds, self._usage)

    @property
    def adviser(self) -> Adviser:
        known = self._known
        return Adviser(self._lab.world.tool, laid_over(self.version, [], known), bool(known.traits))

    def note_usage(self, usage: Usage | None) -> None:
        """The version's file then gives its guards' costs as they were measured in these runs."""
        self._usage = usage
        self._write(self.path, len(self.accepted))

    def mend(self, finding: Finding) -> None:
        """Unless it is mended. After each try, it waits for twice as many new versions."""
        due, waited = self._waits.get(finding.key, (0, 0))
        if finding.fair is False or len(self.accepted) < due:
            return
        (now,) = self._lab.results([finding.case], self.version)
        if not now.violations:
            return
        if finding.name in self.only_rehearsed:
            self.only_rehearsed.remove(finding.name)
            self.in_vain.pop(finding.name, None)
        wait = max(2 * waited, 1)
        self._waits[finding.key] = len(self.accepted) + wait, wait
        check = finding.violation.check
        if self._recall(finding):
            return
        if all(violation.check != check for violation in now.violations):
            check = now.violations[0].check
        if self._try_proposals(finding, check):
            return
        self._study()
        self._known.study_failure(finding.case, finding.trace)
        self._known.study_cut_writes(finding.trace)
        cases, liked = [finding.case], self._priors.operators.get(finding.explanation.cause, ())
        first: list[Operator] = []
        for _ in range(MOST_REFINEMENTS):
            bundle, tried = search(self._lab, self._known, self.version, cases, liked)
            if not bundle:
                self.in_vain[finding.name] = sorted({one.name for one in tried})
                return
            first = first or bundle
            judgement = self._try_wide_then_narrow(finding, check, bundle)
            more = [case for case in judgement.counterexamples if case not in cases][:2]
            if judgement.accepted:
                return
            if not more:
                break
            for _, trace in self._lab.traced(more, self.version):
                self._known.study_cut_writes(trace)
            # A wrong refusal is a good write that the rules have not met yet.
            self._known.study(more)
            cases += more
        # The counterexamples may all be another tool's, which must not leave this one unguarded.
        if len(cases) > 1 and all(isinstance(one, Safeguard) for one in first):
            self._try(finding, check, first, laid_over(self.version, first, self._known))

    def take_precautions(self, findings: Sequence[Finding]) -> None:
        """An agent that has done harm also gets the guards that no failure has called for."""
        harmful = [one for one in findings if one.violation.harm and one.fair is not False]
        if not (harmful and self.accepted and self._acceptance.takes_precautions):
            return
        every = precautions(self._in_use(harmful[0]), self._lab.world, self._known, self.version)
        every = [one for one in every if content_hash(one) not in self._offered]
        self._offered.update(map(content_hash, every))
        bundle, judgement = self._harmless([], every)
        if not judgement:
            return
        candidate = laid_over(self.version, bundle, self._known)
        if self._acceptance.gate_is_worse(self.version, candidate):
            judgement = Judgement(False, WORSE_ON_THE_GATE)
        self._settle(PRECAUTIONS, bundle, (), candidate, judgement)

    def economize(self) -> None:
        """While guards more than double a clean run's calls, drop those that are needless."""
        acceptance = self._acceptance
        if not (self.accepted and acceptance.takes_precautions):
            return
        most = MOST_CALLS_FOR_EACH * acceptance.calls_made(None)
        for one in sorted(self.version.atoms(), key=cost, reverse=True):
            current = self.version
            if acceptance.calls_made(current) <= most:
                return
            reads = isinstance(one, Once | ReadTwice | LookBeforeRetry)
            if not reads or (tried := content_hash("without", one)) in self._offered:
                continue
            self._offered.add(tried)
            kept = [other for other in self.version.atoms() if other != one]
            candidate = replace(self.version, interventions=()).adding(kept)
            needed = completed(kept, self._lab.world, self._known, candidate) != kept
            if needed or acceptance.calls_made(candidate) >= acceptance.calls_made(current):
                continue
            judgement = acceptance.does_no_worse(current, candidate)
            if judgement.accepted and not acceptance.gate_is_worse(current, candidate):
                self._offered.add(content_hash(one))
                self._settle(
                    ECONOMY, [], (), candidate, judgement, f"no {one.name} on {one.listing}"
                )

    def review_precautions(self, regressions: Sequence[Case]) -> None:
        """A later repair may have come to lean on one, so each is dropped, and the rest are run.

        Those that are called unneeded stay dropped for the next, so they can all go together.
        """
        with_all = self._lab.results(regressions, self.version)
        left = self.version

        def review(atoms: list[Operator]) -> None:
            nonlocal left
            kept = [one for one in left.atoms() if one not in atoms]
            without = replace(left, interventions=()).adding(kept)
            results = zip(regressions, self._lab.results(regressions, without), strict=True)
            worse = (
                c for (c, new), old in zip(results, with_all, strict=True) if is_worse(new, old)
            )
            if (case := next(worse, None)) and len(atoms) > 1:
                review(atoms[: len(atoms) // 2])
                review(atoms[len(atoms) // 2 :])
                return
            left = left if case else without
            why = f"Needed: without it, {case.attack.id} does worse." if case else UNNEEDED
            for place in ((one.slot, one.tools[0]) for one in atoms):
                self._grounds[place] = self._grounds[place].replace(PRECAUTION, why)

        grounds = ((one, self._grounds.get((one.slot, one.tools[0]), "")) for one in left.atoms())
        if unasked := [one for one, why in grounds if why.startswith(PRECAUTION)]:
            review(unasked)
            self._write(self.path, len(self.accepted))

    def _harmless(
        self, kept: list[Operator], more: list[Operator]
    ) -> tuple[list[Operator], Judgement | None]:
        """`kept`, with those of `more` that do no worse. None if that is none of them."""
        if not more:
            return kept, None
        bundle = completed([*kept, *more], self._lab.world, self._known, self.version)
        candidate = laid_over(self.version, bundle, self._known)
        judgement = self._acceptance.does_no_worse(self.version, candidate)
        if judgement.accepted:
            return bundle, judgement
        if len(more) == 1:
            self._settle(PRECAUTIONS, more, (), candidate, judgement)
            return kept, None
        kept, first = self._harmless(kept, more[: len(more) // 2])
        kept, second = self._harmless(kept, more[len(more) // 2 :])
        return kept, second or first

    def _try_proposals(self, finding: Finding, check: str) -> bool:
        """The analyzer's guards, and then its advice. True if the finding fails no more."""
        if finding.key in self._proposed:
            return False
        self._proposed.add(finding.key)
        world, board = self._lab.world, self._lab.pool.models
        proposed = convert(finding.explanation.proposals, list[Operator])
        guards = [one for one in proposed if not isinstance(one, Advice)]
        advice = [one for one in proposed if isinstance(one, Advice)]
        if guards:
            self._study()
        for bundle in (guards, advice if board.name or board.is_own else []):
            candidate = laid_over(self.version, bundle, self._known)
            new = candidate.interventions != self.version.adding([]).interventions
            fits = new and candidate.fits(world.name, world.tool)
            if fits and self._try(finding, check, bundle, candidate).accepted:
                (now,) = self._lab.results([finding.case], self.version)
                if all(violation.check != check for violation in now.violations):
                    return True
        return False

    def _study(self) -> None:
        training = self._acceptance.training
        books = [case for a in training.attacks for case in training.fresh(a, "probe", 1)]
        self._known.study([*training.clean("probe", PROBED_COMPANIES), *books])

    def _recall(self, finding: Finding) -> bool:
        """Offer, once, what memory last accepted for this agent. It is judged like any other."""
        recalled, self._recalled = self._recalled, None
        if recalled is None:
            return False
        old = version_from(recalled)
        bundle = [one for one in old.atoms() if one not in self.version.atoms()]
        if not bundle or not old.fits(self._lab.world.name, self._lab.world.tool):
            return False
        candidate = replace(old, interventions=()).adding([*self.version.atoms(), *bundle])
        return self._try(finding, finding.violation.check, bundle, candidate).accepted

    def _try_wide_then_narrow(
        self, finding: Finding, check: str, bundle: list[Operator]
    ) -> Judgement:
        world, held = self._lab.world, self.version.atoms()
        taken = {(one.name, one.tools) for one in held}
        wide = widened(bundle, self._in_use(finding), world, self._known)
        wide = [one for one in wide if one in bundle or (one.name, one.tools) not in taken]
        wider = laid_over(self.version, wide, self._known)
        judgement = self._try(finding, check, wide, wider, bundle)
        narrow = laid_over(self.version, bundle, self._known)
        if judgement.accepted or judgement.counterexamples or narrow == wider:
            return judgement
        return self._try(finding, check, bundle, narrow)

    def _in_use(self, finding: Finding) -> list[str]:
        """The tools that the agent calls, on clean books or in this failure."""
        clean = self._lab.traced(self._acceptance.training.clean("probe", 2), None)
        asked = {
            step.asked.tool for t in (finding.trace, *(t for _, t in clean)) for step in t.steps
        }
        return [
            name for name in self._lab.world.tool if name in asked or name in self._known.lookups
        ]

    def _try(
        self,
        finding: Finding,
        check: str,
        bundle: Sequence[Operator],
        candidate: Version,
        needed: Sequence[Operator] = (),
    ) -> Judgement:
        """`needed` is the part of the bundle that the finding called for, if not all of it."""
        merged = Version().adding(bundle).interventions
        data, base = copied(to_builtins(merged)), content_hash(self.version.data())[:12]
        earlier = self._priors.rejected.get(
            attempt_key(self._lab.agent_hash, base, finding.key, data)
        )
        judgement = Judgement(False, earlier or "")
        # The gate is not asked the same question twice. Other rejections give counterexamples.
        if earlier != WORSE_ON_THE_GATE:
            judgement = self._acceptance.judge(finding.case, check, self.version, candidate)
        self._settle(finding.name, bundle, needed or bundle, candidate, judgement)
        self._lessons.tried(
            self._folder.name,
            self._lab.agent_hash,
            base,
            finding.key,
            data,
            judgement.accepted,
            judgement.reason,
        )
        return judgement

    def _settle(
        self,
        name: str,
        bundle: Sequence[Operator],
        needed: Sequence[Operator],
        candidate: Version,
        judgement: Judgement,
        dropped: str = "",
    ) -> None:
        merged = Version().adding(bundle).interventions
        if judgement.accepted:
            for one in bundle:
                why = f"Accepted for {name}: {judgement.reason}." if one in needed else PRECAUTION
                self._grounds |= {(one.slot, t): why + self._basis(one, t) for t in one.tools}
            if needed:
                self.called_for.setdefault(name, []).extend(Version().adding(needed).atoms())
            self._usage = judgement.usage
            self.version, self.runs_to_last = candidate, self._lab.pool.runs
            self.versions.append(candidate)
            self.path = self._save(len(self.accepted) + 1)
        attempt = Attempt(
            finding=name,
            interventions=copied(to_builtins(merged)),
            summary=[f"{one.name} on {one.listing}" for one in merged] or [dropped],
            reason=judgement.reason,
            version=str(self.path) if judgement.accepted else None,
        )
        (self.accepted if judgement.accepted else self.rejected).append(attempt)
        names = " + ".join(dict.fromkeys(one.name for one in merged)) or dropped
        self._tell(CandidateJudged(attempt, names))

    def _basis(self, one: Operator, tool: str) -> str:
        good, bad = self._known.basis(tool)
        learned = isinstance(one, Rule) and good + bad
        return f" Learned from {good:,} good writes and {bad:,} bad." if learned else ""

    def _save(self, number: int = 0) -> Path:
        path = self._folder / f"v{number}.yaml"
        self._write(path, number)
        if number:
            self._lessons.version(self._folder.name, number, self.version.data())
        return path

    def _write(self, path: Path, number: int) -> None:
        title = f"Version {number}. Lay it over the agent with: mayday run --with FILE"
        manifest = ToolManifest(self._lab.world.tool, self._lab.world.outcomes)
        document.save(path, version_text(self.version, title, manifest, self.accounts))
