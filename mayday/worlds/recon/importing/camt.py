"""Reads ISO 20022 statements (CAMT.053), reports (.052) and notifications (.054)."""

import io
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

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

MAX_DEPTH = 40
_STATUS = {"BOOK": "", "PDNG": "pending", "FUTR": "pending"}
_BLOCKS = {"CAMT.052": "Rpt", "CAMT.053": "Stmt", "CAMT.054": "Ntfctn"}


def read_camt(raw: bytes, kind: str, currency: str) -> Reading:
    reader, block = _Reader(kind, currency), _BLOCKS[kind]
    above: list[Element] = []
    try:
        for event, element in iterparse(io.BytesIO(raw), ("start", "end"), forbid_dtd=True):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                above.append(element)
                if len(above) > MAX_DEPTH:
                    raise InputError(f"its XML is nested too deeply; the limit is {MAX_DEPTH}")
                continue
            above.pop()
            if element.tag == "Ntry" and above and above[-1].tag == block:
                reader.entry(above[-1], element)
                above[-1].remove(element)
            elif element.tag == block:
                reader.end(element)
                element.clear()
    except DefusedXmlException:
        raise InputError(
            "its XML declares entities or a DTD, which are refused as unsafe"
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"its XML is truncated or malformed: {error}") from None
    return reader.reading


def _text(element: Element, *paths: str) -> str:
    """The first of these paths that holds text."""
    for path in paths:
        found: Element | None = element
        for step in path.split("/"):  # far quicker than a path expression
            found = None if found is None else found.find(step)
        if found is not None and (text := tidy(found.text or "")):
            return text
    return ""


def _signed(element: Element, currency: str, usual: str = "") -> int:
    """The indicator of a reversal already says which way the money went."""
    amount = element.find("Amt")
    way = _text(element, "CdtDbtInd") or usual
    if amount is None or way not in ("CRDT", "DBIT"):
        raise InputError("its amount, or whether that is a credit or a debit, is missing")
    if amount.get("Ccy", currency) != currency:
        raise InputError(f"its amount is in {amount.get('Ccy')!r}, in an account in {currency}")
    value = exact(amount.text or "", currency)
    if value < 0 and not usual:
        raise InputError("its amount is negative, which CAMT does not allow")
    return -abs(value) if way == "DBIT" else value


class _Reader:
    def __init__(self, kind: str, currency: str) -> None:
        self.reading = Reading(format=kind, unit="entry")
        self._currency, self._count, self._in_statement = currency, 0, 0
        self._statement: Statement | None = None
        self._day = ""

    def _begun(self, block: Element) -> Statement:
        if self._statement is None:
            first = next(block.iter("Amt"), None)
            stated = _text(block, "Acct/Ccy") or (None if first is None else first.get("Ccy"))
            account = _text(block, "Acct/Id/IBAN", "Acct/Id/Othr/Id")
            self._statement = Statement(
                account=account, currency=currency_of(stated, self._currency)
            )
            days = (_text(balance, "Dt/Dt", "Dt/DtTm") for balance in block.findall("Bal"))
            self._day, self._in_statement = max(days, default="") or _text(block, "CreDtTm"), 0
        return self._statement

    def entry(self, block: Element, entry: Element) -> None:
        statement = self._begun(block)
        self._count += 1
        self._in_statement += 1
        with at(f"entry {self._count}"):
            status = _text(entry, "Sts", "Sts/Cd", "Sts/Prtry") or "BOOK"
            if status == "INFO":
                self.reading.skipped.append((self._count, "for information only"))
                return
            if status not in _STATUS:
                raise InputError(f"the status {status[:40]!r} is unknown")
            day = _text(entry, "BookgDt/Dt", "BookgDt/DtTm", "ValDt/Dt", "ValDt/DtTm")
            note = "entries with no date of their own take that of the statement"
            if not day and note not in self.reading.notes:
                self.reading.notes.append(note)
            line = Line(
                place=self._count,
                date=stamped(day or self._day),
                amount_minor=_signed(entry, statement.currency),
                status=_STATUS[status],
                key=_text(entry, "AcctSvcrRef", "NtryRef"),
            )
        _describe(line, entry)
        statement.lines.append(line)

    def end(self, block: Element) -> None:
        statement = self._begun(block)
        with at(f"statement {len(self.reading.statements) + 1}"):
            balances: dict[str, list[int]] = {}
            for balance in block.findall("Bal"):
                code = _text(balance, "Tp/CdOrPrtry/Cd")
                if code in ("OPBD", "PRCD", "CLBD", "ITBD"):
                    balances.setdefault(code, []).append(
                        _signed(balance, statement.currency, "CRDT")
                    )
            stated = _text(block, "TxsSummry/TtlNtries/NbOfNtries")
            if stated.isdecimal() and stated.lstrip("0") != str(self._in_statement).lstrip("0"):
                self.reading.notes.append(
                    f"a summary counts {stated[:20]} entries, not {self._in_statement}"
                )
        # The pages of one statement open and close on interim balances.
        interim = balances.get("ITBD", [])
        opening = balances.get("OPBD") or balances.get("PRCD")
        closing = balances.get("CLBD")
        if len(interim) + bool(opening) + bool(closing) == 2:
            opening, closing = opening or interim[:1], closing or interim[-1:]
        statement.opening = opening[0] if opening else None
        statement.closing = closing[-1] if closing else None
        self.reading.statements.append(statement)
        self._statement = None


def _describe(line: Line, entry: Element) -> None:
    """A batch is one line, and takes no name or reference from any one of its items."""
    details = list(entry.iter("TxDtls"))
    line.memo = _text(entry, "AddtlNtryInf")
    if len(details) != 1:
        line.reference = first_reference(
            _text(entry, "NtryDtls/Btch/PmtInfId", "NtryDtls/Btch/MsgId")
        )
        line.memo = line.memo or (f"Batch of {len(details)}" if details else "")
        return
    (item,) = details
    reversed_ = _text(entry, "RvslInd") in ("true", "1")
    other = "Dbtr" if (line.amount_minor > 0) != reversed_ else "Cdtr"
    line.counterparty = _text(item, f"RltdPties/{other}/Nm", f"RltdPties/{other}/Pty/Nm")
    paths = (
        "RmtInf/Strd/CdtrRefInf/Ref",
        "RmtInf/Strd/RfrdDocInf/Nb",
        "Refs/EndToEndId",
        "Refs/ChqNb",
    )
    line.reference = first_reference(*(_text(item, path) for path in paths))
    told = tidy(" ".join(text.text or "" for text in item.iter("Ustrd")))
    line.memo = told or _text(item, "AddtlTxInf") or line.memo
