"""Hunts `careful`, which must fail no run. `python -m benchmarks.hunt.careful RUNS SEED...`"""

import sys

from benchmarks.hunt.inline import lab_for
from mayday.analysis.shrink import Shrinker
from mayday.attack.loader import Loader
from mayday.core import document
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.worlds.recon.world import WORLD


def failures(runs, seed):
    """Every failed run counts, also one that only repeats another."""
    lab, failed = lab_for(WORLD.agents["careful"].target), 0
    pursuit = Pursuit(Search(WORLD, seed), lab)
    for catch in pursuit.catches(runs):
        violation = catch.result.violations[0]
        small = Shrinker(lab, Loader(WORLD), catch.case, None, violation.check).whole().case
        pursuit.settle(catch, small, catch.result)
        told = f"run {catch.number}: {violation.check}: {violation.message}"
        print(document.dump({**small.attack, "replay": {"seed": small.seed}}, told), flush=True)
        failed += 1
    failed += pursuit.repeats
    print(f"seed {seed}: {failed} of {pursuit.runs} runs failed; doubts: {dict(pursuit.doubts)}")
    print(*pursuit.search.sweep.levels, sep="\n", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(sum(failures(int(sys.argv[1]), int(seed)) for seed in sys.argv[2:]) > 0)
