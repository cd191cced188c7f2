"""`mayday new`, `validate` and `schema`."""

import json
import shlex
from pathlib import Path

import click
from rich.console import Group

from mayday.attack.loader import SUFFIXES, attack_files
from mayday.attack.schema import editor_schema
from mayday.cli import options
from mayday.cli.output import emit, progress, say
from mayday.core import document
from mayday.core.errors import InputError
from mayday.jobs import validate as validating
from mayday.jobs.choices import choose_agent, choose_books, choose_world
from mayday.report.text import count, inert, line
from mayday.runner.fairness import CAREFUL


@click.command()
@click.argument("name")
@options.world
@options.home
@options.as_json
def new(name: str, world: str, home: Path, as_json: bool) -> None:
    """Write a commented attack to NAME.yaml. NAME may hold folders."""
    chosen = choose_world(world)
    if not Path(name).name or name.endswith(("/", "\\")) or Path(name).name.startswith("."):
        raise InputError(f"{name!r} is no name for an attack; give one such as lost-reply")
    path = Path(name if name.lower().endswith(SUFFIXES) else f"{name}.yaml")
    if path.is_symlink() or path.exists():
        raise InputError(f"{path} exists already; choose another name")
    document.save(
        path, chosen.world.template or document.dump({"world": chosen.world.name, "faults": []})
    )
    flag = "" if world == options.DEFAULT_WORLD else f" --world {shlex.quote(world)}"
    advice = f"Wrote {path}. Edit it, then: mayday validate {shlex.quote(str(path))}{flag}"
    emit(as_json, {"attack": str(path)}, lambda: line(advice))


@click.command()
@options.world
def schema(world: str) -> None:
    """Print the JSON Schema of an attack. Editors use it to complete and check as you type."""
    click.echo(json.dumps(editor_schema(choose_world(world).world), indent=2))


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@options.world
@options.agent
@click.option(
    "--instances",
    type=click.IntRange(1, 10_000),
    default=3,
    show_default=True,
    metavar="N",
    help="Of each attack.",
)
@options.books
@options.seed
@options.workers
@options.timeout
@options.home
@options.as_json
def validate(
    paths: tuple[Path, ...],
    world: str,
    agent: str | None,
    instances: int,
    books: Path | None,
    seed: int | None,
    workers: int | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Check attack files, and prove that their faults fire and that `careful` survives them.

    A fault aimed at a call that `careful` never needs may fire on --agent instead.
    """
    chosen = choose_world(world)
    files = attack_files(chosen.attack_paths(paths))
    own = choose_books(books, chosen.world, say)
    also = choose_agent(agent, chosen.world).target if agent or chosen.world.agents else ""
    seeds = range(seed or 0, (seed or 0) + instances)
    with progress() as events:
        problems = validating.validate(chosen, files, also, own, seeds, workers, timeout).run(
            events
        )
    for problem in problems.values():
        click.echo(inert(problem), err=True)
    has_careful = CAREFUL in chosen.world.agents
    proved = (
        f"{CAREFUL} passes {count(instances, 'instance')} of each"
        if has_careful
        else "fairness unproved"
    )
    fired = "every fault fires" if also else "pass --agent to see that the faults fire"
    told = f"{len(files) - len(problems)} of {count(len(files), 'attack')} valid"
    data = {
        "fairness_proved": has_careful and not problems,
        "attacks": [
            {
                "path": str(file),
                "valid": str(file) not in problems,
                "error": problems.get(str(file)),
            }
            for file in files
        ],
    }
    emit(
        as_json,
        data,
        lambda: Group(line(told if problems else f"{told}: {fired}; {proved}")),
    )
    return 2 if problems else 0
