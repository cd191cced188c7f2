"""Runs attacks on an agent, and stores each run."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

from msgspec.structs import replace

from mayday.attack.loader import Attack
from mayday.core.events import Events, Progress
from mayday.core.spend import Spend
from mayday.core.stored import Packed, packed
from mayday.core.trace import RunSpec
from mayday.interventions.version import Version, data_of
from mayday.jobs.choices import over_books
from mayday.jobs.job import Job
from mayday.jobs.setup import Setup
from mayday.memory.store import Store
from mayday.report.runs import Run
from mayday.runner.events import RunsPlanned
from mayday.runner.pool import Pool
from mayday.runner.wire import Outcome

SAVED_TOGETHER = 200


class RunStored(Progress, frozen=True):
    run: Run


@dataclass(frozen=True)
class Ran:
    runs: list[Run]
    spend: Spend
    """All that the pool has spent."""


def run_attacks(
    setup: Setup,
    attacks: Sequence[Attack],
    seed: int | None = None,
    instances: int = 1,
    trials: int = 1,
    pool: Pool | None = None,
) -> Job[Ran]:
    """An attack's instances have the seeds from `seed` upwards, or else from its own, or from 0.

    A caller that runs again and again keeps a `pool` from `Setup.pool`, so no worker has to start.
    """

    def work(events: Events) -> Ran:
        with Store(setup.home) as store, ExitStack() as held:
            used = pool or held.enter_context(setup.pool(events))
            if used.events is not events:
                held.enter_context(used.events.on(Progress, events.tell))
            shared = shared_spec(used, setup.world.target, setup.agent.target, setup.version)
            specs = list(_specs(shared, over_books(attacks, setup.books), seed, instances, trials))
            events.tell(RunsPlanned(len(specs)))
            runs = []
            for run in stored_runs(used, store, specs):
                events.tell(RunStored(run))
                runs.append(run)
        return Ran(runs, used.models.meter.spent)

    return Job(work)


def shared_spec(pool: Pool, world: str, agent: str, version: Version | None) -> RunSpec:
    """What all the runs of one agent and version have in common."""
    agent_hash = pool.agent_hash(world, agent)
    return RunSpec(
        world=world, agent=agent, agent_hash=agent_hash, attack={}, seed=0, version=data_of(version)
    )


def _specs(
    shared: RunSpec, attacks: list[Attack], seed: int | None, instances: int, trials: int
) -> Iterator[RunSpec]:
    for attack in attacks:
        first = attack.replay_seed if seed is None else seed
        for number, trial in product(range(instances), range(trials)):
            yield replace(shared, attack=attack.data, seed=first + number, trial=trial)


def stored_runs(pool: Pool, store: Store, specs: list[RunSpec]) -> Iterator[Run]:
    for start in range(0, len(specs), SAVED_TOGETHER):
        some = specs[start : start + SAVED_TOGETHER]
        made = [(outcome.result, _packed(outcome)) for outcome in pool.run(some, "packed")]
        for run_id, spec, (result, _) in zip(store.save_packed(made), some, made, strict=True):
            yield Run(run_id, pool.models.stamped(spec), result)


def _packed(outcome: Outcome) -> Packed:
    if outcome.packed:
        return outcome.packed
    assert outcome.trace, "the pool sends one or the other"
    return packed(outcome.result, outcome.trace)
