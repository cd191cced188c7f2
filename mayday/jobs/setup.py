"""What a job tests, and where it runs and keeps its records."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mayday.analysis.lab import Lab
from mayday.attack.loader import Attack, Loader
from mayday.core.books_file import BooksFile
from mayday.core.events import Events, Tell, unheard
from mayday.interventions.version import Version
from mayday.jobs.choices import ChosenAgent, ChosenWorld, choose_books, choose_version, choose_world
from mayday.jobs.models import NO_MODELS, ModelOptions, choose_with_model, switchboard
from mayday.runner.pool import DEFAULT_TIMEOUT, Pool
from mayday.runner.switchboard import Switchboard


@dataclass(frozen=True, kw_only=True)
class Setup:
    world: ChosenWorld
    agent: ChosenAgent
    version: Version | None
    books: BooksFile | None
    models: ModelOptions
    home: Path
    workers: int | None
    timeout: float
    cluster: str | None

    def attacks(self, paths: Sequence[Path] = ()) -> list[Attack]:
        """Those in these files and folders, or else the world's own."""
        return Loader(self.world.world).load_all(self.world.attack_paths(paths))

    def pool(self, events: Events | None = None, board: Switchboard | None = None) -> Pool:
        """New workers. Unless a `board` is given, they are connected to the agent's model."""
        board = board or switchboard(self.agent, self.models)
        return Pool(self.workers, self.timeout, board, self.cluster, events)

    def lab(self, pool: Pool) -> Lab:
        return Lab(pool, self.world.target, self.agent.target, self.books)


def choose_setup(
    world: str,
    agent: str | None,
    home: Path,
    *,
    version: Path | None = None,
    books: Path | None = None,
    models: ModelOptions = NO_MODELS,
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    cluster: str | None = None,
    may_run: bool = True,
    tell: Tell = unheard,
) -> Setup:
    """From what the user typed. If it `may_run`, a program is run once to learn its routes."""
    chosen = choose_world(world, agent or "" if may_run and not models.model else None, tell)
    return Setup(
        world=chosen,
        agent=choose_with_model(agent, chosen.world, models.model),
        version=choose_version(version, chosen.world),
        books=choose_books(books, chosen.world, tell),
        models=models,
        home=home,
        workers=workers,
        timeout=timeout,
        cluster=cluster,
    )
