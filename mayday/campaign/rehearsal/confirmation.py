"""Asks the real agent whether it fails as its stand-in did."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from msgspec import structs

from mayday.analysis.explain import explain, worst
from mayday.analysis.finding import Finding, PackedRun, shown_by
from mayday.analysis.lab import Lab
from mayday.analysis.shrink import Shrunk
from mayday.campaign.rehearsal.repertoire import Recording
from mayday.campaign.rehearsal.stand_in_rounds import StandInRounds
from mayday.interventions.version import Version

TRIES, TRIES_IF_SEEN = 2, 3
"""For one cause. It gets more if it was shrunk from a run that the real agent failed."""
MOST_RUNS = 12
"""With so many made, only the causes that the real agent has shown are still tried."""


@dataclass
class Confirmation:
    """The stand-in's findings, merged by cause, and what the real agent has said of each."""

    rehearsed: StandInRounds
    seen: Collection[tuple[int, str]]
    """The seed of each recorded run that the real agent failed, with each check that it broke."""
    tries: Counter[str] = field(default_factory=Counter)
    confirmed: set[str] = field(default_factory=set)
    """Both go by the key of a cause's first finding."""

    def unconfirmed(self) -> list[Finding]:
        return [alike[0] for alike in self._causes() if alike[0].key not in self.confirmed]

    def findings(self, real: Lab, first: Version, last: Version) -> Iterator[Finding]:
        """Those that the real agent confirms, each with its run in the place of the stand-in's."""
        for alike in self._causes():
            key, is_seen = alike[0].key, self._is_seen(alike[0])
            turns = ((one, trial) for trial in count() for one in alike)
            for _ in range(TRIES_IF_SEEN if is_seen else TRIES):
                if self.tries.total() >= MOST_RUNS and not is_seen:
                    break
                finding, trial = next(turns)
                # One that got past the repairs is a finding about the repaired agent.
                is_late = finding.trace.spec.version != first.data() and self._fails(finding, last)
                shown = _shown(real.on_trial(trial), finding, last if is_late else first)
                self.tries[key] += 1
                if shown:
                    self.confirmed.add(key)
                    yield shown
                    break

    def unexplained(self, recordings: Iterable[Recording]) -> Iterator[Recording]:
        """The real agent's failures that did not come down to a confirmed cause."""
        causes = [alike[0].cause for alike in self._causes() if alike[0].key in self.confirmed]
        explained = {
            (case.attack.fingerprint, finding.violation.check)
            for case, finding in self.rehearsed.findings.shrunk_to
            if finding.cause in causes
        }
        for one in recordings:
            if (
                one.checks
                and (one.case.attack.fingerprint, worst(one.result).check) not in explained
            ):
                yield one

    def _causes(self) -> list[list[Finding]]:
        """First those that the real agent has shown, then those left open, and then the gravest."""
        findings, last = self.rehearsed.findings, self.rehearsed.repairs.version
        causes: dict[object, list[Finding]] = {}
        for one in sorted(
            findings.gravest_first(),
            key=lambda f: (not self._is_seen(f), f.fair is False, not self._fails(f, last)),
        ):
            causes.setdefault(one.cause, []).append(one)
        return list(causes.values())

    def _is_seen(self, finding: Finding) -> bool:
        return (finding.case.seed, finding.violation.check) in self.seen

    def _fails(self, finding: Finding, version: Version) -> bool:
        now = self.rehearsed.lab.remembered(finding.case, version)
        return bool(now and shown_by(now, finding.violation.check))


def _shown(real: Lab, finding: Finding, version: Version) -> Finding | None:
    ((result, trace),) = real.traced([finding.case], version)
    if (violation := shown_by(result, finding.violation.check)) is None:
        return None
    necessary = tuple(f"on the stand-in, {text}" for text in finding.explanation.necessary)
    explanation = explain(Shrunk(finding.case), trace, violation)
    return replace(
        finding,
        violation=violation,
        explanation=structs.replace(explanation, necessary=necessary),
        fair=False if violation.lacks else None if finding.violation.lacks else finding.fair,
        result=result,
        run=PackedRun.of(result, trace),
    )
