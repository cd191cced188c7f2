"""A campaign that is cut short, at any point, goes on to the end that it would have had."""

import sqlite3
import zlib
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from msgspec import to_builtins
from sqlmodel import select

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.campaign import campaign
from mayday.campaign.campaign import Campaign
from mayday.campaign.frugal import FrugalCampaign
from mayday.campaign.plan import Plan
from mayday.campaign.resume import earlier as resuming
from mayday.campaign.resume.earlier import earlier_campaign, recorded
from mayday.campaign.resume.journal import Journal
from mayday.core.errors import InputError
from mayday.interventions.version import Version
from mayday.memory import tables
from mayday.memory.store import Store
from mayday.report.campaign import campaign_report
from mayday.report.page.campaign import campaign_page
from mayday.report.page.html import html
from mayday.report.text import plain
from mayday.runner.events import BatchAsked, BatchEnded, RunsMade
from mayday.runner.switchboard import Switchboard

TILL = Path(__file__).parents[1] / "hunt" / "till.py"
MARKER = "zqxmarker"


class Killed(BaseException):
    """As after `kill -9`, nothing more is written."""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    kinds = {"attacks": "timeout_after_commit", "gate": "server_error", "sealed": "late_commit"}
    for part, kind in kinds.items():
        (folder / part).mkdir()
        name = "lost" if part == "attacks" else f"{MARKER}-{part}"
        (folder / part / f"{name}.yaml").write_text(f"faults: [{{kind: {kind}, tool: pay}}]")
    return folder


@pytest.fixture(scope="module")
def improve(project, pool):
    def run(home, resume=False, stop_at=None, how=Killed, at_run=bool, world="BARE", **more):
        """It is stopped when it has made `stop_at` runs of its own."""

        def permit(event):
            at_run()
            if stop_at is not None and pool.made >= stop_at:
                raise how

        def made(event):
            pool.made += event.count

        agent = f"{TILL}:{more.pop('agent', 'naive')}"
        pool.models, pool.runs, pool.made = Switchboard(agent, is_own=True), 0, 0
        lab = Lab(pool, f"{TILL}:{world}", agent)
        attacks = Loader(lab.world).load_all([project / "attacks"])
        asked = {"holdout": project, "attacks": attacks, "rounds": 3, "episodes": 12, **more}
        plan = Plan(agent_name="naive", agent_label="scripted", **asked)
        with (
            Store(home) as store,
            pytest.MonkeyPatch.context() as patch,
            pool.events.on(BatchAsked, permit),
            pool.events.on(BatchEnded, permit),
            pool.events.on(RunsMade, made),
        ):
            if how is Killed:
                patch.setattr(Campaign, "_leave_record", lambda *given: None)
            earlier = earlier_campaign(store, "", lambda options: "") if resume else None
            try:
                return (FrugalCampaign if plan.varies else Campaign)(
                    plan, lab, store, earlier
                ).run()
            finally:
                if earlier:
                    earlier.journal.close()

    return run


def figures(record, home):
    """All but the time, and all that memory has counted."""
    counted = (tables.WeaknessRow, tables.AttackRateRow, tables.OpeningRow, tables.InterventionRow)
    with Store(home) as store, store.session() as session:
        rows = [[row.model_dump() for row in session.exec(select(table))] for table in counted]
    told = {**to_builtins(record), "seconds": 0, "date": "", "rows": rows}
    return repr(told).replace(str(home), ""), Path(record.version).read_text()


def stopped(improve, home, **how):
    with pytest.raises(how.get("how", Killed)):
        improve(home, **how)
    with Store(home) as store:
        return recorded(store, None)


def entries(home):
    with closing(sqlite3.connect(next(home.rglob("journal.db")))) as db:
        rows = db.execute("SELECT shelf, value FROM entries").fetchall()
    return [(shelf, zlib.decompress(value)) for shelf, value in rows]


@pytest.fixture(scope="module")
def unbroken(improve, tmp_path_factory):
    home = tmp_path_factory.mktemp("unbroken")
    record = improve(home)
    assert record.accepted
    assert record.holdout.gate_queries
    assert {shelf for shelf, _ in entries(home)} == {"notes"}
    return record, figures(record, home)


