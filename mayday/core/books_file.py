"""A user's own books, as an attack refers to them: by path and content hash."""

import os
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from mayday.core.calls import Row
from mayday.core.errors import InputError

MAX_BYTES = 1 << 30

Part = Literal["training", "gate", "sealed"]
"""A world divides the books into these. No row of one part may show in a run on another."""


class BooksFile(Struct, frozen=True, forbid_unknown_fields=True):
    """The books that this attack is laid over. `--books` takes their place."""

    path: str
    sha256: str
    part: Part = "training"

    @classmethod
    def at(cls, path: Path) -> Self:
        where = os.path.abspath(path)
        try:
            return cls(where, _current(where)[0])
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None

    @classmethod
    def of(cls, attack: Row) -> Self | None:
        return convert(attack["books"], cls) if attack.get("books") else None

    def content(self) -> bytes:
        """Raises `InputError` if the file is gone, or is not what it was."""
        advice = "put the file back, or run the attack with --books FILE"
        try:
            found, content = _current(self.path)
        except (OSError, ValueError):
            raise InputError(f"the books {self.path} are gone or unreadable; {advice}") from None
        if found != self.sha256:
            raise InputError(
                f"the books {self.path} have changed: their hash was {self.sha256[:12]} and is "
                f"now {found[:12]}; {advice}"
            )
        return content


def laid_over(attack: Row, books: BooksFile | None) -> Row:
    """With no books given, an attack keeps those that it names."""
    return {**attack, "books": to_builtins(books)} if books else attack


def as_written(attack: Row, folder: Path) -> Row:
    """For a file in this folder: its books by their path from there, as in any other checkout."""
    if not (books := BooksFile.of(attack)):
        return attack
    place = Path(books.path)
    try:
        path = os.path.relpath(place.parent.resolve() / place.name, folder.resolve())
    except ValueError:  # on another drive
        return attack
    return laid_over(attack, replace(books, path=path.replace(os.sep, "/")))


def as_read(attack: Row, folder: Path) -> Row:
    """From a file in this folder: its books by their whole path, wherever their hash is found."""
    if not (books := BooksFile.of(attack)):
        return attack
    places = [os.path.abspath(place) for place in _places(Path(books.path), folder.resolve())]
    there = [place for place in places if os.path.isfile(place)]
    found = next((place for place in there if _has_hash(place, books.sha256)), None)
    named = next((place for place in places[:2] if place in there), places[0])
    return laid_over(attack, replace(books, path=found or named))


def _places(path: Path, folder: Path) -> Iterator[Path]:
    yield folder / path
    yield path
    if path.is_absolute():  # perhaps in another checkout, so its end is sought above the file
        for start in range(1, len(path.parts)):
            yield from (above.joinpath(*path.parts[start:]) for above in (folder, *folder.parents))


def _has_hash(path: str, wanted: str) -> bool:
    try:
        return _current(path)[0] == wanted
    except (OSError, InputError):
        return False


def confirm_books(attack: Row) -> None:
    if books := BooksFile.of(attack):
        books.content()


def _current(path: str) -> tuple[str, bytes]:
    stat = os.stat(path)
    return _hashed(path, stat.st_size, (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino))


@lru_cache(maxsize=4)
def _hashed(path: str, size: int, version: tuple[int, ...]) -> tuple[str, bytes]:
    """Once a process for each version of a file, so that a run does not pay for its size."""
    if not os.path.isfile(path):
        raise InputError(f"{path}: this is not a regular file")
    if size > MAX_BYTES:
        raise InputError(f"{path}: the file is too large; the limit is {MAX_BYTES >> 20} MiB")
    content = Path(path).read_bytes()
    return sha256(content).hexdigest(), content
