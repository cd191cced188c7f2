"""An agent that costs money is hunted and repaired on a stand-in, and pays only to confirm."""

from contextlib import closing, nullcontext, suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec import to_builtins

from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.campaign import campaign
from mayday.campaign.campaign import Campaign
from mayday.campaign.rehearsal.validation import _gain
from mayday.campaign.resume.earlier import earlier_campaign
from mayday.core.events import EngineEvent, Events
from mayday.jobs.improve import campaign_plan, foresee, improve
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import choose_setup
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.runner.events import BatchEnded, RunsMade, RunTraced
from tests.cli.conftest import mayday  # noqa: F401
from tests.llm.test_paid_campaigns import Dice

DESK = Path(__file__).with_name("paid_desk.py")
CENT = 0.01


class Killed(BaseException):
    """As after `kill -9`, nothing more is written."""


@pytest.fixture
def attacks(tmp_path):
    (folder := tmp_path / "attacks").mkdir()
    for kind in ("timeout_after_commit", "late_commit"):
        (folder / f"{kind}.yaml").write_text(f"faults: [{{kind: {kind}, tool: pay}}]")
    return folder


@pytest.fixture
def rehearse(attacks, tmp_path):
    def made(agent, world="LISTED", home="home", budget=None, resume=False, listen=bool, **more):
        models = ModelOptions(cost_per_run=CENT, budget_usd=budget)
        targets = f"{DESK}:{world}", f"{DESK}:{agent}"
        setup = choose_setup(*targets, tmp_path / home, models=models, workers=1)
        plan = campaign_plan(setup, [attacks], **{"rounds": 1, "episodes": 0, **more})
        earlier, events = None, Events()
        if resume:
            with Store(setup.home) as store:
                earlier = earlier_campaign(store, "", lambda options: "")
        with closing(earlier.journal) if earlier else nullcontext(), events.on(EngineEvent, listen):
            return improve(setup, plan, earlier).run(events)

    return made


def test_only_what_the_real_agent_confirms_is_a_finding(mayday, attacks, tmp_path):  # noqa: F811
    (attacks / "restart.yaml").write_text("faults: [{kind: agent_restart, tool: pay}]")
    who = ("--world", f"{DESK}:LISTED", "--agent", f"{DESK}:remembering", "--cost-per-run", CENT)
    how = ("--attacks", attacks, "--rounds", 1, "--episodes", 0, "--workers", 1, "--out", "out")
    record = mayday("improve", *who, *how, "--json").data
    assert record["spend"]["usd"] == pytest.approx(CENT * record["episodes"])
    assert record["rehearsal"]["runs"] > record["episodes"]
    assert "with the real agent it mends" in record["accepted"][0]["reason"]
    for account in record["accounts"]:
        rehearsed, _, real = str(account["evidence"]).partition("Validated")
        assert ("gate" in rehearsed, "gate" in real) == (False, True)
    sealed = record["holdout"]
    assert sealed["before"]["safe"] < sealed["after"]["safe"] == sealed["after"]["runs"]

    (apart,) = record["rehearsal"]["unconfirmed"]
    assert (apart["cause"], apart["tries"]) == ("lost_progress", 2)
    assert Path(apart["attack"]).is_file()
    names = {one["name"] for one in record["findings"]}
    assert names
    assert names == {path.stem for path in (tmp_path / "out" / "regressions").iterdir()}
    with Store(tmp_path / ".mayday") as store:
        assert {lead.attack.id for lead in Lessons(store, "paid", "any").leads()} == names
        for one in record["findings"]:
            assert store.load_run(one["run"])[2].spec.agent.endswith(":remembering")
    assert "stand-in" in mayday("show", apart["run"]).out
    for text in (mayday("report", "c1").out, Path(record["report"]).read_text()):
        assert "Unconfirmed findings" in text
        assert apart["name"] in text


