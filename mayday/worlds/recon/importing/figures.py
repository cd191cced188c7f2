"""Reads a table's money columns: their decimal marks, their currency and which way money moves."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from mayday.core.errors import InputError
from mayday.core.money import decimals
from mayday.worlds.recon.importing import amounts
from mayday.worlds.recon.importing.amounts import Written
from mayday.worlds.recon.importing.body import Record, is_blank, skip_advice
from mayday.worlds.recon.importing.headers import MONEY, meaning
from mayday.worlds.recon.importing.layout import Layout, text_of
from mayday.worlds.recon.importing.reading import Side, at, currency_of

_INWARD = {
    "bank": {"amount": 1, "in": 1, "out": -1, "credit": 1, "debit": -1},
    "ledger": {"amount": 1, "in": 1, "out": -1, "credit": -1, "debit": 1},
}
"""A debit to the ledger's cash account is money in. A bank's debit is money out."""


class Figures:
    def __init__(
        self, records: Sequence[Record], layout: Layout, side: Side, decimal: str, currency: str
    ) -> None:
        self.notes: list[str] = []
        self._layout, self._side, self._inward = layout, side, _INWARD[side]
        self.roles = [role for role in layout.column if role in MONEY]
        every = [*self.roles, *(["balance"] * ("balance" in layout.column))]
        self._written = {role: self._split(records, role) for role in every}
        self._currency = self._stated_currency(every) or currency
        lines = [record for record in records if record.kind == "line"]
        self._marks = self._decide_marks(lines, amounts.MARKS.get(decimal, ""))
        self._factor = {role: self._column_factor(lines, role) for role in self.roles}
        self._direction = self._direction_column(lines)
        self._unmarked = self._unmarked_factor(lines)

    def currency(self, record: Record) -> str:
        column = self._layout.column.get("currency")
        stated = "" if column is None else text_of(record.cells[column])
        written = [self._written[role].get(record.number) for role in self.roles]
        return _currency(stated, self._currency, *[one.unit for one in written if one])

    def value(self, record: Record, role: str, currency: str) -> int | None:
        """As written, but for a debit or credit mark."""
        written = self._written.get(role, {}).get(record.number)
        if written is None:
            return None
        value = amounts.minor(written, self._marks[role], currency)
        if written.side and role in ("amount", "balance"):
            return value * self._inward[written.side]
        return value * self._unmarked if role == "amount" else value

    def net(self, record: Record, currency: str) -> int:
        net = sum((self.value(record, r, currency) or 0) * self._factor[r] for r in self.roles)
        if self._direction is None or record.kind != "line" or not net:
            return net
        word = text_of(record.cells[self._direction])
        if not (way := _way(word)):
            advice = f"write debit or credit, or pass --{self._side}-column direction="
            raise InputError(f"{word[:40]!r} does not say which way the money went; {advice}")
        return net * self._inward[way]

    def _split(self, records: Sequence[Record], role: str) -> dict[int, Written]:
        column, written = self._layout.column[role], {}
        for record in records:
            cell = record.cells[column]
            if is_blank(cell) or (record.kind != "line" and not re.search(r"\d", str(cell))):
                continue
            try:
                written[record.number] = amounts.split(cell)
            except InputError as error:
                where = f"row {record.number}, {self._layout.name(column)}"
                advice = skip_advice(self._side, record.number)
                raise InputError(f"{where}: {error}; {advice}") from None
        return written

    def _stated_currency(self, roles: list[str]) -> str:
        """From a header such as "Amount (EUR)"."""
        names = [self._layout.name(self._layout.column[role]) for role in roles]
        units = (
            unit for name in names for unit in re.findall(r"(?<![^\W_])[A-Za-z]{3}\b|[€£]", name)
        )
        found = {amounts.currency_named(u.upper()) for u in units if u not in ("all", "All")} - {""}
        if len(found) > 1:
            raise InputError(f"its money columns are in {' and '.join(sorted(found))}; keep one")
        return "".join(found)

    def _decide_marks(self, lines: Sequence[Record], given: str) -> dict[str, str]:
        if given:
            return dict.fromkeys(self._written, given)
        marks = {role: amounts.column_marks(w.items()) for role, w in self._written.items()}
        sure = {mark for mark in marks.values() if len(mark) == 1}
        by_number = {record.number: record for record in lines}
        for role in [role for role, mark in marks.items() if len(mark) > 1]:
            open_ = [(n, w) for n, w in self._written[role].items() if amounts.depends_on_mark(w)]
            if not open_ or len(sure) == 1:
                marks[role] = min(sure, default=".")
                continue
            used = {mark for _, written in open_ for mark in ".," if mark in written.digits}
            with at(f"row {open_[0][0]}"):
                places = {decimals(self.currency(by_number.get(n, lines[0]))) for n, _ in open_}
                if places != {0} or len(used) > 1:
                    option = f"--{self._side}-decimal"
                    raise InputError(
                        f"the amount {open_[0][1].digits!r} is ambiguous; say which is the decimal "
                        f"mark with {option} point or {option} comma"
                    )
            marks[role] = "." if "," in used else ","  # it has no decimals, so this groups
        return marks

    def _column_factor(self, lines: Sequence[Record], role: str) -> int:
        """A column of money out may carry its own minus signs."""
        found = (self._written[role].get(record.number) for record in lines)
        signs = [written.negative for written in found if written and written.digits.strip("0.,")]
        if self._inward[role] > 0 or sum(signs) * 2 <= len(signs):
            return self._inward[role]
        name = self._layout.name(self._layout.column[role])
        self.notes.append(f"negative amounts in {name} are read as money out")
        return 1

    def _unmarked_factor(self, lines: Sequence[Record]) -> int:
        """Where only money in is marked, as on a card's statement, the rest is money out."""
        written = [w for line in lines if (w := self._written.get("amount", {}).get(line.number))]
        ways = {self._inward[one.side] for one in written if one.side}
        if ways != {1} or any(one.negative for one in written) or all(w.side for w in written):
            return 1
        self.notes.append("amounts with no debit or credit mark are read as money out")
        return -1

    def _direction_column(self, lines: Sequence[Record]) -> int | None:
        """Where amounts have no signs, the column that says debit or credit."""
        written = [self._written.get("amount", {}).get(record.number) for record in lines]
        signed = [one for one in written if one and (one.negative or one.side)]
        named = self._layout.column.get("direction")
        if "amount" not in self.roles or not lines:
            return None
        if signed:
            if named is not None:
                self._check_signs(lines, named)
            return None
        if named is not None:
            return named
        for column in range(len(lines[0].cells)):
            words = {text_of(r.cells[column]) for r in lines if column < len(r.cells)}
            ways = [_way(word) for word in words if word not in ("", "-")]
            texts = (*self._layout.memos, *self._layout.column.values())
            if ways and (all(ways) or (column not in texts and {"debit", "out"} & set(ways))):
                self.notes.append(f"signs from {self._layout.name(column)}")
                return column
        if len(lines) > 1:
            self.notes.append("no amount has a minus sign, so all are read as money in")
        return None

    def _check_signs(self, lines: Sequence[Record], column: int) -> None:
        for record in lines:
            written, way = (
                self._written["amount"][record.number],
                _way(text_of(record.cells[column])),
            )
            moves = written.digits.strip("0.,") and not written.side
            if way and moves and written.negative != (self._inward[way] < 0):
                raise InputError(
                    f"row {record.number}: the sign contradicts {self._layout.name(column)}"
                    f"; to go by the sign alone, pass --{self._side}-column direction="
                )


@lru_cache(maxsize=256)
def _currency(stated: str, usual: str, *units: str) -> str:
    stated = unicodedata.normalize("NFKC", stated).upper().rstrip(".")
    named = next(filter(None, map(amounts.currency_named, units)), "")
    code = currency_of(amounts.currency_named(stated) or stated or named, usual)
    decimals(code)
    return code


def _way(word: str) -> str:
    return {"+": "in", "-": "out"}.get(word) or meaning("direction", word)
