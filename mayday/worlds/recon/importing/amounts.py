"""Reads amounts as people write them. The decimal mark is decided from a whole column."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from mayday.core.errors import InputError
from mayday.core.money import decimals, to_minor

MARKS = {"point": ".", "comma": ","}
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS"}
_SIGNS |= {"US$": "USD", "R$": "BRL", "A$": "AUD", "C$": "CAD", "CA$": "CAD", "S$": "SGD"}
_SIGNS |= {"HK$": "HKD", "NZ$": "NZD", "ZŁ": "PLN", "KČ": "CZK", "円": "JPY", "元": "CNY"}
_SHARED_SIGNS = {
    "$": r"..D|MXN|ARS|CLP|COP|UYU|BRL|DOP",
    "¥": "JPY|CNY",
    "KR": "SEK|NOK|DKK|ISK",
    "FR": "CHF|..F",
    "R": "ZAR",
    "RS": "INR|PKR|LKR|NPR|MUR",
}
_SIDES = {"DR": "debit", "DB": "debit", "D": "debit", "S": "debit"}
_SIDES |= {"CR": "credit", "C": "credit", "H": "credit"}
_LOOKALIKES = str.maketrans("\u2212\u2013\u2014\u2010\u2011\u2019", "-----'", "\u200e\u200f")
_PLAIN = re.compile(r"(-?)([0-9][0-9.,]{0,40})")
_NUMBER = re.compile(
    r"(?:[0-9]|(?<![^\W\d])[.,](?=[0-9]))(?:[0-9.,' ]*[0-9])?(?:[eE][+-]?[0-9]{1,2})?"
)
_TOKEN = re.compile(r"[-+()]|[^-+()\s]+")
_SHAPE = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"
        rf"(?:[{mark}](?P<part>[0-9]*))?(?P<power>[eE].*)?"
    )
    for mark, group in (".,", ",.")
}
_NOISE_PLACES = 6
"""A spreadsheet's binary fractions go wrong only far beyond this."""


class Written(NamedTuple):
    """An amount whose decimal mark is not yet known."""

    digits: str
    negative: bool = False
    unit: str = ""
    side: str = ""
    """`debit` or `credit`, where it is marked so."""
    typed: bool = False
    """Whether a spreadsheet held it as a number."""
    plus: bool = False


def split(cell: str | float) -> Written:
    """Take the sign, the currency and any debit or credit mark off the digits."""
    if not isinstance(cell, str):
        if not math.isfinite(cell):
            raise InputError(f"{cell} is not an amount")
        # Beyond 15 digits a float shows noise, which the shortest spelling leaves out.
        return Written(f"{Decimal(repr(round(abs(cell), _NOISE_PLACES))):f}", cell < 0, typed=True)
    if plain := _PLAIN.fullmatch(cell):
        return Written(plain[2], bool(plain[1]))
    refusal = InputError(f"{cell[:40]!r} is not an amount")
    if len(cell) > 60:
        raise refusal
    text = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES).strip().lstrip("'")
    text = re.sub(r"(?<=[0-9])[.,]-{1,2}$", "", text)  # 12.- is a round sum, not a negative one
    text = re.sub(r"^--(?!-)", "", text)  # an export's way of reversing a negative amount
    if not (number := _NUMBER.search(text)):
        raise refusal
    before, after = (_TOKEN.findall(t) for t in (text[: number.start()], text[number.end() :]))
    signs = "".join(token for token in before + after if token in "-+()")
    words = [token.upper().rstrip(".") for token in before + after if token not in "-+()"]
    sides = [_SIDES[word] for word in words if word in _SIDES]
    units = [word for word in words if word not in _SIDES]
    if (
        signs not in ("", "+", "-", "()")
        or (signs == "()" and not ("(" in before and ")" in after))
        or len(sides) + (signs in ("-", "()")) > 1
        or len(units) > 1
        or not all(unit in _SHARED_SIGNS or currency_named(unit) for unit in units)
    ):
        raise refusal
    negative = signs in ("-", "()")
    return Written(number[0], negative, "".join(units), "".join(sides), plus=signs == "+")


def is_amount(cell: str | float) -> bool:
    try:
        return bool(marks_of(split(cell)))
    except InputError:
        return False


def roughly(cells: Iterable[str | float]) -> list[int] | None:
    """A column in ten-thousandths, which is enough to compare it with another, if it is money."""
    try:
        written = [split(cell or "0") for cell in cells]
        mark = column_marks(enumerate(written))[0]
        return [minor(one._replace(unit=""), mark, "CLF") for one in written]
    except InputError:
        return None


def currency_named(unit: str) -> str:
    """The one currency that a code or sign stands for, or nothing."""
    if len(unit) == 3 and unit.isascii() and unit.isalpha():
        try:
            decimals(unit)
        except InputError:
            return ""
        return unit
    return _SIGNS.get(unit, "")


def marks_of(amount: Written) -> str:
    """The decimal marks under which it is well formed."""
    return ".," if amount.typed else "".join(m for m in ".," if _SHAPE[m].fullmatch(amount.digits))


def column_marks(amounts: Iterable[tuple[int, Written]]) -> str:
    """The marks that fit every amount of a column, given with their rows."""
    marks, because = ".,", ""
    for row, amount in amounts:
        own = marks_of(amount)
        if not own:
            raise InputError(f"row {row}: {amount.digits!r} is not an amount")
        if len(own) == 1 and own != marks:
            if len(marks) == 1:
                raise InputError(
                    f"row {row}: {amount.digits!r} has another decimal mark than {because}; "
                    "write them alike"
                )
            marks, because = own, f"{amount.digits!r} in row {row}"
    return marks


def depends_on_mark(amount: Written) -> bool:
    return not amount.typed and ("." in amount.digits or "," in amount.digits)


def minor(amount: Written, mark: str, currency: str) -> int:
    """Signed as written. A debit or credit mark is the caller's to apply."""
    shape = _SHAPE["." if amount.typed else mark].fullmatch(amount.digits)
    if not shape:
        raise InputError(f"{amount.digits!r} is not an amount with {mark!r} as its decimal mark")
    if amount.unit and not re.fullmatch(
        _SHARED_SIGNS.get(amount.unit) or currency_named(amount.unit), currency
    ):
        raise InputError(f"the amount is in {amount.unit}, but its currency is given as {currency}")
    whole, part = shape["whole"], shape["part"] or "0"
    text = f"{whole if whole.isdigit() else re.sub('[^0-9]', '', whole) or 0}.{part}"
    if shape["power"] or len(part) > _NOISE_PLACES + 2:
        value = Decimal(text + (shape["power"] or ""))
        text = f"{value:.{_NOISE_PLACES}f}"
    return to_minor("-" + text if amount.negative else text, currency)


def exact(text: str, currency: str) -> int:
    """An amount in a bank's own format: either decimal mark, and no grouping."""
    digits = text.strip().replace(",", ".").rstrip(".")
    if digits.count(".") > 1:
        raise InputError(f"{text[:40]!r} is not an amount")
    return to_minor(re.sub(r"^([+-]?)\.", r"\g<1>0.", digits), currency)
