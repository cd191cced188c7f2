import pytest

from mayday.core import paths
from mayday.core.calls import Call
from mayday.core.canonical import canonical, canonical_record, same
from mayday.core.tools import Field, Tool

USER = {"name": {"first": "A"}, "data": [{"id": 1}, {"id": 2}], "cards": {"k": {"n": 5}}, "a.b": 9}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("name.first", "A"),
        ("name.last", None),
        ("data[].id", [1, 2]),
        ("cards{}.n", [5]),
        ("name[].first", []),
        ("a.b", 9),
        ("", USER),
    ],
)
def test_a_path_goes_through_records_lists_and_maps(path, found):
    assert paths.value_at(USER, path) == found


def test_an_edit_copies_and_leaves_the_rest_alone():
    assert paths.with_value({"a": {"x": 1}}, "a.b.c", 2) == {"a": {"x": 1, "b": {"c": 2}}}
    assert paths.without(USER, "data[].id")["data"] == [{}, {}]
    assert paths.without(USER, "name.last") == USER
    assert USER["data"] == [{"id": 1}, {"id": 2}]


def test_a_call_is_read_and_edited_by_path():
    request = Field("record", fields={"bill": Field("id", of="bills"), "key": Field("code")})
    tool = Tool(name="pay", effect="write", args={"request": request})
    call = Call("pay", {"request": {"bill": "b1", "key": "k"}})
    assert tool.named(call.args) == {"request.bill": ["b1"]}
    assert call.names("b1")
    assert call.without("request.key").args == {"request": {"bill": "b1"}}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("7", 7),
        (1.5, "1.50"),
        (100, 100.0),
        ("2026-03-10T10:00:00+01:00", "2026-03-10 09:00:00Z"),
        ("0A1B2C3D" * 4, "0a1b2c3d-0a1b-2c3d-0a1b-2c3d0a1b2c3d"),
        ({"a": 1, "b": None}, {"a": "1"}),
    ],
)
def test_two_spellings_are_one_value(one, other):
    assert same(one, other)


@pytest.mark.parametrize(("one", "other"), [("007", 7), (True, 1), ([1, 2], [2, 1]), (10, 100)])
def test_different_values_stay_apart(one, other):
    assert not same(one, other)


def test_a_type_decides_where_the_look_of_a_value_would_mislead():
    assert not same("1.10", "1.1", Field("code"))
    assert canonical("007", Field("integer")) == "7"
    fields = {"fee": Field("decimal", optional=True, default="0")}
    assert canonical_record({"fee": "0.00"}, fields) == {}
