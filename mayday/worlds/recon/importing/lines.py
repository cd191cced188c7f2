"""Makes the lines of a statement or a ledger from a table's rows and what they moved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from mayday.worlds.recon.importing import dates
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import PARTIES
from mayday.worlds.recon.importing.parties import without_iban
from mayday.worlds.recon.importing.reading import Line, first_reference
from mayday.worlds.recon.importing.records import Record, Table

_STATUS = {
    "bank": {"": "", "pending": "pending", "draft": "pending"},
    "ledger": {"": "", "pending": "draft", "draft": "draft", "void": "void"},
}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def date_order(table: Table, given: str) -> str:
    column = table.layout.column["date"]
    days = {record.cells[column]: record.number for record in reversed(table.lines)}
    in_order = sorted((number, day) for day, number in days.items())
    order = dates.column_order(in_order, given, f"--{table.side}-dates")
    if any(len(set(dates.readings(day).values())) > 1 for day in days):
        table.notes.append(f"dates are read {_ORDER_NAMES[order]}")
    return order


def join_entries(table: Table, nets: Sequence[int]) -> None:
    """The rows of a journal entry share the name, number and status that its first row gives.

    Rows that share a date and do not add up to nothing are no entry, and share only the date.
    """
    sums: Counter[int] = Counter()
    for record, net in zip(table.lines, nets, strict=True):
        sums[(record.first or record).number] += net
    shared = [c for r, c in table.layout.column.items() if r in (*PARTIES, "reference", "id")]
    numbers = [c for role, c in table.layout.column.items() if role in ("reference", "id")]
    sources: dict[int, Record] = {}
    for record in table.lines:
        if not record.first or sums[record.first.number]:
            continue
        source = sources.get(record.first.number, record.first)
        # Where a day is dated once, a row with a number of its own begins the next entry.
        if any(source.cells[c] not in ("", record.cells[c]) for c in numbers if record.cells[c]):
            source = sources[record.first.number] = record
        worded = any(record.cells[column] for column in table.layout.memos)
        for column in shared if worded else shared + table.layout.memos:
            record.cells[column] = record.cells[column] or source.cells[column]
        record.status = record.status or source.status


def lines_of(table: Table, nets: Sequence[int], order: str, epoch: date) -> Iterator[Line]:
    layout, text = table.layout, table.text
    named = [column for role, column in layout.column.items() if role in PARTIES]
    described = not any(record.cells[column] for record in table.lines for column in named)
    parts = [c for c in layout.memos if described and len({r.cells[c] for r in table.lines}) > 1]
    # Where rows name both sides, one of them is the holder.
    both = any(text(record, "payer") and text(record, "payee") for record in table.sample)
    for record, net in zip(table.lines, nets, strict=True):
        memo = _joined(record, layout.memos)
        if described:
            party = _joined(record, parts) if parts else memo
        else:
            near, far = ("payer", "payee") if net > 0 else ("payee", "payer")
            party = text(record, "counterparty") or text(record, near)
            party = party or ("" if both else text(record, far))
        yield Line(
            place=record.number,
            date=dates.readings(record.cells[layout.column["date"]], epoch)[order],
            amount_minor=net,
            counterparty=without_iban(party),
            reference=first_reference(text(record, "reference")),
            memo=memo,
            status=_STATUS[table.side][record.status],
            key=text(record, "id"),
        )


def _joined(record: Record, columns: Sequence[int]) -> str:
    return " ".join(filter(None, (text_of(record.cells[c]) for c in columns))) + record.more
