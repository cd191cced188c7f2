import pytest

from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run

KEYED = """
world.answer_key = lambda books, task: {
    name: ("PAID", "pay", {"bill_id": name, "cents": bill["cents"]})
    for name, bill in books["bills"].items()
}
"""
DRAWN = """
def reset(rng):
    state["payments"].clear()
    state["bills"]["b1"]["cents"] = rng.randint(1, 10**9)
world.reset = reset
"""


@pytest.mark.parametrize(("more", "is_shared"), [("", True), (DRAWN, False)], ids=["same", "drawn"])
def test_seeds_share_a_reference_only_where_they_give_the_same_books(own, more, is_shared):
    made = own(KEYED + more)
    world, agent = made.flags[1::2]
    traces = [run(RunSpec(world=world, agent=agent, attack={"id": "a"}, seed=n)) for n in (1, 2)]
    assert [evaluate(trace, made.world).verdict for trace in traces] == ["pass", "pass"]
    assert (traces[0].references is traces[1].references) == is_shared
