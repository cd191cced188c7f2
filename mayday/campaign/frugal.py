"""A campaign whose runs vary or cost money: it mends as it finds, and saves for the final score."""

from collections.abc import Callable

from msgspec.structs import replace

from mayday.analysis.explain import worst
from mayday.analysis.finding import Finding
from mayday.analysis.lab import Case, Lab
from mayday.campaign.campaign import Campaign
from mayday.campaign.paired_acceptance import PairedAcceptance
from mayday.campaign.plan import Plan
from mayday.core.calls import Row
from mayday.core.errors import InputError, Paused
from mayday.core.spend import Spend
from mayday.core.verdict import Result
from mayday.llm.trouble import OverBudget
from mayday.memory.store import Store
from mayday.report.records import CampaignRecord
from mayday.report.runs import failures
from mayday.report.spending import dollars

MARGIN = 1.25
"""A repaired run may be longer than those measured so far."""
_COMPARED = 6


def varies(lab: Lab, plan: Plan) -> bool:
    """Whether the agent does something else when it meets a few instances for a second time."""
    attacks = plan.attacks[:: -(-len(plan.attacks) // _COMPARED)]
    cases = [Case(attack.data, plan.seed + place) for place, attack in enumerate(attacks)]
    one, other = (lab.on_trial(trial).results(cases, plan.base) for trial in (1, 2))
    return any(a.digest != b.digest for a, b in zip(one, other, strict=True))


class FrugalCampaign(Campaign):
    _judging = PairedAcceptance

    def __init__(self, plan: Plan, lab: Lab, store: Store, say: Callable[[str], None]) -> None:
        super().__init__(plan, lab, store, say)
        self._board = lab.pool.models
        self._scoring_runs = plan.scoring_runs(len(self._training.attacks), self._holdout.size)
        self._most_runs = plan.most_runs(self._scoring_runs, bool(self._board.meter.budget))
        self._stopped = ""
        self._scoring = False
        if self._most_runs is not None and self._most_runs < self._scoring_runs:
            raise InputError(f"--max-runs: the final scoring alone takes {self._scoring_runs} runs")

    def run(self) -> CampaignRecord:
        pool = self._lab.pool
        before, pool.permit = pool.permit, self._permit
        try:
            self._reserve_scoring()
            return super().run()
        except Paused as error:
            sealed = "It was not scored." if self._scoring else "The sealed set was not opened."
            raise Paused(
                f"{error}. {sealed} {dollars(self._board.meter.spent.usd)} was spent, and the "
                f"regressions are in {self._folder}. Go on with --with {self._repairs.path}"
            ) from None
        finally:
            pool.permit, self._board.meter.kept_back = before, Spend

    def _reserve_scoring(self) -> None:
        """One run shows what a run costs. Then the scoring is provided for, before all else."""
        meter = self._board.meter
        if not meter.budget:
            return
        try:
            self._lab.results(self._training.clean(1, 1), self._first.data())
        except OverBudget:
            raise InputError(
                f"the budget of {meter.budget} does not cover one run, with the worst that each "
                "call could cost; raise it, or lower --max-tokens"
            ) from None
        needed = meter.spent + self._scoring_cost()
        if not meter.budget.holds(needed):
            raise InputError(
                f"the budget of {meter.budget} does not cover the final scoring, whose "
                f"{self._scoring_runs} runs need about {needed.tokens:,} tokens, cost "
                f"{dollars(needed.usd)}; one run was made to measure that"
            )
        meter.kept_back = self._scoring_cost

    def _scoring_cost(self) -> Spend:
        board, runs = self._board, self._scoring_runs + 2 * len(self._findings.by_key)
        typical = board.typical_run() or Spend()
        return (
            typical.times(runs * MARGIN) + board.meter.dearest
            if board.model
            else typical.times(runs)
        )

    def _permit(self, runs: int) -> None:
        stop = self._board.stop
        if stop and not (self._scoring and isinstance(stop, OverBudget)):
            raise stop
        if self._most_runs is not None and runs and not self._scoring:
            # Both versions meet each regression, and these runs may lead to one more.
            kept = self._scoring_runs + 2 * (len(self._findings.by_key) + 1)
            if self._lab.pool.runs + runs + kept > self._most_runs:
                raise OverBudget(f"the limit of {self._most_runs} runs")

    def _is_late(self) -> bool:
        return bool(self._stopped) or super()._is_late()

    def _round(self, number: int) -> None:
        try:
            self._attack_and_mend(number)
        except OverBudget as error:
            limit = f"the budget of {self._board.meter.budget}" if self._board.stop else error
            self._stopped = f"Repair stopped early, to leave room for the scoring within {limit}."
            self._say(self._stopped)

    def _attack_and_mend(self, number: int) -> None:
        training, lab, repairs = self._training, self._lab, self._repairs
        cases = [case for a in training.attacks for case in training.fresh(a.data, number, 1)]
        written = len(cases)
        cases += [*training.clean(number, 2), *self._proposed(number)]
        results = lab.results(cases, repairs.version.data())
        if number == 1:
            made = zip(cases[:written], results, strict=False)
            self._lessons.attacked((c.attack, r) for c, r in made if not r.cut_off)
        failed = [(c, r) for c, r in zip(cases, results, strict=True) if r.violations]
        self._say(f"Round {number}: {failures(results)}")
        # A failure is shrunk only when its turn comes, and if no repair has mended it by then.
        for case in self._surest_first(failed):
            if self._is_late():
                return
            if finding := self._examined(case):
                self._acceptance.regressions = self._findings.regressions()
                repairs.mend(finding)
        self._mend()
        if self._plan.episodes:
            self._hunt()
            self._mend()

    def _examined(self, case: Case) -> Finding | None:
        """A failure that comes twice is not shrunk to one that comes by chance."""
        lab, version = self._lab, self._repairs.version.data()
        (result,) = lab.results([case], version)
        if not result.violations:
            return None

        def fails(attack: Row, trial: int) -> bool:
            (made,) = lab.on_trial(trial).results([Case(attack, case.seed)], version)
            return any(violation.check == worst(result).check for violation in made.violations)

        def allows(attack: Row) -> bool:
            return not fails(case.attack, 1) or not fails(attack, 0) or fails(attack, 1)

        found = self._findings.examine(case, result, version, allows)
        return found and self._findings.by_key[found.key]

    def _surest_first(self, failed: list[tuple[Case, Result]]) -> list[Case]:
        """A failure that comes again goes first: to show a rare one gone takes many runs."""
        cases = [case for case, _ in failed]
        again = self._lab.on_trial(1).results(cases, self._repairs.version.data())
        ranks = [
            (all(v.check != worst(first).check for v in second.violations), not first.harmed)
            for (_, first), second in zip(failed, again, strict=True)
        ]
        return [cases[place] for place in sorted(range(len(cases)), key=ranks.__getitem__)]

    def _scored(self, rounds: int) -> CampaignRecord:
        self._scoring, self._board.meter.kept_back = True, Spend
        if isinstance(self._board.stop, OverBudget):
            self._board.stop = None
        record = super()._scored(rounds)
        short = " The budget ran out during the scoring." if self._board.stop else ""
        stopped = (self._stopped + short).strip()
        return replace(record, stopped=stopped, typical_run=self._board.typical_run())
