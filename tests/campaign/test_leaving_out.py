import pytest

from mayday.attack.loader import Loader
from mayday.campaign.holdout.leaving_out import leave_out
from mayday.core.errors import InputError
from mayday.worlds.recon.world import WORLD

MATCH, AUDIT = "create_reconciliation", "write_audit_event"


@pytest.fixture
def folder(tmp_path, write_attack):
    write_attack(tmp_path / "attacks", "lost", "timeout_after_commit", MATCH, family="timeouts")
    write_attack(tmp_path / "attacks", "dropped", "silent_drop", AUDIT, family="drops")
    return tmp_path / "attacks"


def test_a_kind_of_fault_that_only_the_family_has_is_kept_off_every_tool(folder):
    rest, left, reserved = leave_out("drops", Loader(WORLD).load_all([folder]), WORLD)
    assert ([a.id for a in rest], [a.id for a in left]) == (["lost"], ["dropped"])
    assert {frozenset([f"silent_drop on {tool}"]) for tool in (MATCH, AUDIT)} <= set(reserved)
    assert not any("timeout_after_commit" in part for parts in reserved for part in parts)


def test_an_unknown_family_gets_a_suggestion(folder):
    with pytest.raises(InputError, match="did you mean 'drops'"):
        leave_out("drop", Loader(WORLD).load_all([folder]), WORLD)


@pytest.mark.thorough
def test_the_family_is_scored_in_place_of_a_sealed_set_that_is_never_read(
    folder, tmp_path, improve, write_attack
):
    write_attack(tmp_path / "held" / "gate", "gated", "late_commit", MATCH)
    (tmp_path / "held" / "sealed").mkdir()
    (tmp_path / "held" / "sealed" / "unreadable.yaml").write_text("{")
    improve(tmp_path / "home", folder, None, rounds=1)
    record = improve(tmp_path / "home", folder, tmp_path / "held", leave_out="drops")
    assert (record.holdout.left_out, record.holdout.after.attacks) == ("drops", 1)
    assert record.holdout.tiers["new_family"].after.attacks == 1, "the first campaign is no help"
    assert "unconfirmed_write" not in {finding.explanation.cause for finding in record.findings}
