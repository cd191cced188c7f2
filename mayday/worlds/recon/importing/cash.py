"""Finds where a ledger's table names the cash account: in a column, in headings, or only once."""

from collections.abc import Sequence
from itertools import pairwise

from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import folded
from mayday.worlds.recon.importing.ledgers import accounts_named
from mayday.worlds.recon.importing.records import Record, Table


def find_cash_account(table: Table, wanted: Sequence[str]) -> None:
    """A ledger may give each account a name and a code. Go by the one that the user went by."""
    layout = table.layout
    if "account" in layout.given or not wanted:
        return
    whole, partly = [], []
    rows = [record for record in table.records if record.kind in ("line", "opening")]
    for column in layout.named("own account", "account", "code"):
        names = list({text_of(record.cells[column]) for record in rows} - {""})
        found = [(name, one) for name in wanted for one in accounts_named(name, names)]
        whole += [column for name, one in found if folded(name) == folded(one)]
        partly += [column] * bool(found)
    if partly:
        layout.column["account"] = (whole or partly)[0]
    if "account" in layout.column:
        _prefer_headings(table, wanted)
    if partly and "account" in layout.column:
        _fill_down(table, rows, layout.column["account"])


def _prefer_headings(table: Table, wanted: Sequence[str]) -> None:
    """Under the cash account's heading, a column called "Account" may hold the other side."""
    sections = list({record.section for record in table.lines})
    cash = {found for name in wanted for found in accounts_named(name, sections)}
    names = list(
        {table.text(record, "account") for record in table.lines if record.section in cash}
    )
    if sections[1:] and cash and not any(accounts_named(name, names) for name in wanted):
        del table.layout.column["account"]


def _fill_down(table: Table, rows: Sequence[Record], column: int) -> None:
    """A general ledger may name each account once, on the first of its rows."""
    named = [record.cells[column] for record in rows if record.cells[column] != ""]
    blank = any(record.cells[column] == "" for record in table.lines)
    plain = all(record.section == rows[0].section and not record.first for record in rows)
    if blank and plain and rows[0].cells[column] != "" and len(set(named)) == len(named):
        for above, record in pairwise(rows):
            record.cells[column] = record.cells[column] or above.cells[column]
        table.notes.append("a row that names no account is taken to be of the one above it")
