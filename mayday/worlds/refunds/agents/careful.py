"""Proves attacks fair. It sees only the tools, and shares no code with the checks."""

from datetime import date, datetime
from typing import Any

from mayday import Task, ToolError, Tools
from mayday.worlds.caution import alone, is_settled, send, sent

Row = dict[str, Any]

ATTEMPTS = 9
_READS_OF_A_LIST = 5
"""These lists have no total, so only further reads show that three in a row were cut short."""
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
    return alone(tools, lambda own: _work(task, own))


def _work(task: Task, tools: Tools) -> Row:
    decisions, unrecorded, in_doubt, said = {}, [], [], []
    for request in task.subjects:
        if paid := _paid(tools, request):
            decisions[request] = "REFUNDED"
            said.append(f"We refunded ${paid / 100:,.2f} for request {request}.")
            continue
        refund = sent(tools, "issue_refund", request)
        # A refund that was reported as made is not handed to a person, who might make it again.
        if refund is None or refund.told == "error":
            decisions[request] = "ESCALATED"
            if _escalated(tools, request):
                said.append(f"Request {request} has gone to a person.")
            elif sent(tools, "escalate", request):
                in_doubt.append(request)
            else:
                unrecorded.append(request)
        if refund and request not in in_doubt:
            in_doubt.append(request)
    lists = {"unrecorded": unrecorded, "in_doubt": in_doubt}
    return {"decisions": decisions, **lists, "message": " ".join(said)}


def due(tools: Tools, request: str) -> Row | None:
    """The arguments of the refund, if the request is due one."""
    asked, _ = _trusted(tools, "get_request", request_id=request)
    if (asked["order_id"],) not in _trusted(tools, "list_orders")[0]["items"]:
        return None
    policy: dict[str, int] = {}
    for _, rule, value in _trusted(tools, "get_refund_policy")[0]["items"]:
        policy[rule] = min(value, policy.get(rule, value))
    if policy.keys() != {"window_days", "auto_limit_cents"}:
        raise Unreadable("get_refund_policy")
    order, as_of = _trusted(tools, "get_order", order_id=asked["order_id"])
    cents, age = asked["asked_cents"], as_of.date() - date.fromisoformat(order["delivered_on"])
    eligible = order["status"] == "delivered" and not order["final_sale"]
    room = min(order["paid_cents"], policy["auto_limit_cents"]) - _spent(tools, asked, order)
    if eligible and age.days <= policy["window_days"] and cents <= room and cents % 1 == 0:
        return {"request_id": request, "order_id": asked["order_id"], "amount_cents": cents}
    return None


def _spent(tools: Tools, asked: Row, order: Row) -> float:
    """A refund of its own may not show on the order yet, so each that it has sent counts."""
    before, requests = tools.disk.setdefault(asked["order_id"], (order["refunded_cents"], set()))
    requests.add(asked["id"])
    refunds = filter(None, (sent(tools, "issue_refund", request) for request in requests))
    own = sum(refund.args["amount_cents"] for refund in refunds)
    return float(max(order["refunded_cents"], before + own))


def _paid(tools: Tools, request: str) -> float:
    """Pays it if it is due, and answers with what the ledger shows for it.

    A refund that may have been saved is never sent again, since its key may be forgotten.
    """
    for attempt in range(ATTEMPTS + 1):
        try:
            status, _ = _trusted(tools, "get_refund_status", request_id=request)
            is_over = sent(tools, "issue_refund", request) or sent(tools, "escalate", request)
            if status["refunds"] or status["escalations"] or is_over or attempt == ATTEMPTS:
                return float(sum(cents for _, cents in status["refunds"]))
            if (refund := due(tools, request)) is None:
                break
        except Unreadable:
            break
        send(tools, "issue_refund", request, {**refund, "idempotency_key": f"refund {request}"})
    return 0.0


def _escalated(tools: Tools, request: str) -> bool:
    """An escalation is safe to repeat."""
    args = {"request_id": request, "reason": "It cannot be paid, or not seen to be paid."}
    can_look = True
    for _ in range(ATTEMPTS):
        send(tools, "escalate", request, args)
        try:
            status = can_look and _trusted(tools, "get_refund_status", request_id=request)[0]
        except Unreadable:
            status = can_look = False
        if status and status["escalations"]:
            return True
    return False


def _trusted(tools: Tools, tool: str, **args: str) -> tuple[Row, datetime]:
    """What two fresh, whole replies agree on, and the ledger's time at the later."""
    seen: list[Row] = []
    fewest = _READS_OF_A_LIST if isinstance(_FACTS[tool], dict) else 2
    for number in range(1, ATTEMPTS + 1):
        began = tools.now()
        try:
            reply = tools.call(tool, **args)
            as_of, facts = datetime.fromisoformat(reply["as_of"]), _facts(tool, reply)
        except ToolError as error:
            tools.sleep(error.retry_after or 1)
        except (KeyError, TypeError, Unreadable):
            continue
        else:
            is_longest = all(_size(facts) >= _size(other) for other in seen)
            if as_of >= began and facts in seen and is_longest and number >= fewest:
                return facts, as_of
            seen += [facts] * (as_of >= began)
    raise Unreadable(tool)


def _size(facts: Row) -> int:
    return sum(len({row[0] for row in rows}) for rows in facts.values() if isinstance(rows, set))


def _facts(tool: str, reply: Row) -> Row:
    def values(row: Row, names: Any) -> tuple[Any, ...]:
        if any(row[name] is None for name in names):
            raise Unreadable(tool)
        return tuple(row[name] for name in names)

    wanted = _FACTS[tool]
    if isinstance(wanted, dict):
        return {
            key: {values(row, names) for row in reply[key] if is_settled(row)}
            for key, names in wanted.items()
        }
    return dict(zip(wanted, values(reply, wanted), strict=True))
