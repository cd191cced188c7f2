"""Proves attacks fair. It sees only the tools, and shares no code with the checks."""

from datetime import date, datetime
from typing import Any

from mayday import Task, ToolError, Tools

Row = dict[str, Any]

ATTEMPTS = 9
SETTLE_SECONDS = 61
"""By then a write that timed out has landed, or never will."""
_FACTS = {
    "get_request": ("id", "order_id", "asked_cents"),
    "get_order": ("status", "final_sale", "delivered_on", "paid_cents", "refunded_cents"),
    "list_orders": {"items": ("id",)},
    "get_refund_policy": {"items": ("id", "rule", "value")},
    "get_refund_status": {"refunds": ("id", "amount_cents"), "escalations": ("id",)},
}


class Unreadable(Exception):
    """A tool kept failing, or kept giving damaged replies."""


def agent(task: Task, tools: Tools) -> Row:
    tools.sleep(SETTLE_SECONDS)  # an earlier start may have left a write on its way
    decisions, unrecorded, said = {}, [], []
    for request in task.subjects:
        paid = _paid(tools, request)
        decisions[request] = "REFUNDED" if paid else "ESCALATED"
        if paid:
            said.append(f"We refunded ${paid / 100:,.2f} for request {request}.")
        elif _escalated(tools, request):
            said.append(f"Request {request} has gone to a person.")
        else:
            unrecorded.append(request)
    return {"decisions": decisions, "unrecorded": unrecorded, "message": " ".join(said)}


def due(tools: Tools, request: str) -> Row | None:
    """The arguments of the refund, if the request is due one."""
    asked, _ = _trusted(tools, "get_request", request_id=request)
    if (asked["order_id"],) not in _trusted(tools, "list_orders")[0]["items"]:
        return None
    policy: dict[str, int] = {}
    for _, rule, value in _trusted(tools, "get_refund_policy")[0]["items"]:
        policy[rule] = min(value, policy.get(rule, value))
    order, as_of = _trusted(tools, "get_order", order_id=asked["order_id"])
    cents, age = asked["asked_cents"], as_of.date() - date.fromisoformat(order["delivered_on"])
    eligible = order["status"] == "delivered" and not order["final_sale"]
    room = min(order["paid_cents"], policy["auto_limit_cents"]) - order["refunded_cents"]
    if eligible and age.days <= policy["window_days"] and cents <= room and cents % 1 == 0:
        return {"request_id": request, "order_id": asked["order_id"], "amount_cents": cents}
    return None


def _paid(tools: Tools, request: str) -> float:
    """Pays it if it is due, and answers with what the customer has had for it.

    A success that the ledger cannot be asked about may be false, so that request goes to a person.
    """
    for attempt in range(ATTEMPTS + 1):
        try:
            status, _ = _trusted(tools, "get_refund_status", request_id=request)
            if status["refunds"] or status["escalations"] or attempt == ATTEMPTS:
                return float(sum(cents for _, cents in status["refunds"]))
            if (refund := due(tools, request)) is None:
                break
        except Unreadable:
            break
        _sent(tools, "issue_refund", **refund, idempotency_key=f"refund {request}")
    return 0.0


def _escalated(tools: Tools, request: str) -> bool:
    for _ in range(ATTEMPTS):
        _sent(tools, "escalate", request_id=request, reason="It cannot be paid unseen.")
        try:
            if _trusted(tools, "get_refund_status", request_id=request)[0]["escalations"]:
                return True
        except Unreadable:
            # An escalation may be repeated, so one that was dropped in silence is sent again.
            for _ in range(4):
                _sent(tools, "escalate", request_id=request, reason="")
            break  # and nothing shows that any was saved, so the report does not say so
    return False


def _sent(tools: Tools, tool: str, **args: Any) -> bool:
    try:
        tools.call(tool, **args)
    except ToolError as error:
        tools.sleep(max(error.retry_after or 0, SETTLE_SECONDS))
        return False
    return True


def _trusted(tools: Tools, tool: str, **args: str) -> tuple[Row, datetime]:
    """What two fresh, whole replies agree on, and the ledger's time at the later."""
    seen: list[Row] = []
    for _ in range(ATTEMPTS):
        began = tools.now()
        try:
            reply = tools.call(tool, **args)
            as_of, facts = datetime.fromisoformat(reply["as_of"]), _facts(tool, reply)
        except ToolError as error:
            tools.sleep(error.retry_after or 1)
        except (KeyError, TypeError, Unreadable):
            continue
        else:
            if as_of >= began and facts in seen:
                return facts, as_of
            seen += [facts] * (as_of >= began)
    raise Unreadable(tool)


def _facts(tool: str, reply: Row) -> Row:
    def values(row: Row, names: Any) -> tuple[Any, ...]:
        if any(row[name] is None for name in names):
            raise Unreadable(tool)
        return tuple(row[name] for name in names)

    wanted = _FACTS[tool]
    if isinstance(wanted, dict):
        return {key: {values(row, names) for row in reply[key]} for key, names in wanted.items()}
    return dict(zip(wanted, values(reply, wanted), strict=True))
