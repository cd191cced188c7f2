"""The work that a regression keeps can be made again, however the agent came by its arguments."""

import pytest
from msgspec.structs import replace

from mayday.attack.due import with_due
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run

BASE = """
import secrets, uuid
from datetime import datetime
from mayday import *

state = {"bills": {"b1": {}, "b2": {}}, "payments": {}, "keys": {}, "quotes": {}}
world = World("till", state, sandbox=True, subjects="bills")

@world.read
def find(bill_id: str) -> list[dict]:
    return [row for row in state["payments"].values() if row["bill_id"] == bill_id]

@world.write
def confirm(payment_id: str) -> None:
    state["payments"][payment_id]["confirmed"] = True

def new(bill_id, **more):
    key = str(uuid.uuid4())
    state["payments"][key] = {"id": key, "bill_id": bill_id, **more}
    return key

def agent(task, tools):
    for bill in task.subjects:
        tools.call("confirm", payment_id=first(tools.call, bill))

def unconfirmed(task, tools):
    for bill in task.subjects:
        first(tools.call, bill)
"""
WAYS = {
    "a repeat under one key": """
        @world.write(idempotency="key")
        def pay(bill_id: str, key: str) -> str:
            if key not in state["keys"]: state["keys"][key] = new(bill_id)
            return state["keys"][key]
        def first(c, b): return [c("pay", bill_id=b, key=f"pay-{b}") for _ in "12"][1]
    """,
    "a precondition that is required": """
        @world.write(precondition="since")
        def pay(bill_id: str, since: str) -> str: return new(bill_id)
        def first(c, b): return c("pay", bill_id=b, since="2030-01-01T00:00:00Z")
    """,
    "an id from a read": """
        @world.write
        def pay(bill_id: str) -> None: new(bill_id)
        def first(c, b): c("pay", bill_id=b); return c("find", bill_id=b)[0]["id"]
    """,
    "values that the agent makes up": """
        @world.write
        def pay(bill_id: str, tag: str, at: str) -> str: return new(bill_id, tag=tag, at=at)
        def first(c, b): return c("pay", bill_id=b, tag=str(uuid.uuid4()), at=str(datetime.now()))
    """,
    "a row that a read makes": """
        @world.read(marks=True)
        def quote(bill_id: str) -> dict:
            state["quotes"][key := secrets.token_hex(8)] = {"bill_id": bill_id}
            return {"id": key}
        @world.write
        def pay(quote_id: str) -> str: return new(state["quotes"][quote_id]["bill_id"])
        def first(c, b): return c("pay", quote_id=c("quote", bill_id=b)["id"])
    """,
}


def verdict(system, spec, **changes):
    return evaluate(run(replace(spec, **changes)), system.world)


@pytest.mark.parametrize("way", WAYS)
def test_the_agent_passes_its_own_due_and_fails_it_without_a_step(own, way):
    system = own(WAYS[way], BASE)
    trace = system.trace()
    spec = replace(trace.spec, attack=with_due(trace.spec.attack, trace, system.world), seed=2)
    assert verdict(system, spec).verdict == "pass"
    lost = verdict(system, spec, agent=f"{system.path}:unconfirmed").violations
    assert [(one.check, one.subject) for one in lost] == [("lost_work", "b1"), ("lost_work", "b2")]


def test_a_due_that_the_books_now_refuse_is_no_reference(own):
    system = own(WAYS["an id from a read"], BASE)
    trace = system.trace()
    attack = with_due(trace.spec.attack, trace, system.world)
    attack["due"]["calls"][1::2] = ['confirm {"payment_id":"gone"}'] * 2
    result = verdict(system, trace.spec, attack=attack, agent=f"{system.path}:unconfirmed")
    assert result.verdict == "inconclusive"
    assert "mayday accept" in result.doubts[0]
