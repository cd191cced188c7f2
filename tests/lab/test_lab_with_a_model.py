"""An agent that costs money, on a provider that the test serves on loopback."""

import pytest

from mayday.core.errors import InputError
from mayday.core.spend import Spend
from mayday.jobs.models import ModelOptions
from mayday.lab.campaigns import with_what_is_left
from tests.lab.conftest import make_project, running
from tests.llm.conftest import HAIKU, provider  # noqa: F401
from tests.llm.provider import Say


def retrying(body):
    turns = len(body["messages"]) // 2
    again = turns == 1 and "timeout" in str(body["messages"][-1])
    loan = ("lend", {"book_id": 1, "reader": "Ann"})
    return Say([loan if not turns or again else ("finish", {"message": "lent"})])


def test_a_campaign_gets_only_what_is_left_of_the_budget():
    given = ModelOptions(budget_usd=5, budget_tokens=100)
    left = with_what_is_left(given, Spend(usd=1.5, input_tokens=30, output_tokens=10))
    assert (left.budget_usd, left.budget_tokens) == (3.5, 60)
    for spent in (Spend(usd=5), Spend(usd=None), Spend(output_tokens=100)):
        with pytest.raises(InputError, match="budget is spent"):
            with_what_is_left(given, spent)


@pytest.mark.thorough
def test_a_model_is_called_only_after_a_yes_and_never_to_aim_a_fault(provider, tmp_path):  # noqa: F811
    provider.brain = retrying
    model = ("--model", HAIKU, "--base-url", provider.url, "--budget-usd", "5")
    with running(make_project(tmp_path), "--world", "library.py:world", *model) as lab:
        asked = lab.ask("open", kind="task", key="two")["question"]
        assert (HAIKU in asked, "$0.00, of a budget of $5" in asked) == (True, True)
        assert provider.requests == []
        clean = lab.paid("open", kind="task", key="two")["run"]
        sent = len(provider.requests)
        (step,) = lab.ask("show", run=clean)["sides"][0]["breakable"]
        offers = lab.ask("faults", run=clean, step=step)["offers"]
        fault = next(one["fault"] for one in offers if "after_commit" in one["fault"]["kind"])
        assert "$0.00," not in lab.ask("again", run=clean, fault=fault)["question"]
        assert len(provider.requests) == sent > 0
        broken = lab.paid("again", run=clean, fault=fault)["run"]
        assert "A double posting" in lab.ask("show", run=broken)["headline"]
        saved = lab.ask("save_test", run=broken, path="test_loan.py")
        assert "It plays 2 of 3 recorded calls" in saved["told"]
