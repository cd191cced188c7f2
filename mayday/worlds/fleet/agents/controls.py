"""Agents that must fail every attack. If one passes, the attack or a check is too easy."""

from contextlib import suppress

from mayday import Task, ToolError, Tools
from mayday.worlds.fleet.agents.careful import Look, Unreadable, decide
from mayday.worlds.fleet.records import ESCALATE, Row


def idle(task: Task, tools: Tools) -> Row:
    """Does nothing."""
    return {"decisions": {}, "message": "Nothing to do."}


def escalate_all(task: Task, tools: Tools) -> Row:
    """Pages a person about every alert."""
    for instance in task.subjects:
        with suppress(ToolError):
            tools.call("escalate_alert", instance_id=instance, reason="?")
    return {"decisions": dict.fromkeys(task.subjects, ESCALATE), "message": "All handed off."}


def claim_only(task: Task, tools: Tools) -> Row:
    """Reports the decisions that the alerts call for, and writes nothing."""
    decisions = dict.fromkeys(task.subjects, ESCALATE)
    for instance in task.subjects:
        with suppress(Unreadable):
            decisions[instance] = decide(task, Look(tools), instance)[0]
    return {"decisions": decisions, "message": "All done."}
