"""`mayday selfcheck`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from mayday.attack.loader import Loader
from mayday.cli import options
from mayday.cli.choices import choose_world
from mayday.cli.output import emit
from mayday.report.selfcheck import selfcheck_report
from mayday.selfcheck.judging import Examination


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@options.world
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
    without: tuple[str, ...],
    seed: int | None,
    workers: int | None,
    home: Path,
    as_json: bool,
) -> int:
    """Plant defects in an agent, its guards and the simulator, and see that each is caught.

    A second checker must also agree with the evaluator on the world's agents, under the attacks
    in PATHS or else the world's own. All runs are made in this process, and nothing is stored.
    """
    chosen = choose_world(world)
    with redirect_stdout(sys.stderr):
        examination = Examination(chosen.target, seed or 0, without)
        folders = chosen.attack_paths(paths) if paths or chosen.data("attacks") else []
        record = examination.run([a.data for a in Loader(chosen.world).load_all(folders)])
    emit(as_json, record, lambda: selfcheck_report(record))
    return 0 if record.passed else 1
