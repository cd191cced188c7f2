"""Reads dates as people write them. The order of day and month is decided from a whole column."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.headers import folded
from mayday.worlds.recon.opening import YEARS

ORDERS = ("dmy", "mdy", "ymd")
EPOCH_1900 = date(1899, 12, 30)
EPOCH_1904 = date(1904, 1, 1)
_SERIALS = range(20_000, 80_000)
_MONTHS = (
    "january januar janner janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_TIME = re.compile(
    r"(?:T|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:[A-Z]{1,4})?"
    r"(?:[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_NUMBERS = re.compile(r"([0-9]{1,4}) ?([-/. 年년]) ?([0-9]{1,2}) ?[-/. 月월] ?([0-9]{1,4})[.日일]?")
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=[0-9])(?:st|nd|rd|th|er)\b|\b(?:de|of)\b"
)


def iso_date(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat() if year in YEARS else None
    except ValueError:
        return None


def stamped(text: str) -> str:
    """The day of a bank's own timestamp, as the bank wrote it: no time zone moves it."""
    parts = re.match(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})", text.strip())
    if not parts or not (day := iso_date(*map(int, parts.groups()))):
        raise InputError(f"{text[:40]!r} is not a date")
    return day


@lru_cache(maxsize=8192)
def readings(cell: str | float, epoch: date = EPOCH_1900) -> dict[str, str]:
    """The date under each order that gives one. Empty for what is no date."""
    text = f"{cell:f}" if not isinstance(cell, str) else unicodedata.normalize("NFKC", cell)
    if len(text) > 60:
        return {}
    text = _TIME.sub("", re.sub("[\u2010-\u2015]", "-", text).strip().lstrip("'"))
    if whole := re.fullmatch(r"([0-9]{5}|[0-9]{8})(?:[.,][0-9]+)?", text):
        digits = whole[1]
        if int(digits) in _SERIALS:
            return dict.fromkeys(ORDERS, (epoch + timedelta(days=int(digits))).isoformat())
        first = _ordered(digits[:4], digits[4:6], digits[6:]) if len(digits) == 8 else {}
        return first or (_ordered(digits[:2], digits[2:4], digits[4:]) if digits[7:] else {})
    if numbers := _NUMBERS.fullmatch(text):
        return _ordered(numbers[1], numbers[3], numbers[4])
    return _named(text)


def _ordered(first: str, second: str, third: str) -> dict[str, str]:
    if len(first) == 4:
        day = _day(first, int(second), third)
        return dict.fromkeys(ORDERS, day) if day else {}
    days = {
        "dmy": _day(third, int(second), first),
        "mdy": _day(third, int(first), second) if len(first) < 3 else None,
        "ymd": _day(first, int(second), third),
    }
    return {order: day for order, day in days.items() if day}


def _day(year: str, month: int, day: str) -> str | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    return iso_date(century + int(year), month, int(day))


def months_named(word: str) -> list[int]:
    """The months whose names begin with this folded word."""
    return [n for n, names in enumerate(_MONTHS, 1) if len(word) > 2 and f" {word}" in f" {names}"]


def _named(text: str) -> dict[str, str]:
    tokens = re.findall(r"[0-9]+|[^\W\d]+", _FILLER.sub(" ", folded(text)))
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    words = [token for token in tokens if token not in numbers]
    if len(numbers) != 2 or len(words) != 1:
        return {}
    months = months_named(words[0])
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    found = _day(year, months[0], day) if len(months) == 1 else None
    return dict.fromkeys(ORDERS, found) if found else {}


def is_written_date(cell: str | float) -> bool:
    """A bare number may be a date only under a header that says so, or as yyyymmdd."""
    return (
        isinstance(cell, str)
        and not re.fullmatch(r"\d{5}([.,]\d+)?", cell)
        and bool(readings(cell))
    )


def column_order(cells: Iterable[tuple[int, str | float]], given: str, option: str) -> str:
    """The one order that fits a column of dates, given with their rows."""
    distinct: dict[str | float, int] = {}
    for row, cell in cells:
        distinct.setdefault(cell, row)
    orders, because = [given] if given else list(ORDERS), f"{option} {given}"
    for cell, row in distinct.items():
        fitting = [order for order in orders if order in readings(cell)]
        if not fitting:
            raise InputError(f"row {row}: the date {cell!r} does not fit the order of {because}")
        if fitting != orders:
            orders, because = fitting, f"{cell!r} in row {row}"
    written = [str(cell) for cell in distinct if len(set(readings(cell).values())) > 1]
    # Nobody puts the month first between dots, or a two-digit year first between slashes.
    if "dmy" in orders and all("." in cell[:3] for cell in written):
        return "dmy"
    if len(orders) > 1 and all("/" in cell for cell in written):
        orders = [order for order in orders if order != "ymd"]
    for cell, row in distinct.items():
        if len(days := {readings(cell)[order]: order for order in orders}) > 1:
            choices = " or ".join(f"{option} {order} for {day}" for day, order in days.items())
            raise InputError(f"row {row}: the date {cell!r} is ambiguous; pass {choices}")
    return orders[0]
