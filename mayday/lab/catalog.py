"""Lists what the lab can open: tasks, attacks, traces and versions. The page names them by key."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mayday.attack.loader import SUFFIXES
from mayday.campaign.holdout.screen import Screen, is_held_out
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.jobs.setup import Setup
from mayday.lab.launch import Launch
from mayday.memory.store import Store
from mayday.recording.file import is_recording
from mayday.report.text import inert

Kind = Literal["task", "attack", "trace", "version"]

MOST_LISTED = 500
"""Of each kind."""
MOST_FOLDERS, MOST_DEPTH = 3000, 5
TRACE = "trace:"
_ATTACK_FOLDERS = {"attacks", "regressions"}
_NOT_ENTERED = {"node_modules", "site-packages", "__pycache__", "venv"}


class Item(Struct, frozen=True):
    key: str
    name: str
    about: str = ""
    note: str = ""


def item(key: str, *words: object) -> Item:
    return Item(key, *(inert(" ".join(str(text or "").split())[:300]) for text in words))


class Catalog:
    def __init__(self, launch: Launch, setup: Setup, store: Store) -> None:
        self._launch, self._setup, self._world = launch, setup, setup.world.world
        self.screen = Screen(self._world, store)
        self.screen.add_holdout(setup.world.data("holdout"))
        self._files: dict[tuple[Kind, str], Path] = {}
        self._heads: dict[Path, tuple[int, Row]] = {}
        self._found: dict[Kind, list[Path]] = {}
        for path in launch.paths:
            _confirm_openable(path)
        self.look()

    def look(self) -> None:
        """Search the folders again."""
        launch, found = self._launch, dict[Kind, dict[Path, Path]]()
        own = self._setup.world.data("attacks")
        roots = [*launch.paths, launch.project, *([own] if own else [])]
        for root in roots:
            for file in self._walk(root):
                if kind := self._kind(file, root is not launch.project):
                    found.setdefault(kind, {}).setdefault(file.resolve(), file)
        self._found = {kind: list(files.values()) for kind, files in found.items()}

    def file(self, kind: Kind, key: str) -> Path:
        """Only a file that was listed, and that has not been held out since."""
        if (kind, key) not in self._files:
            {"attack": self.attacks, "trace": self.traces}.get(kind, self.versions)()
        path = self._files.get((kind, key))
        is_aside = path and kind == "attack" and self.screen.families_aside()(self._head(path))
        if path is None or is_held_out(path) or is_aside:
            raise InputError(f"the lab lists no {kind} {key[:200]!r}")
        return path

    def tasks(self) -> list[Item]:
        if not self._world.tasks:
            return [item("", "The world's own task", "With no fault.")]
        open_ = (task for task in self._world.tasks.values() if task.split == "train")
        return [item(task.id, task.id, task.instruction) for task in islice(open_, MOST_LISTED)]

    def attacks(self) -> list[Item]:
        listed, own, aside = [], self._setup.world.data("attacks"), self.screen.families_aside()
        for path in self._found.get("attack", [])[:MOST_LISTED]:
            head = self._head(path)
            if not aside(head):
                place = "bundled" if own and path.is_relative_to(own) else self._launch.named(path)
                key = self._listed("attack", path)
                listed.append(item(key, path.stem, head.get("description"), place))
        return listed

    def traces(self) -> list[Item]:
        files = self._found.get("trace", [])[:MOST_LISTED]
        return [
            item(self._listed("trace", path), path.stem, "", self._launch.named(path))
            for path in files
        ]

    def suspects_of(self, trace: Path) -> list[Item]:
        """The attacks that `mayday ingest` wrote for this run, beside its folder of recordings."""
        folder = trace.resolve().parent.parent
        return [
            one
            for one in self.attacks()
            if f"-{trace.stem}-" in one.name
            and self.file("attack", one.key).resolve().parent.parent == folder
        ]

    def versions(self) -> list[Item]:
        """The one that was given, then each campaign's last, newest first, then the project's."""
        given = [self._launch.version] if self._launch.version else []
        learned = filter(None, map(_last_version, _campaign_folders(self._setup.home)))
        every = (*given, *learned, *self._found.get("version", []))
        paths = {path.resolve(): path for path in every if self._is_for_this_world(path)}
        return [self.version(path) for path in islice(paths.values(), MOST_LISTED)]

    def version(self, path: Path) -> Item:
        """Its note is the campaign that learned it, if that was one of this home."""
        key, campaign = self._listed("version", path), path.parent.name
        if path.parent.parent == self._setup.home / "campaigns":
            return item(key, f"{path.stem} of campaign {campaign}", "", campaign)
        return item(key, self._launch.named(path))

    def _listed(self, kind: Kind, path: Path) -> str:
        name = self._launch.named(path).encode(errors="backslashreplace").decode()
        self._files[kind, key := TRACE * (kind == "trace") + name] = path
        return key

    def _walk(self, root: Path) -> Iterator[Path]:
        if root.is_file():
            yield root
        home = self._setup.home.resolve()
        for place, folders, names in islice(os.walk(root), MOST_FOLDERS):
            here = Path(place)
            if "sealed" in folders:
                self.screen.add_holdout(here)
            is_last = len(here.relative_to(root).parts) >= MOST_DEPTH
            folders[:] = sorted(
                name
                for name in folders
                if not (is_last or name.startswith(".") or name in _NOT_ENTERED)
                and (here / name).resolve() != home
                and not is_held_out(here / name)
            )
            yield from (here / name for name in sorted(names) if not name.startswith("."))

    def _kind(self, file: Path, was_named: bool) -> Kind | None:
        """Of a project's many YAML files, only those that lie where such files do are read."""
        suffix = file.suffix.lower()
        if suffix not in (*SUFFIXES, ".jsonl") or is_held_out(file) or not file.is_file():
            return None
        if suffix == ".jsonl":
            return "trace" if is_recording(file) else None
        is_placed = not _ATTACK_FOLDERS.isdisjoint(Path(self._launch.named(file)).parts)
        is_near = file.parent == self._launch.project or "version" in file.stem
        if not (was_named or is_placed or is_near) or not self._is_for_this_world(file):
            return None
        if "interventions" in (head := self._head(file)):
            return "version"
        return "attack" if was_named or is_placed or "faults" in head else None

    def _is_for_this_world(self, path: Path) -> bool:
        return self._head(path).get("world", "") in ("", self._world.name)

    def _head(self, path: Path) -> Row:
        """Empty for a file with a mistake, which is listed so that the editor can show it."""
        try:
            changed = path.stat().st_mtime_ns
        except OSError:
            return {}
        if self._heads.get(path, (None,))[0] != changed:
            data = {}
            with suppress(InputError):
                data = document.read(path).data
            self._heads[path] = changed, data if isinstance(data, dict) else {}
        return self._heads[path][1]


def _confirm_openable(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if is_held_out(path):
        raise InputError(f"{path} belongs to a holdout, which the lab never shows")
    is_known = path.suffix.lower() in SUFFIXES or (path.suffix == ".jsonl" and is_recording(path))
    if not (path.is_dir() or is_known):
        raise InputError(
            f"{path} is neither an attack nor a recording. If it holds production traces, "
            "first run `mayday ingest` on it, and give the lab the folder that it writes"
        )


def _numbered(paths: Iterator[Path], pattern: str) -> Sequence[Path]:
    """The highest number first."""
    pairs = ((re.fullmatch(pattern, path.name), path) for path in paths)
    return [path for _, path in sorted(((int(n[1]), p) for n, p in pairs if n), reverse=True)]


def _campaign_folders(home: Path) -> Sequence[Path]:
    return _numbered((home / "campaigns").glob("c*"), r"c(\d+)")


def _last_version(folder: Path) -> Path | None:
    """Version 0 is what the campaign began with."""
    return next(iter(_numbered(folder.glob("v*.yaml"), r"v([1-9]\d*)\.yaml")), None)
