"""Reads the numbers in a table's money columns: their decimal marks and their currency."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from mayday.core.errors import InputError
from mayday.core.money import decimals
from mayday.worlds.recon.importing import amounts
from mayday.worlds.recon.importing.amounts import Written
from mayday.worlds.recon.importing.grid import Cell, is_blank
from mayday.worlds.recon.importing.labels import has_cents
from mayday.worlds.recon.importing.reading import at, currency_of
from mayday.worlds.recon.importing.records import Record, Table, skip_advice

INWARD = {
    "bank": {"amount": 1, "in": 1, "out": -1, "credit": 1, "debit": -1},
    "ledger": {"amount": 1, "in": 1, "out": -1, "credit": -1, "debit": 1},
}
"""A debit to the ledger's cash account is money in. A bank's debit is money out."""

_STATED = -1
"""Stands for the column of the balances that are written outside the money columns."""


class Figures:
    def __init__(self, table: Table, decimal: str, currency: str) -> None:
        self._table, self._given_mark = table, amounts.MARKS.get(decimal, "")
        layout = table.layout
        self._money = [layout.column[role] for role in layout.money()]
        self._balance = layout.column.get("balance")
        every = [*self._money, *([] if self._balance is None else [self._balance])]
        self._currency = currency_in([layout.name(column) for column in every]) or currency
        self._written: dict[int, dict[int, Written]] = {}
        self._marks: dict[int, str] = {}
        self._in_cents = {
            column
            for column in range(layout.width)
            if "cents" in layout.cues(column) and not any(map(has_cents, table.texts(column)))
        }
        table.notes += [f"{layout.name(c)} is read as cents" for c in every if c in self._in_cents]
        self._sure = {mark for c in (*every, _STATED) if len(mark := self._fitting(c)) == 1}
        self.currencies = [self.currency(record) for record in table.lines]

    def currency(self, record: Record) -> str:
        written = [self.written(column).get(record.number) for column in self._money]
        stated = self._table.text(record, "currency")
        stated = stated or (self._table.text(record.first, "currency") if record.first else "")
        try:
            return _currency(stated, self._currency, *[one.unit for one in written if one])
        except InputError as error:
            raise InputError(f"row {record.number}: {error}") from None

    def written(self, column: int) -> dict[int, Written]:
        """The amounts of a column, by their rows."""
        if column not in self._written:
            cells = (
                (record, record.stated if column == _STATED else record.cells[column])
                for record in self._table.records
            )
            self._written[column] = {
                record.number: self._split(record, column, cell)
                for record, cell in cells
                if not is_blank(cell) and (record.kind == "line" or amounts.is_amount(cell))
            }
        return self._written[column]

    def value(self, record: Record, column: int, currency: str) -> int | None:
        """Signed as it is written. A debit or credit mark is the caller's to apply."""
        if (written := self.written(column).get(record.number)) is None:
            return None
        mark = self._marks.get(column) or self._decide_mark(column)
        try:
            value = amounts.minor(written, mark, currency)
        except InputError as error:
            raise InputError(f"row {record.number}: {error}") from None
        return value // 10 ** decimals(currency) if column in self._in_cents else value

    def values(self, column: int) -> list[int]:
        """One for each line, with nothing for a blank."""
        lines = zip(self._table.lines, self.currencies, strict=True)
        return [self.value(record, column, currency) or 0 for record, currency in lines]

    def balance(self, record: Record, currency: str) -> int | None:
        """What a row says the balance is. A row that only states one may have it anywhere."""
        layout, inward = self._table.layout, INWARD[self._table.side]
        places = [] if self._balance is None else [(self._balance, 1)]
        if record.kind != "line":
            places += [(_STATED, 1)]
            sole = layout.money()[1:] == []
            places += [(layout.column[r], 1 if sole else inward[r]) for r in layout.money()]
        found = []
        for column, factor in places:
            if (value := self.value(record, column, currency)) is not None:
                side = self.written(column)[record.number].side
                found.append(value * (inward[side] if side else factor))
                if column in (self._balance, _STATED):
                    break
        return sum(found) if found else None

    def balances(self) -> list[int | None]:
        if self._balance is None:
            return [None] * len(self.currencies)
        return list(map(self.balance, self._table.lines, self.currencies))

    def _split(self, record: Record, column: int, cell: Cell) -> Written:
        try:
            return amounts.split(cell)
        except InputError as error:
            where = f"row {record.number}, {self._table.layout.name(column)}"
            advice = skip_advice(self._table.side, record.number)
            raise InputError(f"{where}: {error}; {advice}") from None

    def _fitting(self, column: int) -> str:
        mark = self._given_mark or amounts.column_marks(self.written(column).items())
        if len(mark) == 1:
            self._marks[column] = mark
        return mark

    def _decide_mark(self, column: int) -> str:
        """Where a column's own amounts allow either mark, the other columns may settle it."""
        if len(mark := self._fitting(column)) == 1:
            return mark
        open_ = {n: w for n, w in self.written(column).items() if amounts.depends_on_mark(w)}
        if not open_ or len(self._sure) == 1:
            return self._marks.setdefault(column, min(self._sure, default="."))
        used = {mark for written in open_.values() for mark in ".," if mark in written.digits}
        lines = zip(self._table.lines, self.currencies, strict=True)
        currencies = {c for record, c in lines if record.number in open_} or self.currencies[:1]
        if any(map(decimals, currencies)) or len(used) > 1:
            number, option = min(open_), f"--{self._table.side}-decimal"
            with at(f"row {number}"):
                raise InputError(
                    f"the amount {open_[number].digits!r} is ambiguous; say which is the decimal "
                    f"mark with {option} point or {option} comma"
                )
        # The currency has no decimals, so the mark that is used groups the digits.
        return self._marks.setdefault(column, "." if "," in used else ",")


def currency_in(headers: Sequence[str]) -> str:
    """From a header such as "Amount (EUR)"."""
    units = (u for name in headers for u in re.findall(r"(?<![^\W_])[A-Za-z]{3}\b|[€£]", name))
    found = {amounts.currency_named(u.upper()) for u in units if u not in ("all", "All")} - {""}
    if len(found) > 1:
        raise InputError(f"its money columns are in {' and '.join(sorted(found))}; keep one")
    return "".join(found)


@lru_cache(maxsize=256)
def _currency(stated: str, usual: str, *units: str) -> str:
    stated = unicodedata.normalize("NFKC", stated).upper().rstrip(".")
    named = next(filter(None, map(amounts.currency_named, units)), "")
    code = currency_of(amounts.currency_named(stated) or stated or named, usual)
    decimals(code)
    return code
