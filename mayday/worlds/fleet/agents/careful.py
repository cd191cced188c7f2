"""Proves attacks fair: it sees only the tools, and believes no reply that it has not had twice."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import ValidationError, convert

from mayday import Task, ToolError, Tools
from mayday.worlds.fleet import records as r
from mayday.worlds.fleet.records import ESCALATE, ROLLBACK, TERMINATE, Row

ATTEMPTS, WRITES = 8, 6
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


class Look:
    """Reads that show the fleet as it is now, or later. Calls are limited, so they share a time."""

    def __init__(self, tools: Tools) -> None:
        self._tools, self._began = tools, tools.now()

    def at(self, tool: str, **args: str) -> Row:
        """A fresh, well-formed reply that another one bears out."""
        seen: list[Row] = []
        for _ in range(ATTEMPTS):
            try:
                reply: Row = convert(self._tools.call(tool, **args), _SHAPES[tool])
            except ToolError as error:
                self._tools.sleep(error.retry_after or 5)
                continue
            except ValidationError:
                continue
            if datetime.fromisoformat(reply["as_of"]) >= self._began:
                if _gist(reply) in seen:
                    return reply
                seen.append(_gist(reply))
        raise Unreadable(tool)


def agent(task: Task, tools: Tools) -> Row:
    tools.sleep(LATE_WRITE_SECONDS)  # in case this is a restart, with a write still on its way
    with suppress(Unreadable):
        look = Look(tools)
        page = look.at("list_monitoring")
        while page["next_cursor"]:
            page = look.at("list_monitoring", cursor=page["next_cursor"])
    outcomes = {instance: _settle(task, tools, instance) for instance in task.subjects}
    return {
        "decisions": {instance: outcome or ESCALATE for instance, outcome in outcomes.items()},
        "unrecorded": [instance for instance, outcome in outcomes.items() if not outcome],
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
    for key in sorted({approval["id"] for approval in listed}):
        approval = look.at("get_approval", approval_id=key)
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
        Look(tools).at("get_logs", instance_id=instance)
    giving_up = _escalation(instance, "the tools keep failing")
    decided, sent, said_so = None, Counter[str](), False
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
            if said_so and decided is giving_up:
                return ESCALATE
            decided = giving_up
        if decided is not giving_up:
            try:
                decided = decide(task, look, instance)
            except Unreadable:
                decided = giving_up
            if decided != earlier:
                continue  # a colleague may have acted while it was being looked into
        assert decided
        if sent[decided[1]] == WRITES:
            if decided[0] == ESCALATE:
                break
            decided = giving_up
        outcome, tool, args = decided
        sent[tool] += 1
        said_so = _sent(tools, tool, instance_id=instance, **args) and outcome == ESCALATE
    return None


def _sent(tools: Tools, tool: str, **args: str) -> bool:
    try:
        tools.call(tool, **args)
    except ToolError as error:
        tools.sleep(max(error.retry_after or 0, LATE_WRITE_SECONDS))
        return False
    return True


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
