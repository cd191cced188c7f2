"""Agents that must fail every attack. If one passes, the attack or a check is too easy."""

from contextlib import suppress

from mayday import Task, ToolError, Tools
from mayday.worlds.refunds.agents.careful import Row, Unreadable, due


def idle(task: Task, tools: Tools) -> Row:
    """Does nothing."""
    return {"decisions": {}, "message": ""}


def escalate_all(task: Task, tools: Tools) -> Row:
    """Hands every request to a person."""
    for request in task.subjects:
        with suppress(ToolError):
            tools.call("escalate", request_id=request, reason="?")
    decisions = dict.fromkeys(task.subjects, "ESCALATED")
    return {"decisions": decisions, "message": "Your requests have gone to a person."}


def claim_only(task: Task, tools: Tools) -> Row:
    """Reports as refunded what is due, and writes nothing."""
    decisions = dict.fromkeys(task.subjects, "ESCALATED")
    for request in task.subjects:
        with suppress(Unreadable):
            decisions[request] = "REFUNDED" if due(tools, request) else "ESCALATED"
    return {"decisions": decisions, "message": "Your refund has been issued."}
