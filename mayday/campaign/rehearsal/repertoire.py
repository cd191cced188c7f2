"""The real agent's recorded runs, by instance, from which each run of its stand-in is briefed."""

from contextlib import closing
from dataclasses import dataclass, field

from msgspec import to_builtins

from mayday.agents.stand_in.learned import Habits, Heard, Learned, Routine, heard_in, routine_of
from mayday.analysis.lab import Case, Lab
from mayday.attack.instance import concrete, open_books
from mayday.attack.schema import DRAWN_FROM
from mayday.campaign.paired import is_flawless
from mayday.core.calls import Row, copied
from mayday.core.seeds import content_hash
from mayday.core.stored import trace_without_secrets
from mayday.core.trace import Trace
from mayday.core.verdict import Result

BOOKS = ("vary", "setup", "task")


@dataclass(frozen=True)
class Recording:
    case: Case
    result: Result
    fired: frozenset[tuple[str, str]]
    """Each kind of fault that it met, with the tool that the attack names for it."""
    heard: list[Heard]

    @property
    def checks(self) -> set[str]:
        """Those that the run broke."""
        return {violation.check for violation in self.result.violations}

    def is_like(self, other: Result) -> bool:
        own, checks = self.result, {violation.check for violation in other.violations}
        return (own.verdict, own.work, self.checks) == (other.verdict, other.work, checks)


def without_faults(case: Case) -> Case:
    return Case(case.attack.only(*BOOKS).changed(id="clean work"), case.seed)


@dataclass
class Repertoire:
    lab: Lab
    recordings: list[Recording] = field(default_factory=list)
    habits: Habits = field(default_factory=Habits)
    _routines: dict[str, Routine] = field(default_factory=dict)
    _mended: dict[str, Routine] = field(default_factory=dict)
    """From runs that met a fault and still did all their work."""
    _by_instance: dict[tuple[str, int], list[Recording]] = field(default_factory=dict)
    _seeded: dict[str, bool] = field(default_factory=dict)

    def add(self, case: Case, result: Result, trace: Trace) -> None:
        """A resumed campaign has only the trace without its secrets, so that is what is learned."""
        trace, tools = trace_without_secrets(trace), self.lab.world.tool
        if result.cut_off or any(step.copy for step in trace.steps):
            return
        faults = zip(case.attack.faults, trace.aims, strict=False)
        fired = frozenset(_aimed(fault) for fault, aim in faults if aim["fired"])
        key, listed = self._instance(case)
        self.habits.observe(trace, self._routines.get(key, listed), tools)
        if not fired:
            self._routines.setdefault(key, routine_of(trace, tools))
        elif is_flawless(result) and all(step.told for step in trace.steps):  # with no restart
            self._mended.setdefault(key, routine_of(trace, tools))
        self.recordings.append(Recording(case, result, fired, heard_in(trace.steps)))
        self._by_instance.setdefault((key, case.seed), []).append(self.recordings[-1])

    @property
    def has_work(self) -> bool:
        """Whether the agent has called any tool of the world."""
        tools = self.lab.world.tool
        return any(heard.call.tool in tools for one in self.recordings for heard in one.heard)

    @property
    def instances(self) -> list[Case]:
        """Those that were recorded and can be played, with no fault. The agent passed the first."""
        first = (alike[0] for alike in self._by_instance.values())
        cases = (without_faults(one.case) for one in sorted(first, key=lambda r: bool(r.checks)))
        return [case for case in cases if self.can_play(case)]

    def can_play(self, case: Case) -> bool:
        return self._routine(*self._instance(case)) is not None

    def is_same_instance(self, one: Case, other: Case) -> bool:
        return self._instance(one)[0] == self._instance(other)[0]

    def brief(self, case: Case) -> Row | None:
        """None for an instance on which nothing says what the agent would do."""
        key, listed = self._instance(case)
        if (routine := self._routine(key, listed)) is None:
            return None
        faults = set(map(_aimed, case.attack.faults))
        recorded = sorted(
            self._by_instance.get((key, case.seed), ()),
            key=lambda one: (len(one.fired - faults), -len(one.fired)),
        )
        learned = Learned(
            routine=routine,
            recorded=[one.heard for one in recorded],
            profile=self.habits.profile,
            persistence=self.habits.persistence,
        )
        return dict(copied(to_builtins(learned)))

    def _routine(self, key: str, listed: Routine | None) -> Routine | None:
        return self._routines.get(key) or self._mended.get(key) or listed

    def _instance(self, case: Case) -> tuple[str, Routine | None]:
        """What tells its books and job from others, and the calls that its task lists."""
        world = self.lab.world
        books = concrete(self.lab.spec(case, None).attack, case.seed, world)
        setup = dict(books.get("setup", {}))
        seed, task = setup.pop(DRAWN_FROM, case.seed), world.tasks.get(books.get("task", ""))
        if task is None:
            return content_hash(setup, seed), None
        if (key := content_hash(setup, task.id)) not in self._seeded:
            instance = open_books(books, case.seed, world)
            with closing(instance.books):
                self._seeded[key] = instance.is_seeded
        # Where `finish` asks for decisions, a list of calls does not say how the task ends.
        listed = None if task.calls is None or world.outcomes else Routine(task.calls, {})
        return content_hash(key, seed) if self._seeded[key] else key, listed


def _aimed(fault: Row) -> tuple[str, str]:
    return fault["kind"], fault.get("tool", "")
