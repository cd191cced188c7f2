"""Reads a statement or a ledger from a table."""

import re
from collections import Counter
from collections.abc import Sequence

from mayday.core.errors import InputError, unknown
from mayday.core.money import Money
from mayday.worlds.recon.importing import dates
from mayday.worlds.recon.importing.amounts import currency_named
from mayday.worlds.recon.importing.body import Record, body_of, skip_advice
from mayday.worlds.recon.importing.figures import Figures
from mayday.worlds.recon.importing.grid import Grid
from mayday.worlds.recon.importing.headers import meaning, role_of
from mayday.worlds.recon.importing.layout import (
    Layout,
    check_money,
    guessed_layout,
    headed_layout,
    text_of,
)
from mayday.worlds.recon.importing.reading import (
    Line,
    Reading,
    Side,
    Statement,
    at,
    first_reference,
)
from mayday.worlds.recon.importing.settings import TableSettings

_STATUS = {
    "bank": {"settled": "", "pending": "pending", "void": "void"},
    "ledger": {"settled": "", "pending": "draft", "void": "void"},
}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def read_table(
    grids: Sequence[Grid], side: Side, settings: TableSettings, currency: str
) -> Reading:
    grid, layout = _chosen(grids, side, settings)
    check_money(layout, settings.columns, side)
    reading = Reading(format="Excel" if grid.sheet else "CSV", unit="row")
    others = [repr(other.sheet) for other in grids if other is not grid and other.rows]
    if others:
        reading.notes.append(f"read the sheet {grid.sheet!r}, and not {', '.join(others[:10])}")
    reading.notes.append(f"{'guessed from the content: ' if layout.guessed else ''}{layout}")
    _Table(grid, layout, side, settings, currency, reading).read()
    return reading


def _chosen(grids: Sequence[Grid], side: Side, settings: TableSettings) -> tuple[Grid, Layout]:
    names = [grid.sheet for grid in grids]
    if settings.sheet and any(names):
        if settings.sheet not in names:
            raise InputError(f"--{side}-sheet: {unknown('sheet', settings.sheet, names)}")
        grids = [grids[names.index(settings.sheet)]]
    found = [(g, layout) for g in grids if (layout := headed_layout(g, settings.columns))]
    refusals = []
    for grid in () if found else sorted(grids, key=lambda grid: -len(grid.rows)):
        try:
            found.append((grid, guessed_layout(grid, settings.columns, side)))
        except InputError as error:
            refusals.append(error)
    if len(found) > 1:
        sheets = ", ".join(repr(grid.sheet) for grid, _ in found[:10])
        raise InputError(f"several sheets hold a table ({sheets}); pass --{side}-sheet NAME")
    if not found:
        raise refusals[0] if refusals else InputError("the workbook has no sheets")
    return found[0]


