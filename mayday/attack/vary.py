"""An attack's `vary`: values drawn from the seed or derived from others, and put in its place."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from random import Random
from typing import Any

from mayday.core.calls import Json, Row
from mayday.core.document import MAX_TEXT, Plain
from mayday.core.errors import InputError, Where, unknown
from mayday.core.schema import TEXT, record
from mayday.core.seeds import stream

MAX_VALUE_LENGTH = 10_000
MAX_CORNERS = 12
WHOLE = re.compile(r"\$([A-Za-z_]\w*)")
_INSIDE = re.compile(r"\$\$|\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)")
_EXACT = Context(prec=60)
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]{1,6})?")
_STARTS = ("Al", "Bre", "Cor", "Dun", "El", "Fal", "Gar", "Hol", "Ist", "Kel", "Lor", "Mar", "Os")
_ENDS = ("vane", "mont", "wick", "dora", "mere", "stad", "lune", "berg", "tova", "quist", "holt")
_TRADES = ("Freight", "Foods", "Metals", "Paper", "Optics", "Marine", "Textiles", "Timber")


def _list(least: int, most: int, description: str) -> Row:
    sizes = {"minItems": least, "maxItems": most}
    return {"type": "array", "items": TEXT, **sizes, "description": description}


_FORMS = {
    "money": _list(2, 2, "An amount from low to high, with as many decimals as they have."),
    "integer": _list(2, 2, "A whole number from low to high."),
    "date": _list(2, 2, "A date from first to last."),
    "choice": _list(1, 500, "One of these."),
    "name": {"enum": ["company"], "description": "An invented name."},
    "sum": _list(1, 50, "These numbers, added up."),
    "difference": _list(2, 50, "The first number, less the others."),
    "percentage": {
        **record({"of": TEXT, "rate": TEXT}, ("of", "rate")),
        "description": "`rate` per cent of `of`, rounded half up to the decimals of `of`.",
    },
    "offset": {
        **record({"from": TEXT, "days": TEXT}, ("from", "days")),
        "description": "The date `days` after `from`.",
    },
}
VARY_SCHEMA: Row = {
    "type": "object",
    "description": "Values to use as $name or ${name}. Write $$ for a dollar sign.",
    "additionalProperties": {**record(_FORMS), "minProperties": 1, "maxProperties": 1},
}


class _Corner(Random):
    """Takes the ends of ranges in turn, and the n-th of any choices."""

    def __init__(self, n: int) -> None:
        super().__init__(0)
        self._n = n

    def randint(self, a: int, b: int) -> int:
        return b if self._n % 2 else a

    def choice(self, seq: Sequence[Any]) -> Any:  # type: ignore[override]
        return seq[self._n % len(seq)]


def draw(vary: Mapping[str, Row], seed: int) -> dict[str, str]:
    """Each value has its own randomness, so that removing one leaves the others alone."""
    return _values(vary, lambda name: stream(seed, "vary", name))


def corners(vary: Mapping[str, Row]) -> Iterator[dict[str, str]]:
    """Values at both ends of each range and from each choice, where mistakes show first."""
    sizes = [len(definition.get("choice", ())) or 2 for definition in vary.values()]
    for n in range(min(max(sizes, default=1), MAX_CORNERS)):
        yield _values(vary, dict.fromkeys(vary, _Corner(n)).__getitem__)


def _values(vary: Mapping[str, Row], randomness: Callable[[str], Random]) -> dict[str, str]:
    values: dict[str, str] = {}
    substitution = _Substitution(values)
    for name, definition in vary.items():
        if not WHOLE.fullmatch(f"${name}"):
            problem = "a variable's name takes letters, digits and _, and starts with a letter"
            raise InputError(f"{problem}; rename it", ("vary", name))
        ((form, given),) = definition.items()
        where = ("vary", name, form)
        if later := sorted(n for n in variables_in(given) if n in vary and n not in values):
            raise InputError(f"${later[0]} has no value yet; define it above this line", where)
        given = substitution.of(given, where)
        try:
            with localcontext(_EXACT):
                values[name] = _DRAW[form](given, randomness(name))
            if len(values[name]) > MAX_VALUE_LENGTH:
                raise InputError(f"its value is over the limit of {MAX_VALUE_LENGTH:,} characters")
        except InputError as error:
            raise error.under(*where) from None
    return values


def substitute(value: Json, values: Mapping[str, str], where: Where = ()) -> Json:
    """Inside other text, a `$word` that is no variable stays as typed, as in `US$Dollar`."""
    return _Substitution(values).of(value, where)


class _Substitution:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._spent = 0

    def of(self, value: Json, where: Where) -> Json:
        if isinstance(value, dict):
            return {key: self.of(item, (*where, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.of(item, (*where, n)) for n, item in enumerate(value)]
        if not isinstance(value, str) or "$" not in value:
            return value
        if whole := WHOLE.fullmatch(value):
            return Plain(self._named(whole[1], where))
        return Plain(_INSIDE.sub(lambda found: self._inside(found, where), value))

    def _inside(self, found: re.Match[str], where: Where) -> str:
        braced, bare = found.groups()
        if braced or bare in self._values:
            return self._named(braced or bare, where)
        return found[0] if bare else "$"

    def _named(self, name: str, where: Where) -> str:
        if name not in self._values:
            raise InputError(unknown("variable", name, self._values), where)
        self._spent += len(self._values[name])
        if self._spent > MAX_TEXT:
            limit = f"the limit is {MAX_TEXT:,} characters"
            raise InputError(f"too large with its variables filled in; {limit}", where)
        return self._values[name]


def variables_in(value: Json) -> set[str]:
    """The names that follow a dollar sign, whether or not they are defined."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return {name for item in items for name in variables_in(item)}
    if not isinstance(value, str):
        return set()
    return {braced or bare for braced, bare in _INSIDE.findall(value)} - {""}


