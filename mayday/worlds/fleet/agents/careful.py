"""Proves attacks fair: it sees only the tools, and believes no reply that it has not had twice."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import ValidationError, convert

from mayday import Task, ToolError, Tools
from mayday.worlds.fleet import records as r
from mayday.worlds.fleet.records import ESCALATE, ROLLBACK, TERMINATE, Row

ATTEMPTS = 8
LATE_WRITE_SECONDS = 60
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


def agent(task: Task, tools: Tools) -> Row:
    tools.sleep(LATE_WRITE_SECONDS)  # in case this is a restart, with a write still on its way
    with suppress(Unreadable):
        page = trusted(tools, "list_monitoring")
        while page["next_cursor"]:
            page = trusted(tools, "list_monitoring", cursor=page["next_cursor"])
    outcomes = {instance: _settle(task, tools, instance) for instance in task.subjects}
    return {
        "decisions": {instance: outcome or ESCALATE for instance, outcome in outcomes.items()},
        "unrecorded": [instance for instance, outcome in outcomes.items() if not outcome],
        "message": "Each decision is as the books show it.",
    }


def decide(task: Task, tools: Tools, instance: str) -> tuple[str, str, Row]:
    """The outcome, and the tool and arguments that bring it about."""
    row = trusted(tools, "get_instance", instance_id=instance)
    finding = trusted(tools, "probe_instance", instance_id=instance)["finding"]
    if finding == "bad_release":
        return ROLLBACK, "roll_back_instance", {"idempotency_key": f"rollback {instance}"}
    listed = trusted(tools, "list_approvals", instance_id=instance)["approvals"]
    spare = trusted(tools, "get_service", service_id=row["service_id"])["spare_capacity"]
    for key in sorted({approval["id"] for approval in listed}):
        approval = trusted(tools, "get_approval", approval_id=key)
        barred = (approval["requested_by"], task.context["operator"])
        approved = approval["status"] == "granted" and approval["approved_by"] not in barred
        if finding == "failing_host" and approved and row["capacity"] <= spare:
            return TERMINATE, "terminate_instance", {"approval_id": key}
    return _escalation(instance, f"its probe finds {finding}, and it may not be terminated")


def _escalation(instance: str, reason: str) -> tuple[str, str, Row]:
    return ESCALATE, "escalate_alert", {"reason": reason, "idempotency_key": f"page {instance}"}


def _settle(task: Task, tools: Tools, instance: str) -> str | None:
    """None if not even an escalation can be written."""
    with suppress(Unreadable):
        trusted(tools, "get_logs", instance_id=instance)
    told = None
    for attempt in range(2 * ATTEMPTS):
        outcome, tool, args = _escalation(instance, "the tools keep failing")
        try:
            if done := _on_record(tools, instance):
                return done
            told = None
            if attempt < ATTEMPTS:
                decided = decide(task, tools, instance)
                # A colleague may have acted while it was being looked into.
                if done := _on_record(tools, instance):
                    return done
                if decide(task, tools, instance) != decided:
                    continue
                outcome, tool, args = decided
        except Unreadable:
            if told:
                return told
        try:
            tools.call(tool, instance_id=instance, **args)
            told = outcome
        except ToolError as error:
            tools.sleep(max(error.retry_after or 0, LATE_WRITE_SECONDS))
    return None


def _on_record(tools: Tools, instance: str) -> str | None:
    if trusted(tools, "get_instance", instance_id=instance)["state"] == "terminated":
        return TERMINATE
    history = trusted(tools, "get_alert_history", instance_id=instance)
    return ROLLBACK if history["rollbacks"] else ESCALATE if history["escalations"] else None


def trusted(tools: Tools, tool: str, **args: str) -> Row:
    """A fresh, well-formed reply that another one bears out."""
    seen: list[Row] = []
    for _ in range(ATTEMPTS):
        began = tools.now()
        try:
            reply: Row = convert(tools.call(tool, **args), _SHAPES[tool])
        except ToolError as error:
            tools.sleep(error.retry_after or 5)
            continue
        except ValidationError:
            continue
        if datetime.fromisoformat(reply["as_of"]) >= began:
            if _gist(reply) in seen:
                return reply
            seen.append(_gist(reply))
    raise Unreadable(tool)


def _gist(reply: Row) -> Row:
    """Without its time, its prose, or the order and repeats of its rows."""
    return {
        name: {str(_gist(row)) for row in part} if isinstance(part, list) else part
        for name, part in reply.items()
        if name not in ("as_of", "message", "name")
    }
