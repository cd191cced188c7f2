"""A lab whose runs are the stand-in's, and the instances that it can be given."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from msgspec.structs import replace

from mayday.agents.stand_in.following import REHEARSAL
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.campaign.rehearsal.repertoire import BOOKS, Repertoire
from mayday.campaign.training import Training
from mayday.core.calls import Row
from mayday.core.trace import RunSpec
from mayday.core.world import World
from mayday.hunt.books import Mix
from mayday.hunt.search import PlannedRun, Search
from mayday.interventions.version import Version
from mayday.runner.pool import Pool
from mayday.runner.switchboard import Switchboard
from mayday.runner.wire import Keep, Outcome


@dataclass
class FreeRuns:
    """The real lab's pool as a rehearsal sees it: with no model, and a count of its own."""

    real: Lab
    runs: int = 0
    is_running: bool = field(default=False, init=False)

    @property
    def models(self) -> Switchboard:
        return Switchboard()

    def run(
        self, specs: Sequence[RunSpec], keep: Keep = "none", hidden: bool = False
    ) -> list[Outcome]:
        self.runs, self.is_running = self.runs + len(specs), True
        try:
            return self.real.pool.run(specs, keep, hidden)
        finally:
            self.is_running = False


class StandInLab(Lab):
    def __init__(self, free: FreeRuns, repertoire: Repertoire) -> None:
        real = free.real
        self._real, self._repertoire = real, repertoire
        self.books, self.world_target = real.books, real.world_target
        self.pool = cast(Pool, free)
        self.agent, self.agent_hash = REHEARSAL, ""
        self.trial, self._hidden, self.known = 0, False, OrderedDict()
        self._described = real._described

    def spec(self, case: Case, version: Version | None) -> RunSpec:
        return replace(super().spec(case, version), stand_in=self._repertoire.brief(case))

    def __getstate__(self) -> dict[str, Any]:
        """A checkpoint cannot hold a user's world, so it is taken from the real lab again."""
        return {name: value for name, value in vars(self).items() if name != "_described"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _described=state["_real"]._described)


class StandInTraining(Training):
    """The campaign's training, kept to the instances that the stand-in can play."""

    def __init__(self, real: Training, repertoire: Repertoire) -> None:
        self._real, self._repertoire = real, repertoire
        self._recorded = repertoire.instances
        seen = {case.attack.task for case in self._recorded}
        listed = repertoire.lab.world.tasks
        self.tasks = [t for t in real.tasks if t.id in seen or listed[t.id].calls is not None]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_real":  # as asked by pickle, before it is set
            raise AttributeError(name)
        return getattr(self._real, name)

    def fresh(self, attack: Attack, purpose: object, count: int) -> list[Case]:
        """Recorded instances take the place of those that cannot be played, so it may be fewer."""
        drawn, can_play = super().fresh(attack, purpose, count), self._repertoire.can_play
        if len(cases := list(filter(can_play, drawn))) == len(drawn):
            return cases
        cases += [one for one in self._on_recorded(attack) if one not in cases]
        # Good writes are learned from the answer key, which needs no agent.
        return [*cases, *drawn][:count] if purpose == "probe" else cases[:count]

    def generated(self, cases: Sequence[Case], valid: bool = False) -> list[Case]:
        return list(filter(self._repertoire.can_play, super().generated(cases, valid)))

    def _on_recorded(self, attack: Attack) -> list[Case]:
        """On its own books, or on any if it is no more than faults that name no row."""
        tasks = {task.id for task in self._tasks_for(attack)} if self.tasks else {""}
        recorded = [one for one in self._recorded if one.attack.task in tasks]

        def placed(one: Case, *parts: str) -> Case:
            return Case(attack.changed(**one.attack.only(*parts).data), one.seed)

        is_same = self._repertoire.is_same_instance
        same = [case for one in recorded if is_same(case := placed(one, "task"), one)]
        is_aimed = any(fault.keys() - {"kind", "tool"} for fault in attack.faults)
        if same or is_aimed or not attack.faults or attack.only("vary", "setup").data:
            return same
        cases = [case for one in recorded if self.allows((case := placed(one, *BOOKS)).attack)]
        self.note(*(case.attack for case in cases))
        return cases


class RecordedSearch(Search):
    """Hunts on the recorded instances in turn, where the stand-in can play no other books."""

    def __init__(self, world: World, seed: int, training: Training, on: Sequence[Case]) -> None:
        self._instances, self._taken = on, 0
        super().__init__(world, seed, allows=training.allows)

    def _clean_run(self, mix: Mix, setup: Row) -> PlannedRun:
        case = self._instances[self._taken % len(self._instances)]
        self._taken += 1
        attack = case.attack.changed(id="a hunted run", family="hunted")
        return PlannedRun(Case(attack, case.seed), is_clean=True)
