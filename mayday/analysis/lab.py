"""Runs one agent on cases, for those who experiment with it."""

from collections import OrderedDict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self

from msgspec import Struct, structs

from mayday.attack.loader import Attack
from mayday.core.books_file import BooksFile, Part, laid_over
from mayday.core.calls import Row
from mayday.core.seeds import content_hash
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result
from mayday.core.world import World
from mayday.interventions.manifest import learned_of, with_learned
from mayday.interventions.version import Version, data_of
from mayday.runner.pool import Pool
from mayday.runner.run import load_world

MOST_KNOWN = 4096
"""Results that a lab remembers. Those asked for least lately go first."""


class Case(Struct, frozen=True):
    """One instance of an attack."""

    attack: Attack
    seed: int


@dataclass
class _Described:
    """The world as a lab and its copies know it."""

    world: World
    shapes: Row = field(default_factory=dict)
    has_learned: bool = False


class Lab:
    def __init__(self, pool: Pool, world: str, agent: str, books: BooksFile | None = None) -> None:
        self.books = books
        self.pool = pool
        self.world_target = world
        self._described = _Described(load_world(world))
        self.agent = agent
        self.agent_hash = pool.agent_hash(world, agent)
        self.trial = 0
        self._hidden = False
        self.known: OrderedDict[str, Result] = OrderedDict()

    @property
    def world(self) -> World:
        return self._described.world

    def learn_shapes(self, clean: Sequence[Trace]) -> None:
        """Complete the tools' descriptions from fault-free runs, where tasks have no calls.

        It is done once, since all that is learned afterwards rests on it. Only guards go by the
        result: faults and verdicts must be the same for every agent.
        """
        world, described = load_world(self.world_target), self._described
        has_calls = any(task.calls for task in world.tasks.values() if task.split == "train")
        if described.has_learned or has_calls or not world.infer or not clean:
            return
        described.has_learned = True
        inferred = world.infer(world, clean)
        changed = (name for name, tool in inferred.items() if tool != world.tool[name])
        self.keep_shapes(learned_of({n: replace(inferred[n], learned=True) for n in changed}))

    @property
    def learned(self) -> tuple[Row, bool]:
        """What `keep_shapes` needs to make another lab know the same."""
        return self._described.shapes, self._described.has_learned

    def keep_shapes(self, shapes: Row, has_learned: bool = False) -> None:
        """Go by these descriptions, such as those that an earlier version was learned with."""
        described = self._described
        described.has_learned |= has_learned
        if shapes:
            described.shapes = described.shapes | shapes
            tools = with_learned(described.world.tool, described.shapes)
            described.world = replace(described.world, tools=tuple(tools.values()))

    def on_trial(self, trial: int) -> Self:
        """The same lab, where an agent that varies draws afresh and reuses no model's reply."""
        lab = copy(self)
        lab.trial = trial
        return lab

    def apart(self, part: Part) -> Self:
        """A lab that shares no result with this one, and no row of a user's books."""
        books = self.books and structs.replace(self.books, part=part)
        lab = type(self)(self.pool, self.world_target, self.agent, books)
        lab._described = self._described
        lab._hidden = True  # its runs are the holdout's, and are never exported
        return lab

    def spec(self, case: Case, version: Version | None) -> RunSpec:
        return RunSpec(
            world=self.world_target,
            agent=self.agent,
            agent_hash=self.agent_hash,
            attack=laid_over(case.attack.data, self.books),
            seed=case.seed,
            trial=self.trial,
            version=data_of(version),
            shapes=self._described.shapes or None,
        )

    def results(self, cases: Sequence[Case], version: Version | None) -> list[Result]:
        return self.results_of([(case, version) for case in cases])

    def results_of(self, pairs: Sequence[tuple[Case, Version | None]]) -> list[Result]:
        """A run that this lab remembers is not made again, unless it was cut off."""
        keys = [self._key(*pair) for pair in pairs]
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self.known}
        outcomes = self.pool.run([self.spec(*pair) for pair in new.values()], hidden=self._hidden)
        made = {key: outcome.result for key, outcome in zip(new, outcomes, strict=True)}
        results = [made.get(key) or self.known[key] for key in keys]
        self._remember(keys, results)
        return results

    def traced(self, cases: Sequence[Case], version: Version | None) -> list[tuple[Result, Trace]]:
        outcomes = self.pool.run([self.spec(case, version) for case in cases], "all", self._hidden)
        self._remember([self._key(case, version) for case in cases], [o.result for o in outcomes])
        return [(outcome.result, outcome.trace) for outcome in outcomes if outcome.trace]

    def remembered(self, case: Case, version: Version | None) -> Result | None:
        return self.known.get(self._key(case, version))

    def _key(self, case: Case, version: Version | None) -> str:
        return content_hash(case.attack.data, case.seed, version, self.trial)

    def _remember(self, keys: Sequence[str], results: Sequence[Result]) -> None:
        for key, result in zip(keys, results, strict=True):
            if not result.cut_off:
                self.known.setdefault(key, result)
                self.known.move_to_end(key)
        while len(self.known) > MOST_KNOWN:
            self.known.popitem(last=False)
