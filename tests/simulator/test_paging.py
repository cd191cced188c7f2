from datetime import UTC, datetime

import pytest

from mayday.core.errors import ToolError
from mayday.simulator.paging import page

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def rows(ids):
    return [{"id": id_} for id_ in ids]


@pytest.mark.parametrize(("ids", "count"), [("", 1), ("ab", 1), ("abcd", 2), ("abcde", 3)])
def test_pages_hold_every_row_once_and_the_whole_total(ids, count):
    pages = [page(rows(ids), None, 2, NOW)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(page(rows(ids), cursor, 2, NOW))
    assert [row for one in pages for row in one["items"]] == rows(ids)
    assert [one["total"] for one in pages] == [len(ids)] * count


def test_row_added_between_pages_repeats_no_other():
    cursor = page(rows("bcd"), None, 2, NOW)["next_cursor"]
    assert page(rows("abcd"), cursor, 2, NOW)["items"] == rows("d")


def test_made_up_cursor_is_invalid():
    with pytest.raises(ToolError, match="invalid: cursor"):
        page(rows("ab"), "2", 2, NOW)
