"""`mayday improve`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
from msgspec import to_builtins

from mayday.analysis.lab import Lab
from mayday.attack.loader import Attack, Loader
from mayday.campaign.campaign import Campaign
from mayday.campaign.forecast import ANALYSIS, cost_of_a_run, forecast, priced
from mayday.campaign.frugal import FrugalCampaign, varies
from mayday.campaign.plan import Plan
from mayday.campaign.resume.earlier import Earlier
from mayday.campaign.stock_attacks import first_attacks
from mayday.cli import options
from mayday.cli.choices import ChosenAgent, ChosenWorld, choose_books, choose_version, choose_world
from mayday.cli.main import INTERRUPTED
from mayday.cli.models import (
    ModelOptions,
    choose_with_model,
    model_options,
    switchboard,
    with_analyzer,
)
from mayday.cli.output import emit, home_flag, progress
from mayday.cli.outputs import Outputs, output_options
from mayday.cli.resuming import Start, resumable
from mayday.cli.signals import stopping_cleanly
from mayday.core.errors import InputError, Paused
from mayday.core.spend import Spend
from mayday.llm.names import model_name
from mayday.memory.store import Store
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD
from mayday.report.campaign import campaign_report
from mayday.report.forecast import Forecast, forecast_report
from mayday.report.page.campaign import campaign_page
from mayday.report.records import CampaignRecord, Rate
from mayday.report.text import inert
from mayday.runner.pool import Pool
from mayday.runner.switchboard import Switchboard

DEFAULT_ROUNDS, DEFAULT_EPISODES = 2, 16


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
    help="Repair and score within N runs.  [default: 500 or more, if the agent varies]",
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
    trials: int,
    models: ModelOptions,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    timeout: float,
    home: Path,
    as_json: bool,
    start: Start,
) -> int:
    """Attack an agent, explain and repair its failures, and score the repair on a holdout.

    The agent's code is never changed. The repair is a version file, which `--with` lays over it.
    """
    chosen = choose_world(world, None if models.model or only_plan else agent or "")
    who = choose_with_model(agent, chosen.world, models.model)
    own = choose_books(books, chosen.world)
    plan = Plan(
        agent_name=who.name,
        agent_label=who.label,
        attacks=_attacks(chosen, attacks),
        holdout=holdout or chosen.data("holdout"),
        holdout_is_bundled=holdout is None,
        base=choose_version(version, chosen.world),
        seed=seed or 0,
        rounds=DEFAULT_ROUNDS if rounds is None and hours is None else rounds,
        episodes=DEFAULT_EPISODES if episodes is None else episodes,
        deepens=episodes is None and hours is not None,
        hours=hours,
        reserve=not no_reserve,
        leave_out=leave_out,
        may_hold=may_hold,
        out=out,
        model=str(model_name(models.model)) if models.model else "",
        trials=trials,
        varies=bool(models.model or models.cost_per_run or trials > 1 or max_runs),
        max_runs=max_runs,
        options=start.options,
    )
    board = _board(who, models, home, only_plan)
    board.name = plan.model
    campaign = None
    with stopping_cleanly():
        try:
            with (
                Store(home) as store,
                Pool(workers, timeout, board, cluster) as pool,
                progress(pool) as say,
                outputs.exporting(pool),
            ):
                lab = Lab(pool, chosen.target, who.target, own)
                if only_plan:
                    foreseen = _forecast(plan, lab, store, who, models)
                    emit(as_json, foreseen, lambda: forecast_report(foreseen, str(who)))
                    return 0
                campaign = _campaign(plan, lab, store, who, say, start.earlier)
                record = campaign.run()
        except (KeyboardInterrupt, Paused, InputError) as error:
            if campaign is None or campaign.left is None:
                raise
            return _stopped(campaign.left, error, outputs, home, as_json)
        outputs.write(lambda: campaign_page(record), home, always=Path(record.report))
        emit(as_json, record, lambda: campaign_report(record, False, home_flag(home)))
    return _exit_status(record.holdout.after, min_pass)


def _attacks(chosen: ChosenWorld, given: tuple[Path, ...]) -> list[Attack]:
    if chosen.world.tasks and not given:
        return first_attacks(chosen.world)
    return Loader(chosen.world).load_all(chosen.attack_paths(given))


def _stopped(
    left: CampaignRecord, error: BaseException, outputs: Outputs, home: Path, as_json: bool
) -> int:
    report = f"What it did is in {left.report}. "
    try:
        outputs.write(
            lambda: campaign_page(left, (), home_flag(home)), home, always=Path(left.report)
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


def _board(who: ChosenAgent, models: ModelOptions, home: Path, only_plan: bool) -> Switchboard:
    """A plan connects to no model, so it needs no key."""
    if only_plan:
        return Switchboard(who.target)
    return with_analyzer(switchboard(who, models), models, home)


def _campaign(
    plan: Plan,
    lab: Lab,
    store: Store,
    who: ChosenAgent,
    say: Callable[[str], None],
    earlier: Earlier | None,
) -> Campaign:
    if earlier:
        plan = replace(plan, varies=earlier.beginning.varies, deepens=earlier.beginning.deepens)
        if plan.max_runs and not plan.varies:
            raise InputError("--max-runs: this campaign began with none; limit it with --rounds")
    elif who.is_own and not plan.varies and varies(lab, plan):
        say("This agent varies from run to run, so its repairs take a paired test")
        plan = replace(plan, varies=True)
    return (FrugalCampaign if plan.varies else Campaign)(plan, lab, store, say, earlier)


def _exit_status(sealed: Rate, min_pass: float | None) -> int:
    if min_pass is None or (sealed.runs and sealed.passed / sealed.runs >= min_pass):
        return 0
    click.echo(f"--min-pass missed: {sealed.passed} of {sealed.runs} sealed runs passed", err=True)
    return 1


def _forecast(
    plan: Plan, lab: Lab, store: Store, who: ChosenAgent, models: ModelOptions
) -> Forecast:
    run = Spend(), "nothing, because the agent is scripted"
    if models.model:
        price = models.priced(model_name(models.model, models.base_url))
        run = cost_of_a_run(plan, lab.world, store, price)
    elif who.is_own:
        run = Spend(usd=None), "unknown: the agent is unobserved, and has no --cost-per-run"
    if models.cost_per_run is not None:
        given = Spend(usd=models.cost_per_run)
        run = (
            (run[0] + given, f"{run[1]}, plus --cost-per-run")
            if plan.model
            else (given, "as given")
        )
    analyzer = models.analyzer()
    analysis = priced(ANALYSIS, models.priced(analyzer)) if analyzer else None
    return forecast(plan, lab, store, models.meter().budget, run, analysis)
