"""Makes and loads the page's runs: only those of the lab's agent, and none that is held out."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from mayday.attack.fitting import task_of
from mayday.attack.instance import concrete
from mayday.attack.loader import Attack, Loader
from mayday.campaign.holdout.screen import Screen
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.trace import Trace
from mayday.core.verdict import Result
from mayday.interventions.version import Version, version_from
from mayday.jobs.models import switchboard
from mayday.jobs.run import run_attacks
from mayday.jobs.setup import Setup
from mayday.lab.catalog import Item, item
from mayday.memory.store import Store
from mayday.runner.pool import Pool

DRAFT = "attack.yaml"
"""The name by which an error refers to the editor's text."""
MOST_LISTED = 100
_HELD_OUT = "is held out for scoring, so the lab does not show it"


@dataclass(frozen=True)
class StoredRun:
    id: str
    result: Result
    trace: Trace

    @property
    def version(self) -> Version | None:
        """A campaign runs the bare agent under a version with nothing in it."""
        version = self.trace.spec.version
        return version_from(version) if version and version.get("interventions") else None


class Runs:
    def __init__(self, setup: Setup, store: Store, screen: Screen) -> None:
        self._setup, self._store, self._screen = setup, store, screen
        self._loader, self._workers = Loader(setup.world.world), ExitStack()
        self._pool: Pool | None = None
        self._loaded_at = 0
        self._made: set[str] = set()
        self._is_shown = lru_cache(maxsize=None)(self._can_load)
        self.meter = setup.models.meter()
        """One budget covers all that the lab runs."""

    def close(self) -> None:
        self._workers.close()

    @property
    def pool(self) -> Pool:
        """The workers stay, until the agent's file is edited or something has stopped them."""
        setup, changed_at = self._setup, self._agent_changed_at()
        if self._pool is None or changed_at != self._loaded_at or self._pool.models.stop:
            self._workers.close()
            board = switchboard(setup.agent, setup.models, self.meter)
            self._pool = self._workers.enter_context(setup.pool(board=board))
            self._loaded_at = changed_at
        return self._pool

    def attack(self, text: str, name: str, folder: Path = Path()) -> Attack:
        """Checked as its file would be. The message of an error begins with `DRAFT` and a line."""
        if len(text.encode()) > document.MAX_BYTES:
            limit = f"the limit is {document.MAX_BYTES // 1024} KiB"
            raise InputError(f"{DRAFT}:1: the attack is too large; {limit}")
        source = document.parse(text, DRAFT)
        with source.located():
            if isinstance(source.data, dict):
                self._refuse_held_out(source.data)
        try:
            return self._loader.from_document(replace(source, name=str(folder / DRAFT)), name)
        except InputError as error:
            raise InputError(str(error).replace(str(folder / DRAFT), DRAFT, 1)) from None

    def make(self, attack: Attack, version: Version | None) -> str:
        world, seed = self._setup.world.world, attack.replay_seed
        if self._screen.hides_task(task_of(concrete(attack.data, seed, world), seed, world)):
            raise InputError(f"the only task that fits this attack {_HELD_OUT}")
        ran = run_attacks(replace(self._setup, version=version), [attack], pool=self.pool).run()
        self._made.add(ran.runs[0].id)
        return ran.runs[0].id

    def load(self, prefix: str) -> StoredRun:
        run, setup = StoredRun(*self._store.load_run(prefix)), self._setup
        spec = run.trace.spec
        if (spec.world, spec.agent) != (setup.world.target, setup.agent.target):
            raise InputError(
                f"run {run.id} is of another agent or world than this lab's; "
                "start a lab with its --world and --agent"
            )
        # What the user has just typed is theirs. To refuse it would tell them what is sealed.
        if run.id not in self._made and (
            self._screen.hides(spec.attack) or self._screen.hides_task(run.trace.listed)
        ):
            raise InputError(f"run {run.id} {_HELD_OUT}")
        return run

    def listed(self) -> list[Item]:
        setup = self._setup
        stored = self._store.runs_of(setup.world.target, setup.agent.target, MOST_LISTED)
        return [
            item(id_, attack, f"run {id_}", verdict)
            for id_, attack, verdict in stored
            if id_ in self._made or self._is_shown(id_)
        ]

    def _can_load(self, run: str) -> bool:
        with suppress(InputError):
            return bool(self.load(run))
        return False

    def _refuse_held_out(self, attack: Row) -> None:
        books, tasks = attack.get("books"), self._setup.world.world.tasks
        if self._screen.hides_task(tasks.get(str(attack.get("task")))):
            raise InputError(f"this task {_HELD_OUT}", ("task",))
        if isinstance(books, dict) and books.get("part") in ("gate", "sealed"):
            raise InputError(f"this part of the books {_HELD_OUT}", ("books", "part"))

    def _agent_changed_at(self) -> int:
        with suppress(OSError):
            return Path(self._setup.agent.target.rpartition(":")[0]).stat().st_mtime_ns
        return 0
