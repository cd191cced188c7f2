"""Turns what the user typed for a world, an agent or a version into the thing itself."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from mayday.agents import program
from mayday.agents.stand_in import profiles
from mayday.agents.stand_in.agent import require_calls
from mayday.attack.loader import Attack
from mayday.core import targets
from mayday.core.books_file import BooksFile, laid_over
from mayday.core.bundled import bundled
from mayday.core.errors import InputError, unknown
from mayday.core.events import Notice, Tell, unheard
from mayday.core.spend import SCRIPTED
from mayday.core.trace import RunSpec
from mayday.core.world import World
from mayday.interventions.version import Version, read_version
from mayday.runner.routes import note_routes
from mayday.runner.run import load_world
from mayday.runner.switchboard import MODEL_AGENT
from mayday.worlds import BUNDLED


@dataclass(frozen=True)
class ChosenWorld:
    target: str
    world: World

    def data(self, folder: str) -> Path | None:
        """Its bundled attacks or holdout."""
        return bundled(folder, self.world.name) if self.target in BUNDLED.values() else None

    def attack_paths(self, given: Sequence[Path]) -> list[Path]:
        if given:
            return list(given)
        if own := self.data("attacks"):
            return [own]
        raise InputError(f"the world {self.world.name!r} comes with no attacks; name their folder")


@dataclass(frozen=True)
class ChosenAgent:
    target: str
    name: str
    label: str

    @property
    def is_own(self) -> bool:
        """Whether it may do what MAYDAY cannot see, such as call a model."""
        return self.target != MODEL_AGENT and self.label not in SCRIPTED

    def __str__(self) -> str:
        return f"{self.name} ({self.label})"


def choose_world(given: str, agent: str | None = None, tell: Tell = unheard) -> ChosenWorld:
    """With an `agent` that is a program, a service with no OpenAPI document gains its routes.

    An empty one stands for the world's own. It is run here, where no model is metered.
    """
    if given not in BUNDLED and ":" not in given:
        raise InputError(f"{unknown('world', given, BUNDLED)} (or give your own as file.py:name)")
    target = BUNDLED.get(given) or targets.anchored(given, "world")
    with redirect_stdout(sys.stderr):  # a user's module may print, and --json must stay whole
        world = load_world(target)
        if world.http and world.http.learns_routes and (agent or (agent == "" and world.agents)):
            who = choose_agent(agent, world).target
            if who.startswith(program.PREFIX) and (file := note_routes(world, who)):
                tell(Notice(f"The routes that the agent uses are noted in {file.name}."))
                world = load_world(target, anew=True)
    return ChosenWorld(target, world)


def choose_agent(given: str | None, world: World) -> ChosenAgent:
    if given is None and not world.agents:
        own = "file.py:name" + ", or stand-in:mixed" * bool(world.tasks)
        raise InputError(f"the world {world.name!r} comes with no agent; pass --agent {own}")
    given = given or next(iter(world.agents))
    if given in world.agents:
        return agent_at(world.agents[given].target, world)
    if given.startswith(program.PREFIX):
        program.command_of(given)
        program.can_serve_mcp(world.http)
        return agent_at(given, world)
    if given.startswith(profiles.PREFIX):
        profiles.profile_of(given)
        require_calls(world)
        return agent_at(given, world)
    if ":" not in given and not given.endswith(".py"):
        raise InputError(
            f"{unknown('agent', given, world.agents)} (or give your own as file.py:name)"
        )
    return agent_at(targets.anchored(given, "agent"), world)


def agent_at(target: str, world: World) -> ChosenAgent:
    if target == MODEL_AGENT:
        return ChosenAgent(target, next(iter(world.agents), "model"), "model")
    for name, agent in world.agents.items():
        if agent.target == target:
            return ChosenAgent(target, name, agent.label)
    if not target:
        return ChosenAgent(target, "recorded calls", "no agent")
    if target.startswith(program.PREFIX):
        return ChosenAgent(target, target, "your program")
    if target.startswith(profiles.PREFIX):
        return ChosenAgent(target, target, "stand-in")
    place, _, function = target.rpartition(":")
    if place.endswith(".py") and Path(place).is_relative_to(Path.cwd()):
        place = os.path.relpath(place).replace(os.sep, "/")
    return ChosenAgent(target, f"{place}:{function}", "your agent")


def agent_of(spec: RunSpec, world: World) -> ChosenAgent:
    who = agent_at(spec.agent, world)
    own = "" if who.target == MODEL_AGENT else f"{who.label}, "
    return ChosenAgent(who.target, who.name, f"{own}model {spec.model}") if spec.model else who


def choose_version(path: Path | None, world: World) -> Version | None:
    return read_version(path, world.name, world.tool) if path else None


def choose_books(path: Path | None, world: World, tell: Tell = unheard) -> BooksFile | None:
    if path is None:
        return None
    if world.own_books is None:
        raise InputError(f"the world {world.name!r} takes no --books")
    books = BooksFile.at(path)
    if not world.own_books.size(books):
        tell(Notice(f"{path}: runs can use none of it, so their work is generated"))
    return books


def over_books(attacks: Sequence[Attack], books: BooksFile | None) -> list[Attack]:
    return [Attack(laid_over(attack.data, books), attack.source) for attack in attacks]
