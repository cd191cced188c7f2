"""How a read gives its rows a page at a time, and how its pages are walked and joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qs

from mayday.core import paths
from mayday.core.calls import Call, Failure, Json, listed

PagedBy = Literal["cursor", "id", "offset", "number"]


@dataclass(frozen=True, kw_only=True)
class Paging:
    """`cursor` is the path of an argument, and the other names are paths in the reply."""

    items: str
    """The list of rows. It is empty where the list is the whole reply."""
    cursor: str
    """The argument that chooses the page."""
    by: PagedBy = "cursor"
    """What that argument takes: the reply's `next`, the last row's id, an offset or a number."""
    next: str | None = None
    total: str | None = None
    """How many rows there are on all pages together."""
    more: str | None = None
    """A flag that is true, or a link that is there, while pages follow."""
    pages: str | None = None
    """How many pages there are."""
    key: str | None = None
    """The path, within a row, of its id. The tool sets it."""
    first: int = 1
    """The number of the first page."""

    def rows(self, page: Json) -> list[Json]:
        return listed(paths.value_at(page, self.items))

    def is_page(self, value: Json) -> bool:
        """An envelope may leave out a list that is empty."""
        return isinstance(value, dict if self.items else list)

    def is_first(self, call: Call) -> bool:
        given = call.at(self.cursor)
        return not given or (self.by in ("offset", "number") and self._start(call) <= self._origin)

    def following(self, call: Call, pages: Sequence[Json]) -> Call | None:
        """The call for the next page, or None. `pages` are the replies from `call` onward.

        Where a reply does not say whether it is the last, only an empty page ends the walk. A short
        one does not, since a server may give fewer rows than were asked for.
        """
        last = pages[-1]
        if self.more and not paths.value_at(last, self.more):
            return None
        given = self._position(call, pages)
        return None if given is None else call.with_value(self.cursor, given)

    def is_past_the_end(self, error: Failure | None) -> bool:
        """Whether this answer to a later page is how the server says that there is none."""
        is_silent = self.by != "cursor" and not (self.more or self.total or self.pages)
        return is_silent and error is not None and error.code == "not_found"

    def joined(self, pages: Sequence[Json]) -> Json:
        """One page that holds the rows of all, has the largest total, and says that it is last."""
        if len(pages) == 1:
            return pages[0]
        kept = pages[:-1] if self._repeats(pages) else pages
        rows = [row for page in kept for row in self.rows(page)]
        whole = self.as_last(paths.with_value(pages[0], self.items, rows))
        totals = [total for page in pages if (total := self.total_of(page)) is not None]
        return paths.with_value(whole, self.total, max(totals)) if self.total and totals else whole

    def as_last(self, page: Json) -> Json:
        """The same page, saying in every way that it can that no other follows."""
        for path, value in ((self.next, None), (self.more, False), (self.pages, 1)):
            if path and paths.value_at(page, path):
                is_link = isinstance(paths.value_at(page, path), str)
                page = paths.with_value(page, path, None if is_link else value)
        return page

    def with_rows(self, page: Json, rows: list[Json]) -> Json:
        """The page with other rows, and with its total changed by as many."""
        if self.total and (total := self.total_of(page)) is not None:
            page = paths.with_value(page, self.total, total + len(rows) - len(self.rows(page)))
        return paths.with_value(page, self.items, rows)

    def total_of(self, page: Json) -> int | None:
        return _count(page, self.total)

    def is_short(self, call: Call, page: Json, joined: bool = False) -> bool:
        """Whether a page that stands for the whole listing lacks rows that its total counts."""
        total, rows = self.total_of(page), self.rows(page)
        if (
            total is None
            or not self.is_first(call)
            or (not joined and self.following(call, [page]))
        ):
            return False
        return (len(set(self._ids(rows))) if self.key else len(rows)) != total

    @property
    def _origin(self) -> int:
        return self.first if self.by == "number" else 0

    def _start(self, call: Call) -> int:
        given = str(call.at(self.cursor)).removesuffix(".0")
        return int(given) if given.isdecimal() and len(given) < 20 else self._origin

    def _position(self, call: Call, pages: Sequence[Json]) -> Json:
        last = pages[-1]
        if self.by == "cursor":
            given = (self.next and paths.value_at(last, self.next)) or None
            if isinstance(given, str) and given.startswith(("http://", "https://", "/", "?")):
                # A link to the next page holds the cursor as a parameter of the same name.
                query = parse_qs(given.partition("?")[2])
                return query.get(paths.last_name(self.cursor), [given])[0]
            return given
        rows, total = self.rows(last), None if self.more else self.total_of(last)
        if not rows or self._repeats(pages):
            return None
        seen = sum(len(self.rows(page)) for page in pages)
        seen += self._start(call) if self.by == "offset" else 0
        if total is not None and seen >= total:
            return None
        if self.by == "id":
            return paths.value_at(rows[-1], self.key or "id")
        if self.by == "offset":
            return seen
        number, count = self._start(call) + len(pages), _count(last, self.pages)
        return None if count is not None and number >= self.first + count else number

    def _repeats(self, pages: Sequence[Json]) -> bool:
        """Some servers answer a page past the end with the last one again."""
        if len(pages) < 2 or not self.key or self.by == "cursor":
            return False
        return self._ids(self.rows(pages[-1])) == self._ids(self.rows(pages[-2]))

    def _ids(self, rows: list[Json]) -> list[str]:
        return [str(paths.value_at(row, self.key or "")) for row in rows]


def _count(page: Json, path: str | None) -> int | None:
    value = paths.value_at(page, path) if path else None
    return value if type(value) is int else None
