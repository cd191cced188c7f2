"""Decides which run comes next. It is a function of its seed and of what it has been shown."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from mayday.analysis.lab import Case
from mayday.attack.instance import open_books
from mayday.attack.loader import Attack
from mayday.core.calls import Row
from mayday.core.seeds import content_hash, stream
from mayday.core.stock import slimmed_start
from mayday.core.trace import Trace
from mayday.core.verdict import Result, Violation
from mayday.core.world import World
from mayday.gateway.faults import beyond_limit, fault_from
from mayday.hunt import books, races
from mayday.hunt.books import Mix, Mixer
from mayday.hunt.culprits import Culprit
from mayday.hunt.menu import faults_for
from mayday.hunt.sites import Path
from mayday.hunt.storm import CleanRun, Storm, Storms
from mayday.hunt.sweep import Lineage, Sweep
from mayday.hunt.talks import turn_faults
from mayday.hunt.task_order import TaskOrder

MOST_PROBES = 20
OPENING_RUNS = 150
"""For so long, a version's runs go to breadth. Afterwards most go to the systematic search."""
_REMEMBERED = 20_000
"""Storms, so as not to repeat one; and call sites."""
_MOST_CULPRITS = _MOST_TALKS = 200
_PLAIN_ROWS = 1
"""A shrunk attack keeps the row that its fault is aimed at, however plain."""
_PARTS = ("task", "vary", "setup", "faults", "expect", "assert")
_PATIENCE = 30
"""After so many plans in a row that were run before, there is taken to be nothing left."""


@dataclass(frozen=True)
class PlannedRun:
    """A planned run, and what is to learn from it."""

    case: Case
    mix: Mix = field(default_factory=dict)
    is_clean: bool = False
    storm: tuple[Storm, CleanRun] | None = None
    lineage: Lineage | None = None


def _anything(attack: Attack) -> bool:
    return True


