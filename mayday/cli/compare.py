"""`mayday compare`."""

from pathlib import Path

import click
from rich.console import Group

from mayday.cli import options
from mayday.cli.models import MODEL_HELP, model_options
from mayday.cli.output import emit, home_flag, progress
from mayday.cli.outputs import Outputs, output_options
from mayday.jobs import compare as comparing
from mayday.jobs.models import ModelOptions
from mayday.report.contest import (
    contest_report,
)
from mayday.report.page.contest import contest_page
from mayday.report.text import line


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@click.option("--agent", "agents", multiple=True, metavar="AGENT", help="May be repeated.")
@click.option("--model", "names", multiple=True, metavar="MODEL", help=f"Likewise. {MODEL_HELP}")
@click.option(
    "--with",
    "versions",
    multiple=True,
    metavar="VERSION.yaml",
    help=f"Likewise; `{comparing.BARE}` is the bare agent.",
)
@click.option(
    "--against",
    metavar="CAMPAIGN",
    help="Start from a campaign's stored results, and use its instances, agent and version.",
)
@options.world
@click.option(
    "--instances", type=click.IntRange(1, 10_000), default=1, metavar="N", help="Of each attack."
)
@options.trials
@model_options(model=False)
@output_options()
@options.seed
@options.workers
@options.cluster
@options.timeout
@options.home
@options.as_json
def compare(
    paths: tuple[Path, ...],
    agents: tuple[str, ...],
    names: tuple[str, ...],
    versions: tuple[str, ...],
    against: str | None,
    world: str,
    instances: int,
    trials: int,
    models: ModelOptions,
    outputs: Outputs,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Run agents, models and versions on the same instances, and list what each broke or fixed.

    Every combination is run, and measured against the first. The exit status is 1 if any broke an
    attack.
    """
    plan = comparing.ComparePlan(
        world=world,
        paths=paths,
        agents=agents,
        model_names=names,
        versions=versions,
        against=against,
        seeds=range(seed or 0, (seed or 0) + instances),
        trials=trials,
        models=models,
        keeps_passes=bool(outputs.html),
    )
    with progress() as events, outputs.exporting(events):
        done = comparing.compare(plan, home, workers, timeout, cluster).run(events)
    told, stops = done.contenders, done.stops
    outputs.write(
        lambda: contest_page(done.world, done.instances, done.sides, done.lineup, told, stops), home
    )
    report = Group(contest_report(told, home_flag(home)), *map(line, stops))
    emit(as_json, {"contenders": told, "spend": done.spend}, lambda: report)
    if any(one.broke for one in told):
        return 1
    return 3 if any(one.rate.inconclusive for one in told) else 0
