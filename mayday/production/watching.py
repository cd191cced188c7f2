"""Counts, in logs of decisions, the notes of conditions that only watch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import DecodeError, Struct, json

from mayday.core.errors import InputError

_CALL_EVENTS = ("answered", "observed")


class Fired(Struct, frozen=True):
    tool: str
    note: str
    fired: int
    calls: int
    """Of that tool."""


class Tally(Struct, frozen=True):
    notes: list[Fired]
    """The most frequent first."""
    calls: int
    skipped: int
    """Lines that are no record of a log, such as one that a crash cut short."""


class _Note(Struct, frozen=True):
    by: str
    action: str
    text: str


class _Record(Struct):
    event: str
    tool: str = ""
    notes: tuple[_Note, ...] = ()


def tally(logs: Sequence[Path]) -> Tally:
    calls: Counter[str] = Counter()
    fired: Counter[tuple[str, str]] = Counter()
    skipped = 0
    for record in (record for log in logs for record in _records(log)):
        if record is None:
            skipped += 1
        elif record.event in _CALL_EVENTS:
            calls[record.tool] += 1
            # A rule may be asked twice about one call.
            own = (n.text for n in record.notes if (n.by, n.action) == ("require", "watched"))
            fired.update((record.tool, text) for text in dict.fromkeys(own))
    notes = [Fired(tool, text, times, calls[tool]) for (tool, text), times in fired.most_common()]
    return Tally(notes, calls.total(), skipped)


def _records(log: Path) -> Iterator[_Record | None]:
    lines = sound = 0
    try:
        with log.open("rb") as file:
            for line in filter(bytes.strip, file):
                record = _decoded(line.removeprefix(b"\xef\xbb\xbf"))
                lines, sound = lines + 1, sound + (record is not None)
                yield record
    except OSError as error:
        raise InputError(f"{log}: the log cannot be read: {error.strerror}") from None
    if lines and not sound:
        raise InputError(f"{log}: this is no log of `protect` or `proxy`, which has JSON lines")


def _decoded(line: bytes) -> _Record | None:
    try:
        return json.decode(line, type=_Record)
    except (DecodeError, UnicodeDecodeError, RecursionError):
        return None
