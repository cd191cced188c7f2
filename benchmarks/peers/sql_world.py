"""The workload over a SQLite file. Its tools, reset and check use indexes, and scan nothing."""

import os
from collections.abc import Iterator

import workload
from own_world import Page, agent, answer_key, sloppy_agent
from sqlalchemy import create_engine, inspect, text

from mayday import Task, Trace, Violation, World

__all__ = ["agent", "sloppy_agent", "world"]
ROWS = int(os.environ.get("WORKLOAD_ROWS", workload.ROWS))
POSTING = """id TEXT PRIMARY KEY, account TEXT, date DATE, amount_minor INTEGER, currency TEXT,
    counterparty TEXT, reference TEXT, memo TEXT, status TEXT, reconciled BOOLEAN"""
engine = create_engine(f"sqlite:///books-{ROWS}.db")


def sql(*statements: str, given: workload.Row | list[workload.Row] | None = None) -> list[dict]:
    with engine.begin() as connection:
        for statement in statements:
            done = connection.execute(text(statement), given)
        return [dict(row) for row in done.mappings()] if done.returns_rows else []


def reset() -> None:
    if not inspect(engine).has_table("audits"):
        for table, rows in list(workload.books(ROWS).items())[:2]:
            sql(
                f"CREATE TABLE {table} ({POSTING})",
                f"CREATE INDEX by_{table} ON {table} (reference)",
            )
            marks = ", ".join(f":{name}" for name in next(iter(rows.values())))
            sql(f"INSERT INTO {table} VALUES ({marks})", given=list(rows.values()))
        sql("CREATE TABLE matches (id INTEGER PRIMARY KEY, line TEXT, entry TEXT)")
        sql("CREATE TABLE audits (id INTEGER PRIMARY KEY, line TEXT, action TEXT)")
    sql(
        "UPDATE lines SET reconciled = false WHERE id IN (SELECT line FROM matches)",
        "UPDATE entries SET reconciled = false WHERE id IN (SELECT entry FROM matches)",
        "DELETE FROM matches",
        "DELETE FROM audits",
    )


task = Task(workload.INSTRUCTION, workload.SUBJECTS)
world = World(
    "peers", engine, sandbox=True, reset=reset, task=lambda books: task, answer_key=answer_key
)


@world.read
def get_bank_transactions(ids: list[str]) -> Page:
    return {"items": [sql("SELECT * FROM lines WHERE id = :id", given={"id": i})[0] for i in ids]}


@world.read
def get_gl_entries(reference: str) -> Page:
    return {"items": sql("SELECT * FROM entries WHERE reference = :r", given={"r": reference})}


@world.write
def create_reconciliation(bank_transaction_ids: list[str], ledger_entry_ids: list[str]) -> dict:
    (line,), (entry,) = bank_transaction_ids, ledger_entry_ids
    return sql(
        "UPDATE lines SET reconciled = true WHERE id = :line",
        "UPDATE entries SET reconciled = true WHERE id = :entry",
        "INSERT INTO matches (line, entry) VALUES (:line, :entry) RETURNING id",
        given={"line": line, "entry": entry},
    )[0]


@world.write
def write_audit_event(bank_transaction_id: str, action: str) -> dict:
    adding = "INSERT INTO audits (line, action) VALUES (:line, :action) RETURNING id"
    return sql(adding, given={"line": bank_transaction_id, "action": action})[0]


@world.check
def wrong_books(trace: Trace) -> Iterator[Violation]:
    """Each subject is matched once and audited once, and no other row is marked reconciled."""
    books = trace.final_state()
    written = {(c.table, c.key) for effect in trace.effects() for c in effect.changes}
    if not workload.is_right(
        [(match["line"], match["entry"]) for match in books["matches"].values()],
        [audit["line"] for audit in books["audits"].values()],
        {key for table, key in written if books[table][key].get("reconciled")},
    ):
        yield Violation(subject=None, message="the books are not as they should be")
