"""Leaves each training family out in turn, in each bundled world, for several agents.

    python -m benchmarks.generalization FOLDER [--no-answer-key] [AGENT[:FAMILY]...]

FOLDER gets each fold's figures, version and log as they are made, and a fold that it holds is not
made again. The family `all` trains on every family. The tables are printed at the end.
"""

import json
import sys
import time
from pathlib import Path

from benchmarks.generalization import measure, tables
from benchmarks.generalization.folds import RememberingPool, attacks_of
from mayday.analysis.lab import Lab
from mayday.jobs.choices import choose_agent, choose_world

KEYLESS = "--no-answer-key"
OWN = "benchmarks.generalization.agents"
LINEBOT = Path(__file__).parents[2] / "examples" / "second_agent" / "linebot.py"
AGENTS = {
    "reconbot": ("recon", "reconbot"),
    "linebot": ("recon", f"{LINEBOT}:agent"),
    "sweepbot": ("recon", f"{OWN}:sweepbot"),
    "refundbot": ("refunds", "refundbot"),
    "tallybot": ("refunds", f"{OWN}:tallybot"),
    "fleetbot": ("fleet", "fleetbot"),
    "probebot": ("fleet", f"{OWN}:probebot"),
}


def folds_of(agent):
    return [*sorted({attack.family for attack in attacks_of(AGENTS[agent][0])}), tables.ALL]


def make(folder, agent, families, keyless):
    name, target = AGENTS[agent]
    world = choose_world(name)
    place = f"benchmarks.generalization.keyless:{name}" if keyless else world.target
    with RememberingPool() as pool:
        for family in families:
            if (path := folder / f"{agent}.{family}.json").exists():
                continue
            lab, said = Lab(pool, place, choose_agent(target, world.world).target), []
            began = time.process_time()
            figures, version = (
                measure.all_trained(lab, said.append)
                if family == tables.ALL
                else measure.left_out(lab, family, said.append)
            )
            seconds = round(time.process_time() - began)
            path.with_suffix(".yaml").write_text(version, encoding="utf-8")
            path.with_suffix(".log").write_text(
                "".join(f"{one.line}\n" for one in said if one.line), encoding="utf-8"
            )
            about = {"world": name, "agent": agent, "family": family, "cpu_seconds": seconds}
            path.with_suffix(".part").write_text(json.dumps(about | figures, indent=1))
            path.with_suffix(".part").replace(path)
            print(f"{agent}, {family}: {seconds} CPU s", file=sys.stderr, flush=True)


def main(folder=None, *asked):
    if folder is None:
        sys.exit(__doc__)
    keyless, asked = KEYLESS in asked, [one for one in asked if one != KEYLESS]
    wanted = {}
    for agent, _, family in (one.partition(":") for one in asked or AGENTS):
        if agent not in AGENTS:
            sys.exit(f"unknown agent {agent!r}; there are {', '.join(AGENTS)}")
        if family not in ("", *(known := folds_of(agent))):
            sys.exit(f"unknown family {family!r}; there are {', '.join(known)}")
        wanted.setdefault(agent, []).extend([family] if family else known)
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    for agent, families in wanted.items():
        make(folder, agent, families, keyless)
    made = [path for agent in AGENTS for path in sorted(folder.glob(f"{agent}.*.json"))]
    print(*tables.lines([json.loads(path.read_text()) for path in made]), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
