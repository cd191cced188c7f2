"""Money as integer minor units, and its conversion from and to what people type."""

import re
from functools import cache

from msgspec import Struct

from mayday.core.errors import InputError, unknown

MAX_MINOR = 10**15
_AMOUNT = re.compile(r"([+-]?)([0-9]{1,18})(?:\.([0-9]{1,18}))?")
_WRITTEN = [
    re.compile(
        rf"([+-]?)([0-9]{{1,18}}|[1-9][0-9]{{0,2}}(?:[{group}' \xa0\u202f\u2019][0-9]{{3}}){{1,5}}"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}}){{1,7}}[{group}][0-9]{{3}})(?:[{mark}]([0-9]{{1,18}}))?"
    )
    for mark, group in (".,", ",.")
]
"""With its digits grouped, under each decimal mark."""


class Money(Struct, frozen=True):
    minor: int
    currency: str

    def __str__(self) -> str:
        places = decimals(self.currency)
        whole, part = divmod(abs(self.minor), 10**places)
        fraction = f".{part:0{places}d}" if places else ""
        return f"{'-' if self.minor < 0 else ''}{whole:,}{fraction} {self.currency}"


@cache
def decimals(currency: str) -> int:
    """How many decimal places ISO 4217 gives a currency."""
    from iso4217 import Currency  # parses its table on import

    places = {c.code: c.exponent for c in Currency if c.exponent is not None}
    if currency not in places:
        raise InputError(unknown("currency", currency, places))
    return int(places[currency])


def _parts(amount: str) -> tuple[str, str, str]:
    """The sign, the whole number and the fraction, if there is only one way to read them."""
    found = [
        (parts[1], re.sub("[^0-9]", "", parts[2]), parts[3] or "")
        for shape in _WRITTEN
        if (parts := shape.fullmatch(amount))
    ]
    if len(set(found)) > 1:
        ways = " or ".join(f"{sign}{whole}.{part or '00'}" for sign, whole, part in found)
        raise InputError(f"{amount[:40]!r} can be read two ways; write {ways}")
    if not found:
        raise InputError(
            f"{amount[:40]!r} is not an amount; write digits with a decimal point and no currency "
            "sign, such as -1250.00"
        )
    return found[0]


def to_minor(amount: str, currency: str) -> int:
    """Read `19.99` or `1,250.00` exactly. One finer than its currency is refused, never rounded."""
    if plain := _AMOUNT.fullmatch(amount.strip()):
        sign, whole, fraction = plain.groups("")
    else:
        sign, whole, fraction = _parts(amount.strip())
    places, fraction = decimals(currency), fraction.rstrip("0")
    if len(fraction) > places:
        nearest = f"{sign}{whole}.{fraction[:places]}".rstrip(".")
        raise InputError(
            f"{amount} is finer than {currency}, which has {places} decimal places; "
            f"did you mean {nearest}?"
        )
    minor = int(whole + fraction.ljust(places, "0"))
    if minor > MAX_MINOR:
        raise InputError(f"{amount} is over the limit of {MAX_MINOR:,} minor units")
    return -minor if sign == "-" else minor
