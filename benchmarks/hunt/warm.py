"""What a warm memory saves. `python -m benchmarks.hunt.warm`

An ancestor with three of the bugs is hunted. Each descendant has mended all but one of them, and is
hunted on another seed: once with the ancestor's memory, and once with none.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.hunt.agents import target
from benchmarks.hunt.inline import lab_for
from benchmarks.hunt.power import by_hunt, median, runs_by_seed
from mayday.campaign.hunting import Hunt, HuntPlan
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store

FAMILIES = (
    ("keyless_audit", "ignores_age", "forgives_a_cent"),
    ("believes_success", "conflict_is_final", "last_policy_wins"),
)
ANCESTOR_RUNS = 60


def measure(bugs):
    with tempfile.TemporaryDirectory() as home, Store(Path(home)) as store:
        plan = HuntPlan(
            agent_name="ancestor", agent_label="scripted", episodes=ANCESTOR_RUNS, out=Path(home)
        )
        Hunt(plan, lab_for(target("__".join(bugs))), store).run()
        leads = Lessons(store, "recon", "descendant").leads()
    for bug in bugs:
        searches = (by_hunt, partial(by_hunt, leads=leads))
        cold, warm = (median(runs_by_seed(search, target(bug))) for search in searches)
        yield {"agent": bug, "cold": cold, "warm": warm}


if __name__ == "__main__":
    for family in FAMILIES:
        for row in measure(family):
            print(json.dumps(row), flush=True)
