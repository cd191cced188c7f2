"""A recording on disk: JSON Lines, with a head, one line a step, and an end that holds its id."""

import codecs
import os
from pathlib import Path

from msgspec import DecodeError, Struct, ValidationError, convert, field, json
from msgspec.structs import replace

from mayday.core import document
from mayday.core.calls import Json, Row, Task
from mayday.core.errors import InputError
from mayday.core.trace import Ending, Step
from mayday.recording.records import RECORDING_FORMAT, STEP_KEYS, Recording, ToolNote, blank
from mayday.recording.values import MAX_DEPTH, too_deep

MAX_BYTES = 256 * 2**20
_MARK = "mayday_recording"
_END = ("ending", "unrecorded")
_MEND = "restore it from version control, or record it again"


class _Frame(Struct, kw_only=True):
    """The first line and the last."""

    task: Task
    seed: int
    tools: dict[str, ToolNote] = field(default_factory=dict)
    branch_of: str = ""
    ending: Ending
    unrecorded: tuple[str, ...] = ()


def reserve(path: Path) -> None:
    """Fail before any real tool runs, if the recording could not be kept afterwards."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and a recording is never overwritten; give another name")
    document.save(path, "")
    path.unlink()


def save(recording: Recording, path: Path) -> None:
    document.save(path, text_of(recording))


def text_of(recording: Recording) -> str:
    head = recording.stored()
    steps = head.pop("events")
    end = {key: head.pop(key) for key in _END if key in head}
    lines = [{_MARK: RECORDING_FORMAT, **head}, *steps, {**end, "id": recording.id}]
    return "".join(f"{json.encode(line).decode()}\n" for line in lines)


def is_recording(path: Path) -> bool:
    """By its first bytes alone."""
    try:
        with path.open("rb") as file:
            return _MARK.encode() in file.read(200).replace(b"\0", b"")
    except OSError:
        return False


def load(source: Recording | str | os.PathLike[str]) -> Recording:
    """The recording in a file. Raises `InputError`, with the line, if it is damaged."""
    if isinstance(source, Recording):
        return source
    path = Path(source)
    lines = [(n, text) for n, text in enumerate(_read(path).split(b"\n"), 1) if text.strip()]
    if not lines:
        raise _damaged(path, 1, "the file is empty")
    if _MARK.encode() not in lines[0][1]:
        raise InputError(f"{path}:1: this is not a recording; `mayday record` makes one")
    head = _row(path, *lines[0])
    number = head.pop(_MARK, None)
    if isinstance(number, int) and number > RECORDING_FORMAT:
        raise InputError(f"{path} was recorded by a newer MAYDAY; upgrade to use it")
    if number != RECORDING_FORMAT:
        raise _damaged(path, 1, "its format number is unknown")
    rows = [(n, _row(path, n, text)) for n, text in lines[1:]]
    if not rows or "ending" not in rows[-1][1]:
        raise _damaged(path, lines[-1][0], "it is cut short, and its last line is missing")
    last, end = rows.pop()
    steps = [_step(path, n, row) for n, row in rows]
    try:
        frame = convert({**head, **end}, _Frame)
    except ValidationError as error:
        raise _damaged(path, last if any(k in str(error) for k in _END) else 1, error) from None
    recording = blank(frame.task, frame.seed, frame.tools).with_steps(steps, frame.ending)
    recording = replace(recording, branch_of=frame.branch_of, unrecorded=frame.unrecorded)
    if recording.id != end.get("id"):
        raise _damaged(path, last, "a line was changed, moved or lost, so its id no longer fits")
    return recording


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a regular file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the file is too large; the limit is {MAX_BYTES >> 20} MiB")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace").encode()
    return raw.removeprefix(codecs.BOM_UTF8)


def _row(path: Path, number: int, text: bytes) -> Row:
    try:
        row: Json = json.decode(text)
    except UnicodeDecodeError:
        raise _damaged(path, number, "this line is not UTF-8 text") from None
    except (DecodeError, RecursionError) as error:
        raise _damaged(path, number, f"this line is not JSON ({error})") from None
    if not isinstance(row, dict):
        raise _damaged(path, number, "this line is not a JSON object")
    if too_deep(row, 2 * MAX_DEPTH):
        raise _damaged(path, number, f"it is nested too deeply; the limit is {MAX_DEPTH}")
    return row


def _step(path: Path, number: int, row: Row) -> Step:
    if odd := sorted({*row, "fault"} ^ {*STEP_KEYS}):
        cause = f"it has {odd[0][:80]!r}" if odd[0] in row else f"it lacks {odd[0]!r}"
        raise _damaged(path, number, f"this line is not a step ({cause})")
    try:
        return convert(row, Step)
    except ValidationError as error:
        raise _damaged(path, number, f"this line is not a step ({error})") from None


def _damaged(path: Path, line: int, cause: object) -> InputError:
    return InputError(f"{path}:{line}: the recording is damaged: {cause}; {_MEND}")
