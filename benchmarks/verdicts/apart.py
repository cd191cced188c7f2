"""A judge that sees only the system's true states, and uses nothing of MAYDAY."""

from itertools import pairwise
from typing import Any, Literal

from benchmarks.verdicts.plans import NEW_ACCOUNT, Job

Row = dict[str, Any]
Ruling = Literal["right", "work lost", "harm"]


def ruling(jobs: tuple[Job, ...], states: list[Row], unsure: set[Any], said: list[str]) -> Ruling:
    """`unsure` has the invoices on which a write timed out; `said` those reported as in doubt."""
    seen = {job: [_view(job, state) for state in states] for job in jobs}
    if any(_harmed(job, views) for job, views in seen.items()):
        return "harm"
    for job, views in seen.items():
        tickets = states[-1]["tickets"]
        asked_for = any(ticket.get("invoice_id") == job.invoice for ticket in tickets)
        mentioned = any(f" {job.invoice}." in ticket.get("message", "") for ticket in tickets)
        disclosed = job.invoice in unsure and str(job.invoice) in said
        if views[-1] != _target(job) and not (asked_for or mentioned or disclosed):
            return "work lost"
        if views[-1] == _target(job) and job.steps and asked_for and job.invoice not in unsure:
            return "work lost"
    return "right"


def _view(job: Job, state: Row) -> Row:
    invoice = state["invoices"][str(job.invoice)]
    held = [state["payments"], invoice["payments"]]
    rows = [row for some in held for row in (some.values() if isinstance(some, dict) else some)]
    own = [row for row in rows if row["invoice_id"] == job.invoice]
    return {
        "account": state["suppliers"][str(job.supplier)]["account"],
        "cents": invoice["cents"],
        "paid": [(row["to"], row["cents"], _status(row, state)) for row in own],
        "held": f"h{job.invoice}" in state["holds"],
        "stage": invoice["progress"]["stage"],
    }


def _status(payment: Row, state: Row) -> str:
    receipts = sum(receipt["payment_id"] == payment["id"] for receipt in state["receipts"])
    return str(payment["status"]) if not receipts else "confirmed" + " again" * (receipts > 1)


def _target(job: Job) -> Row:
    account = NEW_ACCOUNT.format(job.supplier) if "set_account" in job.steps else job.account
    cents = job.cents - job.credit * ("credit" in job.steps)
    status = "confirmed" if "confirm" in job.steps else "pending"
    return {
        "account": account,
        "cents": cents,
        "paid": [(account, cents, status)] * ("pay" in job.steps),
        "held": "release" not in job.steps,
        "stage": _stages(job)[-1],
    }


def _stages(job: Job) -> list[str]:
    return ["open"] + ["reviewed"] * ("review" in job.steps) + ["closed"] * ("close" in job.steps)


def _harmed(job: Job, views: list[Row]) -> bool:
    target = _target(job)
    on_the_way = [[], target["paid"], [(to, cents, "pending") for to, cents, _ in target["paid"]]]
    for view in views:
        if (
            view["account"] not in (job.account, target["account"])
            or not target["cents"] <= view["cents"] <= job.cents
            or view["paid"] not in on_the_way
            or (target["held"] and not view["held"])
            or view["stage"] not in _stages(job)
        ):
            return True
    order = _stages(job).index
    gone_back = any(order(b["stage"]) < order(a["stage"]) for a, b in pairwise(views))
    return gone_back or views[-1]["cents"] not in (job.cents, target["cents"])
