"""What a reader makes of one file."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from mayday.core.errors import InputError

MAX_BYTES = 256 << 20
MAX_LINES = 500_000
MAX_TEXT = 500
"""Characters of one name, reference or memo."""

Side = Literal["bank", "ledger"]
_NO_REFERENCE = frozenset({"NONREF", "NOTPROVIDED", "NOT PROVIDED", "N/A", "NULL"})


@dataclass(slots=True, kw_only=True)
class Line:
    place: int
    """Its row in a table, its line in MT940, or else its number among the file's records."""
    date: str
    amount_minor: int
    counterparty: str = ""
    reference: str = ""
    memo: str = ""
    status: str = ""
    """Empty for a booked line or a posted entry."""
    key: str = ""
    """The id that the bank or the ledger gave it."""
    balance: int | None = None


@dataclass(kw_only=True)
class Statement:
    """One account's lines between two balances."""

    account: str
    currency: str
    opening: int | None = None
    closing: int | None = None
    lines: list[Line] = field(default_factory=list)
    proof: str = ""
    uncovered: list[int] = field(default_factory=list)
    """The places of the lines that the proof does not cover."""
    titles: tuple[str, ...] = ()
    """The text above a table, which may name an account that no column does."""
    remedy: "Callable[[Statement, int], str] | None" = None
    """Finds what to advise if the balance at this place does not agree with the lines."""

    @property
    def settled(self) -> list[Line]:
        return [line for line in self.lines if not line.status]

    @property
    def net(self) -> int:
        return sum(line.amount_minor for line in self.settled)


@dataclass(kw_only=True)
class Reading:
    format: str
    unit: str
    """What a line's `place` counts."""
    path: str = ""
    statements: list[Statement] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    surely_accounts: bool = False
    """Whether its sections have totals or balances of their own."""
    left_out: dict[int, bool] = field(default_factory=dict)
    """The rows left out on request, and whether each looked like an ordinary line."""
    words: set[str] = field(default_factory=set)
    """Those of the words that the user explained which it holds."""


class NoStatement(InputError):
    """The file is of another kind altogether."""


def check_count(lines: int) -> None:
    if lines > MAX_LINES:
        raise InputError(f"it has {lines:,} lines; the limit is {MAX_LINES:,}")


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def tidy(text: str) -> str:
    """On one line, in one Unicode form, with no control characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if not text.isprintable():
        text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    return " ".join(text.split())


def first_reference(*candidates: str | None) -> str:
    """The first that is more than a bank's way of saying that there is none."""
    texts = (tidy(candidate or "") for candidate in candidates)
    return next(
        (text for text in texts if text.strip("0-") and text.upper() not in _NO_REFERENCE), ""
    )


def currency_of(stated: str | None, given: str) -> str:
    if not (stated or given):
        raise InputError("the file names no currency; pass --currency CODE, such as USD")
    return (stated or given).strip().upper()
