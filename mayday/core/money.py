"""Money as integer minor units, and its conversion from and to what people type."""

import re
from functools import cache

from msgspec import Struct

from mayday.core.errors import InputError, unknown

MAX_MINOR = 10**15
_AMOUNT = re.compile(r"([+-]?)([0-9]{1,18})(?:\.([0-9]{1,18}))?")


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


def to_minor(amount: str, currency: str) -> int:
    """Read `19.99` exactly. An amount finer than its currency is refused, never rounded."""
    parts = _AMOUNT.fullmatch(amount.strip())
    if not parts:
        raise InputError(
            f"{amount[:40]!r} is not an amount; write digits with a decimal point and no "
            "separators or currency sign, such as -1250.00"
        )
    places = decimals(currency)
    sign, whole, fraction = parts[1], parts[2], (parts[3] or "").rstrip("0")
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
