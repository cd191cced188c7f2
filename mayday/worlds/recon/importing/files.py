"""Recognizes a file by its content, and hands it to its reader."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.archive import is_archive, members
from mayday.worlds.recon.importing.bai import read_bai2
from mayday.worlds.recon.importing.camt import read_camt
from mayday.worlds.recon.importing.grid import Grid, csv_grid, excel_grids
from mayday.worlds.recon.importing.ofx import read_ofx
from mayday.worlds.recon.importing.reading import (
    MAX_BYTES,
    MAX_LINES,
    NoStatement,
    Reading,
    Side,
    at,
    check_count,
)
from mayday.worlds.recon.importing.settings import Settings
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
    "bank": "export the statement as CAMT, MT940, OFX, BAI2, CSV or Excel",
    "ledger": "export it as CSV or Excel",
}
_CAMT = {
    "BkToCstmrStmt": "CAMT.053",
    "BkToCstmrAcctRpt": "CAMT.052",
    "BkToCstmrDbtCdtNtfctn": "CAMT.054",
}
_LINE_MARKS = {
    "CAMT": rb"</(?:\w+:)?Ntry>",
    "MT940": rb":61:\d{6}",
    "OFX": rb"<(?i:STMTTRNP?)>",
    "BAI2": rb"[\r\n/] ?16,\d{3},",
}
"""What each line of a format has once, so that too many can be refused before any is read."""
_HEAD = 1 << 14


def read_files(paths: Sequence[Path], side: Side, settings: Settings) -> list[Reading]:
    """A reading for each file, and for each statement in a zip."""
    readings = []
    for path in paths:
        with at(str(path)):
            raw = _content(path)
            if is_archive(raw):
                readings += _read_archive(raw, str(path), side, settings)
            else:
                readings.append(_read(raw, str(path), side, settings))
    return readings


def read_grid(path: Path) -> Grid:
    """A plain table: a CSV file, or a workbook's first sheet."""
    raw = _content(path)
    _check_type(raw, "ledger")
    if raw.startswith(_WORKBOOKS):
        return next(iter(excel_grids(raw)), Grid([]))
    return csv_grid(decoded(raw, "", "")[0])


def _content(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is too large; the limit is {MAX_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def _read_archive(raw: bytes, path: str, side: Side, settings: Settings) -> list[Reading]:
    """Covering letters and printed copies are passed over, but never a statement that fails."""
    readings, passed, count = [], {}, 0
    for name, content in members(raw):
        with at(name):
            if is_archive(content):
                raise InputError("a zip in a zip is not opened; unpack it, and pass its files")
            try:
                readings.append(_read(content, f"{path}/{name}", side, settings))
            except NoStatement as error:
                passed[name] = error
                continue
        count += sum(len(statement.lines) for statement in readings[-1].statements)
        check_count(count)
    endings = {PurePosixPath(reading.path).suffix.lower() for reading in readings}
    for name, problem in passed.items():
        if not readings or PurePosixPath(name).suffix.lower() in endings:
            raise InputError(f"{name}: {problem}")
        readings[0].notes.append(f"passed over {name}, which is no statement")
    if not readings:
        raise InputError("the zip is empty")
    return readings


def _read(raw: bytes, path: str, side: Side, settings: Settings) -> Reading:
    _check_type(raw, side)
    if raw.startswith(_WORKBOOKS):
        reading = read_table(excel_grids(raw), side, settings)
    else:
        reading = _read_text(raw, side, settings)
    check_count(sum(len(statement.lines) for statement in reading.statements))
    if not reading.statements:
        raise InputError(f"this {reading.format} file holds no statement")
    reading.path = path
    return reading


def _check_type(raw: bytes, side: Side) -> None:
    for mark, kind in _OTHER_TYPES.items():
        if raw.startswith(mark):
            raise NoStatement(f"this is {kind}; {_ACCEPTED[side]}")


def _format_of(head: str) -> str:
    start = head.lstrip()
    if start.startswith("<") or start.upper().startswith("OFXHEADER"):
        if "<!ENTITY" in head.upper():
            raise InputError("its XML declares entities, which are refused as unsafe")
        if re.search(r"<OFX\b|OFXHEADER", head, re.IGNORECASE):
            return "OFX"
        return next((kind for root, kind in _CAMT.items() if root in head), "markup")
    if re.search(r"(?:^|[\r\n]|\{4:):20:", start) and re.search(r"[\r\n@]:25:", head):
        return "MT940"
    return "BAI2" if re.match(r"01,[^,\n]*,[^,\n]*,\d{6},", start) else "CSV"


def _read_text(raw: bytes, side: Side, settings: Settings) -> Reading:
    # The marks of each format are ASCII, in one byte or two.
    kind = _format_of(raw[:_HEAD].replace(b"\0", b"").decode("ascii", "ignore"))
    if kind == "markup":
        raise NoStatement(f"this is a web page, or XML that is no statement; {_ACCEPTED[side]}")
    if side == "ledger" and kind != "CSV":
        raise InputError(f"this is a bank statement ({kind}), not a ledger; pass it as --bank")
    if kind != "CSV" and len(raw) > MAX_LINES:
        check_count(len(re.findall(_LINE_MARKS[kind.partition(".")[0]], raw.replace(b"\0", b""))))
    if kind in _CAMT.values():
        return read_camt(raw.lstrip(), kind, settings.currency)  # XML names its own encoding
    text, guess = decoded(raw, settings.of(side).encoding, f"--{side}-encoding")
    if not text.strip():
        raise NoStatement("the file is empty")
    if kind == "CSV":
        try:
            reading = read_table([csv_grid(text)], side, settings)
        except InputError as error:
            raise type(error)(f"{error} ({guess})" if guess else str(error)) from None
    elif kind == "MT940":
        reading = read_mt940(text)
    else:
        reading = (read_ofx if kind == "OFX" else read_bai2)(text, settings.currency)
    reading.notes += [guess] * bool(guess)
    return reading
