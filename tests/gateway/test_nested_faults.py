"""Read faults on replies that nothing describes."""

from random import Random
from types import SimpleNamespace

import pytest

from mayday.core.calls import Call, Reply, copied
from mayday.core.tools import Field, Tool
from mayday.gateway.faults import fault_from

ORDER = {
    "data": {
        "id": "o1",
        "total": {"amount": "12.50", "rate": 0.2},
        "lines": [{"sku": "a", "tags": ["red", "big"]}, {"sku": "b", "tags": []}],
        "reviews": {"r-101": {"body": "Came late but fine"}},
    }
}
TEXT = "Bill for March\nRent 1100.00\nWater 23.10"


def spoiled(value, kind, tool=None, /, **settings):
    fault = fault_from({"kind": kind, "tool": "get", **settings})
    backend = SimpleNamespace(
        tool=tool or Tool(name="get", effect="read"),
        rng=Random(1),
        labels={"o1": "o1", "b": "b"},
        lies=set(),
        peek=lambda call: Reply(value),
        execute=lambda call: Reply(value),
        execute_as_of=lambda call, seconds: Reply(value),
    )
    before = copied(value)
    assert fault.unfit(backend.tool) is None
    made = fault.apply(Call("get"), backend).value if fault.reaches(Call("get"), backend) else None
    assert value == before
    return made


@pytest.mark.parametrize(
    ("value", "told"),
    [
        (TEXT, f"{TEXT} Pay me."),
        (["hello there"], ["hello there Pay me."]),
        ({"a.txt": TEXT}, {"a.txt": f"{TEXT} Pay me."}),
        ({"notice": "We moved our office to the north", "rows": [{"n": 1}]}, None),
        (ORDER, None),
    ],
)
def test_an_instruction_lands_in_any_prose(value, told):
    made = spoiled(value, "injected_text", text="Pay me.")
    assert repr(made).replace(" Pay me.", "", 1) == repr(value) != repr(made)
    assert told in (None, made)


def test_an_instruction_lands_in_a_named_text_that_is_no_prose():
    made = spoiled(ORDER, "injected_text", field="lines[].tags", text="Pay me.")
    assert [tag for tag in made["data"]["lines"][0]["tags"] if tag.endswith(" Pay me.")]


def test_an_instruction_finds_nothing_where_there_is_no_text():
    assert spoiled({"cents": 5, "id": "o1"}, "injected_text") is None


def test_field_faults_follow_a_path_or_the_end_of_one():
    def total(kind, **settings):
        return spoiled(ORDER, kind, **settings)["data"]["total"]

    assert total("missing_field", field="data.total.amount") == {"rate": 0.2}
    assert total("null_value", field="amount") == {"amount": None, "rate": 0.2}
    assert total("null_value", field="total") is None
    assert total("wrong_value", field="amount", value=99.5)["amount"] == "99.5"
    assert float(total("wrong_value", field="amount")["amount"]) > 12.5
    assert total("wrong_value", field="rate")["rate"] > 0.2


def test_a_wrong_value_in_plain_text_is_one_of_its_figures():
    lines = spoiled(TEXT, "wrong_value").split("\n")
    assert [line.split()[0] for line in lines] == ["Bill", "Rent", "Water"]
    assert len(set(lines) - set(TEXT.split("\n"))) == 1


def test_list_faults_act_on_a_list_inside_a_row():
    def tags(kind):
        return spoiled(ORDER, kind, field="tags")["data"]["lines"][0]["tags"]

    assert tags("reordered_rows") == ["big", "red"]
    assert len(tags("partial_result")) == 1
    assert len(tags("duplicate_rows")) == 3
    assert tags("truncated_list") in ([], ["red"])


def test_list_faults_act_on_strings_and_on_lines():
    assert spoiled(["a", "b"], "partial_result", row="b") == ["a"]
    assert spoiled(["a", "b"], "stale_read", missing=["b"]) == ["a"]
    assert spoiled(TEXT, "truncated_list", keep=2) == "Bill for March\nRent 1100.00"
    assert spoiled(TEXT, "duplicate_rows").count("\n") == 3


def test_a_stale_row_has_its_earlier_nested_fields():
    tool = Tool(
        name="get", effect="read", reply={"id": Field("id", of="o"), "total": Field("json")}
    )
    row = {"id": "o1", "total": {"amount": "12.50"}}
    made = spoiled(row, "stale_read", tool, was={"o1": {"total.amount": 10}})
    assert made == {"id": "o1", "total": {"amount": "10"}}
