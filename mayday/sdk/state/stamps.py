"""Reads and rewrites times as servers spell them: ISO 8601, or a count since 1970."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
COUNT = r"(?<![\w.])[1-9]\d{9}(?:(?:\d{3}){1,3}|\.\d{1,9})?(?![\w]|\.\d)"
_FRACTION = re.compile(r"\.(\d+)")
_FINE_DIGITS = 4
_SLACK_SECONDS = 1.0
"""A stamp may be cut or rounded to the second."""


@dataclass(frozen=True, slots=True)
class Stamp:
    text: str
    instants: tuple[float, ...]
    """In seconds since 1970. One with no zone may be in UTC or in this machine's."""
    fine: bool
    """Whether it is exact enough that no two calls share it."""

    def within(self, began: float, ended: float) -> float | None:
        """Its instant, if the clock showed that between those two."""
        slack = 0.001 if self.fine else _SLACK_SECONDS
        return next((at for at in self.instants if began - slack <= at <= ended + slack), None)

    def minutes_from(self, began: float, ended: float) -> int | None:
        """By how many whole minutes it is ahead of such an instant, as `now + 30 days` is."""
        minutes, rest = divmod(self.instants[0] - began + 0.001, 60)
        return int(minutes) if self.fine and rest <= ended - began + 0.002 else None

    def showing(self, moment: datetime) -> str:
        """That moment, spelled as this stamp is."""
        text, digits = self.text, _digits(self.text)
        if text[4] != "-":
            micros = (moment - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
            return repr(micros / 1e6) if "." in text else f"{micros}000"[: len(text)]
        zone = text[19 + bool(digits) + digits :]
        shown = moment.astimezone(datetime.fromisoformat(text).tzinfo or UTC)
        fraction = f".{shown:%f}"[: 7 if self.fine else 4] if digits else ""
        return f"{shown:%Y-%m-%d}{text[10]}{shown:%H:%M:%S}{fraction}{zone}"


def stamp(text: str) -> Stamp | None:
    """From a match of `ISO` or of `COUNT`."""
    if text[4] != "-":
        whole = text.partition(".")[0]
        return Stamp(text, (float(text) / 10 ** (len(whole) - 10),), "." in text or len(text) > 13)
    try:
        moment = datetime.fromisoformat(text)
        readings = [moment] if moment.tzinfo else [moment.replace(tzinfo=UTC), moment]
        instants = tuple(reading.timestamp() for reading in readings)
    except (ValueError, OverflowError, OSError):
        return None
    return Stamp(text, instants, _digits(text) >= _FINE_DIGITS)


def _digits(text: str) -> int:
    return len(found[1]) if (found := _FRACTION.search(text)) else 0