class _Table:
    def __init__(
        self,
        grid: Grid,
        layout: Layout,
        side: Side,
        settings: TableSettings,
        currency: str,
        reading: Reading,
    ) -> None:
        self._layout, self._side, self._reading, self._epoch = layout, side, reading, grid.epoch
        body = body_of(grid, layout, side, settings.skip)
        self._records, reading.skipped = body.records, body.skipped
        lines = [record for record in body.records if record.kind == "line"]
        if not lines:
            raise InputError("the table has no lines")
        currency = _currency_above(grid, layout) or currency
        self._figures = Figures(body.records, layout, side, settings.decimal, currency)
        days = [(record.number, record.cells[layout.column["date"]]) for record in lines]
        self._order = dates.column_order(days, settings.dates, f"--{side}-dates")
        if any(len(set(dates.readings(day).values())) > 1 for _, day in days):
            reading.notes.append(f"dates are read {_ORDER_NAMES[self._order]}")
        reading.notes += self._figures.notes
        # A general ledger may name each account in a heading above its rows.
        sections = {record.section for record in lines}
        self._by_section = side == "ledger" and len(sections) > 1 and "" not in sections
        self._parts = [c for c in layout.memos if len({r.cells[c] for r in lines}) > 1]
        self._has_totals = any(record.kind == "total" for record in body.records)
        self._sums: list[Counter[tuple[str, str]]] = [Counter(), Counter()]
        self._open: dict[tuple[str, str], Statement] = {}

    def read(self) -> None:
        balances: list[tuple[Record, Statement | None]] = []
        last: Statement | None = None
        for record in self._records:
            try:
                if record.kind == "line":
                    last = self._add(record)
                elif record.kind == "total":
                    self._check_total(record, last)
                else:
                    balances.append((record, last))
            except InputError as error:
                raise InputError(f"row {record.number}: {error}") from None
        self._reading.statements = list(self._open.values())
        self._place(balances)

    def _text(self, record: Record, role: str) -> str:
        column = self._layout.column.get(role)
        return "" if column is None else text_of(record.cells[column])

    def _add(self, record: Record) -> Statement:
        figures, currency = self._figures, self._figures.currency(record)
        account = self._text(record, "account") or (record.section if self._by_section else "")
        if (account, currency) not in self._open:
            self._open[account, currency] = Statement(account=account, currency=currency)
        statement, net = self._open[account, currency], figures.net(record, currency)
        line = self._line(record, net)
        line.balance = figures.value(record, "balance", currency)
        if line.status == "void" and self._side == "bank":
            self._reading.skipped.append((record.number, "cancelled or declined"))
            return statement
        statement.lines.append(line)
        if self._has_totals:
            figured = {role: figures.value(record, role, currency) or 0 for role in figures.roles}
            for sums in self._sums:
                for role, value in (*figured.items(), ("net", net)):
                    sums[role, currency] += value
        return statement

    def _line(self, record: Record, net: int) -> Line:
        word = self._text(record, "status")
        status = _STATUS[self._side].get(meaning("status", word) if word else "settled")
        if status is None:
            advice = f"to take every row as it stands, pass --{self._side}-column status="
            raise InputError(f"the status {word[:40]!r} is unknown; {advice}")
        memos = [text_of(record.cells[column]) for column in self._layout.memos]
        roles = ("counterparty", *(("payer", "payee") if net > 0 else ("payee", "payer")))
        party = next(filter(None, (self._text(record, role) for role in roles)), "")
        if not self._layout.column.keys() & roles:
            parts = (text_of(record.cells[column]) for column in self._parts)
            party = " ".join(filter(None, parts if self._parts else memos)) + record.more
        day = record.cells[self._layout.column["date"]]
        return Line(
            place=record.number,
            date=dates.readings(day, self._epoch)[self._order],
            amount_minor=net,
            counterparty=party,
            reference=first_reference(self._text(record, "reference")),
            memo=" ".join(filter(None, memos)) + record.more,
            status=status,
            key=self._text(record, "id"),
        )

    def _check_total(self, record: Record, last: Statement | None) -> None:
        """A total is of all rows above it, or of those since the total before."""
        if last is None:
            return
        figures = self._figures
        currency = figures.currency(record) if self._text(record, "currency") else last.currency
        for role in figures.roles:
            stated = figures.value(record, role, currency)
            sums = [s[name, currency] for s in self._sums for name in (role, "net")]
            if stated is not None and abs(stated) not in map(abs, sums):
                raise InputError(
                    f"unbalanced: this total is {Money(stated, currency)}, but the rows above add "
                    f"up to {Money(sums[0], currency)}; {skip_advice(self._side, record.number)}"
                )
        self._sums[1] = Counter({k: v for k, v in self._sums[1].items() if k[1] != currency})

    def _place(self, balances: list[tuple[Record, Statement | None]]) -> None:
        """Give each account its first opening balance and its last closing one."""
        statements = [statement for statement in self._open.values() if statement.lines]
        for record, before in balances if statements else ():
            named = [s for s in statements if s.account == self._text(record, "account")]
            after = [s for s in statements if s.lines[0].place > record.number] or statements
            if record.kind == "closing":
                statement = named[0] if len(named) == 1 else before or after[0]
            else:
                statement = named[0] if len(named) == 1 else after[0]
            with at(f"row {record.number}"):
                value = self._figures.value(record, "balance", statement.currency)
                value = self._figures.net(record, statement.currency) if value is None else value
            if record.kind == "closing":
                statement.closing = value
            elif statement.opening is None:
                statement.opening = value


def _currency_above(grid: Grid, layout: Layout) -> str:
    """From a title row such as "Currency: EUR"."""
    for _, cells in grid.rows[: layout.start]:
        words = re.split(r"\s*[:\t]\s*", "\t".join(text_of(cell) for cell in cells if cell != ""))
        words = [word for word in words if word]
        if len(words) == 2 and (role_of(words[0]) or ("",))[0] == "currency":
            return currency_named(words[1].upper())
    return ""
