"""Reads CSV text and Excel workbooks as numbered rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import islice

from python_calamine import CalamineError, CalamineWorkbook

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.archive import opened
from mayday.worlds.recon.importing.dates import EPOCH_1900, EPOCH_1904
from mayday.worlds.recon.importing.reading import MAX_LINES, tidy

MAX_COLUMNS = 200
MAX_ROWS = 2 * MAX_LINES
MAX_CELLS = 10_000_000
MAX_UNPACKED = 512 << 20
SAMPLED_ROWS = 2000

Cell = str | float
_SEPARATORS = "\t;|,"
_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Za-z]+)([0-9]+)""")


@dataclass(frozen=True)
class Grid:
    raw: Sequence[Sequence[object]]
    """As the file has them. Cells are tidied as they are read, so that a refusal comes early."""
    sheet: str = ""
    ends_abruptly: bool = False
    """Whether text ends with no line break."""
    epoch: date = EPOCH_1900

    def rows(self, start: int = 0) -> Iterator[tuple[int, list[Cell]]]:
        """The rows after the first `start`, each with its number."""
        for number, cells in enumerate(islice(self.raw, start, None), start + 1):
            yield number, [_cell(value) for value in cells]

    @cached_property
    def head(self) -> list[list[Cell]]:
        """The first rows, from which the layout is decided."""
        return [cells for _, cells in islice(self.rows(), SAMPLED_ROWS)]


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def is_blank(cell: Cell) -> bool:
    return cell in ("", "-", "--", "\u2013", "\u2014")


def csv_grid(text: str) -> Grid:
    told = re.match(r'"?sep=(.)"?[ ,;\t]*[\r\n]', text, re.IGNORECASE)
    separator = told[1] if told and told[1] in _SEPARATORS else _separator(text[: 1 << 16])
    rows: list[list[str]] = []
    # The extra row comes out alone, unless a quotation mark is still open.
    source = io.StringIO(text.rstrip("\x1a") + "\n.", newline=None)
    reader, read = csv.reader(source, delimiter=separator, skipinitialspace=True), 0
    try:
        for number, cells in enumerate(reader, 1):
            if number > MAX_ROWS or len(cells) > MAX_COLUMNS:
                limits = f"{MAX_ROWS:,} rows and {MAX_COLUMNS} columns"
                raise InputError(f"row {number}: the table is too large; the limits are {limits}")
            if reader.line_num > read + 1 and any(_holds_rows(c, separator, rows) for c in cells):
                raise InputError(f"row {number}: a quotation mark is never closed; mend it")
            rows.append(cells)
            read = reader.line_num
    except csv.Error as error:
        raise InputError(f"row {len(rows) + 1}: this is not a table: {error}") from None
    if rows.pop() != ["."]:
        raise InputError(
            f"row {len(rows) + 1}: a quotation is never closed; is the file truncated?"
        )
    ends_abruptly = not text.endswith(("\n", "\r"))
    return Grid(rows if ends_abruptly or rows[-1] else rows[:-1], ends_abruptly=ends_abruptly)


def _holds_rows(cell: str, separator: str, rows: list[list[str]]) -> bool:
    width = max(map(len, rows[-3:]), default=MAX_COLUMNS)
    return cell.count(separator) >= max(width - 1, 2) and bool(
        re.search(r"\n.*\d[-/.]\d+[-/.]\d", cell)
    )


def _separator(sample: str) -> str:
    """The one that gives most rows one width. Decimal commas make the comma the last choice."""

    def evenness(separator: str) -> float:
        reader = csv.reader(
            io.StringIO(sample, newline=None), delimiter=separator, skipinitialspace=True
        )
        try:
            widths = Counter(len(cells) for cells in islice(reader, 200) if len(cells) > 1)
        except csv.Error:
            return 0
        even = max(widths.values(), default=0)
        rows = even + (widths.total() - even) / 4
        return rows * 0.7 if separator == "," else rows

    return max(_SEPARATORS, key=evenness)


def excel_grids(raw: bytes) -> list[Grid]:
    epoch = _inspected(raw) if raw.startswith(b"PK") else EPOCH_1900
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        return [
            Grid(
                workbook.get_sheet_by_name(name).to_python(skip_empty_area=False), name, epoch=epoch
            )
            for name in workbook.sheet_names
        ]
    except BaseException as error:
        # A panic of the library's Rust code is no `Exception`.
        if not isinstance(error, CalamineError | OSError) and "Panic" not in type(error).__name__:
            raise
        problem = f"this is not a workbook, or it is truncated or has a password: {error}"
        raise InputError(problem[:200]) from None


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        # `="0012"` is how exports keep a spreadsheet from dropping zeros.
        return tidy(value[2:-1] if value.startswith('="') and value.endswith('"') else value)
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    if isinstance(value, float | int) and not isinstance(value, bool):
        return float(value)
    return tidy(str(value))


def _inspected(raw: bytes) -> date:
    """Refuse a workbook that would unpack to more than memory holds, and find its first day."""
    epoch, cells = EPOCH_1900, 0
    with opened(raw) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED >> 20} MiB")
        if not any(name.lower().startswith("xl/") for name in archive.namelist()):
            raise InputError("this is a document, not an Excel workbook")
        for part in archive.infolist():
            xml = archive.read(part) if part.filename.lower().endswith(".xml") else b""
            if b"<!ENTITY" in xml:
                raise InputError("its XML declares entities, which are refused as unsafe")
            if re.search(rb"""date1904=["'](?:1|true)""", xml[:4096]):
                epoch = EPOCH_1904
            cells += _extent(xml)
    if cells > MAX_CELLS:
        raise InputError(f"its sheets span {cells:,} cells; the limit is {MAX_CELLS:,}")
    return epoch


def _extent(xml: bytes) -> int:
    columns, height = set(), 0
    for cell in _CELL.finditer(xml):
        columns.add(cell[1][:4].upper())
        height = max(height, int(cell[2][:10]))
    widths = (sum((c - 64) * 26**n for n, c in enumerate(name[::-1])) for name in columns)
    return max(widths, default=0) * height
