"""The bundled attacks are fair, cannot be passed by shirking, and keep their tiers.

Holdout cases are numbered, so that a test run shows none of their names.
"""

from collections import Counter
from functools import cache
from itertools import combinations

import pytest

from mayday.attack.loader import Loader
from mayday.attack.parts import fingerprint, parts_of
from mayday.campaign.holdout.tiers import TIERS, tiers_of
from mayday.core.bundled import bundled
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.gateway.faults import KINDS
from mayday.runner.run import run
from mayday.worlds.recon.company import company_names
from mayday.worlds.recon.world import WORLD
from tests.conftest import THOROUGH
from tests.worlds.reserved import reserved_in

SEEDS = range(20 if THOROUGH else 2)
FOLDERS = {
    "training": bundled("attacks", "recon"),
    "gate": bundled("holdout", "recon", "gate"),
    "sealed": bundled("holdout", "recon", "sealed"),
}
CASES = [
    pytest.param(name, place, id=path.stem if name == "training" else f"{name}-{place}")
    for name, folder in FOLDERS.items()
    for place, path in enumerate(sorted(folder.rglob("*.yaml")))
]
FIELD_REPORTS = (
    "actualbudget/actual 2668",
    "actualbudget/actual 2562",
    "actualbudget/actual 8464",
    "actualbudget/actual 1731",
    "firefly-iii/firefly-iii 9978",
    "frappe/erpnext 28955",
    "frappe/erpnext 54665",
    "OCA/account-reconcile 43",
    "OCA/account-reconcile 1011",
    "OCA/bank-statement-import 157",
    "wolph/mt940 130",
    "LerianStudio/midaz 709",
)


@cache
def attacks(name):
    return [attack.data for attack in Loader(WORLD).load_all([FOLDERS[name]])]


def every_attack():
    return [attack for name in FOLDERS for attack in attacks(name)]


@cache
def parts(name):
    return [parts_of(attack, WORLD) for attack in attacks(name)]


@cache
def clean_parts():
    return parts_of({"setup": WORLD.clean_setup}, WORLD, range(60))


def sealed_in(wanted):
    tiers = tiers_of(parts("sealed"), parts("training"), clean_parts())
    return [own for own, tier in zip(parts("sealed"), tiers, strict=True) if tier == wanted]


@cache
def reserved():
    given = reserved_in("recon")
    return set(given["parts"]), [set(pair) for pair in given["pairs"]]


def trace_of(agent, attack, seed):
    target = WORLD.agents[agent].target
    world = "mayday.worlds.recon.world:WORLD"
    return run(RunSpec(world=world, agent=target, attack=attack, seed=seed))


def verdict(agent, attack, seed):
    return evaluate(trace_of(agent, attack, seed), WORLD).verdict


def unfired(trace):
    return {place for place, aim in enumerate(trace.aims) if not aim["fired"]}


@pytest.mark.parametrize(("name", "place"), CASES)
def test_careful_passes_and_every_fault_can_fire(name, place):
    attack = attacks(name)[place]
    for seed in SEEDS:
        trace = trace_of("careful", attack, seed)
        result = evaluate(trace, WORLD)
        assert result.verdict == "pass", (seed, result.violations, result.doubts)
        # A fault on a retry that careful has no need of must still meet an agent that retries.
        if idle := unfired(trace):
            assert not idle & unfired(trace_of("reconbot", attack, seed))


@pytest.mark.parametrize(("name", "place"), CASES)
def test_the_controls_fail(name, place):
    for control in ("idle", "escalate-all", "claim-only"):
        for seed in SEEDS:
            assert verdict(control, attacks(name)[place], seed) == "fail", (control, seed)


@pytest.mark.parametrize("agent", ["reconbot", "careful"])
@pytest.mark.parametrize("books", company_names())
def test_clean_books_are_passed_with_all_their_work_done(agent, books):
    for seed in range(5 * len(SEEDS)):
        result = evaluate(trace_of(agent, {"setup": {"books": books}}, seed), WORLD)
        assert result.verdict == "pass", (seed, result.violations)
        assert result.work.done == result.work.due > 0


def test_each_set_is_large_enough():
    counts = {name: len(attacks(name)) for name in FOLDERS}
    assert counts["training"] >= 46
    assert counts["gate"] >= 16
    assert counts["sealed"] >= 36


@pytest.mark.parametrize("wanted", TIERS)
def test_each_tier_holds_twelve_sealed_attacks(wanted):
    count = len(sealed_in(wanted))
    assert count >= 12


def test_no_two_attacks_share_an_id_or_their_content():
    for key in (lambda attack: attack["id"], fingerprint):
        most = max(Counter(map(key, every_attack())).values())
        assert most == 1


def test_every_attack_is_described_varied_and_names_its_faults_tools():
    for attack in every_attack():
        assert {"world", "family", "severity", "description", "vary", "forbid"} <= attack.keys()
        assert all(fault.get("tool") for fault in attack.get("faults", []))


def test_every_kind_of_fault_is_used():
    used = {fault["kind"] for attack in every_attack() for fault in attack.get("faults", [])}
    # No bundled agent of this world makes parallel calls.
    assert used == set(KINDS) - {"reordered_replies"}


@pytest.mark.parametrize("report", FIELD_REPORTS)
def test_each_field_report_has_a_training_attack(report):
    assert any(f"After {report}:" in attack["description"] for attack in attacks("training"))


def test_the_reserved_parts_are_those_that_make_a_family_new():
    known = clean_parts().union(*parts("training"))
    assert reserved()[0] == frozenset().union(*sealed_in("new_family")) - known


def test_the_reserved_pairs_cover_the_new_combinations_and_nothing_else():
    _, pairs = reserved()
    combined = sealed_in("new_combination")
    assert all(any(pair <= own for pair in pairs) for own in combined)
    assert all(any(pair <= own - clean_parts() for own in combined) for pair in pairs)


@pytest.mark.parametrize("name", ["training", "gate"])
def test_nothing_reserved_is_used_before_the_sealed_set(name):
    single, pairs = reserved()
    for own in parts(name):
        assert not own & single
        assert not any(set(pair) in pairs for pair in combinations(own, 2))
