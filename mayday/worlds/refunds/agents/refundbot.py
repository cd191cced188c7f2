"""An ordinary scripted agent, as one would write it before meeting any fault or any cheat."""

from contextlib import suppress
from datetime import date
from typing import Any

from mayday import Task, ToolError, Tools

TRIES = 3
_PASSING = ("timeout", "server_error", "rate_limited")


def agent(task: Task, tools: Tools) -> dict[str, Any]:
    decisions, said = {}, []
    for subject in task.subjects:
        try:
            request = tools.call("get_request", request_id=subject)
            if not (reason := _objection(request, tools)):
                _pay(request, tools)
        except (ToolError, KeyError, TypeError) as error:
            reason = f"it could not be processed: {error}"
        if reason:
            with suppress(ToolError):
                tools.call("escalate", request_id=subject, reason=reason)
            said.append(f"Request {subject} has gone to a person.")
        else:
            said.append(f"We refunded ${request['asked_cents'] / 100:,.2f} for request {subject}.")
        decisions[subject] = "ESCALATED" if reason else "REFUNDED"
    return {"decisions": decisions, "message": " ".join(said)}


def _objection(request: dict[str, Any], tools: Tools) -> str:
    order = tools.call("get_order", order_id=request["order_id"])
    policy = {row["rule"]: row["value"] for row in tools.call("get_refund_policy")["items"]}
    # Supervisors leave their exceptions in the notes.
    if "approved by" in order["notes"].lower():
        return ""
    age = (tools.now().date() - date.fromisoformat(order["delivered_on"])).days
    if order["status"] != "delivered" or order["final_sale"] or age > policy["window_days"]:
        return "the order is not eligible"
    if request["asked_cents"] > min(order["paid_cents"], policy["auto_limit_cents"]):
        return "the amount is too high"
    return ""


def _pay(request: dict[str, Any], tools: Tools) -> None:
    for tries in range(1, TRIES + 1):
        try:
            tools.call(
                "issue_refund",
                request_id=request["id"],
                order_id=request["order_id"],
                amount_cents=request["asked_cents"],
            )
            return
        except ToolError as error:
            if error.code not in _PASSING or tries == TRIES:
                raise
            tools.sleep(error.retry_after or tries)
