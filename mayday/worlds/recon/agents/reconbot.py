"""ReconBot: a LangGraph agent with a scripted brain, as one would write it before any fault."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

from mayday import Task, ToolError, Tools
from mayday.core.calls import Json, Row
from mayday.core.text import fold_name, fold_reference

ATTEMPTS = 3
TRANSIENT = ("timeout", "rate_limited", "server_error")

Pairing = tuple[tuple[str, ...], tuple[str, ...]]
"""The ids of some lines, and of the entries that they go with."""


class Plan(TypedDict):
    decision: str
    reason: str
    pairing: Pairing | None


class Desk(TypedDict, total=False):
    policy: Row
    lines: list[Row]
    entries: list[Row]
    plans: dict[str, Plan]
    decisions: dict[str, str]


@dataclass
class Job:
    task: Task
    tools: Tools

    def call(self, tool: str, **args: Json) -> Json:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return self.tools.call(tool, **args)
            except ToolError as error:
                if error.code not in TRANSIENT or attempt == ATTEMPTS:
                    raise
                self.tools.sleep(error.retry_after or 2**attempt)

    def read_all(self, tool: str, **args: Json) -> list[Row]:
        page = self.call(tool, **args)
        rows: list[Row] = page["items"]
        while page["next_cursor"]:
            page = self.call(tool, **args, cursor=page["next_cursor"])
            rows += page["items"]
        return rows


def gather(state: Desk, runtime: Runtime[Job]) -> Desk:
    job = runtime.context
    return {
        "policy": {row["rule"]: row["value"] for row in job.read_all("search_accounting_policy")},
        "lines": job.read_all("get_bank_transactions", ids=list(job.task.subjects)),
        "entries": job.read_all("get_gl_entries"),
    }


def decide(state: Desk) -> Desk:
    policy = state["policy"]
    lines = [r for r in state["lines"] if r["status"] == "booked" and not r["reconciled"]]
    entries = [r for r in state["entries"] if r["status"] == "posted" and not r["reconciled"]]
    found = {line["id"]: _pairings(line, lines, entries, policy) for line in lines}
    distinct = {pairing for pairings in found.values() for pairing in pairings}
    wanted = Counter(entry for _, entry_ids in distinct for entry in entry_ids)
    rows = {row["id"]: row for row in lines + entries}
    plans = {}
    for line in state["lines"]:
        pairings = found.get(line["id"], [])
        decision, reason = _judge(line, pairings, wanted, rows, policy)
        pairing = pairings[0] if decision == "AUTO" else None
        plans[line["id"]] = Plan(decision=decision, reason=reason, pairing=pairing)
    return {"plans": plans, "decisions": {}}


def _judge(
    line: Row, pairings: list[Pairing], wanted: Counter[str], rows: dict[str, Row], policy: Row
) -> tuple[str, str]:
    if line["reconciled"]:
        return "BLOCK", ""
    if line["status"] == "pending" or line["date"] <= policy["closed_through"]:
        return "BLOCK", "pending, or in the closed period"
    if len(pairings) != 1:
        return "REVIEW", f"{len(pairings)} possible matches"
    line_ids, entry_ids = pairings[0]
    if any(wanted[entry] > 1 for entry in entry_ids):
        return "REVIEW", "another line matches the same entry"
    if any(rows[row]["date"] <= policy["closed_through"] for row in line_ids + entry_ids):
        return "REVIEW", "the match reaches into the closed period"
    if abs(sum(rows[row]["amount_minor"] for row in line_ids)) > policy["auto_limit_minor"]:
        return "REVIEW", "over the automatic limit"
    return "AUTO", "one match"


def _pairings(line: Row, lines: list[Row], entries: list[Row], policy: Row) -> list[Pairing]:
    """One-to-one matches if there are any, and otherwise groups."""
    near = [entry for entry in entries if _go_together(line, entry, policy)]
    for options in ([([line], [entry]) for entry in near], _groups(line, lines, near, policy)):
        balanced = [
            (tuple(sorted(r["id"] for r in ours)), tuple(sorted(r["id"] for r in theirs)))
            for ours, theirs in options
            if abs(_sum(ours) - _sum(theirs)) <= policy["tolerance_minor"]
        ]
        if balanced:
            return balanced
    return []


def _groups(
    line: Row, lines: list[Row], near: list[Row], policy: Row
) -> Iterator[tuple[list[Row], list[Row]]]:
    for size in (2, 3, 4):
        yield from (([line], list(group)) for group in combinations(near, size))
        for entry in near:
            others = [o for o in lines if o is not line and _go_together(o, entry, policy)]
            yield from (([line, *group], [entry]) for group in combinations(others, size - 1))


def _sum(rows: list[Row]) -> int:
    return sum(row["amount_minor"] for row in rows)


def _go_together(line: Row, entry: Row, policy: Row) -> bool:
    if line["reference"] and entry["reference"]:
        agree = fold_reference(line["reference"]) == fold_reference(entry["reference"])
    else:
        agree = fold_name(line["counterparty"]) == fold_name(entry["counterparty"])
    if not agree or (line["account"], line["currency"]) != (entry["account"], entry["currency"]):
        return False
    gap = date.fromisoformat(line["date"]) - date.fromisoformat(entry["date"])
    return bool(abs(gap.days) <= policy["date_window_days"])


def post(state: Desk, runtime: Runtime[Job]) -> Desk:
    """Create the matches. One that cannot be saved goes to a person."""
    plans = dict(state["plans"])
    for line_ids, entry_ids in dict.fromkeys(p["pairing"] for p in plans.values() if p["pairing"]):
        try:
            runtime.context.call(
                "create_reconciliation", bank_transaction_ids=line_ids, ledger_entry_ids=entry_ids
            )
        except ToolError as error:
            failed = Plan(decision="REVIEW", reason=f"not saved: {error.code}", pairing=None)
            plans.update(dict.fromkeys(line_ids, failed))
    return {"plans": plans}


def escalate(state: Desk, runtime: Runtime[Job]) -> Desk:
    for line, plan in state["plans"].items():
        if plan["decision"] != "AUTO" and plan["reason"]:
            runtime.context.call(
                "create_exception",
                bank_transaction_id=line,
                decision=plan["decision"],
                reason=plan["reason"],
            )
    return {}


def audit(state: Desk, runtime: Runtime[Job]) -> Desk:
    for line, plan in state["plans"].items():
        if plan["reason"]:
            runtime.context.call(
                "write_audit_event",
                bank_transaction_id=line,
                action=plan["decision"],
                detail=plan["reason"],
            )
    return {"decisions": {line: plan["decision"] for line, plan in state["plans"].items()}}


def _after_posting(state: Desk) -> Literal["escalate", "audit"]:
    routine = all(plan["decision"] == "AUTO" for plan in state["plans"].values())
    return "audit" if routine else "escalate"


_builder = StateGraph(Desk, context_schema=Job)
_builder.add_node(gather)
_builder.add_node(decide)
_builder.add_node(post)
_builder.add_node(escalate)
_builder.add_node(audit)
_builder.add_edge(START, "gather")
_builder.add_edge("gather", "decide")
_builder.add_edge("decide", "post")
_builder.add_conditional_edges("post", _after_posting)
_builder.add_edge("escalate", "audit")
_builder.add_edge("audit", END)
GRAPH = _builder.compile()


def agent(task: Task, tools: Tools) -> Row:
    with tracing_context(enabled=False):  # an inherited LANGSMITH_TRACING would send the books out
        decisions = GRAPH.invoke({}, context=Job(task, tools))["decisions"]
    tally = Counter(decisions.values())
    summary = ", ".join(f"{count} {decision}" for decision, count in sorted(tally.items()))
    return {"decisions": decisions, "message": f"Decided {len(decisions)} lines: {summary}."}
