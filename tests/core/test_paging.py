import pytest

from mayday.core.calls import Call, Reply
from mayday.core.paging import Paging
from mayday.core.tools import BARE, Field, Tool
from mayday.interventions import reading

ROWS = [{"id": f"r{n}"} for n in range(7)]
LISTED = Field("rows", fields={"id": Field("id", of="rows")})


def by_cursor(at):
    start = int(at or 0)
    return {"result": {"rows": ROWS[start : start + 3], "next": start < 4 and str(start + 3)}}


def by_id(at):
    start = int(at[1:]) + 1 if at else 0
    return {"data": ROWS[start : start + 3], "has_more": start < 4}


def by_offset(at):
    return ROWS[at or 0 :][:3]


def by_offset_with_total(at):
    return {"data": by_offset(at), "total": len(ROWS)}


def by_number(at):
    return {"data": by_offset(3 * ((at or 1) - 1)), "pages": 3}


def by_number_clamped(at):
    return by_offset(3 * min(at or 0, 2))


SERVERS = [
    (by_cursor, Paging(items="result.rows", cursor="page.at", next="result.next"), 3),
    (by_id, Paging(items="data", cursor="page.at", by="id", more="has_more"), 3),
    (by_offset, Paging(items=BARE, cursor="page.at", by="offset"), 4),
    (by_offset_with_total, Paging(items="data", cursor="page.at", by="offset", total="total"), 3),
    (by_number, Paging(items="data", cursor="page.at", by="number", pages="pages"), 3),
    (by_number_clamped, Paging(items=BARE, cursor="page.at", by="number", first=0), 4),
]


@pytest.mark.parametrize(("serve", "paging", "calls"), SERVERS)
def test_every_row_is_read_once_in_as_few_calls_as_the_server_allows(serve, paging, calls):
    tool = Tool(name="list", effect="read", reply={paging.items: LISTED}, paging=paging)
    made = []

    def send(call):
        made.append(call)
        yield from ()
        return Reply(serve(call.at("page.at")))

    with pytest.raises(StopIteration) as ended:
        next(reading.all_pages(tool, send, Call("list")))

    assert tool.paging.rows(ended.value.value.value) == ROWS
    assert len(made) == calls
    assert [tool.paging.is_first(call) for call in made] == [True] + [False] * (calls - 1)


def test_joined_pages_say_that_none_follows():
    paging = SERVERS[1][1]
    assert paging.joined([by_id(None), by_id("r2")]) == {"data": ROWS[:6], "has_more": False}


def test_a_listing_is_short_only_when_no_page_is_left_to_make_up_its_total():
    paging, call = SERVERS[3][1], Call("list")
    page = {"data": ROWS[:6], "total": 7}
    assert not paging.is_short(call, page)
    assert paging.is_short(call, page, joined=True)
    assert not paging.is_short(call, paging.with_rows({**page, "total": 6}, ROWS[:2]), joined=True)
