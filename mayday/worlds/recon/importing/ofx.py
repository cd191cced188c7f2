"""Reads OFX and QFX statements, in SGML or XML."""

import html
import re

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import exact
from mayday.worlds.recon.importing.dates import stamped
from mayday.worlds.recon.importing.reading import (
    Line,
    Reading,
    Statement,
    at,
    currency_of,
    first_reference,
    tidy,
)

_TAG = re.compile(
    r"<(/?)([\w.]+) ?/?>(?:\s*<!\[CDATA\[(.{0,5000}?)\]\]>|((?:[^<]|<(?![\w/!]))*))", re.DOTALL
)
_STATEMENTS = ("STMTRS", "CCSTMTRS", "INVSTMTRS")
_LINES = ("STMTTRN", "STMTTRNP")
_OUT = ("DEBIT", "POS", "CHECK", "FEE", "SRVCHG", "DIRECTDEBIT", "CASH")
_IN = ("CREDIT", "DEP", "DIRECTDEP")


def read_ofx(text: str, currency: str) -> Reading:
    if not re.search(r"</OFX\s*>", text[-4096:], re.IGNORECASE):
        raise InputError("the file is truncated: it does not end with </OFX>")
    reading = Reading(format="OFX", unit="transaction")
    head: dict[str, str] | None = None
    fields: dict[str, str] | None = None
    held: list[dict[str, str]] = []
    count = 0
    for found in _TAG.finditer(re.sub(r"<!--.{0,5000}?-->", "", text, flags=re.DOTALL)):
        closes, tag = found[1], found[2].upper()
        if tag == "INVTRAN":
            raise InputError("this is an investment statement; export the cash account's")
        if tag in _STATEMENTS:
            if bool(closes) == (head is None):
                raise InputError("a statement in the file is truncated")
            if head is not None:
                reading.statements.append(_statement(head, held, count, currency))
                reading.notes += _follow_types(reading.statements[-1], held)
            head, fields, held, count = None if closes else {}, None, [], count + len(held)
        elif tag in _LINES:
            fields = None if closes else {"": tag}
            if fields and head is None:
                raise InputError("a transaction stands outside any statement")
            held += [fields] if fields else []
        elif not closes and head is not None:
            value = tidy(found[3] if found[3] is not None else html.unescape(found[4]))
            (head if fields is None else fields).setdefault(tag, value)
    if head is not None:
        raise InputError("a statement in the file is truncated")
    return reading


def _statement(
    head: dict[str, str], held: list[dict[str, str]], before: int, given: str
) -> Statement:
    """OFX gives a balance at the time of the download only, so there is none to prove."""
    currency = currency_of(head.get("CURDEF"), given)
    statement = Statement(account=head.get("ACCTID", ""), currency=currency)
    for place, fields in enumerate(held, before + 1):
        with at(f"transaction {place}"):
            if "CURRENCY" in fields and fields.get("CURSYM", currency) != currency:
                raise InputError(f"it is in {fields['CURSYM'][:9]!r}, in an account in {currency}")
            if "CORRECTFITID" in fields:
                raise InputError("it corrects an earlier transaction; download the statement again")
            memo = fields.get("MEMO", "")
            line = Line(
                place=place,
                date=stamped(fields.get("DTPOSTED") or fields.get("DTTRAN", "")),
                amount_minor=exact(fields.get("TRNAMT", ""), currency),
                counterparty=fields.get("NAME") or memo,
                reference=first_reference(fields.get("CHECKNUM"), fields.get("REFNUM")),
                memo=memo,
                status="pending" if fields[""] == "STMTTRNP" else "",
                key=fields.get("FITID", ""),
            )
        statement.lines.append(line)
    return statement


def _follow_types(statement: Statement, held: list[dict[str, str]]) -> list[str]:
    """Some cards write charges as positive amounts, against the format. The types show it."""
    types = [fields.get("TRNTYPE", "").upper() for fields in held]
    typed = list(zip(statement.lines, types, strict=True))
    outs = [line for line, kind in typed if kind in _OUT and line.amount_minor]
    if not outs or any(line.amount_minor < 0 for line in outs):
        return []
    ins = [line.amount_minor for line, kind in typed if kind in _IN and line.amount_minor]
    signed = any(line.amount_minor < 0 for line in statement.lines)
    if signed and (max(ins, default=0) > 0 or (not ins and len(outs) * 2 < len(typed))):
        return []
    for line in statement.lines if signed else outs:
        line.amount_minor = -line.amount_minor
    return ["positive debits are read as money out, as their types show"]