class Search:
    """Apart from its world and `allows`, it holds a bounded amount of plain data."""

    def __init__(
        self,
        world: World,
        seed: int,
        leads: Sequence[Case] = (),
        allows: Callable[[Attack], bool] = _anything,
    ) -> None:
        """`leads` broke this agent or a related one. No attack is planned that `allows` refuses."""
        self._world, self._allows, self._rng = world, allows, stream(seed, "hunt")
        self._base: Row = {} if world.mutations else world.clean_setup
        instance = open_books({"setup": self._base}, 0, world)
        with closing(instance.books):
            colleagues = instance.intrude is not None
        self._menu = {
            tool.name: [
                f
                for f in faults_for(tool, colleagues, world.tools)
                if f["kind"] not in world.unable
            ]
            for tool in world.tools
        }
        self._leads = deque(lead for lead in leads if allows(lead.attack))
        self._task_order = TaskOrder(world, stream(seed, "tasks"))
        self._mixer = Mixer(world, self._rng)
        self._storms = Storms(self._menu, self._rng)
        self._storms.favoured = {
            (f["kind"], f.get("tool", "")) for c in self._leads for f in c.attack.faults
        }
        self._sites: set[str] = set()
        self._books_vary = True
        self.runs = self.last_news = 0
        """The runs shown to it, and after how many it last met a new call site or failure."""
        self.begin()

    def begin(self) -> None:
        """The agent has changed. What has been tried least still comes first."""
        self.sweep: Sweep | None = None
        """The systematic search of the plain books. Those of other books follow it."""
        self._sweeping: tuple[Sweep, CleanRun] | None = None
        self._plain: CleanRun | None = None
        self._clean_runs: deque[CleanRun] = deque(maxlen=3)
        self._culprits: deque[Culprit] = deque(maxlen=_MOST_CULPRITS)
        self._talks: deque[PlannedRun] = deque(maxlen=_MOST_TALKS)
        self._talked: set[str] = set()
        self._made: dict[str, None] = {}
        self._planned = self._repeats = self._age = 0
        self._size = MOST_PROBES
        self._task_order.begin()
        mix = books.plain(self._world, self._rng, self._may_mix)
        self._opening: PlannedRun | None = self._clean_run(mix, books.setup_of(mix) or self._base)

    def plan(self, most: int) -> list[PlannedRun]:
        """Runs that can be made side by side; none if nothing is left to try."""
        # Small at first, where each result changes most. It never depends on the workers.
        size = min(most, 2 if self._plain is None else 4 + min(self._age // 25, 28))
        plans: list[PlannedRun] = []
        if self._opening:
            plans = [*self._lead(), self._opening][-size:]
            self._opening = None
        while len(plans) < size and not self._is_spent():
            self._planned += 1
            plans += self._next()
        return plans

    def observe(self, planned: PlannedRun, result: Result, trace: Trace) -> None:
        self.runs += 1
        self._age += 1
        path, fired = Path(trace, self._world), [bool(aim["fired"]) for aim in trace.aims]
        if not path.sites <= self._sites and len(self._sites) < _REMEMBERED:
            self._sites |= path.sites
            self.last_news = self.runs
        failed = bool(self.unexplained(planned, result, trace, everywhere_only=True))
        if planned.is_clean:
            self._observe_clean(
                planned, path, content_hash(slimmed_start(trace), trace.listed), failed
            )
            if not failed:
                self._plan_talks(planned, trace)
        if planned.storm:
            self._storms.observe(*planned.storm, path, [one and not failed for one in fired])
            # Shrinking costs runs too, so an agent that breaks easily gets fewer faults at once.
            self._size = max(self._size // 2, 1) if failed else min(self._size + 2, MOST_PROBES)
        if planned.lineage and self._sweeping:
            sweep, _ = self._sweeping
            if result.violations:
                sweep.failed()
            elif fired and not all(fired):
                sweep.idle()
            elif result.verdict == "pass":
                sweep.survived(planned.lineage, path)
            else:
                sweep.unjudged()

    def withdraw(self, planned: PlannedRun) -> None:
        """The run was planned, and will not be made."""
        if planned.lineage and self._sweeping:
            self._sweeping[0].unjudged()

    def blame(self, planned: PlannedRun, shrunk: Attack, checks: Iterable[str]) -> None:
        if (culprit := Culprit.of(shrunk, planned.mix, checks)) not in self._culprits:
            self._culprits.append(culprit)
        self.last_news = self.runs

    def avoid(self, shrunk: Attack, checks: Iterable[str]) -> None:
        """It is known to break this version. Faults that need special rows may still be tried."""
        rows = (part for part in shrunk.setup.values() if isinstance(part, list))
        if shrunk.faults and sum(map(len, rows)) <= _PLAIN_ROWS:
            self._culprits.append(Culprit.of(shrunk, {}, checks))

    def known_in(self, planned: PlannedRun, trace: Trace) -> list[Culprit]:
        faults = zip(planned.case.attack.faults, trace.aims, strict=False)
        fired = [fault for fault, aim in faults if aim["fired"]]
        task = planned.case.attack.task
        return [culprit for culprit in self._culprits if culprit.is_in(fired, planned.mix, task)]

    def unexplained(
        self, planned: PlannedRun, result: Result, trace: Trace, everywhere_only: bool = False
    ) -> tuple[Violation, ...]:
        """The violations that nothing known accounts for."""
        known = [c for c in self.known_in(planned, trace) if c.is_everywhere or not everywhere_only]
        return tuple(v for v in result.violations if not any(v.check in c.checks for c in known))

    def _is_spent(self) -> bool:
        return self._repeats >= _PATIENCE

    def _next(self) -> list[PlannedRun]:
        turn = self._planned
        if self._plain is None:
            self._repeats += 1
            return self._lead() or self._new_books()
        if turn % 4 and self._leads:
            return self._lead()
        if self._talks and (turn % 3 == 0 or self._repeats):
            talk = self._talks.popleft()
            return [talk] if self._may(talk.case.attack, talk.mix) else []
        if (turn * 7 % 10 < self._sweeps_in_ten() or self._repeats) and (swept := self._sweep()):
            return swept
        untried = self._mixer.untried or self._task_order.untried
        share = 0.4 if untried else 0.2 if self._age < 4 * OPENING_RUNS else 0.08
        new_books = self._books_vary and self._rng.random() < share
        return self._new_books() if new_books else self._storm()

    def _sweeps_in_ten(self) -> int:
        if self._age < OPENING_RUNS:
            return int(self._age >= OPENING_RUNS // 3)
        provable = self._sweeping and self._sweeping[0].is_provable
        return 5 if not provable else 7 if self._age < 4 * OPENING_RUNS else 8

    def _lead(self) -> list[PlannedRun]:
        if not self._leads:
            return []
        lead = self._leads.popleft()
        return [PlannedRun(Case(_attack(lead.attack), lead.seed))]

    def _new_books(self) -> list[PlannedRun]:
        if not self._world.mutations or (not self._mixer.untried and self._rng.random() < 0.15):
            return [self._clean_run({}, self._world.clean_setup)]
        mix = self._mixer.mix(max(self._size, 2), self._may_mix)
        return [self._clean_run(mix, books.setup_of(mix))]

    def _clean_run(self, mix: Mix, setup: Row) -> PlannedRun:
        books = Attack({"setup": setup, "task": self._task_order.take()})
        case = Case(_attack(books), self._rng.randrange(10**6))
        return PlannedRun(case, mix, is_clean=True)

    def _observe_clean(self, planned: PlannedRun, path: Path, start: str, failed: bool) -> None:
        clean = CleanRun(planned.case.attack, planned.case.seed, planned.mix, path, start)
        if self._plain is None:
            self._plain, self._repeats = clean, 0
            self.sweep = None if failed else Sweep(path, self._menu, self._rng)
            self._sweeping = (self.sweep, clean) if self.sweep else None
        elif failed:
            self._mixer.take_back(planned.mix)
        else:
            self._clean_runs.append(clean)
            self._mixer.observe(planned.mix, path)
            varied = bool(self._world.mutations) or self._task_order.size > 1
            self._books_vary = varied or start != self._plain.start

    def _plan_talks(self, clean: PlannedRun, trace: Trace) -> None:
        """Once for each task."""
        if trace.listed and trace.listed.id not in self._talked:
            self._talked.add(trace.listed.id)
            for faults in turn_faults(trace, self._world):
                attack = _attack(clean.case.attack.changed(faults=faults))
                self._talks.append(PlannedRun(Case(attack, clean.case.seed), clean.mix))

    def _storm(self) -> list[PlannedRun]:
        assert self._plain, "storms wait for the first run"
        clean = self._rng.choice(self._clean_runs or [self._plain])

        def allows(faults: list[Row]) -> bool:
            return self._may(clean.books.changed(faults=faults), clean.mix)

        # Most are as full as can be; the rest leave each fault more room to show.
        size = self._size if self._rng.random() < 0.8 else self._rng.randint(1, self._size)
        storm = self._storms.plan(clean, size, allows)
        key = content_hash(clean.start, storm.faults)[:16]
        if not storm.faults or key in self._made:
            self._repeats += 1
            return []
        self._repeats, self._made[key] = 0, None
        if len(self._made) > _REMEMBERED:
            del self._made[next(iter(self._made))]
        case = Case(_attack(clean.books.changed(faults=storm.faults)), clean.seed)
        return [PlannedRun(case, clean.mix, storm=(storm, clean))]

    def _sweep(self) -> list[PlannedRun]:
        if self._sweeping is None:
            return []
        sweep, clean = self._sweeping
        if (
            sweep.is_over
            and self._books_vary
            and self._clean_runs
            and self._clean_runs[-1] is not clean
        ):
            clean = self._clean_runs[-1]
            sweep = Sweep(clean.path, self._menu, self._rng, in_full=1)
            self._sweeping = sweep, clean
        lineage = sweep.take(
            lambda faults: self._is_fair(clean.books.changed(faults=faults)),
            lambda faults: self._allows(clean.books.changed(faults=faults)),
        )
        if lineage is None:
            return []
        self._repeats = 0
        case = Case(_attack(clean.books.changed(faults=lineage.faults)), clean.seed)
        return [PlannedRun(case, clean.mix, lineage=lineage)]

    def _may_mix(self, mix: Mix) -> bool:
        return self._may(Attack({"setup": books.setup_of(mix)}), mix)

    def _may(self, attack: Attack, mix: Mix) -> bool:
        faults, task = attack.faults, attack.task
        known = any(not c.is_everywhere and c.is_in(faults, mix, task) for c in self._culprits)
        return not known and self._is_fair(attack) and self._allows(attack)

    def _is_fair(self, attack: Attack) -> bool:
        faults = attack.faults
        if beyond_limit([fault_from(fault) for fault in faults]):
            return False
        return not races.is_lost(self._world, faults) and not any(
            self._world.unsurvivable(attack.data)
        )


def _attack(parts: Attack) -> Attack:
    kept = {key: parts.data[key] for key in _PARTS if parts.data.get(key)}
    return Attack({"id": "a hunted run", "family": "hunted", **kept})
