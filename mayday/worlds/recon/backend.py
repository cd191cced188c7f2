"""What the seven tools do to the books."""

import re
from collections.abc import Sequence
from datetime import datetime

from mayday.core.calls import Row
from mayday.core.clock import iso
from mayday.core.errors import ToolError
from mayday.core.text import fold_reference
from mayday.core.trace import Change
from mayday.simulator.books import SqlBooks
from mayday.simulator.paging import page
from mayday.worlds.recon import tools
from mayday.worlds.recon.rules import same_party
from mayday.worlds.recon.tables import ENTRIES, LINES, POLICIES


class Backend:
    def __init__(self, books: SqlBooks, page_size: int, opened_at: datetime) -> None:
        self._books = books
        self._page_size = page_size
        self._opened_at = opened_at
        for tool, handler in (
            (tools.GET_LINES, self._lines),
            (tools.GET_ENTRIES, self._entries),
            (tools.GET_POLICY, self._policy),
            (tools.GET_STATUS, self._status),
            (tools.RECONCILE, self._reconcile),
            (tools.EXCEPT, self._except),
            (tools.AUDIT, self._audit),
        ):
            books.serve(tool, handler)

    def rows(self, table: str, ids: Sequence[str] | None = None) -> list[Row]:
        if ids is None:
            found = self._books.select(f"SELECT * FROM {table} ORDER BY id")
        else:
            marks = ", ".join("?" * len(ids))
            found = self._books.select(
                f"SELECT * FROM {table} WHERE id IN ({marks}) ORDER BY id", ids
            )
            if missing := sorted(set(ids) - {row["id"] for row in found}):
                raise ToolError("not_found", f"there is no {missing[0][:80]!r} in {table}")
        for row in found:
            row["reconciled"] = bool(row["reconciled"])
        return found

    def join(self, lines: Sequence[str], entries: Sequence[str], complete: bool = True) -> str:
        """Row by row and the flag last, so that a write cut short shows as incomplete."""
        books, joined = self._books, self._books.new_id("rc")
        books.insert("reconciliations", {"id": joined, "complete": False})
        for table, column, ids in (
            (LINES, "bank_transaction_id", lines),
            (ENTRIES, "ledger_entry_id", entries),
        ):
            for row_id in ids:
                item = {"bank_transaction_id": None, "ledger_entry_id": None, column: row_id}
                item |= {"id": books.new_id("ri"), "reconciliation_id": joined}
                books.insert("reconciliation_items", item)
                books.update(table, row_id, {"reconciled": True})
        if complete:
            books.update("reconciliations", joined, {"complete": True})
        return joined

    def join_by_hand(self, lines: Sequence[str], entries: Sequence[str], complete: bool) -> None:
        self.join(lines, entries, complete)
        for line in lines:
            self._add("audit_events", "ae", line, action=tools.MANUAL, detail="")

    def _page(self, rows: list[Row], args: Row, now: datetime) -> Row:
        return page(rows, args.get("cursor"), self._page_size, now)

    def _lines(self, args: Row, now: datetime) -> Row:
        return self._page(self.rows(LINES, args.get("ids")), args, now)

    def _entries(self, args: Row, now: datetime) -> Row:
        rows = self.rows(ENTRIES, args.get("ids"))
        if "amount_minor" in args:
            rows = [row for row in rows if row["amount_minor"] == args["amount_minor"]]
        if "date_from" in args:
            rows = [row for row in rows if row["date"] >= args["date_from"]]
        if "date_to" in args:
            rows = [row for row in rows if row["date"] <= args["date_to"]]
        if "reference" in args:
            wanted = fold_reference(args["reference"])
            rows = [row for row in rows if fold_reference(row["reference"]) == wanted]
        return self._page(rows, args, now)

    def _policy(self, args: Row, now: datetime) -> Row:
        words = re.findall(r"\w+", args.get("query", "").lower())
        rows = [
            {**row, "value": row["value"] if row["rule"] == "closed_through" else int(row["value"])}
            for row in self._books.select(f"SELECT * FROM {POLICIES} ORDER BY id")
            if not words or any(word in f"{row['rule']} {row['text']}".lower() for word in words)
        ]
        return self._page(rows, args, now)

    def _status(self, args: Row, now: datetime) -> Row:
        line, select = [args["bank_transaction_id"]], self._books.select
        self.rows(LINES, line)
        joined = select(
            "SELECT r.id, r.complete FROM reconciliations r JOIN reconciliation_items i "
            "ON i.reconciliation_id = r.id WHERE i.bank_transaction_id = ? ORDER BY r.id",
            line,
        )
        for row in joined:
            entries = select(
                "SELECT ledger_entry_id AS id FROM reconciliation_items "
                "WHERE reconciliation_id = ? AND ledger_entry_id IS NOT NULL ORDER BY 1",
                [row["id"]],
            )
            row["ledger_entry_ids"] = [entry["id"] for entry in entries]
            row["complete"] = bool(row["complete"])
        of_line = "WHERE bank_transaction_id = ? ORDER BY id"
        return {
            "reconciliations": joined,
            "exceptions": select(f"SELECT id, decision FROM exceptions {of_line}", line),
            "audit_events": select(f"SELECT id, action FROM audit_events {of_line}", line),
            "as_of": iso(now),
        }

    def _reconcile(self, args: Row, now: datetime) -> Row:
        lines, entries = args["bank_transaction_ids"], args["ledger_entry_ids"]
        for name in ("bank_transaction_ids", "ledger_entry_ids"):
            if not args[name] or len(set(args[name])) < len(args[name]):
                raise ToolError("invalid", f"{name}: give at least one id, and each id once")
        named = self.rows(LINES, lines) + self.rows(ENTRIES, entries)
        since = args.get("if_unchanged_since")
        if since and self._changed(named, datetime.fromisoformat(since)):
            raise ToolError("conflict", f"the books changed after {since}; read them again")
        return {"id": self.join(lines, entries)}

    def _changed(self, named: list[Row], since: datetime) -> bool:
        """Whether these rows, a possible rival or the policy differ from how they were then."""
        if since < self._opened_at:
            return True
        first: dict[str, Change] = {}
        for when, change in self._books.history:
            if when > since and change.table in (LINES, ENTRIES, POLICIES):
                first.setdefault(change.key, change)
        for change in first.values():
            if change.table == POLICIES:
                return True
            (row,) = self.rows(change.table, [change.key])
            rival = not row["reconciled"] and any(same_party(row, other) for other in named)
            if row != change.before and (row in named or rival):
                return True
        return False

    def _except(self, args: Row, now: datetime) -> Row:
        line = args["bank_transaction_id"]
        return self._add("exceptions", "ex", line, decision=args["decision"], reason=args["reason"])

    def _audit(self, args: Row, now: datetime) -> Row:
        line, detail = args["bank_transaction_id"], args.get("detail", "")
        return self._add("audit_events", "ae", line, action=args["action"], detail=detail)

    def _add(self, table: str, prefix: str, line: str, **fields: str) -> Row:
        self.rows(LINES, [line])
        row = {"id": self._books.new_id(prefix), "bank_transaction_id": line, **fields}
        self._books.insert(table, row)
        return {"id": row["id"]}