@pytest.fixture(params=["checkpoints", "journal alone"])
def saving(request, monkeypatch):
    if request.param == "checkpoints":
        monkeypatch.setattr(campaign._Pace, "is_due", True)
    else:
        monkeypatch.setattr(Campaign, "_keep_checkpoint", lambda self: None)
    return request.param


@pytest.mark.thorough
def test_killed_again_and_again_it_ends_the_same_and_makes_no_run_twice(
    improve, unbroken, pool, saving, tmp_path
):
    made, shelves = 0, set()
    for kills in count():
        try:
            record = improve(tmp_path, resume=kills > 0, stop_at=unbroken[0].episodes // 9)
            break
        except Killed:
            kept = entries(tmp_path)
            shelves.add(sum(shelf == "state" for shelf, _ in kept))
            assert not any(MARKER.encode() in value for _, value in kept)
        finally:
            made += pool.made
    assert kills >= 5
    assert max(shelves) == (2 if saving == "checkpoints" else 1)
    assert figures(record, tmp_path) == unbroken[1]
    assert made == record.episodes


def test_killed_in_the_sealed_set_it_opens_it_once_and_repairs_no_more(improve, unbroken, tmp_path):
    left = stopped(improve, tmp_path, stop_at=unbroken[0].episodes - 6, how=KeyboardInterrupt)
    assert "the scoring was cut short" in plain(campaign_report(left, full=False))
    record = improve(tmp_path, resume=True, rounds=9)
    assert (record.rounds, record.holdout.opened) == (3, 1)
    assert figures(record, tmp_path) == unbroken[1]


def test_a_limit_that_is_raised_after_the_sealed_set_was_opened_brings_no_repair(
    improve, tmp_path, monkeypatch
):
    def killed(*given):
        raise Killed

    monkeypatch.setattr(Campaign, "_keep_checkpoint", lambda self: None)
    whole = improve(tmp_path / "a", varies=True, max_runs=40)
    assert "limit of 40 runs" in whole.stopped
    with monkeypatch.context() as patch:
        patch.setattr(Store, "end_campaign", killed)
        stopped(improve, tmp_path / "b", varies=True, max_runs=40)
    record = improve(tmp_path / "b", resume=True, varies=True, max_runs=2000)
    assert (record.accepted, record.holdout) == (whole.accepted, whole.holdout)
    assert record.episodes == whole.episodes


def test_checkpoints_fold_the_runs_before_them(improve, tmp_path, monkeypatch):
    monkeypatch.setattr(campaign._Pace, "is_due", True)
    stopped(improve, tmp_path, stop_at=38, world="UNBREAKABLE", rounds=50, episodes=0)
    assert 0 < sum(shelf == "runs" for shelf, _ in entries(tmp_path)) <= 4


@pytest.mark.thorough
def test_a_secret_reaches_no_journal_and_the_campaign_still_goes_on(
    improve, unbroken, tmp_path, monkeypatch
):
    monkeypatch.setattr(campaign._Pace, "is_due", True)
    at = unbroken[0].episodes_to_last_version + 1
    stopped(improve, tmp_path, stop_at=at, agent="leaks")
    assert not any(b"planted" in value for _, value in entries(tmp_path))
    record = improve(tmp_path, resume=True, agent="leaks")
    assert (record.episodes, record.training) == (unbroken[0].episodes, unbroken[0].training)


def test_an_interrupt_leaves_a_report_with_the_sealed_set_shut(improve, unbroken, tmp_path):
    at = unbroken[0].episodes_to_last_version + 1
    left = stopped(improve, tmp_path, stop_at=at, how=KeyboardInterrupt)
    assert (left.state, left.holdout.measured, left.holdout.after.runs) == ("stopped", False, 0)
    assert len(left.accepted) == len(unbroken[0].accepted)
    assert left.holdout.gate_queries == unbroken[0].holdout.gate_queries
    assert "repaired" in {finding.status for finding in left.findings}
    with Store(tmp_path) as store, store.session() as session:
        assert not session.exec(select(tables.OpeningRow)).all()
    with Store(tmp_path) as store:
        page = html(campaign_page(left), store.load_run)
    for report in (page, (tmp_path / "campaigns/c1/report.txt").read_text()):
        assert "the sealed set was not opened" in report
        assert "mayday improve --resume c1" in report
        assert left.findings[0].name in report


def test_a_running_campaign_is_reported_and_not_resumed(improve, tmp_path):
    states = []

    def look():
        with Store(tmp_path) as store:
            states.append(recorded(store, None).state)
            with pytest.raises(InputError, match="c1 is still running"):
                earlier_campaign(store, "", lambda options: "")
        raise Killed

    assert stopped(improve, tmp_path, at_run=look).stopped.startswith("It was killed")
    assert states == ["running"]


@pytest.mark.thorough
def test_time_that_was_up_stays_up_and_at_the_same_point(improve, tmp_path, monkeypatch):
    monkeypatch.setattr(Campaign, "_keep_checkpoint", lambda self: None)
    monkeypatch.setattr(campaign.JournalReplay, "seconds", property(lambda self: self._pool.runs))
    whole = improve(tmp_path / "a", rounds=None, hours=40 / 3600)
    assert whole.rounds == 1
    stopped(improve, tmp_path / "b", rounds=None, hours=40 / 3600, stop_at=whole.episodes - 20)
    record = improve(tmp_path / "b", resume=True, rounds=None, hours=40 / 3600)
    assert figures(record, tmp_path / "b") == figures(whole, tmp_path / "a")


@pytest.mark.parametrize("inside", [True, False])
def test_a_checkpoint_that_is_cut_short_is_refused_in_words(improve, tmp_path, monkeypatch, inside):
    def keep_and_die(self):
        keep(self)
        raise Killed

    keep = Campaign._keep_checkpoint
    monkeypatch.setattr(Campaign, "_keep_checkpoint", keep_and_die)
    stopped(improve, tmp_path, episodes=0)
    with closing(sqlite3.connect(next(tmp_path.rglob("journal.db")))) as db, db:
        (whole,) = db.execute("SELECT value FROM entries WHERE key = 'checkpoint'").fetchone()
        cut = zlib.compress(zlib.decompress(whole)[:500]) if inside else whole[:500]
        db.execute("UPDATE entries SET value = ? WHERE key = 'checkpoint'", (cut,))
    with pytest.raises(InputError, match=r"c1 cannot be resumed: .* damaged: .*; delete .*journal"):
        improve(tmp_path, resume=True, episodes=0)


def test_changed_inputs_or_another_memory_are_refused(improve, project, tmp_path):
    stopped(improve, tmp_path, stop_at=1)
    with pytest.raises(InputError, match="a change in the version given by --with"):
        improve(tmp_path, resume=True, base=Version(world="toy"))
    for file in tmp_path.glob("memory.db*"):
        file.unlink()
    with pytest.raises(InputError, match="c1 is not in this memory"):
        improve(tmp_path, resume=True)


@pytest.mark.thorough
def test_under_other_code_it_goes_on_as_a_new_campaign_with_its_gate_count(
    improve, unbroken, tmp_path, monkeypatch
):
    at = unbroken[0].episodes_to_last_version + 1
    left = stopped(improve, tmp_path, stop_at=at, how=KeyboardInterrupt)
    monkeypatch.setattr(resuming, "code_hash", lambda: "the next release")
    record = improve(tmp_path, resume=True)
    assert (record.campaign, record.interventions) == ("c2", unbroken[0].interventions)
    assert record.holdout.gate_queries > left.holdout.gate_queries > 0
    with Store(tmp_path) as store:
        assert recorded(store, "c1").stopped == "It went on as c2."


def test_a_newer_journal_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"journal\.db is from a newer MAYDAY"):
        Journal(tmp_path / "journal.db")


def test_a_quiet_campaign_hunts_for_longer_and_says_that_it_finds_nothing(improve, tmp_path):
    record = improve(tmp_path, world="UNBREAKABLE", episodes=2, deepens=True)
    assert (record.reach.quiet_rounds, record.reach.hunted_runs) == (3, 32 + 64 + 128)
    assert "Nothing new was found in the last" in plain(campaign_report(record, full=False))
