"""`mayday hunt`."""

from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Group

from mayday.analysis.lab import Lab
from mayday.campaign.hunting import Hunt, HuntPlan
from mayday.cli import options
from mayday.cli.choices import choose_books, choose_version, choose_world
from mayday.cli.models import ModelOptions, choose_with_model, model_options, switchboard
from mayday.cli.output import emit, home_flag, progress
from mayday.cli.outputs import Outputs, output_options
from mayday.memory.store import Store
from mayday.report.hunt import hunt_report, statement
from mayday.report.page.hunt import hunt_page
from mayday.report.spending import spending
from mayday.report.text import line
from mayday.runner.pool import Pool


@click.command()
@options.agent
@options.world
@options.version
@click.option(
    "--episodes",
    type=click.IntRange(1),
    default=500,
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
    chosen = choose_world(world, None if models.model else agent or "")
    who = choose_with_model(agent, chosen.world, models.model)
    plan = HuntPlan(
        agent_name=who.name,
        agent_label=who.label,
        episodes=episodes,
        out=out or home / "regressions" / chosen.world.name,
        seed=seed or 0,
        version=choose_version(version, chosen.world),
    )
    own_books = choose_books(books, chosen.world)
    board = switchboard(who, models)
    with (
        Store(home) as store,
        Pool(workers, timeout, board, cluster) as pool,
        progress(pool) as say,
    ):
        lab = Lab(pool, chosen.target, who.target, own_books)
        with outputs.exporting(pool):
            record = Hunt(plan, lab, store, say).run(enough=lambda: bool(board.stop))
    spent = board.meter.spent
    outputs.write(lambda: hunt_page(lab, plan.version, record, spent), home)
    stopped = f"Cut short: {board.stop}" if board.stop else ""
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
