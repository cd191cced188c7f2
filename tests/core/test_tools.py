import pytest

from mayday.core.tools import Field, Tool

PAY = Tool(
    name="pay",
    effect="write",
    strict=True,
    args={
        "amount": Field("money"),
        "to": Field("id", many=True, optional=True),
        "on": Field("date", optional=True),
        "at": Field("time", optional=True),
        "how": Field("enum", values=("card", "cash"), optional=True),
    },
)


def test_optional_arguments_may_be_null():
    assert PAY.problem({"amount": 5, "to": ["a"], "on": None, "at": "2026-03-10T09:00:00Z"}) is None


def test_required_argument_must_be_given():
    assert PAY.problem({}) == "amount is required"


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        *(({"amount": bad}, "minor units") for bad in (1.5, True, "5", None, 2**63)),
        ({"to": "a"}, "must be a list"),
        ({"to": [1]}, "must be a string"),
        ({"on": "20260310"}, "a date such as"),
        ({"at": "2026-03-10T09:00:00"}, "with its zone"),
        ({"how": "crd"}, "did you mean 'card'"),
        ({"amont": 1}, "did you mean 'amount'"),
    ],
)
def test_malformed_argument_is_explained(args, problem):
    assert problem in PAY.problem({"amount": 5, **args})
