"""What a caller was told, set against the real reply."""

import json

import pytest

from mayday.report.page.contrast import contrast

A, B = {"id": "a", "cents": 1, "who": "Ann"}, {"id": "b", "cents": 2, "who": "Bo"}
LONG = "The same words at the start of both texts, and then {} before the same end."


def marks(lines):
    return [piece for line in lines for piece in line[1::2]]


@pytest.mark.parametrize(
    ("told", "real", "in_told", "in_real", "words"),
    [
        ([B, A | {"cents": 9}], [A, B], ['"cents": 9'], ['"cents": 1'], "Differs in cents."),
        ({"id": "a", "cents": 1}, A, [], ['"who": "Ann"'], "Differs in who."),
        ({"a": {"b": True}}, {"a": {"b": 1}}, ['"b": true'], ['"b": 1'], "Differs in a.b."),
        ({"rows": [A]}, {"rows": [A, B]}, [], [json.dumps(B)], "1 row of the real reply left out."),
        ([A, A], [A], [json.dumps(A)], [], "1 row more than the real reply has."),
        ([B, A], [A, B], [], [], "The same rows, in another order."),
        (None, {"id": "a"}, ["null"], ['{"id": "a"}'], ""),
        (LONG.format("ten"), LONG.format("six"), ["ten"], ["six"], ""),
    ],
)
def test_only_what_differs_is_marked(told, real, in_told, in_real, words):
    found = contrast(told, real, json.dumps)
    assert (marks(found.told), marks(found.really), found.words) == (in_told, in_real, words)


def test_the_pieces_of_a_line_spell_the_whole_row():
    row = {"id": "a", "lines": [{"n": 1}, {"n": 2}], "cents": 1}
    forged = row | {"lines": [{"n": 1}, {"n": 3}]}
    found = contrast({"rows": [forged, B]}, {"rows": [row, B]}, json.dumps)
    assert [json.loads("".join(line)) for line in (*found.told, *found.really)] == [forged, row]
    assert found.same == [json.dumps(B)]
