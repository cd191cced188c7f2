"""What the user asks of a campaign."""

from dataclasses import dataclass, field
from pathlib import Path

from mayday.attack.loader import Attack
from mayday.core.calls import Row
from mayday.interventions.version import Version
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD

USUAL_RUNS = 500
RUNS_PER_ATTACK = 40
RUNS_FOR_A_REPAIR = 220
FIRST_DOUBLINGS, MOST_DOUBLINGS = 4, 7
MOST_TASKS = 200


@dataclass(frozen=True)
class Sizes:
    """How many instances each version meets: of each attack, and of clean work in all."""

    training: int
    clean: int
    gate: int
    sealed: int


_MANY = Sizes(training=4, clean=40, gate=2, sealed=5)
_FEW = Sizes(training=1, clean=8, gate=1, sealed=1)


def subject_of(agent_name: str, model: str) -> str:
    """Whom memory's lessons are about. What holds for one model says little of another."""
    return f"{agent_name} on {model}" if model else agent_name


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent_name: str
    agent_label: str
    attacks: list[Attack]
    holdout: Path | None
    """With none, the attacks are split by family."""
    holdout_is_bundled: bool = False
    base: Version | None = None
    """The version to start from."""
    seed: int = 0
    rounds: int | None = None
    episodes: int = 0
    """The most runs that each round hunts for."""
    deepens: bool = False
    """Whether there is time for far more than that, and for more with each round."""
    hours: float | None = None
    may_hold: float = DEFAULT_MAY_HOLD
    """The share of good work that a rule may hold for a person."""
    reserve: bool = True
    leave_out: str | None = None
    """A training family to score on, in place of the sealed set."""
    out: Path | None = None
    model: str = ""
    trials: int = 1
    varies: bool = False
    """Whether runs differ or cost money, so that they are few and are compared in pairs."""
    rehearses: bool = False
    """Whether failures are hunted and repaired on a stand-in, and only confirmed with the agent."""
    max_runs: int | None = None
    options: Row = field(default_factory=dict)
    """What was typed, which `--resume` takes up again."""

    @property
    def subject(self) -> str:
        return subject_of(self.agent_name, self.model)

    @property
    def sizes(self) -> Sizes:
        return _FEW if self.varies else _MANY

    @property
    def tasks_watched(self) -> int:
        """The most tasks of one side whose clean work is run."""
        return self.sizes.clean if self.varies else MOST_TASKS

    @property
    def hunts_long(self) -> bool:
        return self.deepens and not self.varies

    def episodes_in(self, round_: int) -> int:
        doublings = min(FIRST_DOUBLINGS + round_ - 1, MOST_DOUBLINGS)
        return self.episodes << (doublings if self.hunts_long else 0)

    def scoring_runs(self, attacks: int, sealed: int) -> int:
        sizes = self.sizes
        versions = 2 if self.varies or self.leave_out is not None else 4
        on_sealed = versions * sealed * sizes.sealed * self.trials
        return 2 * (attacks * sizes.training + sizes.clean) + on_sealed

    def most_runs(self, scoring: int, has_budget: bool) -> int | None:
        """With no other limit, a campaign that may cost money has one all the same."""
        if self.max_runs is not None or not self.varies or has_budget or self.hours is not None:
            return self.max_runs
        return max(USUAL_RUNS, RUNS_PER_ATTACK * len(self.attacks), scoring + RUNS_FOR_A_REPAIR)
