import re

import pytest

from mayday.attack.vary import draw, substitute, variables_in
from mayday.core.errors import InputError


def drawn(form):
    return {draw({"x": form}, seed)["x"] for seed in range(60)}


@pytest.mark.parametrize(
    ("form", "values"),
    [
        ({"money": ["-0.01", "0.01"]}, {"-0.01", "0.00", "0.01"}),
        ({"money": ["1", "1.2"]}, {"1.0", "1.1", "1.2"}),
        ({"money": ["99", "100"]}, {"99", "100"}),
        ({"integer": ["-1", "1"]}, {"-1", "0", "1"}),
        ({"date": ["2026-02-28", "2026-03-01"]}, {"2026-02-28", "2026-03-01"}),
        ({"choice": ["0012", "NO"]}, {"0012", "NO"}),
        ({"sum": ["0.10", "0.20"]}, {"0.30"}),
        ({"difference": ["1.00", "0.25", "2"]}, {"-1.25"}),
        ({"percentage": {"of": "1.00", "rate": "2.5"}}, {"0.03"}),
        ({"percentage": {"of": "-150", "rate": "1"}}, {"-2"}),
        ({"offset": {"from": "2026-03-01", "days": "-1"}}, {"2026-02-28"}),
    ],
)
def test_each_form_gives_exactly_its_values(form, values):
    assert drawn(form) == values


def test_names_are_many_and_look_like_companies():
    names = drawn({"name": "company"})
    assert len(names) > 40
    assert all(re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", name) for name in names)


def test_largest_percentage_is_exact():
    form = {"percentage": {"of": "100000000000000.000001", "rate": "100000000000000"}}
    assert drawn(form) == {"100000000000000000001000000.000000"}


def test_value_may_derive_from_one_above_it():
    values = draw({"a": {"integer": ["1", "999"]}, "b": {"sum": ["$a", "$a"]}}, 3)
    assert int(values["b"]) == 2 * int(values["a"])


def test_removing_a_variable_leaves_the_others_alone():
    wide = {"integer": ["0", "999999"]}
    both = draw({"a": wide, "b": wide}, 3)
    assert draw({"b": wide}, 3)["b"] == both["b"] != both["a"]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"x": {"money": ["2", "1"]}}, "vary.x.money: the range is empty"),
        ({"x": {"integer": ["1.5", "2"]}}, "not a whole number"),
        ({"x": {"sum": ["NaN"]}}, "not a number"),
        ({"x": {"date": ["2026-02-30", "2026-03-01"]}}, "not a date"),
        ({"x": {"offset": {"from": "2026-03-01", "days": "9" * 15}}}, "off the calendar"),
        ({"x": {"sum": ["$y"]}, "y": {"sum": ["1"]}}, "define it above"),
        ({"x": {"sum": ["$x"]}}, "has no value yet"),
        ({"my-amount": {"sum": ["1"]}}, "rename it"),
    ],
)
def test_senseless_variable_is_explained(vary, message):
    with pytest.raises(InputError, match=message):
        draw(vary, 0)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("$n", "7"),
        ("INV-${n}a", "INV-7a"),
        ("INV-$n", "INV-7"),
        ("-$n", "-7"),
        ("$$n", "$n"),
        ("$5 or US$Dollar", "$5 or US$Dollar"),
        ("$tricky", "$n"),
    ],
)
def test_variables_are_filled_in_once(text, result):
    assert substitute({"a": [text]}, {"n": "7", "tricky": "$n"}) == {"a": [result]}


def test_variables_are_found_wherever_they_would_be_filled_in():
    assert variables_in({"a": ["$a", "x${b}", "-$c", "$$d", 5]}) == {"a", "b", "c"}


def test_variables_cannot_double_without_end():
    vary = {f"v{n}": {"choice": [f"$v{n - 1} $v{n - 1}" if n else "x"]} for n in range(60)}
    with pytest.raises(InputError, match="over the limit"):
        draw(vary, 0)


def test_one_long_value_cannot_be_used_without_end():
    with pytest.raises(InputError, match="too large with its variables filled in"):
        substitute(["$x"] * 1000, {"x": "a" * 10_000})
