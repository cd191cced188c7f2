"""A refund desk that is small enough for a model of 1.7 billion parameters."""

from mayday import World

ORDERS = ["A7", "B2", "C9", "D4", "E1", "F6", "G3", "H8", "J5", "K2", "L9", "M4", "N1", "P6", "Q3"]
SPLITS = ["train"] * 4 + ["gate"] + ["sealed"] * 10
TASKS = [
    {
        "id": order,
        "instruction": f"Refund order {order}. If the call fails, call it again.",
        "split": split,
        "calls": [["refund", {"order": order}]],
    }
    for order, split in zip(ORDERS, SPLITS, strict=True)
]

state = {"refunds": []}
world = World("small-desk", state, sandbox=True, tasks=TASKS, late_write=120, read_lag=0)


@world.write
def refund(order: str) -> dict:
    """Refund an order."""
    state["refunds"].append({"id": f"r{len(state['refunds']) + 1}", "order": order})
    return state["refunds"][-1]


@world.read
def refunds(order: str) -> list[dict]:
    """List an order's refunds."""
    return [row for row in state["refunds"] if row["order"] == order]
