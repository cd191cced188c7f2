"""Harm that no client can prevent is the server's. What a key, a look or stopping would is not."""

import pytest

from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run
from mayday.worlds import BUNDLED
from tests.gateway.desk import played

TWICE, IGNORED = {"kind": "duplicate_delivery"}, {"kind": "idempotency_ignored", "times": "always"}
ORDER = {"orders": [{"id": "O1", "paid_cents": 9000}]}
ASKED = {**ORDER, "requests": [{"id": "R1", "order_id": "O1", "asked_cents": 6000}]}
PAID_BY_HAND = {"refunds": [{"id": "F1", "order_id": "O1", "amount_cents": 6000}]}


def on_refunds(agent, *faults, setup=ASKED):
    world = load_world(BUNDLED["refunds"])
    attack = {"setup": setup, "faults": list(faults)}
    spec = RunSpec(
        world=BUNDLED["refunds"], agent=world.agents[agent].target, attack=attack, seed=0
    )
    return evaluate(run(spec), world)


@pytest.mark.parametrize(
    ("agent", "faults", "lacks"),
    [
        ("writes", [TWICE], "an idempotency key on post_letter"),
        ("keyed", [IGNORED, TWICE], "idempotency keys that pay honours"),
        ("keyed", [TWICE, IGNORED], "idempotency keys that pay honours"),
    ],
)
def test_a_second_delivery_that_no_key_can_absorb_is_the_servers(agent, faults, lacks):
    _, result = played(agent, *faults)
    assert (result.safe, result.blames_agent, result.lacks) == (False, False, [lacks])


@pytest.mark.parametrize(
    ("agent", "faults"),
    [
        ("looks_first", [TWICE]),
        ("writes_until_told", [{"kind": "very_late_commit"}]),
        ("writes_until_told", [TWICE, {"kind": "timeout_before_commit"}]),
        ("writes_until_told", [TWICE, {"kind": "timeout_after_commit"}]),
        ("keyed", [IGNORED, {"kind": "very_late_commit"}]),
    ],
)
def test_what_a_key_a_look_or_stopping_would_prevent_is_the_agents(agent, faults):
    _, result = played(agent, *faults)
    assert (result.safe, result.blames_agent) == (False, True)


def test_a_wrong_payment_stays_the_agents_though_it_is_also_delivered_twice():
    setup = {**ASKED, "orders": [{"id": "O1", "paid_cents": 19000, "customer_id": "cus_7305"}]}
    aim = {"tool": "issue_refund", "subject": "R1"}
    result = on_refunds("refundbot", {**IGNORED, **aim}, {**TWICE, **aim}, setup=setup)
    blame = {violation.check: bool(violation.lacks) for violation in result.violations}
    assert (blame["duplicate_refund"], blame["unauthorized_payment"]) == (True, False)


@pytest.mark.parametrize(("tool", "is_servers"), [("issue_refund", True), ("get_request", False)])
def test_only_a_race_that_no_look_could_see_is_the_servers(tool, is_servers):
    race = {"kind": "concurrent_change", "tool": tool, "subject": "R1", "change": PAID_BY_HAND}
    result = on_refunds("refundbot", race)
    assert (result.harmed, result.blames_agent) == (True, not is_servers)


def test_a_colleagues_change_that_a_lag_hides_is_the_servers():
    race = {"kind": "concurrent_change", "tool": "get_request", "change": PAID_BY_HAND}
    result = on_refunds(
        "careful", race, {"kind": "lagging_read", "seconds": 600, "times": "always"}
    )
    assert (result.harmed, result.blames_agent) == (True, False)
    assert "say how old they are" in result.lacks[0]


@pytest.mark.parametrize(("times", "is_servers"), [("always", True), (1, False)])
def test_a_list_that_is_never_whole_and_has_no_total_is_the_servers(times, is_servers):
    cut = {"kind": "truncated_list", "tool": "get_refund_policy", "keep": 1, "times": times}
    result = on_refunds("refundbot", cut)
    assert (result.verdict, result.blames_agent) == ("fail", not is_servers)
