"""Sorts a table's rows into lines, summary rows, headings and rows to skip."""

import re

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import is_amount, roughly
from mayday.worlds.recon.importing.dated_balances import DatedBalances
from mayday.worlds.recon.importing.dates import readings
from mayday.worlds.recon.importing.grid import Cell, Grid, is_blank, text_of
from mayday.worlds.recon.importing.headers import MONEY, PARTIES, meaning
from mayday.worlds.recon.importing.labels import (
    balance_in,
    has_cents,
    heading_text,
    is_bad_date,
    is_total,
    label_in,
    only_figure,
)
from mayday.worlds.recon.importing.reading import MAX_LINES, check_count
from mayday.worlds.recon.importing.records import Record, Table, skip_advice
from mayday.worlds.recon.importing.sections import Sections, check_same_table
from mayday.worlds.recon.importing.statuses import Statuses, status_in
from mayday.worlds.recon.importing.titles import early_payments, read_title
from mayday.worlds.recon.importing.totals import find_dated_total
from mayday.worlds.recon.importing.widths import Widths

_DIGIT = re.compile(r"\d")
_MAY_BE_A_DATE = re.compile(r"(?:[^\W\d]{3,9},? ){0,2}\d+\D{0,12}\d")
_DAY_AND_MONTH = re.compile(r"[0-3]?\d[./-]?[0-3]\d\.?")
_VOID = "cancelled, declined or a memo"


def sort_rows(grid: Grid, table: Table, skip: tuple[int, ...]) -> None:
    layout = table.layout
    if len(grid.raw) > MAX_LINES:
        date = layout.column["date"]
        days = (str(row[date]) for row in grid.raw[layout.start :] if date < len(row))
        check_count(sum(1 for day in days if _MAY_BE_A_DATE.match(day)))
    sections, early = Sections(table), early_payments(grid, table, skip)
    sorter, left_out = _Sorter(grid, table, sections), set(skip)
    for number, cells in grid.rows():
        if number in left_out:
            reason = sorter.leave_out(number, cells)
        elif number > layout.start or number in early:
            reason = sorter.take(number, cells)
        else:
            reason = read_title(table, sections, number, cells)
        if reason:
            table.skipped.append((number, reason))
    sorter.check_entry_has_rows()
    find_dated_total(table)
    table.lines = [record for record in table.records if record.kind == "line"]


