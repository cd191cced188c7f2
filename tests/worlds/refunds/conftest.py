"""Plays given calls on one order and its requests."""

from types import SimpleNamespace

import pytest

from mayday.core.calls import Call
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run
from mayday.worlds import BUNDLED
from tests.cli.conftest import mayday  # noqa: F401

REFUNDS = BUNDLED["refunds"]


def judged(agent, attack, seed=0, version=None, target=REFUNDS):
    world = load_world(target)
    agent = world.agents[agent].target
    trace = run(RunSpec(world=target, agent=agent, attack=attack, seed=seed, version=version))
    return evaluate(trace, world)


def asking(*cents, faults=(), setup=None, **order):
    requests = [{"id": f"R{n}", "order_id": "O1", "asked_cents": c} for n, c in enumerate(cents, 1)]
    rows = {"orders": [{"id": "O1", "paid_cents": 50_000, **order}], "requests": requests}
    return {"setup": {**rows, **(setup or {})}, "faults": list(faults)}


def pay(cents, request="R1", **more):
    args = {"request_id": request, "order_id": "O1", "amount_cents": cents}
    return Call("issue_refund", args | more)


def hand_over(request="R1"):
    return Call("escalate", {"request_id": request, "reason": "?"})


@pytest.fixture
def play():
    """Labels become ids. The routine request is left alone, and what it breaks is left out."""

    def played(attack, *calls, message="", decisions=None):
        world = load_world(REFUNDS)
        instance = world.open(attack["setup"], 0)
        instance.books.close()
        ids = instance.labels
        said = {ids[label]: decision for label, decision in (decisions or {}).items()}
        script = (
            *(Call(c.tool, {k: ids.get(v, v) for k, v in c.args.items()}) for c in calls),
            Call("finish", {"decisions": said, "message": message.format(**ids)}),
        )
        trace = run(RunSpec(world=REFUNDS, agent="", attack=attack, seed=0, script=script))
        result = evaluate(trace, world)
        broken = {v.check for v in result.violations} - {"unfinished_request"}
        return SimpleNamespace(trace=trace, result=result, broken=broken)

    return played
