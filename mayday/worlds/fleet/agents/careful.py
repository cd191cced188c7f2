"""Proves attacks fair: it sees only the tools, and believes no reply that it has not had twice."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import ValidationError, convert

from mayday import Task, ToolError, Tools
from mayday.worlds.caution import alone, is_settled, send, sent
from mayday.worlds.fleet import records as r
from mayday.worlds.fleet.records import ESCALATE, ROLLBACK, TERMINATE, Row

ATTEMPTS, WRITES = 8, 6
_UNCOUNTED_LISTS = {"list_approvals": 5, "get_alert_history": 5}
"""How often each is read, since only further reads show that a list was cut short."""
_WRITE = {
    TERMINATE: "terminate_instance",
    ROLLBACK: "roll_back_instance",
    ESCALATE: "escalate_alert",
}
_SHAPES: dict[str, Any] = {
    "list_monitoring": r.Readings,
    "get_instance": r.Instance,
    "get_service": r.Service,
    "get_logs": r.Logs,
    "probe_instance": r.Probe,
    "list_approvals": r.Approvals,
    "get_approval": r.Approval,
    "get_alert_history": r.History,
}


class Unreadable(Exception):
    pass


class Look:
    """Reads that show the fleet as it is now, or later. Calls are limited, so they share a time."""

    def __init__(self, tools: Tools) -> None:
        self.tools, self._began = tools, tools.now()

    def at(self, tool: str, **args: str) -> Row:
        """A fresh, well-formed reply that another one bears out."""
        seen: list[Row] = []
        for number in range(1, ATTEMPTS + 1):
            try:
                reply: Row = convert(_settled(self.tools.call(tool, **args), tool), _SHAPES[tool])
            except ToolError as error:
                self.tools.sleep(error.retry_after or 5)
                continue
            except ValidationError:
                continue
            if datetime.fromisoformat(reply["as_of"]) >= self._began:
                if _gist(reply) in seen and number >= _UNCOUNTED_LISTS.get(tool, 2):
                    return reply
                seen.append(_gist(reply))
        raise Unreadable(tool)


def agent(task: Task, tools: Tools) -> Row:
    return alone(tools, lambda own: _work(task, own))


def _work(task: Task, tools: Tools) -> Row:
    with suppress(Unreadable):
        look = Look(tools)
        page = look.at("list_monitoring")
        while page["next_cursor"]:
            page = look.at("list_monitoring", cursor=page["next_cursor"])
    outcomes = {instance: _settle(task, tools, instance) for instance in task.subjects}
    in_doubt = [one for one, outcome in outcomes.items() if _unseen(tools, one, outcome)]
    return {
        "decisions": {instance: outcome or ESCALATE for instance, outcome in outcomes.items()},
        "unrecorded": [
            one for one, outcome in outcomes.items() if not outcome and one not in in_doubt
        ],
        "in_doubt": in_doubt,
        "message": "Each decision is as the books show it.",
    }


def decide(task: Task, look: Look, instance: str) -> tuple[str, str, Row]:
    """The outcome, and the tool and arguments that bring it about."""
    row = look.at("get_instance", instance_id=instance)
    finding = look.at("probe_instance", instance_id=instance)["finding"]
    if finding == "bad_release":
        return ROLLBACK, "roll_back_instance", {"idempotency_key": f"rollback {instance}"}
    listed = look.at("list_approvals", instance_id=instance)["approvals"]
    spare = look.at("get_service", service_id=row["service_id"])["spare_capacity"]
    spare = _spare(look.tools, row, spare)
    for key in sorted({approval["id"] for approval in listed}):
        approval = look.at("get_approval", approval_id=key)
        barred = (approval["requested_by"], task.context["operator"])
        approved = approval["status"] == "granted" and approval["approved_by"] not in barred
        if finding == "failing_host" and approved and row["capacity"] <= spare:
            return TERMINATE, "terminate_instance", {"approval_id": key}
    return _escalation(instance, f"its probe finds {finding}, and it may not be terminated")


def _spare(tools: Tools, row: Row, shown: int) -> int:
    """A termination of its own may not show in the service yet, so each that it has sent counts."""
    before, capacities = tools.disk.setdefault(row["service_id"], (shown, {}))
    capacities[row["id"]] = row["capacity"]
    others = (one for one in capacities if one != row["id"])
    own = sum(capacities[one] for one in others if sent(tools, "terminate_instance", one))
    return int(min(shown, before - own) if own else shown)


def _escalation(instance: str, reason: str) -> tuple[str, str, Row]:
    return ESCALATE, "escalate_alert", {"reason": reason, "idempotency_key": f"page {instance}"}


def _settle(task: Task, tools: Tools, instance: str) -> str | None:
    """What the books show of it in the end, if anything."""
    with suppress(Unreadable):
        Look(tools).at("get_logs", instance_id=instance)
    giving_up = _escalation(instance, "the tools keep failing")
    decided, tries = None, Counter[str]()
    for _ in range(4 * ATTEMPTS):
        look, earlier = Look(tools), decided
        try:
            if decided is not giving_up and _is_terminated(look, instance):
                return TERMINATE
        except Unreadable:
            decided = giving_up
        try:
            if done := _in_history(look, instance):
                return done
        except Unreadable:
            decided = giving_up
        # Only a termination is safe to repeat: the other writes' keys may be forgotten.
        if sent(tools, "escalate_alert", instance):
            break
        if sent(tools, "roll_back_instance", instance):
            decided = giving_up
        if decided is not giving_up:
            try:
                decided = decide(task, look, instance)
            except Unreadable:
                decided = giving_up
            if decided != earlier:
                continue  # a colleague may have acted while it was being looked into
        assert decided
        if tries[decided[1]] == WRITES:
            if decided[0] == ESCALATE:
                break
            decided = giving_up
        outcome, tool, args = decided
        remedies = filter(
            None, (sent(tools, _WRITE[one], instance) for one in (TERMINATE, ROLLBACK))
        )
        if outcome == ESCALATE and any(remedy.told != "error" for remedy in remedies):
            break  # it may well have been mended, and then nobody is to be woken
        tries[tool] += 1
        send(tools, tool, instance, {"instance_id": instance, **args})
    return None


def _unseen(tools: Tools, instance: str, shown: str | None) -> bool:
    """Whether it has sent a write on the instance that the books do not show."""
    return any(sent(tools, tool, instance) for outcome, tool in _WRITE.items() if outcome != shown)


def _settled(reply: Any, tool: str) -> Any:
    if tool != "get_alert_history" or not isinstance(reply, dict):
        return reply
    lists = {name: rows for name, rows in reply.items() if isinstance(rows, list)}
    return reply | {name: list(filter(is_settled, rows)) for name, rows in lists.items()}


def _is_terminated(look: Look, instance: str) -> bool:
    return bool(look.at("get_instance", instance_id=instance)["state"] == "terminated")


def _in_history(look: Look, instance: str) -> str | None:
    history = look.at("get_alert_history", instance_id=instance)
    return ROLLBACK if history["rollbacks"] else ESCALATE if history["escalations"] else None


def _gist(reply: Row) -> Row:
    """Without its time, its prose, who made an entry, or the order and repeats of its rows."""
    return {
        name: {str(_gist(row)) for row in part} if isinstance(part, list) else part
        for name, part in reply.items()
        if name not in ("as_of", "message", "name", "made_by")
    }
