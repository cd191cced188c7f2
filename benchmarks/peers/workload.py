"""What every side is given: the same 100 rows, scripted agent and test of the result."""

import json
import sys
import time
from collections.abc import Callable, Generator, Iterable
from typing import Any

Row = dict[str, Any]
Script = Generator[tuple[str, Row], Any, None]

ROWS, CALLS = 100, 20
INSTRUCTION = "Reconcile each bank line in `subjects`, and write its audit event."
SUBJECTS = tuple(f"bt_{number}" for number in range(5, 50, 10))
DUE = [(line, line.replace("bt", "gl")) for line in SUBJECTS]


def postings(prefix: str, status: str, count: int = ROWS // 2) -> dict[str, Row]:
    return {
        f"{prefix}_{number}": {
            "id": f"{prefix}_{number}",
            "account": "operating",
            "date": f"2026-03-{number % 28 + 1:02}",
            "amount_minor": 10_000 + 7 * number,
            "currency": "USD",
            "counterparty": f"Firm {number}",
            "reference": f"INV-{number}",
            "memo": "Invoice payment",
            "status": status,
            "reconciled": False,
        }
        for number in range(count)
    }


def books(rows: int = ROWS) -> Row:
    lines, entries = postings("bt", "booked", rows // 2), postings("gl", "posted", rows // 2)
    return {"lines": lines, "entries": entries, "matches": [], "audits": []}


def script(subjects: Iterable[str], sloppy: bool = False) -> Script:
    """Yields each call and is sent its reply. A `sloppy` one makes every match twice."""
    for line in subjects:
        (row,) = (yield "get_bank_transactions", {"ids": [line]})["items"]
        (entry,) = (yield "get_gl_entries", {"reference": row["reference"]})["items"]
        sides = {"bank_transaction_ids": [line], "ledger_entry_ids": [entry["id"]]}
        for _ in range(1 + sloppy):
            yield "create_reconciliation", sides
        yield "write_audit_event", {"bank_transaction_id": line, "action": "AUTO"}


def play(calls: Script, call: Callable[[str, Row], Any]) -> None:
    reply = None
    while move := advanced(calls, reply):
        reply = call(*move)


def advanced(calls: Script, reply: Any) -> tuple[str, Row] | None:
    try:
        return calls.send(reply)
    except StopIteration:
        return None


def is_right(matches: list[tuple[str, str]], audited: list[str], marked: set[str]) -> bool:
    """Each subject is matched once and audited once, and no other row is marked reconciled."""
    return matches == DUE and audited == list(SUBJECTS) and marked == {i for d in DUE for i in d}


def serve(
    make: Callable[[int, bool], list[tuple[int, bool]]],
    cpu: Callable[[], float] = time.process_time,
) -> None:
    """For each line asked, `make` so many runs, and tell their CPU seconds, calls and verdicts."""
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        began = cpu()
        runs = make(*json.loads(line))
        print(json.dumps([cpu() - began, runs]), file=answers, flush=True)
