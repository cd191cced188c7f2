"""`mayday accept`."""

from collections.abc import Iterator
from pathlib import Path

import click
from rich.console import Group, RenderableType

from mayday.ci.accepting import Accepted, accepted, saved_in
from mayday.cli import options
from mayday.cli.models import model_options
from mayday.cli.output import emit, progress
from mayday.core import document
from mayday.core.errors import InputError
from mayday.jobs.choices import choose_world
from mayday.jobs.models import ModelOptions, choose_with_model, switchboard
from mayday.jobs.run import shared_spec
from mayday.report.text import count, line
from mayday.runner.pool import Pool


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH, required=True)
@options.agent
@options.world
@click.option("--dry-run", is_flag=True, help="Show the difference, and change no file.")
@model_options()
@options.timeout
@options.as_json
def accept(
    paths: tuple[Path, ...],
    agent: str | None,
    world: str,
    dry_run: bool,
    models: ModelOptions,
    timeout: float,
    as_json: bool,
) -> None:
    """Record what the agent now does with no fault as the work due, and show the difference.

    PATHS are regressions, folders of them, or tests that `mayday export` wrote. Use it when the
    task has really changed.
    """
    chosen = choose_world(world)
    if not chosen.world.compared or chosen.world.answer_key:
        raise InputError(f"the world {chosen.world.name!r} knows itself what work is due")
    who = choose_with_model(agent, chosen.world, models.model)
    saved = saved_in(paths, chosen.world)
    with progress() as events, Pool(1, timeout, switchboard(who, models), events=events) as pool:
        shared = shared_spec(pool, chosen.target, who.target, None)
        found = [accepted(one, shared, pool, chosen.world) for one in saved]
    for one, text in found:
        if text and not dry_run:
            document.save(Path(one.path), text)
    files = [one for one, _ in found]
    emit(as_json, {"files": files, "written": not dry_run}, lambda: Group(*_lines(files, dry_run)))


def _lines(files: list[Accepted], dry_run: bool) -> Iterator[RenderableType]:
    changed = [one for one in files if one.changed]
    for one in changed:
        yield line(one.path, "bold")
        yield from (line(f"- {call}", "red", indent=2) for call in one.no_longer_due)
        yield from (line(f"+ {call}", "green", indent=2) for call in one.now_due)
    verb = "would change" if dry_run else "changed"
    yield line(f"{len(changed)} of {count(len(files), 'file')} {verb}", "bold")
