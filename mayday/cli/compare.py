"""`mayday compare`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import click
from msgspec import structs
from rich.console import Group

from mayday.attack.loader import Loader
from mayday.cli import options
from mayday.cli.models import MODEL_HELP, model_options
from mayday.cli.output import emit, home_flag, progress
from mayday.cli.outputs import Outputs, output_options
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.trace import RunSpec
from mayday.core.world import World
from mayday.jobs.choices import ChosenAgent, ChosenWorld, choose_agent, choose_version, choose_world
from mayday.jobs.models import ModelOptions, choose_with_model, switchboard
from mayday.jobs.run import shared_spec
from mayday.llm.meter import Meter
from mayday.memory.store import Store
from mayday.report.contest import (
    Contender,
    Side,
    StoredResults,
    contender,
    contest_report,
    read_results,
)
from mayday.report.page.contest import Line, contest_page, stored_line
from mayday.report.text import line
from mayday.runner.pool import Pool
from mayday.runner.switchboard import MODEL_AGENT

_NONE = "none"
_SAVED_TOGETHER = 200
Instances = Sequence[tuple[Row, Sequence[int]]]


@dataclass(frozen=True)
class _Entry:
    who: ChosenAgent
    models: ModelOptions
    version: Row | None
    name: str


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@click.option("--agent", "agents", multiple=True, metavar="AGENT", help="May be repeated.")
@click.option("--model", "names", multiple=True, metavar="MODEL", help=f"Likewise. {MODEL_HELP}")
@click.option(
    "--with",
    "versions",
    multiple=True,
    metavar="VERSION.yaml",
    help=f"Likewise; `{_NONE}` is the bare agent.",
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
    with Store(home, create=against is None) as store:
        stored = _stored(store, against) if against else None
        chosen = choose_world(stored.world if stored else world)
        cases = _instances(chosen, stored, paths, range(seed or 0, (seed or 0) + instances))
        entries = list(_entries(chosen.world, stored, agents, names, versions, models))
        if len(entries) + bool(stored) < 2:
            raise InputError("name two things to compare: repeat --agent, --model or --with")
        meter = models.meter()
        boards = [switchboard(one.who, one.models, meter=meter, others=names) for one in entries]
        sides: list[tuple[str, Side, Spend]] = [_stored_side(stored, against)] if stored else []
        lineup = [stored_line(stored, store.report(against))] if stored else []
        for entry, board in zip(entries, boards, strict=True):
            with (
                _counted_apart(meter),
                progress() as events,
                Pool(workers, timeout, board, cluster, events) as pool,
                outputs.exporting(events),
            ):
                shared = shared_spec(pool, chosen.target, entry.who.target, entry.version)
                side = _side(pool, store, shared, cases, trials, bool(outputs.html))
                lineup.append(Line(entry.who.label, board.stamped(shared)))
                sides.append((entry.name, side, meter.spent))
    attacks = [attack["id"] for attack, _ in cases]
    told = [contender(name, attacks, side, sides[0][1], spend) for name, side, spend in sides]
    stops = dict.fromkeys(f"Cut short: {board.stop}" for board in boards if board.stop)
    outputs.write(lambda: contest_page(chosen.world, cases, sides, lineup, told, list(stops)), home)
    report = Group(contest_report(told, home_flag(home)), *map(line, stops))
    emit(as_json, {"contenders": told, "spend": meter.spent}, lambda: report)
    return _exit_status(told)


def _stored(store: Store, campaign: str) -> StoredResults:
    campaign = store.report(campaign)["campaign"]
    if problem := store.elsewhere(campaign):
        raise InputError(problem)
    return read_results(store.folder(campaign))


@contextmanager
def _counted_apart(meter: Meter) -> Iterator[None]:
    """The meter starts from nothing, and what was spent before still counts against the budget."""
    meter.spent, before = Spend(), meter.spent
    with meter.keeping_back(lambda: before):
        yield
    meter.spent += before


def _exit_status(told: Sequence[Contender]) -> int:
    if any(one.broke for one in told):
        return 1
    return 3 if any(one.rate.inconclusive for one in told) else 0


def _instances(
    chosen: ChosenWorld, stored: StoredResults | None, paths: tuple[Path, ...], seeds: range
) -> Instances:
    if stored is None:
        return [(a.data, seeds) for a in Loader(chosen.world).load_all(chosen.attack_paths(paths))]
    if paths or seeds != range(1):
        raise InputError("--against uses the campaign's instances; drop PATHS, --instances, --seed")
    return [(one.attack, one.seeds) for one in stored.scored]


def _entries(
    world: World,
    stored: StoredResults | None,
    agents: Sequence[str | None],
    names: Sequence[str],
    versions: Sequence[str],
    models: ModelOptions,
) -> Iterator[_Entry]:
    if stored and not agents:
        if stored.model and not names:
            raise InputError(f"that campaign ran on {stored.model}; name a model with --model")
        bundled = next((n for n, a in world.agents.items() if a.target == stored.agent), None)
        agents = [None if stored.agent == MODEL_AGENT else bundled or stored.agent]
    if len(versions) == 1 and not stored and len(agents) <= 1 and len(names) <= 1:
        versions = [_NONE, *versions]
    laid = {
        f" with {v}" * (v != _NONE): None if v == _NONE else choose_version(Path(v), world)
        for v in versions
    }
    first = next(iter(world.agents), None)
    for given in dict.fromkeys(agents or [None]):
        free = given not in (None, first) and choose_agent(given, world).label in SCRIPTED
        for name in dict.fromkeys([None] if free or not names else names):
            who = choose_with_model(given, world, name)
            own = replace(
                models, model=name, cost_per_run=models.cost_per_run if who.is_own else None
            )
            for suffix, version in (laid or {"": stored.version if stored else None}).items():
                yield _Entry(who, own, version, f"{who}{suffix}")


def _stored_side(stored: StoredResults, campaign: str | None) -> tuple[str, Side, Spend]:
    side: Side = [[[(None, result)] for result in one.results] for one in stored.scored]
    spends = [result.spend for one in stored.scored for result in one.results if result.spend]
    return f"{stored.name} as stored by {campaign}", side, sum(spends, Spend())


def _side(
    pool: Pool, store: Store, shared: RunSpec, cases: Instances, trials: int, shown: bool
) -> Side:
    """Passing runs are stored too, if they were paid for or may be `shown` beside a failure."""
    specs = [
        structs.replace(shared, attack=attack, seed=seed, trial=trial)
        for attack, seeds in cases
        for seed in seeds
        for trial in range(trials)
    ]
    made = []
    for start in range(0, len(specs), _SAVED_TOGETHER):
        outcomes = pool.run(
            specs[start : start + _SAVED_TOGETHER], "all" if shown or pool.models.name else "failed"
        )
        ids = iter(store.save_runs((one.result, one.trace) for one in outcomes if one.trace))
        made += [(next(ids) if one.trace else None, one.result) for one in outcomes]
    left = iter(made)
    return [[[next(left) for _ in range(trials)] for _ in seeds] for _, seeds in cases]
