"""`mayday selfcheck`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from mayday.agents.python import load_agent
from mayday.attack.loader import Loader
from mayday.cli import options
from mayday.cli.output import emit, say
from mayday.core.errors import InputError
from mayday.jobs.choices import ChosenWorld, choose_agent, choose_world
from mayday.report.selfcheck import selfcheck_report, writes_report
from mayday.selfcheck.judging import Examination
from mayday.selfcheck.writes import examine_writes


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@options.world
@options.agent
@click.option(
    "--without",
    multiple=True,
    metavar="CHECK",
    help="Switch a check off, to see the selfcheck fail; may be repeated.",
)
@options.seed
@options.workers
@options.home
@options.as_json
def selfcheck(
    paths: tuple[Path, ...],
    world: str,
    agent: str | None,
    without: tuple[str, ...],
    seed: int | None,
    workers: int | None,
    home: Path,
    as_json: bool,
) -> int:
    """Plant defects in an agent, its guards and the simulator, and see that each is caught.

    A second checker must also agree with the evaluator on the world's agents, under the attacks
    in PATHS or else the world's own. All runs are made in this process, and nothing is stored.

    In a world of your own that declares no `selfcheck`, wrong, extra and missing writes are planted
    in sound runs of the agent, or of the tasks' own calls, to name the tables where one would go
    unnoticed.
    """
    chosen = choose_world(world, agent or "", say)
    if not chosen.world.selfcheck and chosen.world.tables:
        return _by_planted_writes(chosen, agent, paths, without, seed or 0, as_json)
    with redirect_stdout(sys.stderr):
        examination = Examination(chosen.target, seed or 0, without)
        folders = chosen.attack_paths(paths) if paths or chosen.data("attacks") else []
        record = examination.run([a.data for a in Loader(chosen.world).load_all(folders)])
    emit(as_json, record, lambda: selfcheck_report(record))
    return 0 if record.passed else 1


def _by_planted_writes(
    chosen: ChosenWorld,
    agent: str | None,
    paths: tuple[Path, ...],
    without: tuple[str, ...],
    seed: int,
    as_json: bool,
) -> int:
    world = chosen.world
    if not (agent or world.agents):
        if not world.tasks or any(task.calls is None for task in world.tasks.values()):
            agent = f"{chosen.target.rpartition(':')[0]}:agent"
            try:
                load_agent(agent)
            except InputError:
                raise InputError(
                    "selfcheck plants writes in a sound run: name an agent with --agent, "
                    "or give the world tasks with their `calls`"
                ) from None
        agent = agent or "stand-in:checking"
    who = choose_agent(agent, world)
    with redirect_stdout(sys.stderr):
        attacks = [attack.data for attack in Loader(world).load_all(paths)] if paths else []
        record = examine_writes(chosen.target, who.target, attacks, seed, without)
    emit(as_json, record, lambda: writes_report(record))
    return 0 if record.passed else 1
