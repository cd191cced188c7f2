"""Sorts a table's rows into lines, summary rows and rows to skip."""

import re
from dataclasses import dataclass, field

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.dates import readings
from mayday.worlds.recon.importing.grid import Cell, Grid
from mayday.worlds.recon.importing.headers import MONEY, meaning, summary_in
from mayday.worlds.recon.importing.layout import Layout, text_of
from mayday.worlds.recon.importing.reading import Side

_DIGIT = re.compile(r"\d")
_NOTHING = ("", "-", "--", "\u2013", "\u2014")


@dataclass(slots=True)
class Record:
    number: int
    cells: list[Cell]
    kind: str = "line"
    """`line`, `opening`, `closing` or `total`."""
    section: str = ""
    """The heading that it stands under."""
    more: str = ""
    """Text from the rows that continue it."""


@dataclass
class Body:
    records: list[Record] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)


def is_blank(cell: Cell) -> bool:
    return cell in _NOTHING


def skip_advice(side: Side, number: int) -> str:
    return f"mend the row, or leave it out with --{side}-skip {number}"


def body_of(grid: Grid, layout: Layout, side: Side, skip: tuple[int, ...]) -> Body:
    sorter = _Sorter(grid, layout, side)
    for number, cells in grid.rows[: layout.start]:
        sorter.above(number, cells)
    for number, cells in grid.rows[layout.start :]:
        if number in skip:
            sorter.body.skipped.append((number, "left out on request"))
        elif reason := sorter.take(number, cells):
            sorter.body.skipped.append((number, reason))
    return sorter.body


class _Sorter:
    def __init__(self, grid: Grid, layout: Layout, side: Side) -> None:
        self.body = Body()
        self._grid, self._layout, self._side = grid, layout, side
        self._date = layout.column["date"]
        self._money = [column for role, column in layout.column.items() if role in MONEY]
        self._balance = layout.column.get("balance")
        self._labels = [
            *layout.memos,
            *(c for r, c in layout.column.items() if r == "counterparty"),
        ]
        self._width = max(len(layout.header), max([*layout.column.values(), *layout.memos]) + 1)
        self._section, self._last_width = "", 0

    def above(self, number: int, cells: list[Cell]) -> None:
        """Title rows may state the balances."""
        filled = [cell for cell in cells if cell != ""]
        if number == self._layout.start and self._layout.header:
            return
        kind = summary_in(filled[0]) if filled and isinstance(filled[0], str) else ""
        figures = [c for c in filled[1:] if _DIGIT.search(str(c)) and not _is_dated_text(c)]
        if kind in ("opening", "closing") and len(figures) == 1:
            stated: list[Cell] = [""] * self._width
            stated[self._money[0] if self._balance is None else self._balance] = figures[0]
            self.body.records.append(Record(number, stated, kind))
            self.body.skipped.append((number, f"{kind} balance"))
        else:
            self.body.skipped.append((number, "above the table" if filled else "blank"))

    def take(self, number: int, given: list[Cell]) -> str:
        """Why the row is not a line, if it is not."""
        if all(is_blank(cell) for cell in given):
            return "blank"
        cells = given + [""] * (self._width - len(given))
        priced = any(_DIGIT.search(str(cells[column])) for column in self._money)
        if not readings(cells[self._date]):
            return self._undated(number, cells, priced)
        self._check_width(number, given)
        labels = [text for text in (cells[c] for c in self._labels) if isinstance(text, str)]
        # With an amount, only the bare words will do: a payment's text may begin with them.
        kinds = (meaning("summary", text) if priced else summary_in(text) for text in labels)
        if kind := next((kind for kind in kinds if kind in ("opening", "closing")), None):
            self.body.records.append(Record(number, cells, kind, self._section))
            return f"{kind} balance"
        if all(is_blank(cells[column]) for column in self._money):
            raise self._refusal(number, "it has a date but no amount")
        self.body.records.append(Record(number, cells, section=self._section))
        return ""

    def _check_width(self, number: int, given: list[Cell]) -> None:
        width = len(self._layout.header) or self._last_width or len(given)
        if any(cell != "" for cell in given[width:]):
            problem = f"it has more than {width} cells; a separator in its text may need quotes"
            raise self._refusal(number, problem)
        last = self._grid.ends_abruptly and number == self._grid.rows[-1][0]
        if last and len(given) < min(self._last_width or width, width):
            raise self._refusal(number, "the file is truncated in the middle of this row")
        self._last_width = len(given)

    def _undated(self, number: int, cells: list[Cell], priced: bool) -> str:
        records, filled = self.body.records, [n for n, c in enumerate(cells) if not is_blank(c)]
        texts, day = [text_of(cells[n]) for n in filled], text_of(cells[self._date])
        if texts == [name for name in self._layout.header if not is_blank(name)]:
            return "the header again"
        kind = next(filter(None, map(summary_in, texts)), "")
        misdated = bool(_DIGIT.search(day)) and not summary_in(day)
        balanced = self._balance in filled
        if kind and not misdated and (priced or (balanced and kind != "total")):
            records.append(Record(number, cells, kind, self._section))
            return "total" if kind == "total" else f"{kind} balance"
        if priced and not day and all(n in self._money or n == self._balance for n in filled):
            records.append(Record(number, cells, "total", self._section))
            return "total"
        if priced:
            raise self._refusal(number, f"{day[:40]!r} is not a date" if day else "it has no date")
        if (
            re.fullmatch(r"[\d./-]+", day)
            and self._grid.ends_abruptly
            and number == self._grid.rows[-1][0]
        ):
            raise self._refusal(number, "the file is truncated in the middle of this row")
        if records and records[-1].kind == "line" and set(filled) <= set(self._labels):
            records[-1].more = f"{records[-1].more[:1000]} {' '.join(texts)}"
            return "text added to the line above"
        if len(filled) == 1:
            self._section = texts[0]
        return "no date and no amount"

    def _refusal(self, number: int, problem: str) -> InputError:
        return InputError(f"row {number}: {problem}; {skip_advice(self._side, number)}")


def _is_dated_text(cell: Cell) -> bool:
    return (
        isinstance(cell, str)
        and not re.fullmatch(r"[\d]+([.,]\d+)?", cell)
        and bool(readings(cell))
    )
