"""Reads BAI2 cash management files, and checks their control totals."""

import re
from collections.abc import Iterator

from mayday.core.errors import InputError
from mayday.core.money import MAX_MINOR, decimals
from mayday.worlds.recon.importing.dates import stamped
from mayday.worlds.recon.importing.reading import (
    Line,
    Reading,
    Statement,
    at,
    first_reference,
    tidy,
)

_CODES = "(?:01|02|03|16|49|88|98|99),"
_BREAK = re.compile(rf"(?:(?<=/)[ \t]+|[\r\n][ \t]*)(?={_CODES})")
_MAY_FOLLOW = {"": "01", "01": "02 99", "02": "03 98", "03": "16 49", "16": "16 49"}
_MAY_FOLLOW |= {"49": "03 98", "98": "02 99", "99": "01"}
_NO_MONEY = 890


def read_bai2(text: str, currency: str) -> Reading:
    reading = Reading(format="BAI2", unit="record")
    totals = {"49": 0, "98": 0, "99": 0}
    last, day, usual = "", "", ""
    for number, code, fields in _records(text):
        with at(f"record {number}"):
            if code not in _MAY_FOLLOW[last]:
                raise InputError(f"a record {code} cannot follow a {last}; some are missing")
            last, added = code, 0
            if code == "02":
                _, _, status, day, _, usual = (next(fields, "").strip() for _ in range(6))
                if status not in ("1", ""):
                    raise InputError("this group is a deletion, a correction or a test")
            elif code == "03":
                statement, added = _account(fields, usual or currency or "USD")
                reading.statements.append(statement)
            elif code == "16":
                added = _detail(number, fields, day, reading)
            elif code in totals:
                stated = _number(next(fields, ""))
                if stated != totals[code]:
                    raise InputError(
                        f"unbalanced: the control total is {stated}, and the records add up to "
                        f"{totals[code]}"
                    )
                totals[code] = 0
            totals = {level: total + added for level, total in totals.items()}
    if last != "99":
        raise InputError("the file is truncated: its closing record (99) is missing")
    for statement in reading.statements:
        statement.proof = "the control totals agree"
    return reading


def _records(text: str) -> Iterator[tuple[int, str, Iterator[str]]]:
    """With continuations joined on. Some banks put several records in a line."""
    joined: list[tuple[int, str, list[str]]] = []
    for number, record in enumerate(_BREAK.split(text.strip().rstrip("\x1a")), 1):
        code, rest = record[:2], record[3:].rstrip().removesuffix("/")
        if code == "88":
            joined[-1][2].append(rest)
        else:
            joined.append((number, code, [rest]))
    for number, code, parts in joined:
        yield number, code, iter(",".join(parts).split(","))


def _number(field: str) -> int:
    if not re.fullmatch(r"([+-]?[0-9]{1,30})?", field.strip()):
        raise InputError(f"{field[:40]!r} is not a number")
    return int(field.strip() or 0)


def _skip_availability(fields: Iterator[str]) -> None:
    kind = next(fields, "").strip().upper()
    more = 2 * _number(next(fields, "")) if kind == "D" else {"S": 3, "V": 2}.get(kind, 0)
    for _ in range(min(more, 1000)):
        next(fields, "")


def _account(fields: Iterator[str], usual: str) -> tuple[Statement, int]:
    account, currency = tidy(next(fields, "")), (next(fields, "").strip() or usual).upper()
    decimals(currency)
    stated, total = {}, 0
    for code in filter(str.strip, fields):  # banks pad a record with empty fields
        amount, _ = next(fields, ""), next(fields, "")
        _skip_availability(fields)
        total += _number(amount)
        if amount.strip():
            stated[code.strip()] = _number(amount)
    opening, closing = stated.get("010"), stated.get("015")
    return Statement(account=account, currency=currency, opening=opening, closing=closing), total


def _detail(number: int, fields: Iterator[str], day: str, reading: Reading) -> int:
    code, amount = _number(next(fields, "")), _number(next(fields, ""))
    _skip_availability(fields)
    if code == _NO_MONEY:
        reading.skipped.append((number, "for information only"))
        return amount
    inward = 100 <= code < 400 or 920 <= code < 960
    if not (inward or 400 <= code < 700 or 960 <= code < 1000):
        raise InputError(f"the type code {code} is neither a credit nor a debit")
    if not 0 <= amount <= MAX_MINOR:
        raise InputError(f"the amount {amount} is negative or over the limit")
    key, reference = tidy(next(fields, "")), first_reference(next(fields, ""))
    memo = tidy(", ".join(fields)).strip(", ")
    line = Line(
        place=number,
        date=stamped(f"{19 if day[:2] >= '70' else 20}{day}"),
        amount_minor=amount if inward else -amount,
        counterparty=memo,
        reference=reference,
        memo=memo,
        key=key,
    )
    reading.statements[-1].lines.append(line)
    return amount
