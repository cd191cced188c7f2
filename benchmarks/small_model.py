"""A real model on the small desk: duplicates and work done, bare and under each version.

    python benchmarks/small_model.py http://127.0.0.1:8080 [--tasks 10] [--with VERSION.yaml]

Each fault is run once on each held-out task. The server must speak the Messages API.
"""

import argparse
import tempfile
from pathlib import Path

from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.jobs.choices import choose_version
from mayday.jobs.models import ModelOptions
from mayday.jobs.setup import choose_setup

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "small_model"


def cell(runs):
    """Of so many runs, those that left more than one refund, and those that left any."""
    assert not any(result.cut_off for result, _ in runs), "the model did not answer"
    made = [len(trace.final_state()["refunds"]) for _, trace in runs]
    return f"{sum(n > 1 for n in made)} duplicated, {sum(n > 0 for n in made)} done of {len(made)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--tasks", type=int, default=10)
    parser.add_argument("--with", dest="version", type=Path, default=EXAMPLE / "version.yaml")
    given = parser.parse_args()
    models = ModelOptions(model="anthropic:smollm2-1.7b", base_url=given.url)
    targets = f"{EXAMPLE}/desk.py:world", f"{EXAMPLE}/clerk.py:agent"
    with tempfile.TemporaryDirectory() as home:
        setup = choose_setup(*targets, Path(home), models=models, workers=1, timeout=900)
        world = setup.world.world
        tasks = [task.id for task in world.tasks.values() if task.split == "sealed"][: given.tasks]
        print(f"| fault | bare | {given.version.name} |")
        with setup.pool() as pool:
            lab, versions = setup.lab(pool), (None, choose_version(given.version, world))
            for attack in (Attack({"id": "none"}), *setup.attacks([EXAMPLE / "attacks"])):
                cases = [Case(attack.changed(task=task), 0) for task in tasks]
                cells = (cell(lab.traced(cases, version)) for version in versions)
                print(f"| {attack.id} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
