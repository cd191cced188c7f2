"""A campaign whose runs vary or cost money: it mends as it finds, and saves for the final score."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from mayday.analysis.explain import worst
from mayday.analysis.finding import Finding
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.campaign.campaign import Campaign
from mayday.campaign.paired_acceptance import PairedAcceptance
from mayday.campaign.plan import Plan
from mayday.campaign.resume.earlier import Earlier
from mayday.campaign.rounds import Rounds
from mayday.core.errors import InputError, Paused
from mayday.core.events import Notice
from mayday.core.spend import Spend
from mayday.core.verdict import Result
from mayday.llm.trouble import OverBudget
from mayday.memory.store import Store
from mayday.report.records import CampaignRecord
from mayday.report.spending import dollars
from mayday.runner.events import BatchAsked, BatchEnded

MARGIN = 1.25
"""A repaired run may be longer than those measured so far."""
_COMPARED = 6


def varies(lab: Lab, plan: Plan) -> bool:
    """Whether the agent does something else when it meets a few instances for a second time."""
    attacks = plan.attacks[:: -(-len(plan.attacks) // _COMPARED)]
    cases = [Case(attack, plan.seed + place) for place, attack in enumerate(attacks)]
    one, other = (lab.on_trial(trial).results(cases, plan.base) for trial in (1, 2))
    return any(a.digest != b.digest for a, b in zip(one, other, strict=True))


class FrugalRounds(Rounds):
    def step(self) -> None:
        with self._within_limits():
            super().step()

    @contextmanager
    def _within_limits(self, work: str = "Repair") -> Iterator[None]:
        try:
            yield
        except OverBudget as error:
            board, course = self.lab.pool.models, self.course
            limit = f"the budget of {board.meter.budget}" if board.stop else error
            course.open_hunt = None
            course.stopped = f"{work} stopped early, to leave room for the scoring within {limit}."
            self.tell(Notice(course.stopped))

    def _attack(self, number: int) -> None:
        cases, results = self._attacked(number, 1)
        failed = [(c, r) for c, r in zip(cases, results, strict=True) if r.violations]
        # A failure is shrunk only when its turn comes, and if no repair has mended it by then.
        for case in self._surest_first(failed):
            if self.is_late():
                return
            if finding := self._examined(case):
                self.acceptance.regressions = self.findings.regressions()
                self.repairs.mend(finding)

    def _examined(self, case: Case) -> Finding | None:
        """A failure that comes twice is not shrunk to one that comes by chance."""
        lab, version = self.lab, self.repairs.version
        (result,) = lab.results([case], version)
        if not result.violations:
            return None

        def fails(attack: Attack, trial: int) -> bool:
            (made,) = lab.on_trial(trial).results([Case(attack, case.seed)], version)
            return any(violation.check == worst(result).check for violation in made.violations)

        def allows(attack: Attack) -> bool:
            return not fails(case.attack, 1) or not fails(attack, 0) or fails(attack, 1)

        found = self.findings.examine(case, result, version, allows)
        return found and self.findings.by_key.get(found.key)

    def _surest_first(self, failed: list[tuple[Case, Result]]) -> list[Case]:
        """A failure that comes again goes first: to show a rare one gone takes many runs."""
        cases = [case for case, _ in failed]
        again = self.lab.on_trial(1).results(cases, self.repairs.version)
        ranks = [
            (all(v.check != worst(first).check for v in second.violations), not first.harmed)
            for (_, first), second in zip(failed, again, strict=True)
        ]
        return [cases[place] for place in sorted(range(len(cases)), key=ranks.__getitem__)]


class FrugalCampaign(Campaign):
    _judging = PairedAcceptance
    _playing: type[FrugalRounds] = FrugalRounds

    def __init__(self, plan: Plan, lab: Lab, store: Store, earlier: Earlier | None = None) -> None:
        super().__init__(plan, lab, store, earlier)
        self._board = lab.pool.models
        lab.pool.paid_agent = lab.agent  # free runs must not use up the limit
        self._scoring_runs = plan.scoring_runs(len(self._holdout.training), self._holdout.size)
        self._most_runs = plan.most_runs(self._scoring_runs, bool(self._board.meter.budget))
        if self._most_runs is not None and self._most_runs < self._scoring_runs:
            raise InputError(f"--max-runs: the final scoring alone takes {self._scoring_runs} runs")

    def run(self) -> CampaignRecord:
        try:
            with (
                self._events.on(BatchAsked, lambda asked: self._permit(asked.runs)),
                self._events.on(BatchEnded, lambda _: self._permit(0)),
            ):
                return super().run()
        except Paused as error:
            over = self._rounds.course.over
            sealed = "It was not scored." if over else "The sealed set was not opened."
            raise Paused(
                f"{error}. {sealed} {dollars(self._board.meter.spent.usd)} was spent"
            ) from None

    def _play(self) -> None:
        if not self._rounds.course.rounds:
            self._provide_for_scoring()
        with self._board.meter.keeping_back(self._scoring_cost):
            super()._play()

    def _provide_for_scoring(self) -> None:
        """One run shows what a run costs. Then the scoring is provided for, before all else."""
        meter, rounds = self._board.meter, self._rounds
        if not self._replay.turned("budgeted", lambda: bool(meter.budget)):
            return
        try:
            self._lab.results(rounds.training.clean(1, 1), rounds.repairs.versions[0])
        except OverBudget:
            raise InputError(
                f"the budget of {meter.budget} does not cover one run, with the worst that each "
                "call could cost; raise it, or lower --max-tokens"
            ) from None
        needed = meter.spent + self._scoring_cost()
        if not (self._replay.is_catching_up or meter.budget.holds(needed)):
            tokens = f"need about {needed.tokens:,} tokens, " if needed.tokens else ""
            raise InputError(
                f"the budget of {meter.budget} does not cover the final scoring, whose "
                f"{self._scoring_runs} runs {tokens}cost "
                f"{dollars(needed.usd)}; one run was made to measure that"
            )

    @property
    def _scoring_left(self) -> int:
        """The runs that the scoring will take. Both versions meet each regression."""
        return self._scoring_runs + 2 * len(self._rounds.findings.by_key)

    def _scoring_cost(self) -> Spend:
        board, runs = self._board, self._scoring_left
        if board.model:
            return (board.typical_run() or Spend()).times(runs * MARGIN) + board.meter.dearest
        # The two versions share the references of an instance.
        return Spend(usd=board.cost_per_run or 0.0).times(runs * (1 + board.references / 2))

    def _permit(self, runs: int) -> None:
        stop, most, course = self._board.stop, self._most_runs, self._rounds.course
        if stop and not (course.rounds or course.over):  # nothing has begun that it could end
            raise stop
        if stop and not isinstance(stop, OverBudget):
            raise stop
        if course.over or not course.rounds:
            return
        kept = self._scoring_left + 2  # these runs may lead to one more regression
        too_many = most is not None and runs > 0 and self._lab.pool.runs + runs + kept > most
        # A replay stops where the campaign did, whatever its limits are now.
        if self._replay.turned("spent", lambda: bool(stop) or too_many) or stop:
            raise stop or OverBudget(f"the limit of {most} runs" if too_many else "its limits")

    def _scored(self) -> CampaignRecord:
        if isinstance(self._board.stop, OverBudget):
            self._board.stop = None
        record = super()._scored()
        short = " The budget ran out during the scoring." if self._board.stop else ""
        stopped = (record.stopped + short).strip()
        return replace(record, stopped=stopped, typical_run=self._board.typical_run())
