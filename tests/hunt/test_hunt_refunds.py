"""What hunts have shown of the careful agent of the refunds world."""

from random import Random

import pytest

from benchmarks.hunt.inline import lab_for
from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED


@pytest.mark.parametrize("times", [1, "always"])
def test_careful_does_not_believe_a_write_that_it_cannot_look_up(times):
    world = load_world(BUNDLED["refunds"])
    outage = {"kind": "rate_limit", "tool": "get_refund_status", "times": "always", "call": 3}
    faults = [{**f, "subject": "R1-1"} for f in ({"kind": "silent_drop", "times": times}, outage)]
    attack = {"setup": world.mutations["plain request"](1, Random(0)).setup, "faults": faults}
    (result,) = lab_for(world.agents["careful"].target, "refunds").results(
        [Case(Attack(attack), 0)], None
    )
    assert (result.verdict, result.unfired) == ("pass", ())
