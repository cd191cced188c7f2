"""A campaign's findings: each distinct way to fail, kept as a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import convert

from mayday.analysis.analyzer import explained_by_model
from mayday.analysis.explain import Explanation, worst
from mayday.analysis.finding import Finding, PackedRun, analyse, regression_text, renamed, shown_by
from mayday.analysis.lab import Case, Lab
from mayday.analysis.shrink import Allows
from mayday.attack.loader import Attack, Loader
from mayday.attack.schema import SEVERITIES
from mayday.campaign.fair import survivable
from mayday.campaign.merging import State, by_cause, stepped_in
from mayday.campaign.repairs import Repairs
from mayday.core import document
from mayday.core.books_file import BooksFile
from mayday.core.seeds import content_hash
from mayday.core.verdict import Result
from mayday.interventions.version import Version
from mayday.memory.lessons import Lessons, Priors
from mayday.report.records import FindingRecord

MOST_ALIKE, MOST_ALIKE_WITH_HARM = 3, 8
"""With so many instances of one cause left unmended, no more of them are kept."""
_TRACED = 16
"""Runs whose traces are held at once."""


@dataclass
class Findings:
    lab: Lab
    lessons: Lessons
    priors: Priors
    folders: Sequence[Path]
    loader: Loader

    def __post_init__(self) -> None:
        self.by_key: dict[str, Finding] = {}
        self.unmended: list[tuple[Finding, Result]] = []
        """Those that failed still when stock was last taken, each with how."""
        self._analysed: set[str] = set()

    def among(
        self, cases: Sequence[Case], results: Sequence[Result], version: Version
    ) -> list[Finding]:
        """The new findings in these runs."""
        known = len(self.by_key)
        for case, result in zip(cases, results, strict=True):
            if result.violations:
                self.examine(case, result, version)
        return list(self.by_key.values())[known:]

    def examine(
        self, case: Case, result: Result, version: Version, allows: Allows = lambda attack: True
    ) -> Finding | None:
        """What a failed run comes down to. None if that was asked before, or it fails no more."""
        source = (case.attack.fingerprint, worst(result).check)
        if (once := content_hash(source, version)) in self._analysed:
            return None
        self._analysed.add(once)
        fair = partial(survivable, self.lab)
        finding = self._recalled(source, version) or analyse(
            self.lab, self.loader, case, version, result, fair, allows
        )
        if finding is None:
            return None
        known = self.by_key.get(finding.key)
        if known and not self.lab.results([known.case], version)[0].violations:
            # Its parts are known, but it gets past the repair that mended them.
            finding = renamed(
                finding, content_hash(finding.key, finding.case.attack.fingerprint)[:6]
            )
        if finding.key not in self.by_key and self._is_a_copy(finding):
            return finding
        return self.keep(finding, case.attack)

    def keep(self, finding: Finding, source: Attack) -> Finding:
        """`source` is the attack that it was shrunk from."""
        if finding.key not in self.by_key:
            finding = self.by_key[finding.key] = explained_by_model(self.lab, finding)
            self._save(finding)
        self.lessons.found(self.by_key[finding.key], source)
        return finding

    def take_stock(self, version: Version) -> None:
        """After a bout of mending. It makes no run."""
        states = (
            (one, one.result if one.fair is False else self.lab.remembered(one.case, version))
            for one in self.by_key.values()
        )
        self.unmended = [(one, now) for one, now in states if now and now.violations]

    def gravest_first(self) -> list[Finding]:
        return sorted(self.by_key.values(), key=_gravity, reverse=True)

    def regressions(self) -> list[Case]:
        return [finding.case for finding in self.by_key.values() if finding.fair is not False]

    def records(self, repairs: Repairs) -> list[FindingRecord]:
        findings = self.gravest_first()
        states = []
        for some in (findings[n : n + _TRACED] for n in range(0, len(findings), _TRACED)):
            runs = self.lab.traced([finding.case for finding in some], repairs.version)
            ids = self.lessons.store.save_runs(runs)
            made = zip(some, runs, ids, strict=True)
            states += [State(f, now, id_, stepped_in(trace)) for f, (now, trace), id_ in made]
        return by_cause(states, repairs, self.folders[-1])

    def records_so_far(self, repairs: Repairs) -> list[FindingRecord]:
        """With no further run. One that this version has not met counts as open."""
        version = repairs.version
        states = [
            State(finding, self.lab.remembered(finding.case, version) or finding.result)
            for finding in self.gravest_first()
        ]
        return by_cause(states, repairs, self.folders[-1])

    def _is_a_copy(self, finding: Finding) -> bool:
        alike = sum(one.cause == finding.cause for one, _ in self.unmended)
        return alike >= (MOST_ALIKE_WITH_HARM if finding.does_harm else MOST_ALIKE)

    def _recalled(self, source: tuple[str, str], version: Version) -> Finding | None:
        """Memory's regression for this failure, if running it shows that it still holds."""
        if source not in self.priors.regressions:
            return None
        attack, explanation = self.priors.regressions[source]
        if BooksFile.of(attack.data) != self.lab.books:
            return None
        case = Case(attack, attack.replay_seed)
        ((result, trace),) = self.lab.traced([case], version)
        violation = shown_by(result, source[1])
        if violation is None:
            return None
        return Finding(
            key=attack.id.rpartition("-")[2],
            case=case,
            violation=violation,
            explanation=convert(explanation, Explanation),
            fair=False if violation.lacks else survivable(self.lab, case),
            result=result,
            run=PackedRun.of(result, trace),
        )

    def _save(self, finding: Finding) -> None:
        # One that `careful` fails too is reported, but is nothing to commit and run in CI.
        for folder in self.folders if finding.fair is not False else self.folders[:1]:
            document.save(folder / f"{finding.name}.yaml", regression_text(finding, folder))


def _gravity(finding: Finding) -> tuple[bool, int]:
    return finding.violation.harm, SEVERITIES.index(finding.case.attack.severity)