class _Sorter:
    """Each method that takes a row answers why it is not a line, if it is not."""

    def __init__(self, grid: Grid, table: Table, sections: Sections) -> None:
        layout, side = table.layout, table.side
        self._table, self._layout, self._side = table, layout, side
        self._statuses = Statuses(grid, layout, side, table.wording)
        self._date, self._balance = layout.column["date"], layout.column.get("balance")
        self._money = [c for role, c in layout.column.items() if role in (*MONEY, "fee")]
        self._amounts = [layout.column[role] for role in layout.money()]
        self._labels = [*layout.memos, *(c for r, c in layout.column.items() if r in PARTIES)]
        self._describing, self._dated = layout.describing(), DatedBalances(layout)
        self._nets = [] if layout.given.keys() & {"amount", "fee"} else layout.named("net")
        self._unread = set(layout.unused()) - set(self._describing)
        self._other_dates = [c for c in layout.named("date") if c != self._date]
        self._awaits_booking = side == "bank" and self._date in layout.named("booking date")
        self._sections, self._widths = sections, Widths(grid, layout, self._money)
        self._heading_column: int | None = None
        self._dating: Record | None = None
        """The dated row that the next row follows on from, with no total or heading between."""
        self._bare_entry: Record | None = None
        """A journal's dated row with no amount, until a row with an amount follows it."""
        self._maybe_paid: list[Record] = []
        """Rows after a line that read like a balance, but are payments if another line follows."""

    def leave_out(self, number: int, cells: list[Cell]) -> str:
        cells = cells + [""] * (self._layout.width - len(cells))
        priced = any(is_amount(cells[column]) for column in self._money)
        self._table.left_out[number] = priced and bool(readings(cells[self._date]))
        return "left out on request"

    def take(self, number: int, given: list[Cell]) -> str:
        if all(map(is_blank, given)):
            return "blank"
        cells = given + [""] * (self._layout.width - len(given))
        record = Record(number, cells, section=self._sections.name)
        priced = any(_DIGIT.search(str(cells[column])) for column in self._money)
        if not readings(cells[self._date]):
            return self._undated(record, priced)
        self.check_entry_has_rows()
        self._widths.check(number, given)
        if kind := self._dated.kind(cells, priced):
            if priced and kind == "balance" and self._dating and self._dated.names_a_shop(cells):
                self._maybe_paid.append(record)
                return "a balance"
            return self._summary(record, kind)
        while self._maybe_paid:
            paid = self._maybe_paid.pop(0)
            self._table.skipped.remove((paid.number, "a balance"))
            if reason := self._line(paid):
                self._table.skipped.append((paid.number, reason))
        self._dating = record
        return self._line(record)

    def _line(self, record: Record) -> str:
        record.status = self._statuses.of(record.cells) or self._sections.status
        balance = "" if self._balance is None else text_of(record.cells[self._balance])
        if self._balance is not None and balance[:1].isalpha() and status_in(balance) == "pending":
            record.status, record.cells[self._balance] = record.status or "pending", ""
        if record.status == "void" and self._side == "bank":
            return _VOID
        if not self._has_amount(record.cells):
            if record.status:
                return f"{record.status}, with no amount"
            if self._side == "bank" and self._is_for_nothing(record.cells):
                return "an amount of nothing"
            self._bare_entry = record
            if self._side == "bank":
                self.check_entry_has_rows()
            return "the date of the rows below"
        try:
            self._statuses.check(record.cells, record.status)
        except InputError as error:
            raise InputError(f"row {record.number}: {error}") from None
        self._bare_entry, self._sections.has_lines = None, True
        self._table.records.append(record)
        return ""

    def _has_amount(self, cells: list[Cell]) -> bool:
        """Beside columns for money in and out, a fee may have a row to itself."""
        if any(not is_blank(cells[column]) for column in self._amounts):
            return True
        if "amount" in self._layout.column and any(is_amount(cells[c]) for c in self._nets[:1]):
            return True
        charged = any(re.search("[1-9]", str(cells[column])) for column in self._money)
        return charged and len(self._amounts) > 1

    def _is_for_nothing(self, cells: list[Cell]) -> bool:
        """A zero leaves both money in and money out blank, but a signed amount shows it."""
        return roughly(cells[c] or "none" for c in self._layout.named("amount")[:1]) == [0]

    def check_entry_has_rows(self) -> None:
        if not (record := self._bare_entry):
            return
        table, layout = self._table, self._layout
        others = [column for column in layout.unused() if has_cents(record.cells[column])]
        if others and "amount" in layout.column:
            one, other = layout.column["amount"], others[0]
            raise InputError(
                f"row {record.number}: it has no amount in {layout.name(one)}, but has one in "
                f"{layout.name(other)}; if these hold money out and money in, pass "
                f"{table.option('out', one)} {table.option('in', other)} or the reverse; otherwise "
                + skip_advice(self._side, record.number)
            )
        raise self._refusal(record.number, "it has a date but no amount")

    def _undated(self, record: Record, priced: bool) -> str:
        cells = record.cells
        filled = [column for column, cell in enumerate(cells) if not is_blank(cell)]
        texts, day = [text_of(cells[column]) for column in filled], text_of(cells[self._date])
        if texts == [name for name in self._layout.header if not is_blank(name)]:
            return "the header again"
        if not priced:
            check_same_table(self._table, record)
        filled = self._telling(cells, filled) or filled
        filled.sort(key=lambda column: column in self._money or column == self._balance)
        if priced and (status := self._unbooked(cells, day)):
            return _VOID if status == "void" else "pending, with no booking date"
        kind = next(filter(None, map(label_in, texts)), "")
        in_entry = priced and not day and self._continues_entry(cells, kind)
        if kind and not in_entry and not is_bad_date(day):
            if self._names_an_account(record, kind, filled):
                return self._heading(record, filled)
            return self._labelled(record, kind, filled, priced)
        if priced and not day and all(n in self._money or n == self._balance for n in filled):
            return self._summary(record, "total")
        if in_entry:
            assert self._dating
            record.first, cells[self._date] = self._dating, self._dating.cells[self._date]
            self._widths.check(record.number, cells)
            return self._line(record)
        if not priced:
            return self._unpriced(record, filled)
        if self._side == "ledger" and not self._dating and self._only_heading(cells, filled):
            return self._heading(record, filled)
        if _DAY_AND_MONTH.fullmatch(day) and not self._table.records:
            raise InputError(f"row {record.number}: {day!r} has no year; write it in every date")
        problem = f"{day[:40]!r} is not a date" if day else "it has no date"
        raise self._refusal(record.number, problem)

    def _telling(self, cells: list[Cell], filled: list[int]) -> list[int]:
        """Without the cells of unread columns that only repeat the dated row above."""
        above = self._dating.cells if self._dating else None
        return [c for c in filled if not (above and c in self._unread and above[c] == cells[c])]

    def _unbooked(self, cells: list[Cell], day: str) -> str:
        if self._side == "ledger":
            return "void" if self._statuses.of(cells) == "void" and not self._dating else ""
        status = self._statuses.of(cells) or self._sections.status
        said = meaning("for a date", day) or status_in(day) or meaning("unbooked", day)
        if said in ("pending", "void"):
            return status or said
        began = any(readings(cells[column]) for column in self._other_dates)
        return status or ("pending" if is_blank(day) and began and self._awaits_booking else "")

    def _continues_entry(self, cells: list[Cell], label: str) -> bool:
        """A journal dates an entry once. A statement may date a day once, if balances prove it."""
        if not self._dating:
            return False
        named = any(not is_blank(cells[column]) for column in self._labels)
        if self._side == "bank":
            balanced = self._balance is not None and not is_blank(cells[self._balance])
            return balanced and named and not label
        # No row of an entry has both a debit and a credit, as a sum of rows has.
        sides = sum(bool(re.search("[1-9]", str(cells[column]))) for column in self._amounts)
        if sides > 1 or self._sums_its_account(cells):
            return False
        if (account := self._layout.column.get("account")) is None:
            return named and not label
        name = text_of(cells[account])
        return not is_blank(name) and not meaning("summary", name) and not is_total(name)

    def _sums_its_account(self, cells: list[Cell]) -> bool:
        """Whether a row is labelled as a total or a balance, under the account of the row above."""
        account, records = self._layout.column.get("account"), self._table.records
        if account is None or not records or records[-1].cells[account] != cells[account]:
            return False
        return any(meaning("summary", str(cells[column])) for column in self._describing)

    def _names_an_account(self, record: Record, kind: str, filled: list[int]) -> bool:
        """A ledger's heading may begin like a label, as "Opening Balance Equity" does."""
        text = text_of(record.cells[filled[0]])
        if self._side == "bank" or meaning("summary", text) or balance_in(text):
            return False
        placed = filled[0] == self._heading_column and self._sections.has_lines
        return placed and bool(label_in(text)) and (kind == "opening" or len(filled) == 1)

    def _labelled(self, record: Record, kind: str, filled: list[int], priced: bool) -> str:
        if not priced and self._balance not in filled:
            record.stated = only_figure([record.cells[column] for column in filled[1:]])
        if not priced and (
            kind == "total" or (record.stated == "" and self._balance not in filled)
        ):
            self._dating = None
            return "no date and no amount"
        named = [c for c in filled if not label_in(text_of(record.cells[c]))]
        if kind == "opening" and self._side == "ledger" and named and named[0] == filled[0]:
            self._sections.begin(heading_text(record.cells, named, self._money))
            record.section = self._sections.name
        return self._summary(record, kind)

    def _summary(self, record: Record, kind: str) -> str:
        self.check_entry_has_rows()
        self._dating = None
        if kind == "balance":
            return "a balance"
        record.kind = kind
        self._table.records.append(record)
        return "total" if kind == "total" else f"{kind} balance"

    def _unpriced(self, record: Record, filled: list[int]) -> str:
        records, day = self._table.records, text_of(record.cells[self._date])
        self._widths.check_unpriced(record.number, day)
        text = text_of(record.cells[filled[0]])
        goes_on = bool(self._dating and records) and set(filled) <= set(self._labels)
        if self._side == "bank" and self._sections.begin_status(text, may_be_text=goes_on):
            return "a heading"
        heading = self._side == "ledger" and filled[0] == self._heading_column
        if goes_on and not heading:
            texts = " ".join(text_of(record.cells[column]) for column in filled)
            records[-1].more = f"{records[-1].more[:1000]} {texts}"
            return "text added to the line above"
        if len(filled) == 1 or (self._side == "ledger" and filled[0] != self._balance):
            return self._heading(record, filled)
        return "no date and no amount"

    def _only_heading(self, cells: list[Cell], filled: list[int]) -> bool:
        """A name with a figure beside it, and none of the text that a payment has."""
        return filled[0] not in self._money and not set(filled[1:]) & set(self._labels)

    def _heading(self, record: Record, filled: list[int]) -> str:
        """A general ledger's heading may carry the account's opening balance."""
        figures = [c for c in filled[1:] if c in (*self._money, self._balance)]
        if filled[0] == self._balance or self._bare_entry:
            return "no date and no amount"
        heading = heading_text(record.cells, filled, self._money)
        if self._side == "ledger" and self._sections.goes_on(heading):
            self._dating = None
            return "a heading"
        self._sections.begin(heading)
        self._heading_column, self._dating, record.section = filled[0], None, self._sections.name
        if any(is_amount(record.cells[column]) for column in figures):
            self._summary(record, "opening")
            return "a heading with an opening balance"
        return "no date and no amount"

    def _refusal(self, number: int, problem: str) -> InputError:
        return InputError(f"row {number}: {problem}; {skip_advice(self._side, number)}")
