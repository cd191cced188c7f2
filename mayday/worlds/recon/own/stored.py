"""The books file: JSON Lines, with a head, then the rows, then what runs draw from them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from msgspec import DecodeError, Struct, json, structs

from mayday.core.books_file import BooksFile, Part
from mayday.core.calls import Row
from mayday.core.errors import InputError

BOOKS_FORMAT = 1
_KIND = "mayday recon books"

T = TypeVar("T")


class Posting(Struct, frozen=True, array_like=True, gc=False):
    """A bank line or a ledger entry. Its id is a label that says where it stood in its file."""

    id: str
    account: str
    date: str
    amount_minor: int
    currency: str
    counterparty: str
    reference: str
    memo: str
    status: str

    def row(self) -> Row:
        return {**structs.asdict(self), "reconciled": False}


class Item(Struct, frozen=True, array_like=True, gc=False):
    """Lines to decide together, and the rows that bear on them. Each is a row's number."""

    subjects: list[int]
    match: list[int]
    """The entries that the subjects are due to be matched to, if any."""
    lines: list[int]
    entries: list[int]


class Shelf(Struct, frozen=True):
    """Where one part's items are. Those with a match come first."""

    start: int
    matchable: int
    items: int
    subjects: int


class _Origin(Struct):
    kind: str
    format: int


class Head(_Origin):
    policy: dict[str, int | str]
    lines: int
    entries: int
    parts: dict[Part, Shelf]


def text_of(
    policy: dict[str, int | str],
    lines: Sequence[Posting],
    entries: Sequence[Posting],
    parts: Mapping[Part, Sequence[Item]],
) -> str:
    shelves: dict[Part, Shelf] = {}
    items: list[Item] = []
    for part, own in parts.items():
        matchable = sum(bool(item.match) for item in own)
        subjects = sum(len(item.subjects) for item in own)
        shelves[part] = Shelf(len(items), matchable, len(own), subjects)
        items += sorted(own, key=lambda item: not item.match)
    head = Head(_KIND, BOOKS_FORMAT, policy, len(lines), len(entries), shelves)
    return json.Encoder().encode_lines([head, *lines, *entries, *items]).decode()


class Stored:
    """Decodes only the records that are asked for."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._records = content.splitlines()
        try:
            origin = json.decode(self._records[0], type=_Origin)
        except (DecodeError, IndexError, UnicodeDecodeError, RecursionError):
            origin = _Origin("", 0)
        if origin.kind != _KIND:
            raise InputError(f"{path}: these are not books; make them with `mayday import`")
        if origin.format > BOOKS_FORMAT:
            raise InputError(f"{path}: these books are from a newer MAYDAY; upgrade to use them")
        self.head = head = self._record(0, Head)
        self._first_item = 1 + head.lines + head.entries
        whole = self._first_item + sum(shelf.items for shelf in head.parts.values())
        if len(self._records) != whole or not content.endswith(b"\n"):
            raise InputError(f"{path}: these books are truncated or edited; import them again")

    def rows(self, numbers: Iterable[int]) -> list[Row]:
        return [self._record(1 + number, Posting).row() for number in numbers]

    def item(self, part: Part, number: int) -> Item:
        return self._record(self._first_item + self.head.parts[part].start + number, Item)

    def _record(self, number: int, kind: type[T]) -> T:
        try:
            return json.decode(self._records[number], type=kind)
        except (DecodeError, IndexError, UnicodeDecodeError):
            where = f"{self._path}:{number + 1}"
            raise InputError(f"{where}: these books are damaged; import them again") from None


def stored(books: BooksFile) -> Stored:
    return _stored(books.path, books.content())


_stored = lru_cache(maxsize=4)(Stored)
