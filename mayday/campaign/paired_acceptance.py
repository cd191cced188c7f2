"""Acceptance for an agent that varies: one lucky run shows nothing, and each run may cost money."""

from mayday.analysis.lab import Case
from mayday.campaign.acceptance import WORSE_ON_THE_GATE, Acceptance, Judgement
from mayday.campaign.fair import survivable
from mayday.campaign.paired import Undecided, chance, is_worse, paired, worse_cases
from mayday.core.verdict import Result
from mayday.interventions.version import Version
from mayday.repair.search import Standing, standing

LOOKS = (6, 12, 24)
"""The numbers of fresh instances at which the test may end."""
SIGNIFICANCE = 0.05 / len(LOOKS)
CLEAN_INSTANCES = 8
MOST_REAIMED = 6


class PairedAcceptance(Acceptance):
    takes_precautions = False
    """To show that one costs no work would take more runs than a repair does."""

    def judge(self, case: Case, check: str, current: Version, candidate: Version) -> Judgement:
        try:
            return self._judged(case, check, current, candidate)
        except Undecided:
            return Judgement(False, "too many runs were cut off to decide")

    def _judged(self, case: Case, check: str, current: Version, candidate: Version) -> Judgement:
        """The cheapest tests come first."""
        if self._persists(case, check, candidate, trials=2):
            return Judgement(False, "it does not fix the finding", [case])
        shown = self._fix(case, check, current, candidate)
        if not shown.accepted:
            return shown
        moved = self._reaimed(case, candidate)
        for other in moved[:: -(-len(moved) // MOST_REAIMED) or 1]:
            fails = self._persists(other, check, candidate, trials=3)
            if fails and survivable(self.lab, other) is not False:
                return Judgement(
                    False, "it fails when the faults are aimed at other calls", [other]
                )
        clean = self.training.clean("acceptance", CLEAN_INSTANCES)
        used = self._usage(clean, candidate)
        if worse := worse_cases(self.lab, clean, current, candidate):
            return Judgement(False, "it loses clean work", worse)
        if worse := worse_cases(self.lab, self.regressions, current, candidate):
            return Judgement(False, f"it breaks the regression {worse[0].attack.id}", worse)
        if self.gate_is_worse(current, candidate):
            return Judgement(False, WORSE_ON_THE_GATE)
        return Judgement(
            True, f"{shown.reason}, and passes regressions, clean work and the gate", usage=used
        )

    def _persists(self, case: Case, check: str, candidate: Version, trials: int) -> bool:
        runs = (self.lab.on_trial(n).results([case], candidate)[0] for n in range(trials))
        return all(_breaks(result, check) for result in runs)

    def _fix(self, case: Case, check: str, current: Version, candidate: Version) -> Judgement:
        """A sign test on fresh instances, which stops as soon as it is won or cannot be."""
        for size in LOOKS:
            fresh = self.training.fresh(case.attack, "fix", size)
            pairs = paired(self.lab, fresh, current, candidate)
            lost = [
                one
                for one, old, new in pairs
                if is_worse(new, old) or (_breaks(new, check) and not _breaks(old, check))
            ]
            wins = sum(
                _breaks(old, check)
                and not _breaks(new, check)
                and standing(new) != Standing.UNTESTED
                and one not in lost
                for one, old, new in pairs
            )
            p = chance(wins, len(lost))
            tally = f"{wins} and loses {len(lost)} of {len(pairs)} paired runs (p = {p:.3f})"
            if p <= SIGNIFICANCE:
                return Judgement(True, f"it mends {tally}")
            unfixed = [one for one, _, new in pairs if _breaks(new, check)]
            if wins <= len(lost) and (unfixed or lost or size > LOOKS[0]):
                break
        return Judgement(False, f"no gain is shown: it mends {tally}", unfixed or lost)


def _breaks(result: Result, check: str) -> bool:
    return any(violation.check == check for violation in result.violations)
