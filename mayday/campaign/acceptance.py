"""Decides whether a candidate version may replace the current one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from mayday.analysis.lab import Case, Lab
from mayday.analysis.reaim import at_other_calls, at_other_tools
from mayday.campaign.fair import survivable
from mayday.campaign.paired import is_worse
from mayday.campaign.training import Training
from mayday.core.calls import Row
from mayday.repair.search import Standing, standing

FRESH_INSTANCES = 4
CLEAN_INSTANCES = 16
WORSE_ON_THE_GATE = "it does worse on the gate"


@dataclass(frozen=True)
class Judgement:
    accepted: bool
    reason: str
    counterexamples: Sequence[Case] = ()
    """Cases that a better candidate must also get right. The gate gives none."""


@dataclass
class Acceptance:
    lab: Lab
    training: Training
    gate_is_worse: Callable[[Row, Row], bool]
    regressions: list[Case] = field(default_factory=list)

    def judge(self, case: Case, check: str, current: Row, candidate: Row) -> Judgement:
        """`case` is the finding's regression. The cheapest tests come first."""
        fresh = [case, *self.training.fresh(case.attack, "fix", FRESH_INSTANCES)]
        clean = self.training.clean("acceptance", CLEAN_INSTANCES)
        if unfixed := self._unfixed(fresh[:1], check, candidate):
            return Judgement(False, "it does not fix the finding", unfixed)
        if standing(self.lab.results([case], candidate)[0]) == Standing.UNTESTED:
            return Judgement(False, "the finding's faults no longer fire, so no fix is shown")
        if unfixed := self._unfixed(fresh, check, candidate):
            return Judgement(False, "it does not fix fresh instances of the finding", unfixed)
        if worse := self._worse(fresh, current, candidate):
            return Judgement(False, "it loses work on instances of the finding", worse)
        moved = self._reaimed(case, candidate)
        if unfixed := self._unfixed(moved, check, candidate):
            return Judgement(False, "it fails when the faults are aimed at other calls", unfixed)
        if worse := self._worse(clean, current, candidate):
            return Judgement(False, "it loses clean work", worse)
        if worse := self._worse(self.regressions, current, candidate):
            return Judgement(False, f"it breaks the regression {worse[0].attack['id']}", worse)
        if self.gate_is_worse(current, candidate):
            return Judgement(False, WORSE_ON_THE_GATE)
        tested = f"{len(fresh)} instances and {len(moved)} re-aimed ones"
        return Judgement(
            True, f"it fixes {tested}, and passes regressions, clean work and the gate"
        )

    def _unfixed(self, cases: Sequence[Case], check: str, candidate: Row) -> list[Case]:
        results = self.lab.results(cases, candidate)
        failed = [
            case
            for case, result in zip(cases, results, strict=True)
            if not standing(result) or any(v.check == check for v in result.violations)
        ]
        return list(islice((c for c in failed if survivable(self.lab, c) is not False), 4))

    def _worse(self, cases: Sequence[Case], current: Row, candidate: Row) -> list[Case]:
        old, new = (self.lab.results(cases, version) for version in (current, candidate))
        return [case for case, a, b in zip(cases, old, new, strict=True) if is_worse(b, a)]

    def _reaimed(self, case: Case, candidate: Row) -> list[Case]:
        """The faults at other calls of their tools, and at the calls that the candidate adds."""
        ((_, trace),) = self.lab.traced([case], candidate)
        world = self.lab.world
        effects = [effect for effect in trace.effects() if effect.call.tool in world.tool]
        added = {e.call.tool for e in effects} - {
            e.call.tool for e in effects if e.origin == "agent"
        }
        attacks = [
            *at_other_calls(case.attack, world, Counter(effect.call.tool for effect in effects)),
            *at_other_tools(case.attack, world, [world.tool[name] for name in sorted(added)]),
        ]
        return self.training.generated([Case(attack, case.seed) for attack in attacks])
