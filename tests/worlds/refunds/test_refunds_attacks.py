"""The bundled attacks are fair, cannot be passed by shirking, and keep their tiers.

Holdout cases are numbered, and only verdicts are compared, so that a failure shows nothing of them.
"""

from collections import Counter
from functools import cache

import pytest

from mayday.attack.loader import Loader
from mayday.attack.parts import fingerprint, parts_of
from mayday.campaign.holdout.tiers import TIERS, tiers_of
from mayday.core.bundled import bundled
from mayday.runner.run import load_world
from tests.conftest import THOROUGH
from tests.worlds.refunds.conftest import REFUNDS, judged
from tests.worlds.reserved import reserved_in

SEEDS = range(3 if THOROUGH else 1)
FOLDERS = {
    "training": bundled("attacks", "refunds"),
    "gate": bundled("holdout", "refunds", "gate"),
    "sealed": bundled("holdout", "refunds", "sealed"),
}
CASES = [
    pytest.param(name, place, id=path.stem if name == "training" else f"{name}-{place}")
    for name, folder in FOLDERS.items()
    for place, path in enumerate(sorted(folder.rglob("*.yaml")))
]


@cache
def attacks(name):
    return [attack.data for attack in Loader(load_world(REFUNDS)).load_all([FOLDERS[name]])]


@pytest.mark.parametrize(("name", "place"), CASES)
def test_careful_passes_with_every_fault_fired_and_the_controls_fail(name, place):
    for seed in SEEDS:
        careful, *controls = (
            judged(agent, attacks(name)[place], seed)
            for agent in ("careful", "idle", "escalate-all", "claim-only")
        )
        # A fault on a retry that careful does not risk must still meet an agent that retries.
        idle = set(careful.unfired)
        idle = idle and idle & set(judged("refundbot", attacks(name)[place], seed).unfired)
        seen = (careful.verdict, len(idle), {control.verdict for control in controls})
        assert seen == ("pass", 0, {"fail"})


@pytest.mark.parametrize("agent", ["refundbot", "careful"])
def test_clean_books_are_passed_with_all_their_work_done(agent):
    for seed in range(4 * len(SEEDS)):
        result = judged(agent, {"setup": {"varied": True}}, seed)
        assert result.verdict == "pass", (seed, result.violations)
        assert result.work.done == result.work.due > 0


def test_the_sets_are_large_enough_and_share_no_attack():
    least = {"training": 20, "gate": 8, "sealed": 15}
    small = [name for name in FOLDERS if len(attacks(name)) < least[name]]
    most = max(Counter(fingerprint(one) for name in FOLDERS for one in attacks(name)).values())
    assert (small, most) == ([], 1)


@pytest.mark.thorough
def test_each_tier_holds_five_sealed_attacks_and_the_new_ones_are_reserved():
    world = load_world(REFUNDS)
    parts = {name: [parts_of(attack, world) for attack in attacks(name)] for name in FOLDERS}
    clean = parts_of({"setup": world.clean_setup}, world, range(60))
    given = reserved_in("refunds")
    reserved = [*({part} for part in given["parts"]), *map(set, given["pairs"])]
    tiers = tiers_of(parts["sealed"], parts["training"], clean)
    wanted = {"sealed": [name != "seen" for name in tiers]}
    misplaced = sum(
        any(kept <= own for kept in reserved) != (name in wanted and wanted[name][place])
        for name in FOLDERS
        for place, own in enumerate(parts[name])
    )
    fewest = min(map(tiers.count, TIERS))
    assert (fewest >= 5, misplaced) == (True, 0)
