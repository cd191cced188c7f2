"""What a paid campaign reports is what the real agent did, and what that cost."""

from pathlib import Path

import pytest

from mayday.jobs.improve import campaign_plan, foresee
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import choose_setup
from mayday.report import tables
from mayday.report.spending import REFERENCES_COST
from tests.campaign.test_rehearsal import CENT, DESK, attacks, rehearse  # noqa: F401
from tests.cli.conftest import mayday  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def begun(tmp_path, monkeypatch):
    """How many runs the agent itself has counted."""
    (file := tmp_path / "runs").touch()
    monkeypatch.setenv("PAID_DESK_RUNS", str(file))
    return lambda: len(file.read_text().split())


def test_reference_runs_are_charged_before_they_are_made(mayday, attacks, begun):
    who = ("--world", f"{DESK}:UNLISTED", "--agent", f"{DESK}:counted", "--workers", 1)
    cost = ("--cost-per-run", CENT, "--budget-usd", 8 * CENT)
    ran = mayday("run", attacks, *who, *cost, "--instances", 4)
    assert 0 < begun() <= 8
    assert f"in {begun()} runs: ${begun() * CENT:.4f} was counted" in " ".join(ran.out.split())


@pytest.mark.thorough
def test_a_campaign_keeps_its_budget_with_the_reference_runs(rehearse, begun):
    record = rehearse("counted", "UNLISTED", budget=1.1)
    assert record.episodes < begun() <= 110
    assert record.spend.usd == pytest.approx(begun() * CENT)
    assert record.holdout.after.runs > record.holdout.after.inconclusive == 0
    assert REFERENCES_COST in tables.notes(record)


def test_the_plan_warns_of_reference_runs_where_tasks_list_no_calls(attacks, tmp_path):
    def basis(world):
        targets, models = (f"{DESK}:{world}", f"{DESK}:blind"), ModelOptions(cost_per_run=CENT)
        setup = choose_setup(*targets, tmp_path, models=models, workers=1)
        return foresee(setup, campaign_plan(setup, [attacks])).basis

    assert ("three times" in basis("UNLISTED"), basis("LISTED")) == (True, "as given")


@pytest.mark.thorough
def test_a_recorded_failure_is_a_finding_though_the_stand_in_shrinks_it_to_another(
    rehearse, attacks
):
    for path in attacks.iterdir():
        path.unlink()
    for kind in ("timeout_after_commit", "late_commit"):
        faults = f"[{{kind: rate_limit, tool: list_payments}}, {{kind: {kind}, tool: pay}}]"
        (attacks / f"{kind}.yaml").write_text(f"faults: {faults}")
    record = rehearse("flustered")
    harm = [one for one in record.findings if one.check == "extra_effect"]
    assert harm
    assert "unknown_outcome" in {one.cause for one in record.rehearsal.unconfirmed}
    regressions = Path(record.report).with_name("regressions")
    assert "rate_limit" in (regressions / f"{harm[0].name}.yaml").read_text()


@pytest.mark.thorough
def test_the_runs_and_the_calls_that_are_counted_are_the_real_agents(rehearse, begun):
    record = rehearse("counted", max_runs=100)
    assert 0 < record.episodes_to_last_version < record.episodes == begun()
    assert "to the agent's 3" in Path(record.version).read_text()
