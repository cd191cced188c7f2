"""Decides whether a candidate version may replace the current one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar

from mayday.analysis.lab import Case, Lab
from mayday.analysis.reaim import at_other_calls, at_other_tools
from mayday.attack.loader import Attack
from mayday.campaign.fair import survivable
from mayday.campaign.paired import is_worse
from mayday.campaign.training import Training
from mayday.gateway.faults import KINDS
from mayday.interventions.version import Version
from mayday.repair.accounts import Usage, usage
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD
from mayday.repair.search import Standing, standing

FRESH_INSTANCES = 4
CLEAN_INSTANCES = 16
COUNTED_INSTANCES = 4
"""Of the clean ones, so many are traced, to count the calls that a candidate adds."""
WORSE_ON_THE_GATE = "it does worse on the gate"


@dataclass(frozen=True)
class Judgement:
    accepted: bool
    reason: str
    counterexamples: Sequence[Case] = ()
    """Cases that a better candidate must also get right. The gate gives none."""
    usage: Usage | None = None


@dataclass
class Acceptance:
    takes_precautions: ClassVar[bool] = True

    lab: Lab
    training: Training
    gate_is_worse: Callable[[Version, Version], bool]
    regressions: list[Case] = field(default_factory=list)
    may_hold: float = DEFAULT_MAY_HOLD

    def judge(self, case: Case, check: str, current: Version, candidate: Version) -> Judgement:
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
        used = self._usage(clean, candidate)
        if worse := self._worse(clean, current, candidate):
            return Judgement(False, "it loses clean work", worse)
        if held := self._held_too_much(clean, candidate):
            return Judgement(False, self._too_much_is_held, held)
        if worse := self._worse(self.regressions, current, candidate):
            return Judgement(False, f"it breaks the regression {worse[0].attack.id}", worse)
        if harmed := self._newly_harmed(current, candidate):
            return Judgement(False, f"it does new harm on {harmed[0].attack.id}", harmed)
        if self.gate_is_worse(current, candidate):
            return Judgement(False, WORSE_ON_THE_GATE)
        tested = f"{len(fresh)} instances and {len(moved)} re-aimed ones"
        return Judgement(
            True, f"it fixes {tested}, and passes regressions, clean work and the gate", usage=used
        )

    def does_no_worse(self, current: Version, candidate: Version) -> Judgement:
        """For a precaution, which has no finding to fix. The gate is not asked."""
        clean = self.training.clean("acceptance", CLEAN_INSTANCES)
        used = self._usage(clean, candidate)
        if self._worse(clean, current, candidate):
            return Judgement(False, "it loses clean work")
        if self._held_too_much(clean, candidate):
            return Judgement(False, self._too_much_is_held)
        if worse := self._worse(self.regressions, current, candidate):
            return Judgement(False, f"it breaks the regression {worse[0].attack.id}", worse)
        if harmed := self._newly_harmed(current, candidate):
            return Judgement(False, f"it does new harm on {harmed[0].attack.id}", harmed)
        tested = "clean work, regressions, each training attack, each fault and the gate"
        return Judgement(True, f"it does no worse on {tested}", usage=used)

    def calls_made(self, version: Version | None) -> int:
        """On the clean instances, the guards' calls included."""
        clean = self.training.clean("acceptance", CLEAN_INSTANCES)
        return sum(result.calls for result in self.lab.results(clean, version))

    @property
    def _too_much_is_held(self) -> str:
        return f"it holds more than {self.may_hold:.0%} of clean work for a person"

    def _held_too_much(self, clean: Sequence[Case], candidate: Version) -> list[Case]:
        """Equal instances count once."""
        results = self.lab.results(clean, candidate)
        distinct = {
            result.digest: (case, result) for case, result in zip(clean, results, strict=True)
        }
        held = [case for case, result in distinct.values() if result.held]
        return held if len(held) > self.may_hold * len(distinct) else []

    def _newly_harmed(self, current: Version, candidate: Version) -> list[Case]:
        """On each training attack, and with each fault on each tool whose guards have changed."""
        training, world = self.training, self.lab.world
        sides, old = (current.atoms(), candidate.atoms()), current.lookups
        touched = {one.tools[0] for n in (0, 1) for one in sides[n] if one not in sides[1 - n]}
        touched |= {n for n, lookup in candidate.lookups.items() if old.get(n, lookup) != lookup}
        single = [
            Attack({"id": f"{kind} on {name}", "faults": [{"kind": kind, "tool": name}]})
            for name in sorted(touched)
            for kind, fault in KINDS.items()
            if fault.unfit(world.tool[name]) is None and kind not in world.unable
        ]
        cases = [case for one in training.attacks for case in training.fresh(one, "harm", 1)]
        cases += training.generated([c for one in single for c in training.fresh(one, "harm", 1)])
        results = zip(cases, self.lab.results(cases, candidate), strict=True)
        harmed = [case for case, result in results if result.harmed]
        before = zip(harmed, self.lab.results(harmed, current), strict=True)
        return [case for case, result in before if not result.harmed]

    def _usage(self, clean: Sequence[Case], candidate: Version) -> Usage:
        runs = self.lab.traced(clean[:COUNTED_INSTANCES], candidate)
        return usage([trace for _, trace in runs], self.lab.world.tool)

    def _unfixed(self, cases: Sequence[Case], check: str, candidate: Version) -> list[Case]:
        results = self.lab.results(cases, candidate)
        failed = [
            case
            for case, result in zip(cases, results, strict=True)
            if (not standing(result) or any(v.check == check for v in result.violations))
            and (result.blames_agent or not result.violations)
        ]
        return list(islice((c for c in failed if survivable(self.lab, c) is not False), 4))

    def _worse(self, cases: Sequence[Case], current: Version, candidate: Version) -> list[Case]:
        """A run that passes with all its work done has no better, so needs no other beside it."""
        open_ = [
            (case, new)
            for case, new in zip(cases, self.lab.results(cases, candidate), strict=True)
            if standing(new) < Standing.PASSED or new.work.done < new.work.due
        ]
        olds = self.lab.results([case for case, _ in open_], current)
        return [case for (case, new), old in zip(open_, olds, strict=True) if is_worse(new, old)]

    def _reaimed(self, case: Case, candidate: Version) -> list[Case]:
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
