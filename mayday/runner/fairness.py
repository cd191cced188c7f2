"""Proves an attack fair: its faults fire, and an agent that sees only the tools survives it."""

from collections.abc import Sequence
from dataclasses import dataclass

from mayday.core.calls import Row
from mayday.core.trace import RunSpec
from mayday.gateway.faults import ALL_KINDS, MODEL_KINDS
from mayday.runner.pool import Pool
from mayday.runner.run import load_world

CAREFUL = "careful"


@dataclass(frozen=True)
class Fairness:
    proved: bool
    """False with no careful agent or no seed, and where there is a problem."""
    problem: str = ""
    fault: int | None = None
    """The place of the fault that the problem concerns."""


def prove_fair(
    pool: Pool, world: str, attacks: Sequence[Row], seeds: Sequence[int], also: str = ""
) -> list[Fairness]:
    """A fault aimed at a call that `careful` has no need of may fire on the agent `also`."""
    careful = load_world(world).agents.get(CAREFUL)
    target = careful.target if careful else ""
    return [_proof(pool, world, attack, seeds, target, also) for attack in attacks]


def _proof(
    pool: Pool, world: str, attack: Row, seeds: Sequence[int], careful: str, also: str
) -> Fairness:
    agents = [agent for agent in dict.fromkeys((careful, also)) if agent]
    # `careful` has no model, so it proves nothing of an attack on a model's choices.
    if not agents or not seeds or any(f["kind"] in MODEL_KINDS for f in attack.get("faults", [])):
        return Fairness(False)
    idle = set(range(len(attack.get("faults", []))))
    doubt = ""
    # To make one call at a time is a way to survive these.
    avoidable = all(ALL_KINDS[fault["kind"]].on_batches for fault in attack.get("faults", []))
    for agent in agents:
        specs = [RunSpec(world=world, agent=agent, attack=attack, seed=seed) for seed in seeds]
        for seed, outcome in zip(seeds, pool.run(specs, "all"), strict=True):
            trace, result = outcome.trace, outcome.result
            assert trace, "every trace was asked for"
            idle -= {place for place, aim in enumerate(trace.aims) if aim["fired"]}
            if agent != careful or result.verdict == "pass":
                continue
            if result.violations and not result.blames_agent:  # the harm is the server's
                continue
            if avoidable and result.unfired and not result.violations and len(result.doubts) == 1:
                continue
            reasons = [*(f"{v.check}: {v.message}" for v in result.violations), *result.doubts]
            problem = f"{CAREFUL} does not pass it on seed {seed}: {reasons[0]}"
            if result.violations or trace.ending.kind == "broken":
                return Fairness(False, problem)
            doubt = doubt or problem
        if not idle:
            return Fairness(bool(careful) and not doubt, doubt)
    advice = "it never fires; check that a call matches its tool, subject, row and call"
    if ALL_KINDS[attack["faults"][min(idle)]["kind"]].on_batches:
        advice += ", and pass an --agent that makes parallel calls"
    return Fairness(False, advice, min(idle))
