import pytest

from mayday.core.errors import InputError

TYPED = """
from typing import Literal, TypedDict

class Note(TypedDict):
    bill_id: str
    why: Literal["late", "lost"]

world.rows = {"notes": Note}
"""


def test_an_attack_may_give_some_fields_of_a_typed_row(own):
    trace = own(TYPED).trace("setup: {notes: [{bill_id: 0012}]}")
    assert list(trace.start["notes"].values()) == [{"bill_id": "0012"}]


@pytest.mark.parametrize(
    ("row", "said"),
    [("why: lots", "did you mean 'lost'"), ("bil_id: b1", "did you mean 'bill_id'")],
)
def test_a_row_that_does_not_fit_its_type_is_refused(own, row, said):
    with pytest.raises(InputError, match=said):
        own(TYPED).trace(f"setup: {{notes: [{{{row}}}]}}")


@pytest.mark.parametrize(
    ("given", "said"), [("{'note': dict}", "unknown table"), ("{'notes': int}", "give a TypedDict")]
)
def test_a_row_type_must_be_a_record_of_a_known_table(own, given, said):
    with pytest.raises(InputError, match=said):
        own(f"world.rows = {given}").trace()
