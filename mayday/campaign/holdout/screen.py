"""Says whether something is held out, for those who must not show it. Only that bit leaves here."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlmodel import select

from mayday.attack.loader import attack_files
from mayday.attack.parts import fingerprint
from mayday.attack.schema import attack_schema
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.schema import typed
from mayday.core.seeds import content_hash
from mayday.core.tasks import ListedTask
from mayday.core.world import World
from mayday.memory.store import Store
from mayday.memory.tables import SplitRow

_SIDES = ("gate", "sealed")


def is_held_out(path: Path) -> bool:
    """Whether it lies in the `gate` or `sealed` folder of a holdout, by whatever link."""
    whole = path.resolve()
    return any(
        folder.name in _SIDES and (folder.parent / "sealed").is_dir()
        for folder in (whole, *whole.parents)
    )


class Screen:
    def __init__(self, world: World, store: Store) -> None:
        self._world, self._store = world, store
        self._unread: list[Path] = []
        self._folders: set[Path] = set()
        self._fingerprints: set[str] = set()
        self._admitted: set[str] = set()

    def add_holdout(self, folder: Path | None) -> None:
        if folder and folder.resolve() not in self._folders:
            self._folders.add(folder.resolve())
            self._unread += [folder / side for side in _SIDES]

    def admit(self, task: ListedTask | None) -> None:
        """An attack of the user's needs this task, so a campaign would train on it too."""
        if task and not task.split_is_given:
            self._admitted.add(task.id)

    def hides_task(self, task: ListedTask | None) -> bool:
        return task is not None and task.split != "train" and task.id not in self._admitted

    def families_aside(self) -> Callable[[Row], bool]:
        """A test for the attacks of the families that a campaign in this home has put aside."""
        query = select(SplitRow.family).where(
            SplitRow.world == self._world.name, SplitRow.side != "training"
        )
        with self._store.reading() as session:
            aside = set(session.exec(query))
        return lambda attack: content_hash(str(attack.get("family") or "unsorted"))[:16] in aside

    def hides(self, attack: Row) -> bool:
        """Whether it is one of a holdout's attacks, under any name."""
        while self._unread:
            with suppress(InputError):
                self._read(attack_files([self._unread.pop()]))
        return fingerprint(attack) in self._fingerprints or self.families_aside()(attack)

    def _read(self, files: list[Path]) -> None:
        for file in files:
            with suppress(InputError):
                data = document.read(file).data
                if isinstance(data, dict) and data.get("world") in (None, self._world.name):
                    self._fingerprints.add(fingerprint(typed(data, attack_schema(self._world))))
