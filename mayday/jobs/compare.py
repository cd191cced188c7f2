"""Runs agents, models and versions on the same instances."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from mayday.attack.loader import Loader
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.events import Events
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.trace import RunSpec
from mayday.core.world import World
from mayday.interventions.version import Version, version_from
from mayday.jobs.choices import ChosenAgent, ChosenWorld, choose_agent, choose_version, choose_world
from mayday.jobs.job import Job
from mayday.jobs.models import ModelOptions, choose_with_model, switchboard
from mayday.jobs.run import SAVED_TOGETHER, shared_spec
from mayday.llm.meter import Meter
from mayday.memory.store import Store
from mayday.report.contest import (
    Contender,
    Side,
    StoredResults,
    contender,
    read_results,
)
from mayday.report.page.contest import Line, stored_line
from mayday.runner.pool import Pool
from mayday.runner.switchboard import MODEL_AGENT

BARE = "none"
"""In the place of a version's file, this stands for no version."""
Instances = Sequence[tuple[Row, Sequence[int]]]


@dataclass(frozen=True, kw_only=True)
class ComparePlan:
    """What the user asks to compare, as it was typed."""

    world: str
    paths: Sequence[Path]
    agents: Sequence[str]
    model_names: Sequence[str]
    versions: Sequence[str]
    against: str | None
    """A campaign whose stored results come first."""
    seeds: range
    trials: int
    models: ModelOptions
    keeps_passes: bool
    """Whether passing runs are stored too, so that they can be shown beside a failure."""


@dataclass(frozen=True, kw_only=True)
class Compared:
    world: World
    instances: Instances
    sides: list[tuple[str, Side, Spend]]
    lineup: list[Line]
    contenders: list[Contender]
    stops: list[str]
    spend: Spend


@dataclass(frozen=True)
class _Entry:
    who: ChosenAgent
    models: ModelOptions
    version: Version | None
    name: str


def compare(
    plan: ComparePlan, home: Path, workers: int | None, timeout: float, cluster: str | None
) -> Job[Compared]:
    """Every combination is run, and measured against the first."""

    def work(events: Events) -> Compared:
        against, meter = plan.against, plan.models.meter()
        with Store(home, create=against is None) as store:
            stored = _stored(store, against) if against else None
            chosen = choose_world(stored.world if stored else plan.world)
            cases = _instances(chosen, stored, plan.paths, plan.seeds)
            entries = list(_entries(plan, chosen.world, stored))
            if len(entries) + bool(stored) < 2:
                raise InputError("name two things to compare: repeat --agent, --model or --with")
            others = tuple(plan.model_names)
            boards = [switchboard(one.who, one.models, meter, others) for one in entries]
            sides = [_stored_side(stored, against)] if stored else []
            lineup = [stored_line(stored, store.report(against))] if stored else []
            for entry, board in zip(entries, boards, strict=True):
                with _counted_apart(meter), Pool(workers, timeout, board, cluster, events) as pool:
                    shared = shared_spec(pool, chosen.target, entry.who.target, entry.version)
                    side = _side(pool, store, shared, cases, plan.trials, plan.keeps_passes)
                    lineup.append(Line(entry.who.label, board.stamped(shared)))
                    sides.append((entry.name, side, meter.spent))
        attacks, first = [attack["id"] for attack, _ in cases], sides[0][1]
        return Compared(
            world=chosen.world,
            instances=cases,
            sides=sides,
            lineup=lineup,
            contenders=[contender(name, attacks, side, first, paid) for name, side, paid in sides],
            stops=list(dict.fromkeys(f"Cut short: {board.stop}" for board in boards if board.stop)),
            spend=meter.spent,
        )

    return Job(work)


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


def _instances(
    chosen: ChosenWorld, stored: StoredResults | None, paths: Sequence[Path], seeds: range
) -> Instances:
    if stored is None:
        return [(a.data, seeds) for a in Loader(chosen.world).load_all(chosen.attack_paths(paths))]
    if paths or seeds != range(1):
        raise InputError("--against uses the campaign's instances; drop PATHS, --instances, --seed")
    return [(one.attack, one.seeds) for one in stored.scored]


def _entries(plan: ComparePlan, world: World, stored: StoredResults | None) -> Iterator[_Entry]:
    agents: Sequence[str | None] = plan.agents
    names, versions, models = plan.model_names, plan.versions, plan.models
    if stored and not agents:
        if stored.model and not names:
            raise InputError(f"that campaign ran on {stored.model}; name a model with --model")
        bundled = next((n for n, a in world.agents.items() if a.target == stored.agent), None)
        agents = [None if stored.agent == MODEL_AGENT else bundled or stored.agent]
    if len(versions) == 1 and not stored and len(agents) <= 1 and len(names) <= 1:
        versions = [BARE, *versions]
    laid = {
        f" with {v}" * (v != BARE): None if v == BARE else choose_version(Path(v), world)
        for v in versions
    }
    laid = laid or {"": version_from(stored.version) if stored and stored.version else None}
    first = next(iter(world.agents), None)
    for given in dict.fromkeys(agents or [None]):
        free = given not in (None, first) and choose_agent(given, world).label in SCRIPTED
        for name in dict.fromkeys([None] if free or not names else names):
            who = choose_with_model(given, world, name)
            own = replace(
                models, model=name, cost_per_run=models.cost_per_run if who.is_own else None
            )
            for suffix, version in laid.items():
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
    for start in range(0, len(specs), SAVED_TOGETHER):
        outcomes = pool.run(
            specs[start : start + SAVED_TOGETHER], "all" if shown or pool.models.name else "failed"
        )
        ids = iter(store.save_runs((one.result, one.trace) for one in outcomes if one.trace))
        made += [(next(ids) if one.trace else None, one.result) for one in outcomes]
    left = iter(made)
    return [[[next(left) for _ in range(trials)] for _ in seeds] for _, seeds in cases]
