"""A regression and an exported test keep the work that was due, until `accept` records it anew."""

import ast
from pathlib import Path

import pytest
from msgspec.structs import replace

from mayday.agents.python import agent_hash
from mayday.core.calls import Reply
from mayday.core.errors import WorldError
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store

TWO_STEPS = """
import uuid
from mayday import ToolError, World
state = {"bills": {"b1": {"id": "b1"}}, "payments": {}}
world = World("two", state, sandbox=True, subjects="bills")

@world.write
def pay(bill_id: str, amount: float) -> dict:
    made = str(uuid.uuid4())
    state["payments"][made] = {"id": made, "bill_id": bill_id, "amount": amount, "sent": False}
    return {"id": made}

@world.write
def confirm(payment_id: str) -> None:
    state["payments"][payment_id]["sent"] = True

def agent(task, tools):
    try:
        made = tools.call("pay", bill_id="b1", amount=10.5)
    except ToolError:
        made = tools.call("pay", bill_id="b1", amount=10.5)
    tools.call("confirm", payment_id=made["id"])

def lazy(task, tools):
    try:
        tools.call("pay", bill_id="b1", amount=10.5)
    except ToolError:
        pass
"""
ONE = ("--workers", 1)


def test_an_agent_that_drops_a_step_fails_its_regression_until_that_is_accepted(own, mayday):
    world = own(base=TWO_STEPS)
    world.load("faults: [{kind: timeout_after_commit, tool: pay}]")
    (run,) = mayday("run", world.path.with_suffix(".yaml"), *world.flags, *ONE)[1]["runs"]
    saved = Path(mayday("explain", run["id"], "--out", "kept", *ONE)[1]["regression"])
    test = Path(mayday("export", run["id"], "--out", "kept")[1]["test"])
    comment = saved.read_text().splitlines()[0]
    lazy = [*world.flags[:2], "--agent", f"{world.path}:lazy"]

    runs = mayday("run", saved, *lazy, *ONE, "--instances", 2)[1]["runs"]
    assert [[v["check"] for v in one["violations"]] for one in runs] == [["lost_work"]] * 2
    assert "confirm(" in runs[0]["violations"][0]["message"]

    status, accepted = mayday("accept", "kept", *lazy)
    dropped = ['confirm {"payment_id":{"reply_of":1,"field":"id"}}']
    assert (status, [one["no_longer_due"] for one in accepted["files"]]) == (0, [dropped] * 2)
    assert mayday("run", saved, *lazy, *ONE)[0] == 0
    assert saved.read_text().splitlines()[0] == comment
    case = ast.literal_eval(ast.parse(test.read_text()).body[1].value)
    assert case["attack"]["due"]["calls"] == ['pay {"bill_id":"b1","amount":10.5}']


def test_work_recorded_for_other_books_is_set_aside_with_a_warning(own):
    result = own().judge("due: {seed: 1, books: other, calls: []}")
    assert (result.verdict, "mayday accept" in result.warnings[0]) == ("pass", True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("pai {}", "did you mean 'pay'"),
        ("pay {x", "as JSON"),
        ('pay {"a":{"reply_of":1}}', "earlier"),
    ],
)
def test_a_due_that_cannot_be_read_names_its_cause(own, call, message):
    with pytest.raises(WorldError, match=message):
        own().judge(f"due: {{seed: 1, books: other, calls: ['{call}']}}")


def test_an_earlier_releases_run_replays_and_its_verdict_is_corrected_not_damaged(own, mayday):
    world = own("def failed(tools, bill): tools.call('pay', bill_id=bill['id'], cents=1)")
    trace = world.trace("faults: [{kind: timeout_before_commit, tool: pay}]")
    # As an earlier release might have stored it: other replies, and a verdict that was wrong.
    trace.steps[0] = replace(trace.steps[0], told=Reply({"spelled": "otherwise"}))
    trace.spec = replace(trace.spec, agent_hash=agent_hash(trace.spec.agent))
    then = replace(evaluate(trace, world.world), verdict="pass", violations=(), edition=1)
    with Store(Path(".mayday")) as store:
        (run,) = store.save_runs([(then, trace)])
    status, verified = mayday("verify")
    assert (status, verified["differing"]) == (0, [])
    assert "it is fail (extra_effect, lost_work)" in verified["corrected"][0]["reason"]
    status, replayed = mayday("replay", run)
    assert (status, replayed["reproduced"], replayed["id"]) == (1, True, run)
    assert replayed["played_from"] == "its recorded effects"
