"""Draws the instances that a campaign may learn from, and notes their parts for the tiers."""

from collections.abc import Callable, Sequence

from mayday.analysis.lab import Case
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import fault_part, fingerprint, parts_of
from mayday.core.books_file import BooksFile
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.seeds import content_hash, derive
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
    ) -> None:
        self.attacks = attacks
        self._world, self._seed, self._lessons, self._allows = world, seed, lessons, allows
        self._loader = Loader(world)
        self._clean: Row = {"id": "clean work", "setup": world.clean_setup}
        self._features: dict[str, frozenset[str]] = {}
        self._noted: set[frozenset[str]] = set()
        self.clean_parts = parts_of(self._clean, world, CLEAN_SAMPLES)
        lessons.train_on(parts_of(attack.data, world) for attack in attacks)

    def note_books(self, books: BooksFile | None) -> None:
        """What is notable in a user's books stands beside every attack, so it is not new."""
        if books:
            self.clean_parts |= parts_of({}, self._world, _BOOKS_SAMPLES, books)

    def fresh(self, attack: Row, purpose: object, count: int) -> list[Case]:
        """A seed comes from the campaign's, a purpose, the attack's content and a counter."""
        own = fingerprint(attack)
        return [Case(attack, derive(self._seed, purpose, own, number)) for number in range(count)]

    def clean(self, purpose: object, count: int) -> list[Case]:
        return self.fresh(self._clean, purpose, count)

    def generated(self, cases: Sequence[Case], valid: bool = False) -> list[Case]:
        """Those that are distinct, valid and not reserved. They count as trained on.

        `valid` says that they need no check, which would take longer than many a run.
        """
        distinct = {fingerprint(case.attack): case for case in cases}.values()
        allowed = [
            c
            for c in distinct
            if self._allows(self.parts(c.attack)) and (valid or self._is_valid(c.attack))
        ]
        self.note(*(case.attack for case in allowed))
        return allowed

    def note(self, *attacks: Row) -> None:
        """Count attacks as trained on."""
        if len(self._noted) > _REMEMBERED:
            self._noted.clear()
        self._lessons.train_on(new := set(map(self.parts, attacks)) - self._noted)
        self._noted |= new

    def allows(self, attack: Row) -> bool:
        """Whether it holds no reserved part."""
        return self._allows(self.parts(attack))

    def parts(self, attack: Row) -> frozenset[str]:
        books: Row = {key: attack[key] for key in ("vary", "setup") if key in attack}
        if (key := content_hash(books)) not in self._features:
            if len(self._features) == _REMEMBERED:
                del self._features[next(iter(self._features))]
            self._features[key] = parts_of(books, self._world)
        return self._features[key] | {fault_part(fault) for fault in attack.get("faults", [])}

    def _is_valid(self, attack: Row) -> bool:
        try:
            self._loader.check(attack)
        except InputError:
            return False
        return True