def test_the_budget_holds_and_a_version_that_it_cannot_validate_is_not_given(rehearse):
    record = rehearse("blind", budget=0.46)
    assert record.spend.usd <= 0.46
    assert "budget of $0.46" in record.stopped
    assert (record.accepted, record.interventions) == ([], [])
    assert "look_before_retry" in Path(record.rehearsal.unvalidated).read_text()
    assert record.holdout.after.runs > record.holdout.after.inconclusive == 0


def test_with_no_stand_in_it_says_so_and_goes_on_without(rehearse):
    record = rehearse("idle", "UNLISTED", max_runs=80)
    assert "used no tool" in record.rehearsal.given_up
    assert [one.check for one in record.findings] == ["agent_crashed"]


@pytest.mark.thorough
def test_calls_that_need_a_secret_make_no_stand_in(rehearse):
    record = rehearse("with_password", "LOCKED", max_runs=70)
    assert "give the agent's verdict again in only" in record.rehearsal.given_up
    assert record.findings
    assert record.episodes <= 70


@pytest.mark.thorough
def test_a_version_that_mends_only_the_stand_in_is_rejected(rehearse):
    record = rehearse("distrustful", max_runs=100)
    assert (record.rejected[0].finding, record.accepted) == ("rehearsal", [])
    assert "did not validate" in record.rehearsal.given_up
    assert record.findings
    assert record.episodes <= 100


@pytest.mark.thorough
def test_without_rehearsal_every_run_is_the_agents(rehearse):
    heard = []
    record = rehearse("blind", rehearse=False, max_runs=60, listen=heard.append)
    agents = {one.trace.spec.agent for one in heard if isinstance(one, RunTraced)}
    assert record.rehearsal is None
    assert record.findings
    assert agents - {""} == {f"{DESK}:blind"}


@pytest.mark.thorough
def test_killed_in_each_phase_it_ends_the_same_and_makes_no_run_twice(
    rehearse, tmp_path, monkeypatch
):
    def told(record, home):
        return repr({**to_builtins(record), "seconds": 0}).replace(str(tmp_path / home), "")

    asked = {"agent": "moody", "world": "UNLISTED", "episodes": 4}
    whole = rehearse(home="whole", **asked)
    assert whole.accepted
    free, every = whole.rehearsal.runs, whole.rehearsal.runs + whole.episodes
    stops, made = [7, 30, free // 2, free + 14, free + 30, every - 8], []

    def kill(event):
        if isinstance(event, RunsMade):
            made.append(event.count)
        elif isinstance(event, BatchEnded) and stops and sum(made) >= stops[0]:
            del stops[0]
            raise Killed

    monkeypatch.setattr(Campaign, "_leave_record", lambda *given: None)
    for kills in count():
        monkeypatch.setattr(campaign._Pace, "is_due", kills in (2, 4))  # with a checkpoint or none
        with suppress(Killed):
            record = rehearse(home="killed", resume=kills > 0, listen=kill, **asked)
            break
    assert (kills, sum(made)) == (6, every)
    assert told(record, "killed") == told(whole, "whole")


def test_luck_is_seldom_taken_for_a_repair_and_a_repair_is_seldom_missed():
    def fresh(attack, purpose, count):
        return [Case(attack, f"{purpose} {number}") for number in range(count)]

    training = SimpleNamespace(attacks=[Attack({"id": str(n)}) for n in range(12)], fresh=fresh)

    def current(case):
        return 0.3

    def share_accepted(candidate):
        judged = (_gain(Dice(n), training, [], current, candidate)[0] for n in range(100))
        return sum(one.accepted for one in judged) / 100

    assert share_accepted(lambda case: 0.3) <= 0.05
    assert share_accepted(lambda case: 0.0) >= 0.9


def test_the_plan_keeps_to_the_limit_and_pays_nothing_for_the_stand_in(attacks, tmp_path):
    targets = f"{DESK}:LISTED", f"{DESK}:blind"
    setup = choose_setup(*targets, tmp_path, models=ModelOptions(cost_per_run=CENT), workers=1)
    phases = foresee(setup, campaign_plan(setup, [attacks], max_runs=120)).phases
    assert [one.usd for one in phases if "stand-in" in one.name] == [0]
    assert sum(one.runs for one in phases) == 120
