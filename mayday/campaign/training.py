"""Draws the instances that a campaign may learn from, and notes their parts for the tiers."""

from collections.abc import Callable, Sequence

from mayday.analysis.lab import Case
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import fault_part, parts_of
from mayday.attack.sameness import is_drawn
from mayday.campaign.stock_attacks import SOURCE
from mayday.campaign.task_sides import Seen, fitted, in_turn, with_calls
from mayday.core.books_file import BooksFile
from mayday.core.errors import InputError
from mayday.core.seeds import content_hash, derive
from mayday.core.tasks import ListedTask
from mayday.core.world import World
from mayday.memory.lessons import Lessons

CLEAN_SAMPLES = range(60)
_BOOKS_SAMPLES = range(200)
_REMEMBERED = 2_000


class Training:
    def __init__(
        self,
        attacks: Sequence[Attack],
        world: World,
        seed: int,
        lessons: Lessons,
        allows: Callable[[frozenset[str]], bool],
        tasks: Sequence[ListedTask] = (),
    ) -> None:
        """`tasks` are those that it may train on, if not just the world's training tasks."""
        self.attacks = attacks
        self.tasks = tasks or [task for task in world.tasks.values() if task.split == "train"]
        self._contents = {task.content for task in self.tasks}
        self._world, self._seed, self._lessons, self._allows = world, seed, lessons, allows
        self._loader = Loader(world)
        self._clean = Attack({"id": "clean work", "setup": world.clean_setup})
        self._features: dict[str, frozenset[str]] = {}
        self._noted: set[frozenset[str]] = set()
        first = [self._clean.changed(task=task.id).data for task in self.tasks[:1]]
        self._is_drawn = not first or is_drawn(first[0], world)
        self.clean_parts = parts_of(self._clean.data, world, CLEAN_SAMPLES)
        lessons.train_on(parts_of(attack.data, world) for attack in attacks)

    def note_books(self, books: BooksFile | None) -> None:
        """What is notable in a user's books stands beside every attack, so it is not new."""
        if books:
            self.clean_parts |= parts_of({}, self._world, _BOOKS_SAMPLES, books)

    def note_calls(self, seen: Seen) -> None:
        """Take the calls that the agent was seen to make, and drop stock attacks that meet none."""
        self.tasks = with_calls(self.tasks, seen)
        known = [task for task in self.tasks if task.calls is not None]
        fit = [a for a in self.attacks if a.source != SOURCE or fitted(a, known, self._world)]
        self.attacks = fit if seen and fit else self.attacks

    def fresh(self, attack: Attack, purpose: object, count: int) -> list[Case]:
        """A seed comes from the campaign's, a purpose, the attack's content and a counter."""
        own = attack.fingerprint
        cases = [Case(attack, derive(self._seed, purpose, own, number)) for number in range(count)]
        if not self.tasks:
            return cases
        ids = in_turn(self._tasks_for(attack), count, self._seed, purpose, own)
        return [Case(attack.changed(task=id_), c.seed) for c, id_ in zip(cases, ids, strict=True)]

    def clean(self, purpose: object, count: int) -> list[Case]:
        """Fewer, where there are few tasks and the seed changes nothing in them."""
        most = count if self._is_drawn else min(count, len(self.tasks))
        return self.fresh(self._clean, purpose, most)

    def generated(self, cases: Sequence[Case], valid: bool = False) -> list[Case]:
        """Those that are distinct, valid and not reserved. They count as trained on.

        `valid` says that they need no check, which would take longer than many a run.
        """
        distinct = {case.attack.fingerprint: case for case in cases}.values()
        allowed = [
            c for c in distinct if self.allows(c.attack) and (valid or self._is_valid(c.attack))
        ]
        self.note(*(case.attack for case in allowed))
        return allowed

    def note(self, *attacks: Attack) -> None:
        """Count attacks as trained on."""
        if len(self._noted) > _REMEMBERED:
            self._noted.clear()
        self._lessons.train_on(new := set(map(self.parts, attacks)) - self._noted)
        self._noted |= new

    def allows(self, attack: Attack) -> bool:
        """Whether it holds no reserved part, and names no task that is held out."""
        if attack.task:
            task = self._world.tasks.get(attack.task)
            if task is None or task.content not in self._contents:
                return False
        return self._allows(self.parts(attack))

    def parts(self, attack: Attack) -> frozenset[str]:
        books = attack.only("task", "vary", "setup").data
        if (key := content_hash(books)) not in self._features:
            if len(self._features) == _REMEMBERED:
                del self._features[next(iter(self._features))]
            self._features[key] = parts_of(books, self._world)
        return self._features[key] | {fault_part(fault) for fault in attack.faults}

    def _tasks_for(self, attack: Attack) -> Sequence[ListedTask]:
        """A finding that faults alone bring about is tried on each task that they fit."""
        found_by_chance = "replay" in attack.data and attack.faults and not attack.setup
        if found_by_chance and not {"assert", "expect"} & attack.data.keys():
            attack = attack.without("task")
        return fitted(attack, self.tasks, self._world) or self.tasks

    def _is_valid(self, attack: Attack) -> bool:
        try:
            self._loader.check(attack.data)
        except InputError:
            return False
        return True
