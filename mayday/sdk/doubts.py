"""Lets a world's own checks ask which writes were left in doubt."""

from mayday.core.trace import Effect, Trace
from mayday.evaluator import doubt
from mayday.runner.run import load_world


def writes_in_doubt(trace: Trace) -> list[Effect]:
    """Each try of a write whose outcome stayed unknown to its caller, whether or not it landed."""
    return doubt.writes_in_doubt(trace, load_world(trace.spec.world).tool)
