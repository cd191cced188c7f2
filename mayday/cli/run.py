"""`mayday run`."""

from pathlib import Path

import click
from rich.console import Group

from mayday.ci.baseline import read_baseline
from mayday.ci.junit import junit_xml
from mayday.cli import options
from mayday.cli.models import model_options
from mayday.cli.output import emit, home_flag, progress, say
from mayday.cli.outputs import Outputs, output_options
from mayday.core import document
from mayday.core.spend import SCRIPTED
from mayday.evaluator.evaluate import checks_of
from mayday.jobs.models import ModelOptions
from mayday.jobs.run import run_attacks
from mayday.jobs.setup import choose_setup
from mayday.report.page.batch import Batch
from mayday.report.reliability import reliability_lines, reliability_of
from mayday.report.runs import batch, run_json, servers_json, tally, totals
from mayday.report.spending import spending


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@options.agent
@options.world
@options.version
@click.option(
    "--instances", type=click.IntRange(1, 100_000), default=1, metavar="N", help="Of each attack."
)
@click.option(
    "--junit", type=options.PATH, metavar="FILE", help="Also write the runs as JUnit XML."
)
@click.option(
    "--baseline",
    type=options.PATH,
    metavar="FILE",
    help="Known failures to waive, each with a reason and an expiry.",
)
@output_options()
@options.trials
@model_options()
@options.books
@options.seed
@options.workers
@options.cluster
@options.timeout
@options.home
@options.as_json
def run(
    paths: tuple[Path, ...],
    agent: str | None,
    world: str,
    version: Path | None,
    instances: int,
    junit: Path | None,
    baseline: Path | None,
    outputs: Outputs,
    trials: int,
    models: ModelOptions,
    books: Path | None,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Run attack files or folders on an agent. With no PATHS, run the world's own.

    An attack's instances have the seeds from --seed upwards. Without --seed they start from its
    `replay.seed`, or from 0.
    """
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
    chosen, who, attacks = setup.world, setup.agent, setup.attacks(paths)
    known = read_baseline(baseline, checks_of(chosen.world))
    with progress() as events, outputs.exporting(events):
        done = run_attacks(setup, attacks, seed, instances, trials).run(events)
    runs, spent, reliable = done.runs, done.spend, reliability_of(done.runs)
    data = {
        "agent": who.name,
        "agent_label": who.label,
        "summary": tally(runs),
        "totals": totals([made.result for made in runs]),
        "reliability": reliable,
        "spend": spent,
        "server": servers_json(runs),
        "runs": [run_json(made) for made in runs],
        **({"baseline": known.json(runs)} if baseline else {}),
    }
    described = f"{who} with {version}" if version else str(who)
    if junit:
        document.save(junit, junit_xml(runs, chosen.world.name, described, known, home_flag(home)))
    ran = Batch(name=who.name, label=who.label, runs=runs, spend=spent)
    outputs.write(lambda: known.page(chosen.world, ran), home)
    waivers = [known.report(runs)] if baseline else []
    varies = trials > 1 or who.label not in SCRIPTED
    notes = [*(reliability_lines(reliable) if varies else ()), *spending(spent)]
    emit(as_json, data, lambda: Group(batch(runs, described, home_flag(home)), *notes, *waivers))
    return known.exit_status(runs)
