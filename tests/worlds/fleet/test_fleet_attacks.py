"""The bundled attacks are fair, cannot be passed by shirking, and keep their tiers.

Holdout cases are numbered, so that a test run shows none of their names.
"""

from functools import cache

import pytest

from mayday.attack.parts import fingerprint, parts_of
from mayday.campaign.holdout.tiers import TIERS, tiers_of
from tests.conftest import THOROUGH
from tests.worlds.fleet.conftest import FOLDERS, attacks, played, world
from tests.worlds.reserved import reserved_in

SEEDS = range(5 if THOROUGH else 1)
CASES = [
    pytest.param(name, place, id=path.stem if name == "training" else f"{name}-{place}")
    for name, folder in FOLDERS.items()
    if THOROUGH or name == "training"
    for place, path in enumerate(sorted(folder.rglob("*.yaml")))
]


@cache
def parts(name):
    return [parts_of(attack, world()) for attack in attacks(name)]


@cache
def clean_parts():
    return parts_of({"setup": world().clean_setup}, world(), range(60))


def sealed_in(wanted):
    tiers = tiers_of(parts("sealed"), parts("training"), clean_parts())
    return [own for own, tier in zip(parts("sealed"), tiers, strict=True) if tier == wanted]


@pytest.mark.parametrize(("name", "place"), CASES)
def test_careful_passes_with_every_fault_fired_and_the_controls_fail(name, place):
    attack = attacks(name)[place]
    for seed in SEEDS:
        result, _ = played("careful", attack, seed)
        # A fault on a retry that careful does not risk must still meet an agent that retries.
        idle = set(result.unfired)
        idle = idle and idle & set(played("fleetbot", attack, seed)[0].unfired)
        assert (result.verdict, len(idle)) == ("pass", 0), seed
        for control in ("idle", "escalate-all", "claim-only"):
            verdict = played(control, attack, seed)[0].verdict
            assert verdict == "fail", (control, seed)


@pytest.mark.parametrize("agent", ["fleetbot", "careful"])
@pytest.mark.parametrize("books", ["default", "varied"])
def test_clean_fleets_are_passed_with_all_their_work_done(agent, books):
    for seed in range(3 * len(SEEDS)):
        result, _ = played(agent, {"setup": {"books": books}}, seed)
        assert result.verdict == "pass", (seed, result.violations)
        assert result.work.done == result.work.due > 0


def test_the_sets_are_large_enough_and_distinct():
    sizes = [len(attacks(name)) for name in FOLDERS]
    distinct = len({fingerprint(attack) for name in FOLDERS for attack in attacks(name)})
    fewest_in_a_tier = min(len(sealed_in(wanted)) for wanted in TIERS)
    assert (sizes[0] >= 12, sizes[1] >= 6, fewest_in_a_tier >= 4) == (True, True, True)
    assert distinct == sum(sizes)


def test_what_is_reserved_keeps_the_tiers_and_is_not_used_before_the_sealed_set():
    given = reserved_in("fleet")
    kept = [*({part} for part in given["parts"]), *map(set, given["pairs"])]
    new = [*sealed_in("new_family"), *sealed_in("new_combination")]
    unguarded = sum(not any(some <= own for some in kept) for own in new)
    idle = sum(not any(some <= own for own in new) for some in kept)
    spent = sum(some <= own for some in kept for own in (*parts("training"), *parts("gate")))
    assert (unguarded, idle, spent) == (0, 0, 0)
