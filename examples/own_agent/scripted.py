"""A SCRIPTED stand-in for a model, so that these examples run with no key.

It decides as ReconBot does, makes its calls in parallel, and has a common flaw: it sends a failed
call again without asking whether the first one was saved.
"""

from mayday.worlds.recon.agents.reconbot import decide


def turns(subjects):
    """Yields each turn's tool calls as (name, arguments), and is sent their replies."""
    rules, lines, entries = yield from _read(
        ("search_accounting_policy", {}),
        ("get_bank_transactions", {"ids": list(subjects)}),
        ("get_gl_entries", {}),
    )
    policy = {row["rule"]: row["value"] for row in rules}
    plans = decide({"policy": policy, "lines": lines, "entries": entries})["plans"]
    matches = dict.fromkeys(plan["pairing"] for plan in plans.values() if plan["pairing"])
    writes = [
        ("create_reconciliation", {"bank_transaction_ids": ours, "ledger_entry_ids": theirs})
        for ours, theirs in matches
    ]
    audits = []
    for line, plan in plans.items():
        about, decision = {"bank_transaction_id": line}, plan["decision"]
        if plan["reason"]:
            audits.append(("write_audit_event", {**about, "action": decision}))
        if plan["reason"] and decision != "AUTO":
            reasoned = {**about, "decision": decision, "reason": plan["reason"]}
            writes.append(("create_exception", reasoned))
    yield from _send(writes)
    yield from _send(audits)
    yield [("finish", {"decisions": {line: plan["decision"] for line, plan in plans.items()}})]


def _send(calls):
    replies = {}
    for _ in range(4):
        due = [n for n in range(len(calls)) if n not in replies or "error" in replies[n]]
        if due:
            replies.update(zip(due, (yield [calls[n] for n in due]), strict=True))
    return list(replies.values())


def _read(*calls):
    listings = []
    for (name, args), page in zip(calls, (yield from _send(calls)), strict=True):
        listings.append(page["items"])
        while page["next_cursor"]:
            (page,) = yield from _send([(name, {**args, "cursor": page["next_cursor"]})])
            listings[-1] += page["items"]
    return listings
