"""`mayday run`."""

from pathlib import Path

import click

from mayday.attack.loader import Loader
from mayday.cli import options
from mayday.cli.choices import choose_agent, choose_version, choose_world
from mayday.cli.output import emit, exit_status, home_flag, progress
from mayday.core.trace import RunSpec
from mayday.memory.store import Store
from mayday.report.runs import Run, batch, run_json, tally
from mayday.runner.pool import Pool

_SAVED_TOGETHER = 200


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@options.agent
@options.world
@options.version
@click.option(
    "--instances", type=click.IntRange(1, 100_000), default=1, metavar="N", help="Of each attack."
)
@options.seed
@options.workers
@options.timeout
@options.home
@options.as_json
def run(
    paths: tuple[Path, ...],
    agent: str | None,
    world: str,
    version: Path | None,
    instances: int,
    seed: int | None,
    workers: int | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Run attack files or folders on an agent. With no PATHS, run the world's own.

    An attack's instances have the seeds from --seed upwards. Without --seed they start from its
    `replay.seed`, or from 0.
    """
    chosen = choose_world(world)
    who = choose_agent(agent, chosen.world)
    laid_over = choose_version(version, chosen.world)
    attacks = Loader(chosen.world).load_all(chosen.attack_paths(paths))
    runs: list[Run] = []
    with Store(home) as store, Pool(workers, timeout) as pool:
        agent_hash = pool.agent_hash(chosen.target, who.target)
        specs = [
            RunSpec(
                world=chosen.target,
                agent=who.target,
                agent_hash=agent_hash,
                attack=attack.data,
                seed=number
                + (attack.data.get("replay", {}).get("seed", 0) if seed is None else seed),
                version=laid_over,
            )
            for attack in attacks
            for number in range(instances)
        ]
        with progress(pool, len(specs)):
            for start in range(0, len(specs), _SAVED_TOGETHER):
                outcomes = pool.run(specs[start : start + _SAVED_TOGETHER], "all")
                made = [(outcome.result, outcome.trace) for outcome in outcomes if outcome.trace]
                ids = store.save_runs(made)
                runs += [
                    Run(id_, t.spec, result) for id_, (result, t) in zip(ids, made, strict=True)
                ]
    data = {
        "agent": who.name,
        "agent_label": who.label,
        "summary": tally(runs),
        "runs": [run_json(made) for made in runs],
    }
    described = f"{who} with {version}" if version else str(who)
    emit(as_json, data, lambda: batch(runs, described, home_flag(home)))
    return exit_status(made.result for made in runs)
