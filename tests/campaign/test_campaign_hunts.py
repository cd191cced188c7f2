"""Each round hunts the newest version, and keeps clear of what the holdout reserves."""

from pathlib import Path

from mayday.analysis.lab import Lab
from mayday.attack.loader import Attack
from mayday.campaign.campaign import Campaign
from mayday.campaign.plan import Plan
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store

TILL = Path(__file__).parents[1] / "hunt" / "till.py"


def test_a_round_finds_what_no_attack_shows_and_generates_nothing_reserved(tmp_path, pool):
    for part, kind in (("gate", "slow_reply"), ("sealed", "late_commit")):
        (tmp_path / part).mkdir()
        (tmp_path / part / "one.yaml").write_text(f"faults: [{{kind: {kind}, tool: pay}}]")
    (tmp_path / "reserved.yaml").write_text("parts: [late_commit on pay]")
    harmless = Attack({"id": "skew", "faults": [{"kind": "clock_skew", "tool": "pay"}]})
    plan = Plan(
        agent_name="naive",
        agent_label="scripted",
        attacks=[harmless],
        holdout=tmp_path,
        rounds=4,
        episodes=20,
    )
    with Store(tmp_path / "home") as store:
        lab = Lab(pool, f"{TILL}:BARE", f"{TILL}:naive")
        record = Campaign(plan, lab, store).run()
        trained = set().union(*Lessons(store, "toy", "naive").trained_parts())
    assert "paid_twice" in {finding.check for finding in record.findings}
    assert "timeout_after_commit on pay" in trained
    assert "late_commit on pay" not in trained
    assert record.holdout.tiers["new_family"].after.attacks == 1
