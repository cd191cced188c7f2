"""Makes a stored run again, with the same agent or with a fix."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from mayday.core.trace import RunSpec
from mayday.core.verdict import EDITION
from mayday.core.world import World
from mayday.evaluator.evaluate import evaluate
from mayday.interventions.version import data_of
from mayday.jobs.choices import ChosenAgent, agent_of, choose_version, choose_world
from mayday.jobs.models import NO_MODELS, ModelOptions, choose_with_model, switchboard
from mayday.memory.store import Store
from mayday.report.runs import Run
from mayday.runner.pool import DEFAULT_TIMEOUT, Pool
from mayday.runner.switchboard import MODEL_AGENT


@dataclass(frozen=True)
class Replayed:
    before: Run
    again: Run
    agent: ChosenAgent
    from_effects: Run | None
    """If an earlier release made the run and it now differs, its recorded effects judged anew."""


def replay(
    run: str,
    home: Path,
    *,
    agent: str | None = None,
    version: Path | None = None,
    models: ModelOptions = NO_MODELS,
    timeout: float = DEFAULT_TIMEOUT,
) -> Replayed:
    """A model's replies come from the stored run. Only what that lacks is asked of `models`."""
    with Store(home, create=False) as store:
        run_id, before, trace = store.load_run(run)
        spec, world = trace.spec, choose_world(trace.spec.world).world
        who = _agent_to_replay(spec, world, agent, models.model)
        board = switchboard(who, models)
        if who.target == spec.agent:
            replies = board.recall(trace)
            board.in_order = [] if version else replies
        with Pool(1, timeout, board) as pool:
            again = replace(
                spec,
                agent=who.target,
                agent_hash=pool.agent_hash(spec.world, who.target),
                model=board.name,
                version=data_of(choose_version(version, world)) or spec.version,
            )
            (outcome,) = pool.run([again], "all")
        (new_id,) = store.save_runs([(outcome.result, outcome.trace or trace)])
    is_same_agent = again.agent_hash == spec.agent_hash or spec.agent.startswith("mayday.")
    is_unchanged = is_same_agent and not (agent or version or models.model)
    from_effects = None
    if is_unchanged and before.edition < EDITION and outcome.result.digest != before.digest:
        # Today's guards and ids are not those of the release that made it.
        from_effects = Run(run_id, spec, evaluate(trace, world))
    return Replayed(
        Run(run_id, spec, before), Run(new_id, again, outcome.result), who, from_effects
    )


def _agent_to_replay(
    spec: RunSpec, world: World, given: str | None, model: str | None
) -> ChosenAgent:
    if given or not model:
        return choose_with_model(given, world, model) if given else agent_of(spec, world)
    who = agent_of(replace(spec, model=""), world)
    bundled = who.target == MODEL_AGENT or who.name in world.agents
    return choose_with_model(who.name if bundled else who.target, world, model)
