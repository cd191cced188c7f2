"""Checks a table's total rows against the lines above them."""

from collections import Counter, defaultdict

from mayday.core.errors import InputError
from mayday.core.money import Money
from mayday.worlds.recon.importing.amounts import roughly
from mayday.worlds.recon.importing.figures import Figures
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.labels import is_total
from mayday.worlds.recon.importing.records import Record, Table, skip_advice

_NET = -1
"""Stands for the column of what the lines moved."""

Series = tuple[int, str, str]
"""A column, a currency, and which rows are counted."""


class Totals:
    """A total is of the rows since the top, since a heading, or since an earlier total."""

    def __init__(self, table: Table, figures: Figures) -> None:
        self._table, self._figures = table, figures
        self._columns = [table.layout.column[role] for role in table.layout.money()]
        self._sums: Counter[Series] = Counter()
        self._starts: dict[Series, set[int]] = defaultdict(lambda: {0})
        self._section = ""

    def add(self, record: Record, currency: str, net: int = 0) -> None:
        """Count a line, or an opening balance that stands in a money column."""
        if record.section != self._section:
            self._section = record.section
            self._mark()
        counted = ["with openings"]
        if record.kind == "line":
            counted += ["lines"] if record.status else ["lines", "booked"]
        values = {c: self._figures.value(record, c, currency) or 0 for c in self._columns}
        for rows in counted:
            for column, value in (*values.items(), (_NET, net)):
                self._sums[column, currency, rows] += value

    def check(self, record: Record, currency: str) -> None:
        for column in self._columns:
            stated = self._figures.value(record, column, currency)
            series = [
                (summed, currency, rows)
                for summed in (column, _NET)
                for rows in ("lines", "booked", "with openings")
            ]
            if stated is not None and not any(self._reaches(one, stated) for one in series):
                total, found = Money(stated, currency), Money(self._sums[series[0]], currency)
                advice = skip_advice(self._table.side, record.number)
                raise InputError(
                    f"row {record.number}: unbalanced: this total is {total}, but the rows above "
                    f"add up to {found}; if no row is missing, {advice}"
                )
        self._mark(currency)

    def _reaches(self, series: Series, stated: int) -> bool:
        return any(
            self._sums[series] - value in self._starts[series] for value in (stated, -stated)
        )

    def _mark(self, currency: str = "") -> None:
        for series, value in self._sums.items():
            if currency in ("", series[1]):
                self._starts[series].add(value)


def find_dated_total(table: Table) -> None:
    """A last row called "Total" is no payment to a firm of that name if it sums the others."""
    layout, lines = table.layout, [r for r in table.records if r.kind == "line" and not r.status]
    labels = [text_of(lines[-1].cells[c]) for c in layout.describing()] if lines[2:] else []
    if not any(map(is_total, labels)):
        return
    columns = (
        roughly(r.cells[layout.column[role]] for r in lines) or [0] for role in layout.money()
    )
    if all(sum(values[:-1]) == values[-1] for values in columns):
        lines[-1].kind = "total"
        table.skipped.append((lines[-1].number, "total"))
