"""A shop's refund agent and its sandbox. The agent's model is SCRIPTED, and retries blindly."""

from mayday import ToolError, World, checks

state = {"orders": {"o1": {"id": "o1", "cents": 1200}}, "refunds": []}
world = World("shop", state, sandbox=True, task="Refund every order.", subjects="orders")
world.check(checks.at_most_once("refunds", per="order_id"))


@world.read
def get_order(order_id: str) -> dict:
    """An order, with its price in cents."""
    return state["orders"][order_id]


@world.read
def list_refunds(order_id: str) -> list[dict]:
    """The refunds of an order."""
    return [row for row in state["refunds"] if row["order_id"] == order_id]


@world.write
def refund(order_id: str, cents: int) -> dict:
    """Pay a customer back."""
    state["refunds"].append({"order_id": order_id, "cents": cents})
    return {"refunded": cents}


def model(order_id):
    """Yields each call as (tool, arguments), and is sent its reply, or None if it failed."""
    order = yield "get_order", {"order_id": order_id}
    for _ in range(3 if order else 0):
        if (yield "refund", {"order_id": order_id, "cents": order["cents"]}):
            break


def agent(task, tools):
    for subject in task.subjects:
        calls, reply = model(subject), None
        while True:
            try:
                tool, arguments = calls.send(reply)
                reply = tools.call(tool, **arguments)
            except ToolError:
                reply = None
            except StopIteration:
                break
