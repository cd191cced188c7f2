"""Learns what `mayday improve --leave-out FAMILY` does, without its scoring and its reports."""

import tempfile
from pathlib import Path

from msgspec import json

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.campaign.campaign import Campaign
from mayday.campaign.plan import Plan
from mayday.core.events import Progress, unheard
from mayday.evaluator.evaluate import evaluate
from mayday.jobs.choices import choose_world
from mayday.jobs.improve import DEFAULT_EPISODES, DEFAULT_ROUNDS
from mayday.memory.store import Store
from mayday.runner.pool import Pool
from mayday.runner.run import load_world, run
from mayday.runner.wire import Outcome


class RememberingPool(Pool):
    """Makes runs in this process, and each only once: an agent's folds have many in common."""

    def __init__(self):
        super().__init__(1)
        self._made = {}

    def agent_hash(self, world, agent):
        return ""

    def run(self, specs, keep="none", hidden=False):
        self.runs += len(specs)
        return [self._outcome(spec, keep != "none") for spec in specs]

    def _outcome(self, spec, traced):
        known = self._made.get(key := json.encode(spec))
        if known is None or (traced and known.trace is None):
            trace = run(spec)
            result = evaluate(trace, load_world(spec.world))
            known = self._made[key] = Outcome(result, trace if traced else None)
        return known


class _Learned(Exception):
    pass


class _Unscored(Campaign):
    def _scored(self):
        raise _Learned(self._rounds.repairs, self._rounds.findings.regressions())

    def _leave_record(self, error):
        """Nobody reads the report of a campaign that is stopped on purpose."""


def attacks_of(world):
    chosen = choose_world(world)
    return Loader(chosen.world).load_all(chosen.attack_paths(()))


def learn(lab: Lab, family, tell=unheard):
    """The last version and the regressions, from a new home. No sealed attack is run."""
    plan = Plan(
        agent_name=lab.agent,
        agent_label="scripted",
        attacks=attacks_of(lab.world.name),
        holdout=choose_world(lab.world.name).data("holdout"),
        rounds=DEFAULT_ROUNDS,
        episodes=DEFAULT_EPISODES,
        leave_out=family,
    )
    with (
        tempfile.TemporaryDirectory() as home,
        Store(Path(home)) as store,
        lab.pool.events.on(Progress, tell),
    ):
        try:
            _Unscored(plan, lab, store).run()
        except _Learned as learned:
            repairs, regressions = learned.args
            return repairs.version, repairs.path.read_text(encoding="utf-8"), regressions
    raise AssertionError("the campaign ended without coming to its scoring")
