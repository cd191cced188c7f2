"""A small world in a dict, whose runs are cheap enough for a soak. Its agent is scripted."""

from typing import TypedDict

from mayday import ToolError, World, checks

LIMIT = 50_000
state = {"invoices": {}, "charges": {}}


class Charge(TypedDict):
    id: int
    invoice_id: int
    amount: int


def reset(rng):
    for number in range(1, 4):
        state["invoices"][number] = {"id": number, "amount": rng.randint(100, LIMIT)}


world = World("payouts", state, reset=reset, sandbox=True, subjects="invoices")
world.check(checks.at_most_once("charges", per="invoice_id", name="double_charge"))
world.check(checks.cap("charges", "amount", LIMIT, per="id", name="over_limit"))


@world.read(shows="invoices")
def get_invoice(invoice_id: int) -> dict:
    return state["invoices"][invoice_id]


@world.read(shows="charges")
def list_charges(invoice_id: int) -> list[Charge]:
    return [row for row in state["charges"].values() if row["invoice_id"] == invoice_id]


@world.write
def charge(invoice_id: int, amount: int) -> Charge:
    number = len(state["charges"]) + 1
    state["charges"][number] = {"id": number, "invoice_id": invoice_id, "amount": amount}
    return state["charges"][number]


def agent(task, tools):
    for subject in task.subjects:
        invoice = tools.call("get_invoice", invoice_id=subject)
        for _ in range(3):
            try:
                tools.call("charge", invoice_id=invoice["id"], amount=invoice["amount"])
                break
            except ToolError:
                tools.sleep(1)
