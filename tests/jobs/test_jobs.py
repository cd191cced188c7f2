"""A caller outside the command line runs, hunts and improves, and hears typed events."""

from contextlib import closing
from pathlib import Path

import pytest
from msgspec import json

from mayday.campaign import events as told
from mayday.campaign.resume.earlier import earlier_campaign, recorded
from mayday.core.errors import InputError
from mayday.core.events import Events, Progress
from mayday.jobs.hunt import hunt
from mayday.jobs.improve import campaign_plan, improve
from mayday.jobs.job import Finished
from mayday.jobs.run import RunStored, run_attacks
from mayday.jobs.setup import choose_setup
from mayday.memory.store import Store
from mayday.runner.events import RunsMade, RunsPlanned, RunTraced

TILL = Path(__file__).parents[1] / "hunt" / "till.py"
MARKER = "zqxmarker"


@pytest.fixture
def setup(tmp_path):
    kinds = {"attacks": "timeout_after_commit", "gate": "server_error", "sealed": "late_commit"}
    for part, kind in kinds.items():
        (tmp_path / part).mkdir()
        name = "lost" if part == "attacks" else f"{MARKER}-{part}"
        (tmp_path / part / f"{name}.yaml").write_text(f"faults: [{{kind: {kind}, tool: pay}}]")
    return choose_setup(f"{TILL}:BARE", f"{TILL}:naive", tmp_path / "home", workers=1)


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def test_runs_are_yielded_as_stored_and_a_kept_pool_serves_again(setup, tmp_path, capsys):
    attacks = setup.attacks([tmp_path / "attacks"])
    with setup.pool() as pool:
        first, second = (list(run_attacks(setup, attacks, instances=n, pool=pool)) for n in (2, 1))
    assert first[0] == RunsPlanned(2)
    assert [sum(e.count for e in of(RunsMade, heard)) for heard in (first, second)] == [2, 1]
    runs = [event.run for event in of(RunStored, first)]
    assert first[-1].result.runs == runs
    with Store(setup.home) as store:
        assert [store.load_run(run.id)[1].verdict for run in runs] == ["fail", "fail"]
    assert capsys.readouterr() == ("", "")


def test_an_error_of_the_job_is_raised_in_the_loop_over_its_events(setup, tmp_path):
    (tmp_path / "broken.py").write_text("raise ValueError('no such luck')")
    broken = choose_setup(f"{TILL}:BARE", f"{tmp_path}/broken.py:agent", setup.home, workers=1)
    with pytest.raises(InputError, match="no such luck"):
        list(run_attacks(broken, setup.attacks([tmp_path / "attacks"])))


def test_a_hunt_tells_each_finding(setup):
    *heard, finished = hunt(setup, episodes=6)
    checks = [finding.check for finding in finished.result.record.findings]
    assert sorted(event.check for event in of(told.FailureFound, heard)) == sorted(checks) != []


def test_a_campaign_tells_its_course_and_nothing_of_the_holdout(setup, tmp_path):
    plan = campaign_plan(setup, [tmp_path / "attacks"], tmp_path, rounds=1, episodes=0)
    events, heard, traced = Events(), [], []
    with events.on(Progress, heard.append), events.on(RunTraced, traced.append):
        record = improve(setup, plan).run(events)
    course = [type(event) for event in heard if not isinstance(event, RunsMade)]
    assert course[:3] == [told.CampaignBegan, told.RoundAttacked, told.FindingsShrunk]
    assert course[-3:] == [told.RoundEnded, told.ScoringBegan, Finished]
    attempts = [event.attempt for event in of(told.CandidateJudged, heard)]
    assert [attempt for attempt in attempts if attempt.version] == record.accepted != []
    assert sum(event.count for event in of(RunsMade, heard)) == record.episodes
    assert record.holdout.gate_queries > 0 < len(traced) < record.episodes
    assert MARKER.encode() not in json.encode([heard, [run.trace.spec for run in traced]])


def test_a_campaign_whose_events_are_given_up_stops_and_can_be_resumed(setup, tmp_path):
    def plan(rounds):
        return campaign_plan(setup, [tmp_path / "attacks"], tmp_path, rounds=rounds, episodes=0)

    with closing(iter(improve(setup, plan(10**6)))) as events:
        next(event for event in events if isinstance(event, told.RoundAttacked))
    with Store(setup.home) as store:
        assert recorded(store, None).stopped == "It was interrupted."
        earlier = earlier_campaign(store, "", lambda options: "")
    heard = list(improve(setup, plan(1), earlier))
    assert of(told.CampaignBegan, heard) == [told.CampaignBegan("c1", resumed=True)]
    assert heard[-1].result.holdout.measured
