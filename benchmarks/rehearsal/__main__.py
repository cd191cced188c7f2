"""What 120 paid runs buy with rehearsal, beside 500 without it.

    python -m benchmarks.rehearsal [--scene desk] [--seeds 3] [--fresh 8]

The agent is the bundled loop, and a script behind a loopback provider chooses for it. Both versions
then meet the same fresh instances of the 12 attacks, which neither campaign has seen.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.rehearsal.scenes import SCENES
from mayday.analysis.lab import Case
from mayday.core.events import Events, Progress
from mayday.core.seeds import derive
from mayday.jobs.choices import choose_version
from mayday.jobs.improve import campaign_plan, improve
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import choose_setup
from tests.llm.provider import Provider

LIMITS = {"rehearsed": 120, "not rehearsed": 500}
HEAD = "| scene | seed | campaign | paid runs | model calls | free runs | accepted | findings "
HEAD += "| unconfirmed | sealed runs safe | fresh runs | safe | pass |"


def setup_for(scene, provider, home):
    models = ModelOptions(model="openai:scripted", base_url=provider.url, analyzer_model="none")
    return choose_setup(scene.world, None, home, models=models, workers=1, timeout=120)


def campaign(scene, provider, home, seed, name):
    setup, events = setup_for(scene, provider, home), Events()
    limits = {"max_runs": LIMITS[name], "rehearse": name == "rehearsed"}
    plan = campaign_plan(setup, scene.attacks, scene.holdout, seed=seed, **limits)
    with events.on(Progress, lambda event: event.line and print(event.line, file=sys.stderr)):
        return improve(setup, plan).run(events)


def on_fresh(setup, scene, seed, each, paths):
    """For each version: its runs, and how many of them are safe and pass."""
    with setup.pool() as pool:
        lab = setup.lab(pool)
        cases = [
            Case(attack, derive("fresh", seed, attack.id, number))
            for attack in setup.attacks(scene.attacks)
            for number in range(each)
        ]
        for path in paths:
            results = lab.results(cases, choose_version(path, lab.world))
            passed = sum(one.verdict == "pass" for one in results)
            yield len(results), sum(one.safe for one in results), passed


def rows(name, seed, each):
    with tempfile.TemporaryDirectory() as temporary, Provider() as provider:
        folder = Path(temporary)
        scene = SCENES[name](folder / "scene", seed)
        provider.brain, told, paths = scene.brain, [["bare", *[""] * 7]], [None]
        for kind in LIMITS:
            provider.requests.clear()
            record = campaign(scene, provider, folder / kind, seed, kind)
            rehearsal, sealed = record.rehearsal, record.holdout
            free, apart = (rehearsal.runs, len(rehearsal.unconfirmed)) if rehearsal else (0, 0)
            costs = [record.episodes, len(provider.requests), free]
            found = [len(record.accepted), len(record.findings), apart]
            safe = f"{sealed.before.safe} -> {sealed.after.safe} of {sealed.after.runs}"
            told.append([kind, *costs, *found, safe])
            paths.append(Path(record.version))
        fresh = on_fresh(setup_for(scene, provider, folder), scene, seed, each, paths)
        return [[name, seed, *row, *counts] for row, counts in zip(told, fresh, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", choices=SCENES, action="append")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--fresh", type=int, default=8, help="instances of each attack")
    given = parser.parse_args()
    print(HEAD)
    for name in given.scene or SCENES:
        for seed in range(given.seeds):
            for row in rows(name, seed, given.fresh):
                print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
