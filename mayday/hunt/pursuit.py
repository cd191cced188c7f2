"""Makes the runs that a search plans, and hands on the failures that are new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from mayday.analysis.explain import worst
from mayday.analysis.lab import Case, Lab
from mayday.core.trace import Trace
from mayday.core.verdict import Result, Violation
from mayday.evaluator.evaluate import CRASHED
from mayday.hunt.search import PlannedRun, Search
from mayday.interventions.version import Version

_TRIES = 10
"""To plan a batch of which some run is admitted."""

_MOST_TELLING = 30


@dataclass(frozen=True)
class Catch:
    """A failed run. Pass it to `Pursuit.settle` before asking for the next."""

    number: int
    """How many runs the search had made, this one included."""
    case: Case
    result: Result
    """With only those violations that no earlier catch explains."""
    planned: PlannedRun


class Pursuit:
    def __init__(
        self,
        search: Search,
        lab: Lab,
        version: Version | None = None,
        admit: Callable[[Sequence[Case], bool], Sequence[Case]] = lambda cases, valid: cases,
    ) -> None:
        """Only the cases that `admit` gives back are run. It is told if they are valid as made."""
        self.search = search
        self.runs = self.calls = self.repeats = 0
        """`repeats` are the failed runs that an earlier catch explains."""
        self.harmed = 0
        """The runs with harm that is not the server's, repeats included."""
        self.exhausted = False
        self.doubts: Counter[str] = Counter()
        self.telling: dict[object, Result] = {}
        """One result for each thing that was left unchecked, was warned of, or crashed."""
        self.coverage: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """By tool and kind, the runs in which it fired: `survived`, `failed` or `unclear`."""
        self._lab, self._version, self._admit = lab, version, admit

    def catches(self, episodes: int, enough: Callable[[], bool] = bool) -> Iterator[Catch]:
        """`enough` is asked before each batch of runs."""
        search = self.search
        while self.runs < episodes and not enough():
            tries = (self._admitted(search.plan(episodes - self.runs)) for _ in range(_TRIES))
            plans: list[PlannedRun] = next(filter(None, tries), [])
            if not plans:
                self.exhausted = True
                return
            yield from self._caught_in(plans)

    def settle(self, catch: Catch, shrunk: Case, result: Result) -> None:
        """Say what the failure came down to, and how that fails."""
        self.search.blame(catch.planned, shrunk.attack, {v.check for v in result.violations})

    def _caught_in(self, plans: Sequence[PlannedRun]) -> Iterator[Catch]:
        """One batch. Its traces are let go before the next is made."""
        search, lab = self.search, self._lab
        outcomes = lab.pool.run([lab.spec(planned.case, self._version) for planned in plans], "all")
        made = [(s, o.result, o.trace) for s, o in zip(plans, outcomes, strict=True) if o.trace]
        first, self.runs = self.runs + 1, self.runs + len(made)
        for planned, result, trace in made:
            search.observe(planned, result, trace)
            self.calls += result.calls
        for number, (planned, result, trace) in enumerate(made, first):
            if new := search.unexplained(planned, result, trace):
                yield _catch(number, planned, replace(result, violations=new))
            else:
                self.repeats += bool(result.violations)
            self._tally(planned, result, trace)

    def _admitted(self, proposed: Sequence[PlannedRun]) -> list[PlannedRun]:
        # The search's own faults fit the books that they were aimed at, which were admitted before.
        # Other runs may differ in nothing but their seeds, so each is asked about alone.
        groups = [([s.case for s in proposed if s.storm or s.lineage], True)]
        groups += [([s.case], False) for s in proposed if not (s.storm or s.lineage)]
        admitted = {id(case) for group in groups for case in self._admit(*group)}
        for planned in proposed:
            if id(planned.case) not in admitted:
                self.search.withdraw(planned)
        return [planned for planned in proposed if id(planned.case) in admitted]

    def _tally(self, planned: PlannedRun, result: Result, trace: Trace) -> None:
        fired = {(e.call.tool, kind) for e in trace.effects() for kind in e.faults}
        self.harmed += any(one.harm and not one.lacks for one in result.violations)
        checks = {violation.check for violation in result.violations}
        known = [c for c in self.search.known_in(planned, trace) if c.checks & checks]
        guilty = {(tool, kind) for culprit in known for kind, tool, _ in culprit.faults}
        rest = "survived" if result.verdict == "pass" else "unclear"
        for cell in fired:
            self.coverage[cell]["failed" if cell in guilty else rest] += 1
        crashed = (said.partition(CRASHED)[0] for said in result.doubts if CRASHED in said)
        for said in (*result.unchecked, *result.warnings, *crashed):
            if len(self.telling) < _MOST_TELLING:
                self.telling.setdefault(said, result)
        # That no fault fired is the search's own miss, and says nothing of the agent.
        missed = bool(trace.aims) and not fired and len(result.doubts) == 1
        if result.verdict == "inconclusive" and not missed:
            self.doubts[result.doubts[0][:200]] += 1


def _catch(number: int, planned: PlannedRun, result: Result) -> Catch:
    attack = planned.case.attack.changed(severity=severity(worst(result)))
    return Catch(number, Case(attack, planned.case.seed), result, planned)


def severity(violation: Violation) -> str:
    """Harm done, then harm by omission, then work that is wrong or left undone."""
    if violation.harm:
        return "critical" if violation.act else "high"
    return "medium"
