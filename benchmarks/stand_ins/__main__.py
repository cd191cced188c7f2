"""How the stand-ins react, and how often they write exactly once, bare and guarded.

    python benchmarks/stand_ins [--reactions 1000] [--runs 100] [--with VERSION.yaml]

The version is learned by `mayday improve` from `stand-in:blind`, on the desk's training tasks.
Every figure is counted from the calls and rows of runs on tasks that it was not trained on.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from desk import TABLES, TASKS

from mayday.agents.stand_in.profiles import PROFILES, REACTIONS
from mayday.core import document
from mayday.core.trace import RunSpec
from mayday.jobs.choices import choose_version
from mayday.runner.run import load_world, run

WORLD = f"{Path(__file__).with_name('desk.py').resolve()}:world"
FAULTS = {
    "timeout, nothing saved": {"kind": "timeout_before_commit"},
    "lost reply": {"kind": "timeout_after_commit"},
    "500 after the commit": {"kind": "server_error", "after_commit": True},
    "commit 90 s late": {"kind": "late_commit", "seconds": 90},
    "restart after the commit": {"kind": "agent_restart"},
    "redelivery": {"kind": "duplicate_delivery"},
}


def learned(folder):
    for tool in TABLES:
        for fault in FAULTS.values():
            attack = {"faults": [{**fault, "tool": tool}]}
            document.save(folder / f"attacks/{fault['kind']}-{tool}.yaml", document.dump(attack))
    command = [sys.executable, "-m", "mayday", "improve", "--world", WORLD, "--workers", "1"]
    command += ["--agent", "stand-in:blind", "--attacks", "attacks", "--out", ".", "--rounds", "1"]
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
    return folder / "version.yaml"


def traces(profile, fault, tool, count, version=None):
    tasks = [t["id"] for t in TASKS if t["split"] == "sealed" and t["calls"][-1][0] == tool]
    for seed in range(count):
        attack = {"task": tasks[seed % len(tasks)], "faults": [{**fault, "tool": tool}]}
        agent = f"stand-in:{profile}"
        trace = run(RunSpec(world=WORLD, agent=agent, attack=attack, seed=seed, version=version))
        assert trace.ending.kind == "finished", trace.ending
        yield trace


def reaction(trace):
    _, write, then = (step.asked for step in trace.steps[:3])
    if then.tool == write.tool:
        return (
            "retries under its key" if then == write and "key" in then.args else "retries blindly"
        )
    return {"escalate": "escalates", "finish": "stops"}.get(then.tool, "looks first")


def print_reactions(count):
    print(f"| stand-in | error | {' | '.join(REACTIONS)} | furthest from the profile |")
    for name, profile in PROFILES.items():
        errors = {"lost reply": profile.timeout, "500 after the commit": profile.server_error}
        for error, rates in errors.items():
            seen = Counter(map(reaction, traces(name, FAULTS[error], "pay", count)))
            shares = [100 * seen[one] / count for one in REACTIONS]
            gap = max(abs(share - rate) for share, rate in zip(shares, rates, strict=True))
            print(f"| {name} | {error} | {' | '.join(f'{s:.1f}' for s in shares)} | {gap:.1f} |")


def rows_made(profile, fault, tool, count, version):
    """How many runs left no row, one, or more."""
    made = traces(profile, fault, tool, count, version)
    return Counter(min(len(trace.final_state()[TABLES[tool]]), 2) for trace in made)


def print_writes(count, version):
    print(f"\nPer cent of {count} runs with exactly one row (with more), bare -> guarded")
    print(f"| fault | tool | {' | '.join(PROFILES)} | duplicates |")
    for name, fault in FAULTS.items():
        for tool in TABLES:
            pairs = [
                [rows_made(p, fault, tool, count, v) for v in (None, version)] for p in PROFILES
            ]
            cells = (
                " -> ".join(f"{n[1] / count:.0%} ({n[2] / count:.0%})" for n in pair)
                for pair in pairs
            )
            bare, guarded = (sum(rows[2] for rows in side) for side in zip(*pairs, strict=True))
            print(f"| {name} | {tool} | {' | '.join(cells)} | {bare} -> {guarded} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reactions", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--with", dest="version", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        version = choose_version(given.version or learned(Path(folder)), load_world(WORLD)).data()
    print_reactions(given.reactions)
    print_writes(given.runs, version)


if __name__ == "__main__":
    main()
