"""The commands, as a user with a model types them."""

import pytest

from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.reliability import reliability
from tests.llm.brains import Clerk, with_analyst
from tests.llm.conftest import HAIKU, OWN, attack_path
from tests.llm.provider import error, in_turn
from tests.llm.test_paid_campaigns import Dice

LOST = attack_path("lost-reply")
ADVICE = "interventions:\n  - {use: prompt, tools: [create_exception], text: Say why.}\n"


@pytest.mark.thorough
def test_a_models_failure_is_shown_replayed_and_explained(mayday, provider, tmp_path):
    provider.brain = with_analyst(Clerk())
    model = ("--model", HAIKU, "--base-url", provider.url, "--workers", 1)
    ran = mayday("run", LOST, *model, "--trials", 2, "--json")
    run, calls = ran.data["runs"][1], len(provider.requests)
    assert (ran.status, run["trial"], ran.data["spend"]["calls"]) == (1, 1, calls)
    assert "[live] create_reconciliation" in mayday("show", run["id"]).out

    replayed = mayday("replay", run["id"], "--json").data
    assert (replayed["reproduced"], len(provider.requests)) == (True, calls)
    assert set(mayday("show", replayed["id"], "--json").data["sources"]) == {"recorded"}
    assert "[live]" in mayday("show", run["id"]).out, "the replay has not taken the run's place"

    (tmp_path / "v.yaml").write_text(ADVICE)
    assert mayday("advice", "v.yaml").out == "About create_exception: Say why.\n"
    changed = mayday("replay", run["id"], "--with", "v.yaml")
    assert (changed.status, "pass --model" in changed.out) == (3, True)

    told = mayday("explain", run["id"], *model, "--json").data
    assert told["source"].startswith(f"model {HAIKU}")
    assert "It writes blindly" in (tmp_path / ".mayday" / "analyzer.jsonl").read_text()


@pytest.mark.thorough
def test_compare_lists_what_a_new_model_broke(mayday, provider, small_holdout, gentle):
    good, bad = Clerk(), Clerk(forgets=1)
    provider.brain = lambda body: (bad if "5-5" in body["model"] else good)(body)
    served = ("--base-url", provider.url, "--workers", 1, "--json")
    given = ("--attacks", gentle, "--holdout", small_holdout)
    before = mayday("improve", *given, "--rounds", 0, "--model", HAIKU, *served).data
    planned = mayday("improve", *given, "--model", HAIKU, "--plan", *served).data
    assert "measured" in planned["basis"]
    assert planned["phases"][-1]["usd"] == pytest.approx(20 * before["typical_run"]["usd"], 0.01)
    newer = ("--model", "anthropic:claude-haiku-5-5")
    compared = mayday("compare", "--against", before["campaign"], *newer, *served)
    (broke,) = compared.data["contenders"][1]["broke"]
    assert compared.status == 1
    assert (broke["attack"], broke["checks"]) == ("gentle", ["missing_audit"])


@pytest.mark.thorough
def test_a_model_is_hunted_and_remembered_apart_from_the_script(mayday, provider, tmp_path):
    provider.brain = Clerk(forgets=1)
    model = ("--model", HAIKU, "--base-url", provider.url, "--workers", 1)
    hunted = mayday("hunt", *model, "--episodes", 1, "--json")
    (finding,) = hunted.data["findings"]
    assert (hunted.status, finding["check"]) == (1, "missing_audit")
    assert hunted.data["spend"]["calls"] == len(provider.requests) > 0
    assert mayday("replay", finding["run"], "--json").data["reproduced"]
    with Store(tmp_path / ".mayday") as store:
        assert Lessons(store, "recon", f"reconbot on {HAIKU}").priors().regressions
        assert not Lessons(store, "recon", "reconbot").priors().regressions


def test_a_hunt_says_that_its_budget_cut_it_short(mayday, provider):
    model = ("--model", HAIKU, "--base-url", provider.url, "--workers", 1)
    hunted = mayday("hunt", *model, "--budget-tokens", 100)
    assert (hunted.status, provider.requests) == (3, [])
    assert "Cut short" in hunted.out


@pytest.mark.thorough
def test_compare_sets_agents_side_by_side(mayday):
    told = mayday("compare", LOST, "--agent", "reconbot", "--agent", "careful", "--workers", 1)
    assert told.status == 0
    assert "0 broke, 1 fixed" in told.out


def test_a_plan_needs_no_key_and_shows_an_unknown_price_as_unknown(mayday, small_holdout):
    given = ("--attacks", LOST, "--holdout", small_holdout, "--model", "openai:home-made")
    phases = mayday("improve", *given, "--plan", "--json").data["phases"]
    assert sum(phase["runs"] for phase in phases) == 500
    assert {phase["usd"] for phase in phases} == {None}


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("run", "--agent", "careful", "--model", HAIKU), "calls no model"),
        (("run", "--base-url", "http://127.0.0.1:1"), "--model"),
        (("run", "--budget-usd", "nan"), "number of dollars"),
        (("run", "--cost-per-run", "1"), "your own agent"),
        (("run", "--agent", f"{OWN}:moody", "--budget-usd", "1"), "unobserved"),
        (("compare",), "two things"),
    ],
)
def test_options_that_cannot_work_are_refused(mayday, arguments, told):
    refused = mayday(*arguments, LOST)
    assert (refused.status, told in refused.err) == (2, True)


def test_a_wrong_key_is_bad_input(mayday, provider):
    provider.brain = in_turn(error(401))
    refused = mayday("run", LOST, "--model", HAIKU, "--base-url", provider.url)
    assert (refused.status, len(provider.requests)) == (2, 1)


def test_pass_k_and_the_bound_on_no_failures():
    good, bad = Dice(0)._result(False), Dice(0)._result(True)
    assert reliability([[good, good, good], [good, good, bad]]).pass_k == {
        1: 0.8333,
        2: 0.6667,
        3: 0.5,
    }
    assert reliability([[good, bad]]).failure_bound is None
    assert reliability([[good] * 59]).failure_bound == pytest.approx(0.0495, abs=1e-4)
