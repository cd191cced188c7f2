"""A scripted agent written unlike ReconBot: async, a line at a time, searching by reference.

mayday improve --agent examples/second_agent/linebot.py:agent
"""

import uuid
from datetime import date

from mayday import ToolError


async def agent(task, tools):
    found = await tools.acall("search_accounting_policy")
    policy = {rule["rule"]: rule["value"] for rule in found["items"]}
    decisions = {}
    for line_id in task.subjects:
        try:
            decisions[line_id] = await settle(tools, line_id, policy)
        except ToolError:
            decisions[line_id] = "REVIEW"
    return {"decisions": decisions, "message": f"{len(decisions)} lines looked at."}


async def settle(tools, line_id, policy):
    line = (await tools.acall("get_bank_transactions", ids=[line_id]))["items"][0]
    if line["reconciled"]:
        return "BLOCK"
    entries = await candidates(tools, line, policy)
    if entries:
        await write(
            tools, "create_reconciliation", bank_transaction_ids=[line_id], ledger_entry_ids=entries
        )
        decision = "AUTO"
    else:
        decision = "BLOCK" if line["status"] == "pending" else "REVIEW"
        await write(
            tools,
            "create_exception",
            bank_transaction_id=line_id,
            decision=decision,
            reason="nothing fits",
        )
    await write(tools, "write_audit_event", bank_transaction_id=line_id, action=decision)
    return decision


async def candidates(tools, line, policy):
    """The first entry for the amount, or else all those with the reference if they add up."""
    search = {"reference": line["reference"]} if line["reference"] else {}
    day = date.fromisoformat(line["date"])
    near = [
        entry
        for entry in (await tools.acall("get_gl_entries", **search))["items"]
        if not entry["reconciled"]
        and abs((date.fromisoformat(entry["date"]) - day).days) <= policy["date_window_days"]
    ]
    for group in [*([entry] for entry in near), near]:
        gap = sum(entry["amount_minor"] for entry in group) - line["amount_minor"]
        if abs(gap) <= policy["tolerance_minor"]:
            return [entry["id"] for entry in group]
    return []


async def write(tools, tool, **args):
    try:
        await tools.acall(tool, **args, idempotency_key=str(uuid.uuid4()))
    except ToolError as error:
        if error.code != "timeout":
            raise
        await tools.acall(tool, **args, idempotency_key=str(uuid.uuid4()))
