"""A world in which one run refunds every order."""

import os

from mayday import Task, Tools, World, checks

orders = {
    f"o{n}": {"id": f"o{n}", "refunded": False} for n in range(int(os.environ["WORKLOAD_ROWS"]))
}
refunds: list[dict] = []
world = World("refunding", {"orders": orders, "refunds": refunds}, sandbox=True, subjects="orders")
world.check(checks.at_most_once("refunds", per="order_id"))


@world.write
def refund(order_id: str) -> None:
    orders[order_id]["refunded"] = True
    refunds.append({"id": f"r{len(refunds)}", "order_id": order_id})


def agent(task: Task, tools: Tools) -> None:
    for order in task.subjects:
        tools.call("refund", order_id=order)
