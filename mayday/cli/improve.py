"""`mayday improve`."""

from pathlib import Path

import click
from msgspec import to_builtins

from mayday.campaign.events import CampaignStopped
from mayday.cli import options
from mayday.cli.main import INTERRUPTED
from mayday.cli.models import model_options
from mayday.cli.output import emit, home_flag, progress, say
from mayday.cli.outputs import Outputs, output_options
from mayday.cli.resuming import Invocation, resumable
from mayday.cli.signals import stopping_cleanly
from mayday.core.errors import InputError, Paused
from mayday.jobs import improve as improving
from mayday.jobs.improve import DEFAULT_EPISODES, DEFAULT_ROUNDS, campaign_plan, foresee
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import choose_setup
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD
from mayday.report.campaign import campaign_report
from mayday.report.forecast import forecast_report
from mayday.report.page.campaign import campaign_page
from mayday.report.records import CampaignRecord, Rate
from mayday.report.text import inert


@click.command()
@resumable
@options.agent
@options.world
@click.option(
    "--attacks",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="A file or folder to train on; may be repeated.  "
    "[default: the world's own, or stock faults on its tasks]",
)
@click.option(
    "--holdout",
    type=options.PATH,
    metavar="DIR",
    help="A folder with gate/ and sealed/.  [default: the world's own]",
)
@options.version
@click.option(
    "--rounds",
    type=click.IntRange(0),
    metavar="N",
    help=f"Of attack and repair.  [default: {DEFAULT_ROUNDS}, or all that fit in --hours]",
)
@click.option(
    "--episodes",
    type=click.IntRange(0),
    metavar="N",
    help="The most runs with which each round hunts for new failures.  "
    f"[default: {DEFAULT_EPISODES}; with --hours, far more]",
)
@click.option(
    "--hours",
    type=click.FloatRange(0, min_open=True),
    metavar="H",
    help="Then stop repairing, and score.",
)
@click.option(
    "--min-pass",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit 1 if the last version passes less of the sealed set, such as 0.8.",
)
@click.option(
    "--no-reserve",
    is_flag=True,
    help="Also generate what the holdout reserves, which spends its new tiers.",
)
@click.option(
    "--leave-out",
    metavar="FAMILY",
    help="Train without this family and score on it. The sealed set stays shut.",
)
@click.option(
    "--may-hold",
    type=click.FloatRange(0, 1),
    default=DEFAULT_MAY_HOLD,
    show_default=True,
    metavar="SHARE",
    help="How much good work a rule may hold for a person, from 0 to 1.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Also write the regressions and the version here, to commit.",
)
@options.books
@output_options()
@click.option(
    "--plan", "only_plan", is_flag=True, help="Print runs and dollars by phase; run nothing."
)
@click.option(
    "--max-runs",
    type=click.IntRange(1),
    metavar="N",
    help="Repair and score within N runs, a stand-in's aside.  "
    "[default: 500 or more, if the agent varies]",
)
@click.option(
    "--rehearse/--no-rehearse",
    default=None,
    help="Hunt and repair on a free stand-in, built from the agent's own runs.  "
    "[default: with --model or --cost-per-run]",
)
@options.trials
@model_options(analyzer=True)
@options.seed
@options.workers
@options.cluster
@options.timeout
@options.home
@options.as_json
def improve(
    agent: str | None,
    world: str,
    attacks: tuple[Path, ...],
    holdout: Path | None,
    version: Path | None,
    rounds: int | None,
    episodes: int | None,
    hours: float | None,
    min_pass: float | None,
    no_reserve: bool,
    leave_out: str | None,
    may_hold: float,
    out: Path | None,
    books: Path | None,
    outputs: Outputs,
    only_plan: bool,
    max_runs: int | None,
    rehearse: bool | None,
    trials: int,
    models: ModelOptions,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    timeout: float,
    home: Path,
    as_json: bool,
    start: Invocation,
) -> int:
    """Attack an agent, explain and repair its failures, and score the repair on a holdout.

    The agent's code is never changed. The repair is a version file, which `--with` lays over it.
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
        may_run=not only_plan,
        tell=say,
    )
    plan = campaign_plan(
        setup,
        attacks,
        holdout,
        rounds=rounds,
        episodes=episodes,
        hours=hours,
        seed=seed or 0,
        reserve=not no_reserve,
        leave_out=leave_out,
        may_hold=may_hold,
        out=out,
        trials=trials,
        max_runs=max_runs,
        rehearse=rehearse,
        options=start.options,
    )
    stops: list[CampaignStopped] = []
    with stopping_cleanly():
        if only_plan:
            foreseen = foresee(setup, plan)
            emit(as_json, foreseen, lambda: forecast_report(foreseen, str(setup.agent)))
            return 0
        try:
            with (
                progress() as events,
                outputs.exporting(events),
                events.on(CampaignStopped, stops.append),
            ):
                record = improving.improve(setup, plan, start.earlier).run(events)
        except (KeyboardInterrupt, Paused, InputError) as error:
            if not stops:
                raise
            return _stopped(stops[0].record, error, outputs, home, as_json)
        outputs.write(lambda: campaign_page(record), home, always=Path(record.report))
        emit(as_json, record, lambda: campaign_report(record, False, home_flag(home)))
    return _exit_status(record.holdout.after, min_pass)


def _stopped(
    left: CampaignRecord, error: BaseException, outputs: Outputs, home: Path, as_json: bool
) -> int:
    report = f"What it did is in {left.report}. "
    try:
        outputs.write(
            lambda: campaign_page(left, (), home_flag(home, kept=True)),
            home,
            always=Path(left.report),
        )
    except InputError:  # the disk may be full
        report = ""
    go_on = f"Go on with: mayday improve --resume {left.campaign}{home_flag(home)}"
    if isinstance(error, Paused):
        raise Paused(f"{error}. {report}{go_on}") from None
    if isinstance(error, InputError):
        raise InputError(f"{error}. The campaign has stopped. {report}{go_on}") from None
    data = {**to_builtins(left), "error": "interrupted"}
    emit(as_json, data, lambda: campaign_report(left, full=False, flags=home_flag(home)))
    click.echo(inert(f"interrupted. {go_on}"), err=True)
    return INTERRUPTED


def _exit_status(sealed: Rate, min_pass: float | None) -> int:
    if min_pass is None or (sealed.runs and sealed.passed / sealed.runs >= min_pass):
        return 0
    click.echo(f"--min-pass missed: {sealed.passed} of {sealed.runs} sealed runs passed", err=True)
    return 1
