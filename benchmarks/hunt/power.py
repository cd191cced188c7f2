"""Runs until each agent's bug first shows, under the hunt and under random search.

    python -m benchmarks.hunt.power hunt [BUG...] > hunt.jsonl
    python -m benchmarks.hunt.power random [BUG...] > random.jsonl
    python -m benchmarks.hunt.power compare hunt.jsonl random.jsonl

A run counts as a find if the agent fails it and `careful` does not. An agent's figure is its median
over the seeds. The main statistic is the ratio of the two sums of those medians, and the second is
the median of the agents' own ratios. A search that reaches the cap counts as the cap.
"""

import json
import statistics
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from benchmarks.hunt.agents import BUGS, target
from benchmarks.hunt.inline import InlinePool, collect_rarely, lab_for
from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.campaign.fair import survivable
from mayday.core.seeds import stream
from mayday.gateway.faults import beyond_limit, fault_from
from mayday.hunt.books import setup_of
from mayday.hunt.menu import faults_for, takes
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.worlds.recon.world import WORLD

CAP = 500
SEEDS = (301, 302, 303, 304, 305)
"""The search was tuned on other seeds."""


def by_hunt(agent, seed, cap, leads=()):
    lab = lab_for(agent)
    catches = Pursuit(Search(WORLD, seed, leads), lab).catches(cap)
    return next((catch.number for catch in catches if survivable(lab, catch.case)), None)


def by_random(agent, seed, cap):
    lab = lab_for(agent)
    for number, case in enumerate(islice(_random_cases(lab, seed), cap), 1):
        if lab.results([case], None)[0].violations and survivable(lab, case):
            return number
    return None


def _random_cases(lab, seed):
    """One to three of the hunt's mutations, and one to three of its faults on tools called.

    Its clean run is not counted against it, nor is a draw for which a run has no room.
    """
    rng = stream(seed, "random search")

    def books(names):
        return {name: WORLD.mutations[name](n, rng) for n, name in enumerate(names, 1)}

    clean = Case(Attack({"setup": setup_of(books(list(WORLD.mutations)[:2]))}), seed)
    ((_, trace),) = lab.traced([clean], None)
    calls = Counter(e.call.tool for e in trace.effects() if e.call.tool in WORLD.tool)
    menu = [fault for tool in calls for fault in faults_for(WORLD.tool[tool], colleagues=True)]
    while True:
        mix = books(rng.sample(list(WORLD.mutations), rng.randint(1, 3)))
        faults = []
        for fault in rng.choices(menu, k=rng.randint(1, 3)):
            aim = {"call": rng.randint(1, calls[fault["tool"]])}
            aim["times"] = rng.choice((1, 1, 3, "always"))
            if takes(fault["kind"], "change") and rng.random() < 0.5:
                aim["change"] = rng.choice([c for m in mix.values() for c in m.changes.values()])
            faults.append({**fault, **aim})
        attack = {"setup": setup_of(mix), "faults": faults}
        if not beyond_limit(list(map(fault_from, faults))):
            yield Case(Attack(attack), rng.randrange(10**6))


def runs_by_seed(search, agent, in_full=True):
    """None where it was stopped: at the cap, or else once it could no longer move the median."""
    middle, runs = len(SEEDS) // 2, []
    for seed in SEEDS:
        found = sorted(filter(None, runs))
        if not in_full and len(runs) - len(found) > middle >= len(found):
            runs.append(None)
        else:
            cap = CAP if in_full or len(found) <= middle else found[middle]
            runs.append(search(agent, seed, cap))
    return runs


def median(runs):
    """None if it lies beyond the cap."""
    return sorted(runs, key=lambda number: number or CAP + 1)[len(runs) // 2]


def measure(way, name):
    InlinePool.made.clear()
    runs = runs_by_seed({"hunt": by_hunt, "random": by_random}[way], target(name), way == "hunt")
    made, calls = (InlinePool.made[target(name), what] for what in ("runs", "calls"))
    return {"agent": name, "median": median(runs), "by_seed": runs, "runs": made, "calls": calls}


def compare(*files):
    sides = [[json.loads(line) for line in Path(file).read_text().splitlines()] for file in files]
    hunt, random = ({row["agent"]: row["median"] or CAP for row in rows} for rows in sides)
    for way, rows, medians in zip(("hunt", "random"), sides, (hunt, random), strict=True):
        length = sum(row["calls"] for row in rows) / sum(row["runs"] for row in rows)
        print(
            f"{way}: {sum(bool(row['median']) for row in rows)} of {len(rows)} found; "
            f"{sum(medians.values())} runs in all; {statistics.median(medians.values())} for the "
            f"median agent; {length:.0f} calls a run"
        )
    ratios = sorted(random[name] / hunt[name] for name in hunt)
    print(f"ratio of the sums: {sum(random.values()) / sum(hunt.values()):.1f}")
    print(f"median of the agents' ratios: {statistics.median(ratios):.1f}")
    print("each agent's:", *(f"{ratio:.1f}" for ratio in ratios))


if __name__ == "__main__":
    collect_rarely()
    if sys.argv[1] == "compare":
        compare(*sys.argv[2:])
    else:
        for name in sys.argv[2:] or BUGS:
            print(json.dumps(measure(sys.argv[1], name)), flush=True)
