"""What the lab was started with. Nothing that the page sends can change it."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from mayday.core.calls import Row
from mayday.core.events import Tell, unheard
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import Setup, choose_setup


@dataclass(frozen=True, kw_only=True)
class Launch:
    """Plain values, so that a campaign's process can be handed them."""

    world: str
    agent: str | None
    home: Path
    db: str | None
    books: Path | None
    models: ModelOptions
    workers: int | None
    timeout: float
    project: Path
    paths: tuple[Path, ...]
    """Files and folders to list, besides those that are found in the project."""
    version: Path | None
    options: Row
    """The options that `run` and `improve` share with it, by name, for `improve --resume`."""
    flags: str
    """Those of them that were typed, for the commands that the lab shows."""
    home_flags: str

    def setup(self, version: Path | None = None, tell: Tell = unheard) -> Setup:
        return choose_setup(
            self.world,
            self.agent,
            self.home,
            version=version,
            books=self.books,
            models=self.models,
            workers=self.workers,
            timeout=self.timeout,
            tell=tell,
        )

    def named(self, path: Path) -> str:
        """As one would type it in the project's folder."""
        path = self.project / path
        return str(path.relative_to(self.project) if path.is_relative_to(self.project) else path)

    def word(self, path: Path) -> str:
        """The same, as one word of a command."""
        name = self.named(path)
        return shlex.quote(f"./{name}" if name.startswith("-") else name)
