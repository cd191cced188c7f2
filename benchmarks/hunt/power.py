"""Runs until each agent's bug first shows. `python -m benchmarks.hunt.power hunt|random [BUG...]`

A run counts as a find if the agent fails it and `careful` does not.
"""

import json
import sys
from collections import Counter
from itertools import islice

from benchmarks.hunt.agents import BUGS, target
from benchmarks.hunt.inline import lab_for
from mayday.analysis.lab import Case
from mayday.campaign.fair import survivable
from mayday.core.seeds import stream
from mayday.gateway.faults import fault_from, unsurvivable
from mayday.hunt.books import setup_of
from mayday.hunt.menu import faults_for, takes
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.worlds.recon.world import WORLD

CAP = 500
RANDOM_CAP = 250
SEEDS = (101, 102, 103)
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

    Its clean run is not counted against it, nor is a draw that no agent could survive.
    """
    rng = stream(seed, "random search")

    def books(names):
        return {name: WORLD.mutations[name](n, rng) for n, name in enumerate(names, 1)}

    clean = Case({"setup": setup_of(books(list(WORLD.mutations)[:2]))}, seed)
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
        if not unsurvivable(list(map(fault_from, faults))) and not any(WORLD.unsurvivable(attack)):
            yield Case(attack, rng.randrange(10**6))


def median(search, agent, seeds=SEEDS):
    """None if over the cap. A search is cut short once it can no longer move the median."""
    most = RANDOM_CAP if search is by_random else CAP
    middle, runs = len(seeds) // 2, []
    for seed in seeds:
        if runs.count(most + 1) > middle:
            break
        cap = min(sorted(runs)[middle], most) if len(runs) > middle else most
        runs.append(search(agent, seed, cap) or most + 1)
    return sorted(runs)[middle] if sorted(runs)[middle] <= most else None


if __name__ == "__main__":
    search = {"hunt": by_hunt, "random": by_random}[sys.argv[1]]
    for name in sys.argv[2:] or BUGS:
        print(json.dumps({"agent": name, sys.argv[1]: median(search, target(name))}), flush=True)
