"""A regression and an exported test keep the work that was due, until `accept` records it anew."""

import ast
from pathlib import Path

import pytest

from mayday.core.errors import WorldError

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