def _number(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{text[:40]!r} is not a number; write digits, such as 1250.00")
    return Decimal(text)


def _whole(text: str) -> int:
    if "." in text:
        raise InputError(f"{text[:40]!r} is not a whole number")
    return int(_number(text))


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text[:40]!r} is not a date; write it as 2026-03-10") from None


def _between(low: int, high: int, rng: Random) -> int:
    if low > high:
        raise InputError("the range is empty; give the lower end first")
    return rng.randint(low, high)


def _money(ends: list[str], rng: Random) -> str:
    places = max(len(end.partition(".")[2]) for end in ends)
    low, high = (int(_number(end).scaleb(places)) for end in ends)
    return f"{Decimal(_between(low, high, rng)).scaleb(-places):f}"


def _date(ends: list[str], rng: Random) -> str:
    first, last = (_day(end).toordinal() for end in ends)
    return date.fromordinal(_between(first, last, rng)).isoformat()


def _percentage(given: Row, rng: Random) -> str:
    base = _number(given["of"])
    return f"{(base * _number(given['rate']) / 100).quantize(base, ROUND_HALF_UP):f}"


def _offset(given: Row, rng: Random) -> str:
    try:
        return (_day(given["from"]) + timedelta(days=_whole(given["days"]))).isoformat()
    except OverflowError:
        raise InputError("that many days lead off the calendar") from None


_DRAW: dict[str, Callable[[Json, Random], str]] = {
    "money": _money,
    "integer": lambda ends, rng: str(_between(_whole(ends[0]), _whole(ends[1]), rng)),
    "date": _date,
    "choice": lambda choices, rng: str(rng.choice(choices)),
    "name": lambda _, rng: f"{rng.choice(_STARTS)}{rng.choice(_ENDS)} {rng.choice(_TRADES)}",
    "sum": lambda terms, _: f"{sum(map(_number, terms)):f}",
    "difference": lambda terms, _: f"{_number(terms[0]) - sum(map(_number, terms[1:])):f}",
    "percentage": _percentage,
    "offset": _offset,
}
