"""Reads SWIFT MT940 statements."""

import logging
import re
from collections.abc import Iterator
from typing import Any

import mt940

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import exact
from mayday.worlds.recon.importing.dates import stamped
from mayday.worlds.recon.importing.reading import (
    Line,
    Reading,
    Statement,
    at,
    first_reference,
    tidy,
)

_TAG = re.compile(r":(\d\d)[A-Z]?:")
_BALANCE = re.compile(r":6[02][FM]?:([CD])\d{6}([A-Z]{3})([\d,.]+)\s*$", re.IGNORECASE)
_CODES = "EREF|NAME|REMI|BENM|ORDP|ISDT|CSID|MARF|PREF|IBAN|BIC|ADDR|ID|TRTP|CNTP|RTRN|PURP"
_SUBFIELD = re.compile(rf"/({_CODES})/(.*?)(?=/(?:{_CODES})/|$)")
_AT_ONCE = 200

logging.getLogger("mt940").addHandler(logging.NullHandler())


def read_mt940(text: str) -> Reading:
    reading = Reading(format="MT940", unit="line")
    account, statement, unclosed = "", None, True
    entries: list[tuple[int, str]] = []
    for number, tag, field in _fields(text):
        if tag == "25":
            account = tidy(field[4:].partition("\n")[0])
        elif tag == "86" and entries:
            entries[-1] = entries[-1][0], f"{entries[-1][1]}\n{field}"
        elif tag == "61" and statement:
            entries.append((number, field))
        elif tag == "60" and not statement:
            currency, opening = _balance(number, field)
            statement = Statement(account=account, currency=currency, opening=opening)
        elif tag == "62" and statement:
            currency, statement.closing = _balance(number, field)
            if currency != statement.currency:
                raise InputError(f"line {number}: it closes in another currency than it opens in")
            for start in range(0, len(entries), _AT_ONCE):
                statement.lines += _lines(entries[start : start + _AT_ONCE], currency)
            reading.statements.append(statement)
            statement, entries = None, []
        elif tag in ("60", "61", "62"):
            lacks = "closing balance (:62F:)" if statement else "opening balance (:60F:)"
            raise InputError(f"line {number}: a statement is truncated: it has no {lacks}")
        unclosed = tag in ("20", "25", "28") or statement is not None
    if unclosed:
        raise InputError("the file is truncated: its last statement has no closing balance (:62F:)")
    return reading


def _fields(text: str) -> Iterator[tuple[int, str, str]]:
    """Each field's first line, its tag and its text. SWIFT's envelope is left out."""
    start, tag = 0, ""
    held: list[str] = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n|@@(?=:)", text), 1):
        line = line.rpartition("{4:")[2].strip("\x01\x03")
        if found := _TAG.match(line):
            if tag:
                yield start, tag, "\n".join(held)
            start, tag, held = number, found[1], [line]
        elif line.strip() not in ("", "-") and not line.startswith("-}"):
            held.append(line)
    yield start, tag, "\n".join(held)


def _balance(number: int, field: str) -> tuple[str, int]:
    with at(f"line {number}"):
        if not (found := _BALANCE.match(field.partition("\n")[0])):
            raise InputError(f"{field[:40]!r} is not a balance; is the file truncated?")
        value = exact(found[3], found[2].upper())
    return found[2].upper(), -value if found[1].upper() == "D" else value


def _lines(entries: list[tuple[int, str]], currency: str) -> list[Line]:
    """The library's defaults would give a reversed credit the wrong sign."""
    parsed = mt940.models.Transactions(options=mt940.Options.all())
    try:
        parsed.parse("\n".join([":20:", f":60F:C000101{currency}0,", *(e[1] for e in entries)]))
        found = [transaction.data for transaction in parsed]
    except Exception:  # it raises many kinds, and names no line
        found = []
    if len(found) == len(entries):
        return [_line(n, data, currency) for (n, _), data in zip(entries, found, strict=True)]
    if len(entries) == 1:
        raise InputError(f"line {entries[0][0]}: {entries[0][1][:50]!r} is not a statement line")
    return [line for entry in entries for line in _lines([entry], currency)]


def _line(number: int, data: dict[str, Any], currency: str) -> Line:
    details = data.get("transaction_details") or ""
    coded = {code: v.strip("/") for code, v in _SUBFIELD.findall(details.replace("\n", ""))}
    own = data.get("customer_reference") or ""
    party = (
        data.get("applicant_name")
        or coded.get("NAME")
        or "".join(coded.get("CNTP", "").split("/")[2:3])
    )
    memo = data.get("purpose") or coded.get("REMI") or details or data.get("posting_text") or ""
    with at(f"line {number}"):
        return Line(
            place=number,
            date=stamped((data.get("entry_date") or data["date"]).isoformat()),
            amount_minor=exact(f"{data['amount'].amount:f}", currency),
            counterparty=tidy(party or ("" if coded else details)),
            reference=first_reference(
                data.get("end_to_end_reference"),
                coded.get("EREF"),
                "" if own.rstrip("+") in ("EREF", "KREF", "MARF", "PREF") else own,
            ),
            memo=tidy(memo),
            key=first_reference(data.get("bank_reference")),
        )
