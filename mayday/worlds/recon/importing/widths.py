"""Refuses a row that has too many cells, or that the end of the file cuts short."""

import re

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import is_amount
from mayday.worlds.recon.importing.grid import Cell, Grid, is_blank, text_of
from mayday.worlds.recon.importing.layout import Layout


class Widths:
    def __init__(self, grid: Grid, layout: Layout, money: list[int]) -> None:
        self._layout, self._money, self._last_width = layout, money, 0
        self._cut_row = len(grid.raw) if grid.ends_abruptly else None

    def check(self, number: int, given: list[Cell]) -> None:
        width = self._layout.width
        if any(cell != "" for cell in given[width:]) and not self._may_be_wider(given):
            raise InputError(
                f"row {number}: it has more than {width} cells; put quotation marks around the "
                "cell that holds a separator"
            )
        if number == self._cut_row and len(given) < min(self._last_width or width, width):
            raise _truncated(number)
        self._last_width = len(given)

    def check_unpriced(self, number: int, day: str) -> None:
        if number == self._cut_row and re.fullmatch(r"[\d./-]+", day):
            raise _truncated(number)

    def _may_be_wider(self, given: list[Cell]) -> bool:
        """With no header, rows may end in more text, unless a separator could have cut a number."""
        beside = [given[c + step] for c in self._money for step in (-1, 1) if c + step >= 0]
        shifted = any(not (is_blank(given[c]) or is_amount(given[c])) for c in self._money)
        cut = any(re.fullmatch(r"\d{1,3}(\.\d+)?", text_of(cell)) for cell in beside)
        return not (self._layout.header or shifted or cut)


def _truncated(number: int) -> InputError:
    return InputError(f"row {number}: the file is truncated in this row; export it again")
