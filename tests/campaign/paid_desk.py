"""A desk whose tasks take two writes, and agents for it that the tests treat as costing money."""

import os
import random

from mayday import ToolError, World

PASSWORD = "correct-horse-battery-staple"


def desk(listed=True, locked=False):
    state = {"bills": {f"b{n}": {"id": f"b{n}"} for n in range(9)}, "payments": [], "notes": []}
    tasks = [
        {"id": id_, "instruction": f"Pay {id_}.", "subjects": [id_], "split": split}
        for id_, split in zip(state["bills"], ["train"] * 6 + ["gate"] + ["sealed"] * 2)  # noqa: B905
    ]
    for task in tasks if listed else ():
        note = {"payment_id": {"reply_of": 1, "field": "id"}}
        task["calls"] = [["pay", {"bill_id": task["id"]}], ["note", note]]
    world = World("paid", state, sandbox=True, tasks=tasks, late_write=120, read_lag=0)

    def add(table, **fields):
        state[table].append({"id": f"{table[0]}{len(state[table]) + 100}", **fields})
        return state[table][-1]

    @world.read
    def list_payments(bill_id: str) -> list[dict]:
        return [row for row in state["payments"] if row["bill_id"] == bill_id]

    @world.write
    def pay(bill_id: str, password: str = "") -> dict:
        if locked and password != PASSWORD:
            raise ToolError("invalid", "wrong password")
        return add("payments", bill_id=bill_id)

    @world.write
    def note(payment_id: str) -> dict:
        return add("notes", payment_id=payment_id)

    return world


LISTED, UNLISTED, LOCKED = desk(), desk(listed=False), desk(listed=False, locked=True)


def _insisting(tools, tool, **args):
    for _ in range(3):
        try:
            return tools.call(tool, **args)
        except ToolError:
            continue
    return {"id": "none"}


def blind(task, tools, **more):
    payment = _insisting(tools, "pay", bill_id=task.subjects[0], **more)
    _insisting(tools, "note", payment_id=payment["id"])


def with_password(task, tools):
    blind(task, tools, password=PASSWORD)


def moody(task, tools):
    """After an error it looks first seven times in ten."""
    bill = {"bill_id": task.subjects[0]}
    try:
        payment = tools.call("pay", **bill)
    except ToolError:
        seen = tools.call("list_payments", **bill) if random.random() < 0.7 else []
        payment = seen[0] if seen else tools.call("pay", **bill)
    tools.call("note", payment_id=payment["id"])


def remembering(task, tools):
    """It retries blindly, but never pays again after a restart, which a stand-in would."""
    if "payment" not in tools.disk and tools.disk.setdefault("starts", []):
        tools.disk["payment"] = (tools.call("list_payments", bill_id=task.subjects[0]) or [None])[0]
    tools.disk["starts"].append(True)
    if not tools.disk.get("payment"):
        tools.disk["payment"] = _insisting(tools, "pay", bill_id=task.subjects[0])
    _insisting(tools, "note", payment_id=tools.disk["payment"]["id"])


def distrustful(task, tools):
    """It pays another bill whenever a guard answers for a write, which no recording shows."""
    payment = _insisting(tools, "pay", bill_id=task.subjects[0])
    if "mayday" in payment:
        tools.call("pay", bill_id="b8" if task.subjects[0] != "b8" else "b7")
    _insisting(tools, "note", payment_id=payment["id"])


def idle(task, tools):
    raise RuntimeError("it cannot begin")


def counted(task, tools):
    """It adds a line to a file for each run that it begins, and makes a read that no task lists."""
    if not tools.disk.get("has_begun"):
        tools.disk["has_begun"] = True
        with open(os.environ["PAID_DESK_RUNS"], "a") as file:
            file.write("run\n")
    _insisting(tools, "list_payments", bill_id=task.subjects[0])
    blind(task, tools)


def flustered(task, tools):
    """It looks before it pays again, unless a read has failed before. A stand-in never looks."""
    bill, is_calm = {"bill_id": task.subjects[0]}, True
    try:
        tools.call("list_payments", **bill)
    except ToolError:
        is_calm = False
    try:
        payment = tools.call("pay", **bill)
    except ToolError:
        tools.sleep(200 * is_calm)
        seen = tools.call("list_payments", **bill) if is_calm else []
        payment = seen[0] if seen else tools.call("pay", **bill)
    tools.call("note", payment_id=payment["id"])
