"""Asks the careful agent whether one case can be survived. Only the answer leaves this module."""

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.runner.fairness import CAREFUL


def survivable(lab: Lab, case: Case) -> bool | None:
    """None in a world with no careful agent."""
    careful = lab.world.agents.get(CAREFUL)
    if careful is None:
        return None
    (outcome,) = lab.pool.run([replace(lab.spec(case, None), agent=careful.target)])
    return not outcome.result.violations
