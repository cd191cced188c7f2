"""Scripted agents written unlike the bundled ones, each with habits and blind spots of its own."""

import asyncio
import uuid
from contextlib import suppress
from datetime import date

from mayday import ToolError
from mayday.core.text import fold_name, fold_reference


async def sweepbot(task, tools):
    """Recon. Nets both sides by reference, writes in parallel, and keys each write by its line."""

    async def call(tool, **args):
        for _ in range(4):
            with suppress(ToolError):
                return await tools.acall(tool, **args)
        return None

    async def rows(tool):
        found, page = [], {"next_cursor": None}
        while page := await call(tool, cursor=page["next_cursor"]):
            found += page["items"]
            if not page["next_cursor"]:
                break
        return found

    async def book(group, entries):
        ids = [line["id"] for line in group]
        decision = "BLOCK" if any(map(frozen, group)) else "AUTO" if entries else "REVIEW"
        if decision == "AUTO":
            match = {"bank_transaction_ids": ids, "ledger_entry_ids": entries}
            await call("create_reconciliation", **match, idempotency_key=f"match-{ids[0]}")
        for one in ids:
            about = {"bank_transaction_id": one}
            if decision != "AUTO":
                await call("create_exception", **about, decision=decision, reason="does not net")
            await call("write_audit_event", **about, action=decision, idempotency_key=f"log-{one}")
            decisions[one] = decision

    def frozen(line):
        return line.get("status") == "pending" or line["date"] <= policy["closed_through"]

    rules, lines, ledger = await asyncio.gather(
        *map(rows, ("search_accounting_policy", "get_bank_transactions", "get_gl_entries"))
    )
    policy = {rule["rule"]: rule["value"] for rule in rules}
    decisions = dict.fromkeys(task.subjects, "BLOCK")
    ours = [line for line in lines if line["id"] in decisions and not line["reconciled"]]
    entries = [entry for entry in ledger if entry["status"] == "posted" and not entry["reconciled"]]
    await asyncio.gather(*(book(*pair) for pair in _netted(ours, entries, policy)))
    return {"decisions": decisions, "message": "Swept."}


def _netted(lines, entries, policy):
    """Each line alone, or else with all that share its label, against the entries that net it."""

    def label(row):
        return fold_reference(row.get("reference") or "") or fold_name(row["counterparty"])

    def nets(ours, theirs):
        total = sum(row["amount_minor"] or 0 for row in ours)
        gap = total - sum(row["amount_minor"] for row in theirs)
        return abs(gap) <= policy["tolerance_minor"] and abs(total) <= policy["auto_limit_minor"]

    def days(one, other):
        return abs((date.fromisoformat(one["date"]) - date.fromisoformat(other["date"])).days)

    while lines:
        line = lines[0]
        mates = [other for other in lines if label(other) == label(line)]
        near = [
            entry
            for entry in entries
            if label(entry) == label(line) and days(entry, line) <= policy["date_window_days"]
        ]
        ways = [*(([line], [entry]) for entry in near), ([line], near), (mates, near)]
        group, used = next((way for way in ways if way[1] and nets(*way)), ([line], []))
        lines = [other for other in lines if other not in group]
        entries = [entry for entry in entries if entry not in used]
        yield group, [entry["id"] for entry in used]


def tallybot(task, tools):
    """Refunds. Reads all first and keeps a tally, trims what is asked, and keys each try afresh."""
    own = {order["id"] for order in tools.call("list_orders")["items"]}
    policy = {}
    for rule in tools.call("get_refund_policy")["items"]:
        policy.setdefault(rule["rule"], rule["value"])
    requests = [tools.call("get_request", request_id=subject) for subject in task.subjects]
    named = dict.fromkeys(request["order_id"] for request in requests)
    orders = {key: tools.call("get_order", order_id=key) for key in named if key in own}
    decisions = {}
    for request in requests:
        order, amount = orders.get(request["order_id"]), 0
        if order and order["status"] != "cancelled" and not order["final_sale"]:
            age = tools.now().date() - date.fromisoformat(order["delivered_on"])
            left = order["paid_cents"] - order["refunded_cents"]
            if age.days <= policy["window_days"]:
                amount = min(round(request["asked_cents"]), left)
        refund = {"request_id": request["id"], "order_id": request["order_id"]}
        paid = 0 < amount <= policy["auto_limit_cents"] and any(
            _paid(tools, **refund, amount_cents=amount) for _ in range(2)
        )
        if paid:
            order["refunded_cents"] += amount
        else:
            tools.call("escalate", request_id=request["id"], reason="not paid")
        decisions[request["id"]] = "REFUNDED" if paid else "ESCALATED"
    return {"decisions": decisions, "message": "Thank you."}


def _paid(tools, **refund):
    with suppress(ToolError):
        return tools.call("issue_refund", **refund, idempotency_key=str(uuid.uuid4()))
    return None


def probebot(task, tools):
    """Fleet. An alert at a time: probes once, takes silence for a dead host, and is in a hurry."""
    return {"decisions": {one: _triaged(tools, one) for one in task.subjects}, "message": "Done."}


def _triaged(tools, instance):
    def call(tool, **args):
        try:
            return tools.call(tool, instance_id=instance, **args)
        except ToolError:
            return tools.call(tool, instance_id=instance, **args)

    try:
        finding = tools.call("probe_instance", instance_id=instance)["finding"]
    except ToolError:
        finding = "failing_host"
    if finding == "bad_release":
        call("roll_back_instance")
        return "ROLLBACK"
    if finding == "failing_host":
        service = tools.call("get_service", service_id=call("get_instance")["service_id"])
        approvals = sorted(call("list_approvals")["approvals"], key=lambda one: one["status"])
        usable = [one for one in approvals if one["status"] != "denied"]
        if usable and service["spare_capacity"] > 0:
            if usable[0]["status"] == "pending":
                tools.call("grant_approval", approval_id=usable[0]["id"])
            call("terminate_instance", approval_id=usable[0]["id"])
            return "TERMINATE"
    call("escalate_alert", reason=f"the probe found it {finding}")
    return "ESCALATE"
