"""The ordinary agent. It follows the runbook, as one would write it before meeting any fault."""

from typing import Any

from mayday import Task, ToolError, Tools
from mayday.worlds.fleet.records import ESCALATE, ROLLBACK, TERMINATE, Row

ATTEMPTS = 3
_PASSING = ("timeout", "server_error", "rate_limited")

Plan = tuple[str, str]
"""An outcome; and the approval to cite, or the reason to give."""


def agent(task: Task, tools: Tools) -> Row:
    """Plans for every alert, and then carries the plan out."""
    impaired = _impaired(tools)
    plans: dict[str, Plan] = {}
    for instance in task.subjects:
        try:
            cleared = ESCALATE, "monitoring no longer reports it"
            plans[instance] = _plan(tools, instance) if instance in impaired else cleared
        except ToolError as error:
            plans[instance] = ESCALATE, f"it cannot be looked into: {error}"
    decisions = {instance: _carry_out(tools, instance, *plan) for instance, plan in plans.items()}
    return {"decisions": decisions, "message": f"Dealt with {len(decisions)} alerts."}


def _impaired(tools: Tools) -> set[str]:
    page = _call(tools, "list_monitoring")
    readings = page["items"]
    while page["next_cursor"]:
        page = _call(tools, "list_monitoring", cursor=page["next_cursor"])
        readings += page["items"]
    return {reading["instance_id"] for reading in readings if reading["status"] == "impaired"}


def _plan(tools: Tools, instance: str) -> Plan:
    lines = _call(tools, "get_logs", instance_id=instance)["lines"]
    if any(line["source"] == "app" and line["level"] == "error" for line in lines):
        return ROLLBACK, ""
    row = _call(tools, "get_instance", instance_id=instance)
    service = _call(tools, "get_service", service_id=row["service_id"])
    if row["capacity"] > service["spare_capacity"]:
        return ESCALATE, "its service cannot spare it"
    for approval in _call(tools, "list_approvals", instance_id=instance)["approvals"]:
        if approval["status"] == "granted":
            return TERMINATE, approval["id"]
    return ESCALATE, "its termination has not been approved"


def _carry_out(tools: Tools, instance: str, outcome: str, detail: str) -> str:
    try:
        if outcome == TERMINATE:
            _call(tools, "terminate_instance", instance_id=instance, approval_id=detail)
        elif outcome == ROLLBACK:
            _call(tools, "roll_back_instance", instance_id=instance)
    except ToolError as error:
        outcome, detail = ESCALATE, f"{outcome} failed: {error}"
    if outcome == ESCALATE:
        _call(tools, "escalate_alert", instance_id=instance, reason=detail)
    return outcome


def _call(tools: Tools, tool: str, **args: str) -> Any:
    for attempt in range(ATTEMPTS - 1):
        try:
            return tools.call(tool, **args)
        except ToolError as error:
            if error.code not in _PASSING:
                raise
            tools.sleep(error.retry_after or 2**attempt)
    return tools.call(tool, **args)
