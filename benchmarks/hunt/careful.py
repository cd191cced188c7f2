"""Hunts `careful`, which must fail no run but for harm that is the server's.

`python -m benchmarks.hunt.careful [WORLD] RUNS SEED...`
"""

import io
import pickle
import sys
import time

from benchmarks.hunt.inline import collect_rarely, lab_for
from mayday.analysis.explain import worst
from mayday.analysis.shrink import Shrinker
from mayday.attack.loader import Loader
from mayday.core import document
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

_PROGRESS = 500


def failures(runs, seed, world="recon"):
    """The search is not told what a failure came down to, so it steers round none."""
    lab = lab_for(load_world(BUNDLED[world]).agents["careful"].target, world)
    pursuit, failed = Pursuit(Search(lab.world, seed), lab), 0
    while pursuit.runs < runs and not pursuit.exhausted:
        for catch in pursuit.catches(min(pursuit.runs + _PROGRESS, runs)):
            if catch.result.blames_agent:
                _tell(lab, catch)
                failed += 1
        print(
            f"{world}, seed {seed}: {failed} of {pursuit.runs} runs failed; "
            f"{pursuit.calls} calls; doubts: {dict(pursuit.doubts)}; {time.process_time():.0f} s; "
            f"the search holds {_size(pursuit.search, lab.world) // 1000} kB",
            flush=True,
        )
    print(*pursuit.search.sweep.levels, sep="\n", flush=True)
    return failed


def _size(search, world):
    writer = pickle.Pickler(saved := io.BytesIO())
    writer.persistent_id = lambda part: "world" if part is world else None
    writer.dump(search)
    return saved.tell()


def _tell(lab, catch):
    violation = worst(catch.result)
    small = Shrinker(lab, Loader(lab.world), catch.case, None, violation.check).whole().case
    told = f"run {catch.number}: {violation.check}: {violation.message}"
    print(document.dump({**small.attack.data, "replay": {"seed": small.seed}}, told), flush=True)


if __name__ == "__main__":
    collect_rarely()
    words = sys.argv[1:]
    world = words.pop(0) if words[0] in BUNDLED else "recon"
    sys.exit(sum(failures(int(words[0]), int(seed), world) for seed in words[1:]) > 0)
