"""Pages of rows, with cursors that stay right when rows are added between pages."""

from datetime import datetime

from mayday.core.calls import Row
from mayday.core.clock import iso
from mayday.core.errors import ToolError
from mayday.core.paging import Paging
from mayday.core.tools import Field

PAGING = Paging(items="items", cursor="cursor", next="next_cursor", total="total")
CURSOR = Field("code", optional=True)
_PREFIX = "after:"


def page_fields(row: dict[str, Field]) -> dict[str, Field]:
    return {
        "items": Field("rows", fields=row),
        "next_cursor": CURSOR,
        "total": Field("integer"),
        "as_of": Field("time"),
    }


def page(rows: list[Row], cursor: str | None, size: int, now: datetime) -> Row:
    """One page of rows that are sorted by `id`."""
    rest = rows
    if cursor:
        if not cursor.startswith(_PREFIX):
            raise ToolError("invalid", "cursor: pass the next_cursor of the page before")
        rest = [row for row in rows if row["id"] > cursor.removeprefix(_PREFIX)]
    more = _PREFIX + rest[size - 1]["id"] if len(rest) > size else None
    return {"items": rest[:size], "next_cursor": more, "total": len(rows), "as_of": iso(now)}
