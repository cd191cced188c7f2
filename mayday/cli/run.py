"""`mayday run`."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click
from msgspec.structs import replace
from rich.console import Group

from mayday.attack.loader import Attack, Loader
from mayday.ci.baseline import read_baseline
from mayday.ci.junit import junit_xml
from mayday.cli import options
from mayday.cli.choices import choose_books, choose_version, choose_world, over_books
from mayday.cli.models import ModelOptions, choose_with_model, model_options, switchboard
from mayday.cli.output import emit, home_flag, progress
from mayday.cli.outputs import Outputs, output_options
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.spend import SCRIPTED
from mayday.core.stored import Packed, packed
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import checks_of
from mayday.memory.store import Store
from mayday.report.page.batch import Batch
from mayday.report.reliability import reliability_lines, reliability_of
from mayday.report.runs import Run, batch, run_json, servers_json, tally, totals
from mayday.report.spending import spending
from mayday.runner.pool import Pool
from mayday.runner.wire import Outcome

_SAVED_TOGETHER = 200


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
    chosen = choose_world(world, None if models.model else agent or "")
    who = choose_with_model(agent, chosen.world, models.model)
    laid_over = choose_version(version, chosen.world)
    attacks = Loader(chosen.world).load_all(chosen.attack_paths(paths))
    known = read_baseline(baseline, checks_of(chosen.world))
    attacks = over_books(attacks, choose_books(books, chosen.world))
    with Store(home) as store, Pool(workers, timeout, switchboard(who, models), cluster) as pool:
        shared = shared_spec(pool, chosen.target, who.target, laid_over)
        specs = list(_specs(shared, attacks, seed, instances, trials))
        with outputs.exporting(pool), progress(pool, len(specs)):
            runs = list(stored_runs(pool, store, specs))
    spent, reliable = pool.models.meter.spent, reliability_of(runs)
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


def shared_spec(pool: Pool, world: str, agent: str, version: Row | None) -> RunSpec:
    """What all the runs of one agent and version have in common."""
    agent_hash = pool.agent_hash(world, agent)
    return RunSpec(
        world=world, agent=agent, agent_hash=agent_hash, attack={}, seed=0, version=version
    )


def _specs(
    shared: RunSpec, attacks: list[Attack], seed: int | None, instances: int, trials: int
) -> Iterator[RunSpec]:
    for attack in attacks:
        first = attack.data.get("replay", {}).get("seed", 0) if seed is None else seed
        for number, trial in product(range(instances), range(trials)):
            yield replace(shared, attack=attack.data, seed=first + number, trial=trial)


def stored_runs(pool: Pool, store: Store, specs: list[RunSpec]) -> Iterator[Run]:
    for start in range(0, len(specs), _SAVED_TOGETHER):
        some = specs[start : start + _SAVED_TOGETHER]
        made = [(outcome.result, _packed(outcome)) for outcome in pool.run(some, "packed")]
        for run_id, spec, (result, _) in zip(store.save_packed(made), some, made, strict=True):
            yield Run(run_id, pool.models.stamped(spec), result)


def _packed(outcome: Outcome) -> Packed:
    if outcome.packed:
        return outcome.packed
    assert outcome.trace, "the pool sends one or the other"
    return packed(outcome.result, outcome.trace)
