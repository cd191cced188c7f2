"""Finds the version that the page names, and the name of the one that a run had."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from mayday.core.errors import InputError
from mayday.core.seeds import content_hash
from mayday.core.world import World
from mayday.interventions.version import Version, read_version
from mayday.lab.catalog import Catalog, Item, item
from mayday.lab.runs import Runs, StoredRun

_OF_RUN = "run:"
_MOST_SEARCHED = 8


class Versions:
    """A version's key is the catalog's, or else it names a stored run that had the version."""

    def __init__(self, catalog: Catalog, runs: Runs, world: World) -> None:
        self._catalog, self._runs = catalog, runs
        self._named: dict[str, Item] = {}
        self._read = lru_cache(maxsize=32)(
            lambda path, changed: read_version(path, world.name, world.tool)
        )

    def file(self, key: str) -> Path | None:
        is_file = key and not key.startswith(_OF_RUN)
        return self._catalog.file("version", key) if is_file else None

    def read(self, key: str) -> Version | None:
        if (path := self.file(key)) is None:
            return self._runs.load(key.removeprefix(_OF_RUN)).version if key else None
        version = self._read(path, path.stat().st_mtime_ns if path.exists() else 0)
        self._named[_hash(version)] = self._catalog.version(path)
        return version

    def of(self, run: StoredRun) -> Item | None:
        if run.version is None:
            return None
        wanted = _hash(run.version)
        for listed in self._catalog.versions()[:_MOST_SEARCHED]:
            if wanted not in self._named:
                with suppress(InputError):
                    self.read(listed.key)
        return self._named.get(wanted) or item(_OF_RUN + run.id, f"the version of run {run.id}")


def _hash(version: Version) -> str:
    """Without what its file says of the tools, which a campaign's own runs do not carry."""
    return content_hash(replace(version, tools=UNSET).data())
