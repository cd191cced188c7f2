"""Proves an attack fair: its faults fire, and an agent that sees only the tools survives it."""

from collections.abc import Sequence
from dataclasses import dataclass

from mayday.core.calls import Row
from mayday.core.trace import RunSpec
from mayday.runner.pool import Pool
from mayday.runner.run import load_world

CAREFUL = "careful"


@dataclass(frozen=True)
class Fairness:
    proved: bool
    """False in a world with no careful agent, and where there is a problem."""
    problem: str = ""
    fault: int | None = None
    """The place of the fault that the problem concerns."""


def prove_fair(
    pool: Pool, world: str, attacks: Sequence[Row], seeds: Sequence[int], also: str = ""
) -> list[Fairness]:
    """A fault aimed at a call that `careful` has no need of may fire on the agent `also`."""
    careful = load_world(world).agents.get(CAREFUL)
    proofs = []
    for attack in attacks:
        idle = set(range(len(attack.get("faults", []))))
        problem = ""
        for agent in filter(None, (careful and careful.target, also)):
            specs = [RunSpec(world=world, agent=agent, attack=attack, seed=seed) for seed in seeds]
            for spec, outcome in zip(specs, pool.run(specs, "all"), strict=True):
                assert outcome.trace, "every trace was asked for"
                idle -= {place for place, aim in enumerate(outcome.trace.aims) if aim["fired"]}
                if agent != also and outcome.result.verdict != "pass" and not problem:
                    first = [f"{v.check}: {v.message}" for v in outcome.result.violations]
                    reason = [*first, *outcome.result.doubts][0]
                    problem = f"{CAREFUL} does not pass it on seed {spec.seed}: {reason}"
            if not idle:
                break
        if idle:
            advice = "it never fires; check that a call matches its tool, subject, row and call"
            proofs.append(Fairness(False, advice, min(idle)))
        else:
            proofs.append(Fairness(bool(careful) and not problem, problem))
    return proofs
