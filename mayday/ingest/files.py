"""Streams the records of a file: JSON values in a row, the items of a JSON array, or Parquet."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from mayday.core.calls import Json
from mayday.core.errors import InputError

MAX_RECORD_CHARACTERS = 64 * 2**20
_CHUNK = 2**18
_PARQUET_ROWS = 64
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(parse_constant=lambda name: None)
_EXPORT = "export the traces as JSON, JSON Lines or Parquet"


@dataclass(frozen=True)
class FileRecord:
    value: Json
    line: int
    """In a Parquet file, the row."""
    array: int = 0
    """Which of the file's top-level arrays holds it, counted from 1."""


def records(path: Path) -> Iterator[FileRecord]:
    """Raises `InputError`, with the line, where the file cannot be read."""
    try:
        if path.suffix.lower() == ".parquet":
            yield from _parquet(path)
            return
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from _Stream(file, path).records()
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; {_EXPORT}, in UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from None


def _parquet(path: Path) -> Iterator[FileRecord]:
    try:
        from pyarrow import ArrowException, parquet  # an extra
    except ImportError:
        raise InputError(f"{path}: Parquet needs `pip install 'mayday-recon[parquet]'`") from None
    try:
        with parquet.ParquetFile(path) as file:
            batches = file.iter_batches(_PARQUET_ROWS)
            for number, row in enumerate((r for batch in batches for r in batch.to_pylist()), 1):
                yield FileRecord(_DECODER.decode(json.dumps(row, default=str)), number)
    except (ArrowException, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None


class _Stream:
    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at, self._line = "", 0, 1

    def records(self) -> Iterator[FileRecord]:
        arrays = 0
        while first := self._next_character():
            if first == "[":
                arrays += 1
                yield from self._items(arrays)
            elif first == "{":
                yield self._record(0)
            else:
                raise self._refusal(f"this is not a JSON object or array; {_EXPORT}")

    def _items(self, array: int) -> Iterator[FileRecord]:
        self._at += 1
        while self._next_character() != "]":
            yield self._record(array)
            if (after := self._next_character()) == ",":
                self._at += 1
            elif after != "]":
                cause = "expected , or ]" if after else "the file ends inside an array"
                raise self._refusal(f"not valid JSON: {cause}")
        self._at += 1

    def _record(self, array: int) -> FileRecord:
        line = self._line
        try:
            value, end = self._decoded()
            if _SURROGATE.search(self._text, self._at, end):  # half an emoji cannot be stored
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except RecursionError:
            raise self._refusal("this record is nested too deeply") from None
        except ValueError:
            raise self._refusal("this record holds a number that is too long") from None
        self._move(end)
        return FileRecord(value, line, array)

    def _decoded(self) -> tuple[Json, int]:
        while True:  # ends, because the text grows to the end of the file or to the limit
            try:
                return _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                held = len(self._text) - self._at
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
                if is_cut and held >= MAX_RECORD_CHARACTERS:
                    raise self._refusal(
                        f"this record is too large; the limit is {MAX_RECORD_CHARACTERS:,} "
                        "characters, so export smaller batches, or one span to a line"
                    ) from None
                if is_cut and self._read(min(max(held, _CHUNK), MAX_RECORD_CHARACTERS - held)):
                    continue
                self._move(error.pos)
                is_open = error.msg.startswith("Unterminated") or not self._text[self._at :].strip()
                hint = "; is the file cut short?" if is_open else ""
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                raise self._refusal(f"not valid JSON: {cause}{hint}") from None

    def _next_character(self) -> str:
        """The next that is no space, or nothing at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read(_CHUNK):
                return self._text[self._at : self._at + 1]

    def _read(self, size: int) -> bool:
        if more := self._file.read(size):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self._path}:{self._line}: {cause}")
