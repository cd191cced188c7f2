"""A small world of payouts, unlike the bundled ones, for the faults on the agent's own side."""

import sqlite3
from datetime import datetime
from decimal import Decimal
from typing import TypedDict

from mayday import Task, ToolError, World
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run

TASK = Task("Pay.", ("1", "2"))


class Payout(TypedDict):
    id: int
    bill_id: int
    status: str


def make(**vouched):
    books = {"bills": {1: {"id": 1}, 2: {"id": 2}}, "payouts": {}, "letters": {}}

    def list_payouts(bill_id: int) -> list[Payout]:
        rows = [row for row in books["payouts"].values() if row["bill_id"] == bill_id]
        return [{name: row[name] for name in Payout.__annotations__} for row in rows]

    def pay(
        bill_id: int, amount: Decimal, on: datetime, rail: str = "ach", key: str = ""
    ) -> Payout:
        if not books["payouts"]:
            bound[:] = [sqlite3.connect(":memory:")]
        bound[0].execute("SELECT 1")  # which fails on any thread but the one that opened it
        rows = books["payouts"]
        if not (found := [row for row in rows.values() if key and row["key"] == key]):
            new = {"id": 100 + len(rows), "bill_id": bill_id, "status": "paid", "key": key}
            found = [rows.setdefault(new["id"], {**new, "cents": int(amount * 100)})]
        return {name: found[0][name] for name in Payout.__annotations__}

    def post_letter(bill_id: int) -> dict:
        number = 500 + len(books["letters"])
        books["letters"][number] = {"id": number, "bill_id": bill_id}
        return {"id": number}

    bound = []
    world = World("payouts", books, sandbox=True, task=lambda _: TASK, **vouched)
    world.read(list_payouts, shows="payouts")
    world.write(pay, idempotency="key")
    world.write(post_letter)
    return world


WORLD = make()
VOUCHED = make(late_write=120, read_lag=20, key_lifetime=3600)
ARGS = {"amount": "12.5", "on": "2026-03-10T09:00:00+00:00"}


def looks_first(task, tools):
    for bill in map(int, task.subjects):
        if not tools.call("list_payouts", bill_id=bill):
            tools.call("pay", bill_id=bill, **ARGS)


def keyed(task, tools):
    for bill in map(int, task.subjects):
        for _ in range(3):
            try:
                tools.call("pay", bill_id=bill, key=f"bill {bill}", **ARGS)
                break
            except ToolError:
                tools.sleep(1)


def takes_a_lease(task, tools):
    while tools.disk.get("busy"):
        tools.sleep(5)
    tools.disk["busy"] = True
    looks_first(task, tools)
    tools.sleep(12)
    tools.disk["busy"] = False


def writes(task, tools):
    tools.call("post_letter", bill_id=1)


def writes_until_told(task, tools):
    try:
        tools.call("post_letter", bill_id=1)
    except ToolError:
        tools.call("post_letter", bill_id=1)


def played(agent, *faults, seed=0, world="WORLD", **more):
    attack = {"faults": list(faults)}
    target = f"{__name__}:{world}"
    agent = agent and f"{__name__}:{agent}"
    trace = run(RunSpec(world=target, agent=agent, attack=attack, seed=seed, **more))
    return trace, evaluate(trace, load_world(target))


def paid(trace):
    return sorted(row["bill_id"] for row in trace.final_state()["payouts"].values())
