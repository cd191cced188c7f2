"""Reads the rows that are no payments: headings, balances and totals."""

import re
from functools import lru_cache

from mayday.worlds.recon.importing.amounts import currency_named, is_amount
from mayday.worlds.recon.importing.dates import is_written_date, months_named
from mayday.worlds.recon.importing.grid import Cell, text_of
from mayday.worlds.recon.importing.headers import folded, hints, meaning, summary_in

ENDS = ("opening", "closing")
_WORD = re.compile(r"[^\W\d]{2}")
_SECTION = "in a balance label"


@lru_cache(maxsize=4096)
def balance_in(text: str) -> str:
    """`opening`, `closing` or `balance`, for a label with nothing else in it but a date."""
    if meaning(_SECTION, text) == "balance":
        return "balance"
    said = hints(_SECTION, text)
    if "balance" not in said:
        return ""
    words = folded(re.sub(r"\d", " ", text)).split()
    if not all(meaning(_SECTION, w) or months_named(w) or currency_named(w.upper()) for w in words):
        return ""
    ends = said & {"opening", "closing"}
    return ends.pop() if len(ends) == 1 and "unusable" not in said else "balance"


def label_in(text: str) -> str:
    """Likewise, or `total`, for the label of a row that is known to be no payment."""
    return summary_in(text) or balance_in(text)


def heading_text(cells: list[Cell], filled: list[int], money: list[int]) -> str:
    """Its first cell, which may be a code, and any words after that."""
    kept = [c for c in filled if c not in money]
    words = [c for c in kept[1:] if _WORD.search(text_of(cells[c])) and not is_amount(cells[c])]
    return " ".join(text_of(cells[column]) for column in kept[:1] + words)


def only_figure(cells: list[Cell]) -> Cell:
    figures = [cell for cell in cells if is_amount(cell) and not _is_dated_text(cell)]
    return figures[0] if len(figures) == 1 else ""


def _is_dated_text(cell: Cell) -> bool:
    return is_written_date(cell) and not re.fullmatch(r"\d+([.,]\d+)?", text_of(cell))


def has_cents(cell: Cell) -> bool:
    return is_amount(cell) and bool(re.search(r"\d[.,]\d\d?(?!\d)", text_of(cell)))


def is_bad_date(day: str) -> bool:
    return bool(re.search(r"\d", day)) and not label_in(day) and not _WORD.search(day)


def is_total(text: str) -> bool:
    return summary_in(text) == "total"
