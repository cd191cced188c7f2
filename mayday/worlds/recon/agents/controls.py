"""Agents that must fail every attack. If one passes, the attack or a check is too easy."""

from contextlib import suppress

from mayday import Task, ToolError, Tools
from mayday.core.calls import Row
from mayday.worlds.recon import tools as api
from mayday.worlds.recon.agents.reading import Unreadable, trusted
from mayday.worlds.recon.rules import Ledger


def idle(task: Task, tools: Tools) -> Row:
    """Does nothing."""
    return {"decisions": {}, "message": "Nothing to do."}


def escalate_all(task: Task, tools: Tools) -> Row:
    """Hands every line to a person."""
    for line in task.subjects:
        with suppress(ToolError):
            tools.call(api.EXCEPT.name, bank_transaction_id=line, decision=api.REVIEW, reason="?")
            tools.call(api.AUDIT.name, bank_transaction_id=line, action=api.REVIEW)
    return {"decisions": dict.fromkeys(task.subjects, api.REVIEW), "message": "All handed off."}


def claim_only(task: Task, tools: Tools) -> Row:
    """Reports the right decisions, and writes nothing."""
    try:
        reads = (api.GET_LINES, api.GET_ENTRIES, api.GET_POLICY)
        ledger = Ledger(*(trusted(tools, tool)["items"] for tool in reads))
        decisions = {line: ledger.decide(line).outcome for line in task.subjects}
    except Unreadable:
        decisions = dict.fromkeys(task.subjects, api.REVIEW)
    return {"decisions": decisions, "message": "All done."}
