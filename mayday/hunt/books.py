"""Chooses the books of a hunt from the world's mutations."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, count, islice
from math import sqrt
from random import Random

from mayday.attack.instance import open_books
from mayday.core.calls import Row
from mayday.core.world import Mutation, World
from mayday.hunt.sites import Path

MOST_MUTATIONS = 6
"""In one run. Each concerns its own subject, so a run tests them all at once."""

Mix = Mapping[str, Mutation]


def setup_of(mix: Mix) -> Row:
    setup: Row = {}
    for mutation in mix.values():
        for key, part in mutation.setup.items():
            setup[key] = [*setup.get(key, []), *part] if isinstance(part, list) else part
    return setup


def settings(mutation: Mutation) -> list[str]:
    """What it sets for the whole of the books."""
    return [key for key, part in mutation.setup.items() if not isinstance(part, list)]


def plain(world: World, rng: Random, allows: Callable[[Mix], bool]) -> Mix:
    """The plainest books on which each kind of deciding write is due."""
    mix: dict[str, Mutation] = {}
    due: set[str] = set()
    for name, make in world.mutations.items():
        mutation = make(len(mix) + 1, rng)
        if settings(mutation) or not allows({**mix, name: mutation}):
            continue
        writes = set(_writes_due(world, mutation))
        if not mix or writes - due:
            mix[name] = mutation
            due |= writes
    return mix


def _writes_due(world: World, mutation: Mutation) -> Iterable[str]:
    if world.answer_key is None:
        return ()
    instance = open_books({"setup": mutation.setup}, 0, world)
    with closing(instance.books):
        answers = world.answer_key(instance.books.snapshot(), instance.task)
    own = (answers.get(instance.labels[label]) for label in mutation.labels)
    return [answer.write.tool for answer in own if answer and answer.write]


class Mixer:
    def __init__(self, world: World, rng: Random) -> None:
        self._world, self._rng = world, rng
        self._used: Counter[str] = Counter()
        self._effect: dict[str, object] = {}
        """By mutation, what the agent last did about it."""

    @property
    def untried(self) -> bool:
        return any(self._used[name] < 1 for name in self._world.mutations)

    def mix(self, size: int, allows: Callable[[Mix], bool]) -> Mix:
        """The mutations used least, of which at most one has settings.

        Those to which the agent answers with the same writes share some of their turns.
        """
        rng, makers = self._rng, self._world.mutations
        mix: dict[str, Mutation] = {}
        alike = Counter(self._effect.values())

        def wear(name: str) -> float:
            return self._used[name] * sqrt(alike[self._effect.get(name)] or 1) + rng.random()

        def offers() -> Iterator[tuple[str, Mutation]]:
            for name in sorted(makers, key=wear):
                mutation = makers[name](next(numbers), rng)
                if not (settings(mutation) and any(map(settings, mix.values()))):
                    self._used[name] += 1
                    yield name, mutation

        # To ask may mean opening the books, so it is asked of each only if the whole is refused.
        numbers, offered = count(1), offers()
        for name, mutation in islice(offered, size := min(size, MOST_MUTATIONS)):
            mix[name] = mutation
        if allows(mix):
            return mix
        refused = list(mix.items())
        mix.clear()
        for name, mutation in chain(refused, offered):
            if allows({**mix, name: mutation}):
                mix[name] = mutation
            if len(mix) == size:
                break
        return mix

    def observe(self, mix: Mix, path: Path) -> None:
        for name, mutation in mix.items():
            calls = (
                observed for label in mutation.labels for observed in path.about.get(label, ())
            )
            writes = frozenset(
                observed.site for observed in calls if observed.tool.effect == "write"
            )
            self._effect[name] = name if settings(mutation) else writes

    def take_back(self, mix: Mix) -> None:
        """One failure may have hidden what the other mutations would have shown."""
        self._used.subtract(mix.keys())
