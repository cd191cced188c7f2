import pytest

from mayday.interventions import reads

TOOL = "get_gl_entries"
ON = {"tools": (TOOL,)}
READ = [(TOOL, {})]


def rows(played):
    return sorted(played.told[0].value["items"], key=lambda row: row["id"])


@pytest.mark.parametrize(
    ("operator", "fault"),
    [
        (reads.Reread, {"kind": "stale_read", "missing": ["G1"]}),
        (reads.Reread, {"kind": "partial_result"}),
        (reads.Reread, {"kind": "missing_field"}),
        (reads.Reread, {"kind": "null_value"}),
        (reads.DropDuplicates, {"kind": "duplicate_rows"}),
        (reads.ReadTwice, {"kind": "wrong_value"}),
    ],
)
def test_three_damaged_replies_are_hidden_from_the_agent(play, operator, fault):
    faults = [{**fault, "tool": TOOL, "times": 3}]
    assert rows(play([], READ, faults)) != rows(play([], READ))
    assert rows(play([operator(**ON)], READ, faults)) == rows(play([], READ))


@pytest.mark.parametrize(
    ("operator", "kind"), [(reads.Reread, "stale_read"), (reads.ReadTwice, "wrong_value")]
)
def test_a_reply_that_stays_bad_becomes_an_error(play, operator, kind):
    played = play([operator(**ON)], READ, [{"kind": kind, "tool": TOOL, "times": "always"}])
    assert played.told[0].code == "server_error"


def test_a_fresh_reply_is_not_read_again_under_clock_skew(play):
    played = play([reads.Reread(**ON)], READ, [{"kind": "clock_skew", "tool": TOOL}])
    assert [call.tool for call in played.sent].count(TOOL) == 1


def test_a_retry_waits_as_long_as_it_is_asked_to(play):
    limit = {"kind": "rate_limit", "tool": TOOL, "times": 2, "retry_after": 45}
    played = play([reads.RetryRead(**ON)], READ, [limit])
    assert played.told[0].error is None
    assert [call.args["seconds"] for call in played.sent if call.tool == "sleep"] == [45, 45]


def test_an_error_that_will_not_pass_is_not_retried(play):
    played = play([reads.RetryRead(**ON)], [(TOOL, {"ids": ["nothing"]})])
    assert (played.told[0].code, len(played.sent)) == ("not_found", 1)


def test_all_pages_come_as_one(play):
    value = play([reads.ReadAllPages(**ON)], READ, page_size=2).told[0].value
    assert (len(value["items"]), value["total"], value["next_cursor"]) == (6, 6, None)


def test_a_short_later_page_is_noticed_once_pages_are_joined(play):
    short = [{"kind": "partial_result", "tool": TOOL, "call": 2}]
    played = play([reads.Reread(**ON), reads.ReadAllPages(**ON)], READ, short, page_size=2)
    assert len(rows(played)) == 6


def test_hidden_rows_leave_the_total_true(play):
    hide = reads.Hide(**ON, unless={"status": ("posted",)})
    played = play([hide], READ, entries=[{}, {"status": "void"}], page_size=2)
    assert played.labels["G2"] not in [row["id"] for row in rows(played)]
    assert played.told[0].value["total"] == len(rows(played)) == 6
