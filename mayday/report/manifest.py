"""The manifest: exactly what was tested, so that a report can be tied to it."""

import subprocess
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version as installed
from pathlib import Path

from msgspec import Struct

from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Row
from mayday.core.offer import offered
from mayday.core.seeds import content_hash
from mayday.core.trace import RunSpec
from mayday.core.world import World

_GIT_SECONDS = 10


class Manifest(Struct, frozen=True, kw_only=True):
    mayday: str
    agent_hash: str
    commit: str | None
    """Of the repository that holds the agent. None for a bundled agent, or outside a repository."""
    uncommitted: bool
    model: str | None
    prompt_hash: str
    """Of the task's instruction. A prompt that the agent holds is part of its own hash."""
    tools_hash: str
    attacks: int
    attacks_hash: str
    version_hash: str | None
    seeds: str
    waivers: list[str] = []


def manifest(
    world: World, spec: RunSpec, attacks: Sequence[Row], seeds: str, waivers: Sequence[str] = ()
) -> Manifest:
    """`spec` is that of any run of the agent and the version."""
    bundled = any(agent.target == spec.agent for agent in world.agents.values())
    commit, uncommitted = (None, False) if bundled else _commit(spec.agent)
    instance = open_books(concrete(spec.attack, 0, world), 0, world)
    with closing(instance.books):
        instruction = instance.task.instruction
    return Manifest(
        mayday=installed("mayday-recon"),
        agent_hash=spec.agent_hash,
        commit=commit,
        uncommitted=uncommitted,
        model=spec.model or None,
        prompt_hash=_hash(instruction),
        tools_hash=_hash(offered(world)),
        attacks=len(attacks),
        attacks_hash=_hash(sorted(map(content_hash, attacks))),
        version_hash=_hash(spec.version) if spec.version else None,
        seeds=seeds,
        waivers=list(waivers),
    )


def _hash(value: object) -> str:
    return content_hash(value)[:16]


def _commit(target: str) -> tuple[str | None, bool]:
    """A module or a program is taken to come from the working directory."""
    file = Path(target.rpartition(":")[0])
    own = file.suffix == ".py" and file.is_absolute()
    folder = file.parent if own else Path.cwd()
    commit = _git(folder, "rev-parse", "HEAD")
    if commit is None:
        return None, False
    untracked = own and _git(folder, "ls-files", "--error-unmatch", "--", file.name) is None
    return commit, untracked or _git(folder, "status", "--porcelain", "-uno") != ""


def _git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").strip()
