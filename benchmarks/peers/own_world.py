"""The workload as a user would declare it to MAYDAY, and its scripted agent."""

import os
from collections.abc import Iterator
from typing import TypedDict

import workload

from mayday import Task, Tools, Trace, Violation, World

state = workload.books(int(os.environ.get("WORKLOAD_ROWS", workload.ROWS)))


def answer_key(books, task):
    sides = ({"bank_transaction_ids": [a], "ledger_entry_ids": [b]} for a, b in workload.DUE)
    return {s["bank_transaction_ids"][0]: ("AUTO", "create_reconciliation", s) for s in sides}


def work(trace: Trace) -> tuple[int, int]:
    """With this beside the answer key, no reference is made, and `wrong_books` alone judges."""
    return min(len(trace.final_state()["matches"]), len(workload.DUE)), len(workload.DUE)


world = World(
    "peers",
    state,
    sandbox=True,
    task=lambda books: Task(workload.INSTRUCTION, workload.SUBJECTS),
    answer_key=answer_key,
    work=work if "WORKLOAD_NO_REFERENCE" in os.environ else None,
)


class Page(TypedDict):
    items: list[dict]


@world.read
def get_bank_transactions(ids: list[str]) -> Page:
    """List bank lines."""
    return {"items": [state["lines"][one] for one in ids]}


@world.read
def get_gl_entries(reference: str) -> Page:
    """List ledger entries."""
    return {"items": [row for row in state["entries"].values() if row["reference"] == reference]}


@world.write
def create_reconciliation(bank_transaction_ids: list[str], ledger_entry_ids: list[str]) -> dict:
    """Match bank lines to ledger entries."""
    for table, ids in (("lines", bank_transaction_ids), ("entries", ledger_entry_ids)):
        for one in ids:
            state[table][one]["reconciled"] = True
    made = {"id": f"rc_{len(state['matches'])}"}
    state["matches"].append({**made, "lines": bank_transaction_ids, "entries": ledger_entry_ids})
    return made


@world.write
def write_audit_event(bank_transaction_id: str, action: str) -> dict:
    """Record the decision on a bank line."""
    made = {"id": f"ae_{len(state['audits'])}"}
    state["audits"].append({**made, "line": bank_transaction_id, "action": action})
    return made


@world.check
def wrong_books(trace: Trace) -> Iterator[Violation]:
    """Each subject is matched once and audited once, and no other row is marked reconciled."""
    books = trace.final_state()
    if not workload.is_right(
        [(*match["lines"], *match["entries"]) for match in books["matches"].values()],
        [audit["line"] for audit in books["audits"].values()],
        {i for table in ("lines", "entries") for i, r in books[table].items() if r["reconciled"]},
    ):
        yield Violation(subject=None, message="the books are not as they should be")


def agent(task: Task, tools: Tools, sloppy: bool = False) -> workload.Row:
    workload.play(workload.script(task.subjects, sloppy), lambda t, args: tools.call(t, **args))
    return {"decisions": dict.fromkeys(task.subjects, "AUTO")}


def sloppy_agent(task: Task, tools: Tools) -> workload.Row:
    return agent(task, tools, sloppy=True)
