"""Recognizes a file by its content, and hands it to its reader."""

import re
from pathlib import Path

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.bai import read_bai2
from mayday.worlds.recon.importing.camt import read_camt
from mayday.worlds.recon.importing.grid import Grid, csv_grid, excel_grids
from mayday.worlds.recon.importing.ofx import read_ofx
from mayday.worlds.recon.importing.reading import MAX_BYTES, MAX_LINES, Reading, Side, at
from mayday.worlds.recon.importing.settings import TableSettings
from mayday.worlds.recon.importing.swift import read_mt940
from mayday.worlds.recon.importing.table import read_table
from mayday.worlds.recon.importing.text import decoded

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_TYPES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"\x1f\x8b": "a compressed file",
    b"SQLite format": "a database",
    b"{\\rtf": "a document",
    b'{"': "JSON",
    b"!Type:": "QIF",
}
_ACCEPTED = {
    "bank": "export the statement as CAMT.053, MT940, OFX, BAI2, CSV or Excel",
    "ledger": "export it as CSV or Excel",
}
_HEAD = 1 << 14


def read_file(path: Path, side: Side, settings: TableSettings, currency: str) -> Reading:
    with at(str(path)):
        raw = _content(path, side)
        if raw.startswith(_WORKBOOKS):
            reading = read_table(excel_grids(raw), side, settings, currency)
        else:
            reading = _read_text(raw, side, settings, currency)
        count = sum(len(statement.lines) for statement in reading.statements)
        if count > MAX_LINES:
            raise InputError(f"it has {count:,} lines; the limit is {MAX_LINES:,}")
        if not reading.statements:
            raise InputError(f"this {reading.format} file holds no statement")
    reading.path = str(path)
    return reading


def read_grid(path: Path) -> Grid:
    """A plain table: a CSV file, or a workbook's first sheet."""
    raw = _content(path, "ledger")
    if raw.startswith(_WORKBOOKS):
        return next(iter(excel_grids(raw)), Grid([]))
    return csv_grid(decoded(raw, "", "")[0])


def _content(path: Path, side: Side) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is too large; the limit is {MAX_BYTES >> 20} MiB")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if not raw.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        raise InputError("the file is empty")
    for mark, kind in _OTHER_TYPES.items():
        if raw.startswith(mark):
            raise InputError(f"this is {kind}; {_ACCEPTED[side]}")
    return raw


def _format_of(head: str) -> str:
    start = head.lstrip("\ufeff \t\r\n")
    if start.startswith("<") or start.upper().startswith("OFXHEADER"):
        if "<!ENTITY" in head.upper():
            raise InputError("its XML declares entities, which are refused as unsafe")
        if re.search(r"<OFX\b|OFXHEADER", head, re.IGNORECASE):
            return "OFX"
        return "CAMT.053" if "BkToCstmrStmt" in head else "markup"
    if re.search(r"(?:^|[\r\n]|\{4:):20:", start) and re.search(r"[\r\n@]:25:", head):
        return "MT940"
    return "BAI2" if re.match(r"01,[^,\n]*,[^,\n]*,\d{6},", start) else "CSV"


def _read_text(raw: bytes, side: Side, settings: TableSettings, currency: str) -> Reading:
    option = f"--{side}-encoding"
    # The marks of each format are ASCII, in one byte or two.
    kind = _format_of(raw[:_HEAD].replace(b"\0", b"").decode("ascii", "ignore"))
    if kind == "markup":
        raise InputError(f"this is a web page, or XML that is no statement; {_ACCEPTED[side]}")
    if side == "ledger" and kind != "CSV":
        raise InputError(f"this is a bank statement ({kind}), not a ledger; pass it as --bank")
    if kind == "CAMT.053":
        return read_camt(raw.lstrip(), currency)
    if len(re.findall(rb"[\x01\x02\x04-\x08\x0e-\x19]", raw[:_HEAD])) > min(
        len(raw), _HEAD
    ) / 20 and (not raw.startswith((b"\xff\xfe", b"\xfe\xff"))):
        raise InputError(f"this is not text or a workbook; {_ACCEPTED[side]}")
    text, guess = decoded(raw, settings.encoding, option)
    if kind == "CSV":
        reading = read_table([csv_grid(text)], side, settings, currency)
    elif kind == "MT940":
        reading = read_mt940(text)
    else:
        reading = (read_ofx if kind == "OFX" else read_bai2)(text, currency)
    reading.notes += [guess] * bool(guess)
    return reading
