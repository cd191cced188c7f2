"""`mayday improve`."""

from pathlib import Path

import click

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.campaign.campaign import Campaign
from mayday.campaign.plan import Plan
from mayday.cli import options
from mayday.cli.choices import choose_agent, choose_books, choose_version, choose_world
from mayday.cli.output import emit, progress
from mayday.cli.outputs import Outputs, output_options
from mayday.memory.store import Store
from mayday.report.campaign import campaign_report
from mayday.report.page.campaign import campaign_page
from mayday.runner.pool import Pool

DEFAULT_ROUNDS = 2


@click.command()
@options.agent
@options.world
@click.option(
    "--attacks",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="A file or folder to train on; may be repeated.  [default: the world's own]",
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
    default=16,
    show_default=True,
    metavar="N",
    help="The most runs with which each round hunts for new failures.",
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
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Also write the regressions and the version here, to commit.",
)
@options.books
@output_options()
@options.seed
@options.workers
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
    episodes: int,
    hours: float | None,
    min_pass: float | None,
    no_reserve: bool,
    leave_out: str | None,
    out: Path | None,
    books: Path | None,
    outputs: Outputs,
    seed: int | None,
    workers: int | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Attack an agent, explain and repair its failures, and score the repair on a holdout.

    The agent's code is never changed. The repair is a version file, which `--with` lays over it.
    """
    chosen = choose_world(world)
    who = choose_agent(agent, chosen.world)
    own = choose_books(books, chosen.world)
    plan = Plan(
        agent_name=who.name,
        agent_label=who.label,
        attacks=Loader(chosen.world).load_all(chosen.attack_paths(attacks)),
        holdout=holdout or chosen.data("holdout"),
        holdout_is_bundled=holdout is None,
        base=choose_version(version, chosen.world),
        seed=seed or 0,
        rounds=DEFAULT_ROUNDS if rounds is None and hours is None else rounds,
        episodes=episodes,
        hours=hours,
        reserve=not no_reserve,
        leave_out=leave_out,
        out=out,
    )
    with (
        Store(home) as store,
        Pool(workers, timeout) as pool,
        progress(pool) as say,
        outputs.exporting(pool),
    ):
        record = Campaign(plan, Lab(pool, chosen.target, who.target, own), store, say).run()
    outputs.write(lambda: campaign_page(record), home, always=Path(record.report))
    emit(as_json, record, lambda: campaign_report(record, full=False))
    scored = record.holdout.after
    missed = min_pass is not None and (not scored.runs or scored.passed / scored.runs < min_pass)
    if missed:
        click.echo(
            f"--min-pass missed: {scored.passed} of {scored.runs} sealed runs passed", err=True
        )
    return int(missed)
