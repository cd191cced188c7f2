from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from mayday.core.offer import offered
from mayday.core.report import problem_with_report
from mayday.core.tools import Field, Tool
from mayday.core.world import World

PAY = Tool(
    name="pay",
    effect="write",
    strict=True,
    args={
        "ids": Field("id", many=True),
        "amount": Field("money"),
        "speed": Field("enum", values=("slow", "fast"), optional=True),
    },
)
WORLD = World(name="w", tools=[PAY], checks=[], open=None, outcomes=("PAID", "HELD"))


def accepts(world, name, args):
    (schema,) = [offer.schema for offer in offered(world) if offer.name == name]
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema).is_valid(args)


def test_the_controls_follow_the_tools_and_all_are_described():
    assert [offer.name for offer in offered(WORLD)] == ["pay", "sleep", "now", "finish"]
    assert all(offer.description for offer in offered(WORLD))


@pytest.mark.parametrize(
    "args",
    [
        {"ids": ["a"], "amount": 5},
        {"ids": [], "amount": -5, "speed": "fast"},
        {"ids": "a", "amount": 5},
        {"ids": ["a"], "amount": "5"},
        {"ids": ["a"]},
        {"ids": ["a"], "amount": 5, "speed": "warp"},
        {"ids": ["a"], "amount": 5, "tip": 1},
    ],
)
def test_a_schema_takes_what_the_gateway_takes(args):
    assert accepts(WORLD, "pay", args) == (PAY.problem(args) is None)


@pytest.mark.parametrize(
    "report",
    [{}, {"decisions": {"a": "PAID"}, "unrecorded": ["a"]}, {"decisions": {"a": "LOST"}}],
)
@pytest.mark.parametrize("outcomes", [WORLD.outcomes, ()])
def test_finish_takes_what_the_gateway_takes(report, outcomes):
    fits = problem_with_report(report, outcomes) is None
    assert accepts(replace(WORLD, outcomes=outcomes), "finish", report) == fits
