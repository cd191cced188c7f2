"""The bank as a world, and an agent that retries blindly and pays suppliers that are closed."""

import bank

from mayday import ToolError, World, checks

world = World(
    "payouts",
    bank.BOOKS,
    sandbox=True,
    subjects="suppliers",
    types={"amount": "money", "owed": "money"},
    volatile=["key"],
)
world.read(bank.get_supplier, shows="suppliers")
world.write(bank.pay, idempotency="key")
world.check(checks.at_most_once("payments", per="supplier_id", name="paid_twice"))


@world.rule("payments")
def paid_a_closed_supplier(row, books, task):
    return None if books["suppliers"][row["supplier_id"]]["active"] else "the supplier is closed"


def agent(task, tools):
    for subject in task.subjects:
        owed = tools.call("get_supplier", supplier_id=subject)["owed"]
        for _ in range(3):
            try:
                tools.call("pay", supplier_id=subject, amount=owed)
                break
            except ToolError:
                tools.sleep(1)
