"""Seeded histories of simulated servers, agents and crashes, each run bare and guarded."""

from collections import Counter

import pytest

from benchmarks.writing.histories import judged
from mayday.interventions.doubt import Doubt
from mayday.interventions.witness import Witness


def test_a_guarded_agent_is_never_worse_than_the_bare_one():
    counts = Counter()
    for seed in range(400):
        problems, more = judged(seed)
        assert problems == [], seed
        counts += more
    assert counts["guarded duplicates"] * 10 < counts["bare duplicates"]
    assert counts["guarded exactly once"] > counts["bare exactly once"]


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(13277, id="a list with no ids grows while it is paged"),
        pytest.param(51115, id="a slow resend arrives as its key runs out"),
        pytest.param(36890, id="the key turns the agent's retry away"),
        pytest.param(51468, id="the resend of a dropped write gets an empty reply"),
        pytest.param(73144, id="an earlier equal write had only a first page for a baseline"),
    ],
)
def test_rare_histories_are_no_worse(seed):
    assert judged(seed)[0] == []


@pytest.mark.parametrize(
    ("owner", "name", "wrong", "problem"),
    [
        (Doubt, "is_cleared", property(lambda self: self.last.seen == "absent"), "an extra effect"),
        (Doubt, "_key_seconds_left", lambda self: 1e9, "an extra effect"),
        (Witness, "_new", lambda self, near, before, call: near, "told that a write landed"),
    ],
)
def test_the_histories_catch_a_guard_that_trusts_too_much(monkeypatch, owner, name, wrong, problem):
    monkeypatch.setattr(owner, name, wrong)
    assert any(found.startswith(problem) for seed in range(3000) for found in judged(seed)[0])
