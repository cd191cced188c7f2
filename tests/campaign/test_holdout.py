import shutil

import pytest

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.campaign.holdout.holdout import Holdout
from mayday.campaign.holdout.tiers import tiers_of
from mayday.campaign.plan import Plan
from mayday.core.errors import InputError
from mayday.interventions import writes
from mayday.interventions.rules import conditions, policy
from mayday.interventions.rules.facts import Source
from mayday.interventions.version import Version
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

MATCH = "create_reconciliation"
KINDS = ("timeout_after_commit", "late_commit", "silent_drop", "partial_write", "rate_limit")


@pytest.fixture
def opened(pool, tmp_path):
    world = load_world(BUNDLED["recon"])
    lab = Lab(pool, BUNDLED["recon"], world.agents["reconbot"].target)
    with Store(tmp_path / "home") as store:

        def open_holdout(folder, **asked):
            attacks = Loader(world).load_all([tmp_path / "attacks"])
            plan = Plan(agent_name="bot", agent_label="", attacks=attacks, holdout=folder, **asked)
            return Holdout(plan, lab, Loader(world), Lessons(store, "recon", "bot"))

        yield open_holdout


@pytest.fixture
def folder(tmp_path, write_attack):
    write_attack(tmp_path / "attacks", "trained", KINDS[0], MATCH)
    write_attack(tmp_path / "held" / "gate", "gated", KINDS[0], MATCH, low=70)
    write_attack(tmp_path / "held" / "sealed", "kept", KINDS[2], MATCH)
    return tmp_path / "held"


def test_the_gate_says_worse_only_of_a_worse_version(opened, folder):
    never = policy.Require(
        tools=(MATCH,),
        records={"bank_transaction_ids": Source("get_bank_transactions", "ids")},
        conditions=(conditions.Is("bank_transaction_ids.status", ()),),
    )
    bare, keyed, refusing = (
        Version().adding(added) for added in ([], [writes.StableKey(tools=(MATCH,))], [never])
    )
    holdout = opened(folder)
    assert not holdout.is_worse(bare, keyed)
    assert holdout.is_worse(keyed, bare)
    assert holdout.is_worse(bare, refusing), "it is safer, but does less work"
    assert holdout.score(bare, keyed, frozenset()).gate_queries == 3


def test_a_renamed_copy_of_a_training_attack_is_refused(opened, folder, write_attack):
    write_attack(folder / "sealed", "disguised", KINDS[0], MATCH, family="other")
    with pytest.raises(InputError, match=r"disguised.yaml: the holdout overlaps training.*trained"):
        opened(folder)


def test_a_holdout_that_an_earlier_campaign_trained_on_is_refused(
    opened, folder, improve, tmp_path
):
    improve(tmp_path / "home", folder / "sealed", None, agent="careful")
    with pytest.raises(InputError, match="this memory was trained on"):
        opened(folder)


def test_a_holdout_with_no_sealed_folder_is_refused(opened, folder):
    shutil.rmtree(folder / "sealed")
    with pytest.raises(InputError, match="sealed/ is missing"):
        opened(folder)


def test_reserved_parts_and_pairs_are_not_generated_unless_asked(opened, folder):
    (folder / "reserved.yaml").write_text("parts: [a]\npairs: [[b, c]]\n")
    tried = [frozenset(parts) for parts in ("ax", "bc", "b", "cx")]
    assert list(map(opened(folder).allows, tried)) == [False, False, True, True]
    assert all(map(opened(folder, reserve=False).allows, tried))


def test_with_no_holdout_families_are_split_and_keep_their_side(opened, tmp_path, write_attack):
    for kind in KINDS[:4]:
        write_attack(tmp_path / "attacks", kind, kind, MATCH, family=kind)
    trained = {attack.id for attack in opened(None).training}
    assert len(trained) == 2
    write_attack(tmp_path / "attacks", "newcomer", KINDS[4], MATCH, family="a newcomer")
    assert {attack.id for attack in opened(None).training} - {"newcomer"} == trained


def test_with_too_few_families_generalization_is_not_measured(opened, folder):
    score = opened(None).score(None, None, frozenset())
    assert not score.measured
    assert score.after.runs == 0


@pytest.mark.parametrize(
    ("parts", "wanted"),
    [("ab", "seen"), ("az", "seen"), ("ac", "new_combination"), ("ad", "new_family")],
)
def test_a_tier_comes_from_what_was_trained_together(parts, wanted):
    trained = iter([frozenset("ab"), frozenset("c")])
    assert tiers_of([frozenset(parts)], trained, frozenset("z")) == [wanted]
