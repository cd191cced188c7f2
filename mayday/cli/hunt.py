"""`mayday hunt`."""

from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Group

from mayday.cli import options
from mayday.cli.models import model_options
from mayday.cli.output import emit, home_flag, progress, say
from mayday.cli.outputs import Outputs, output_options
from mayday.jobs import hunt as hunting
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import choose_setup
from mayday.report.hunt import hunt_report, statement
from mayday.report.page.hunt import hunt_page
from mayday.report.spending import spending
from mayday.report.text import line


@click.command()
@options.agent
@options.world
@options.version
@click.option(
    "--episodes",
    type=click.IntRange(1),
    default=hunting.DEFAULT_EPISODES,
    show_default=True,
    metavar="N",
    help="The most runs that the search may make. Shrinking a failure takes more.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Where to save the attacks.  [default: in the home]",
)
@options.books
@model_options()
@output_options()
@options.seed
@options.workers
@options.cluster
@options.timeout
@options.home
@options.as_json
def hunt(
    agent: str | None,
    world: str,
    version: Path | None,
    episodes: int,
    out: Path | None,
    books: Path | None,
    models: ModelOptions,
    outputs: Outputs,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Search for failures that no attack was written for, and save each as a shrunk attack."""
    setup = choose_setup(
        world,
        agent,
        home,
        version=version,
        books=books,
        models=models,
        workers=workers,
        timeout=timeout,
        cluster=cluster,
        tell=say,
    )
    with progress() as events, outputs.exporting(events):
        done = hunting.hunt(setup, episodes, seed or 0, out).run(events)
    record, spent, stopped = done.record, done.spend, done.stopped
    outputs.write(lambda: hunt_page(done.lab, setup.version, record, spent), home)
    data = {**to_builtins(record), "statement": statement(record), "spend": spent}
    notes = [*spending(spent), *([line(stopped)] if stopped else [])]
    emit(
        as_json,
        {**data, "stopped": stopped},
        lambda: Group(hunt_report(record, home_flag(home)), *notes),
    )
    if record.findings or record.server or record.unrepeated:
        return 1
    return 3 if stopped or record.unfair or record.inconclusive or not record.coverage else 0
