"""Runs as `mayday run --workers 1 --json` makes them, a batch at a time.

Its arguments, as JSON, are the command's: world, agent, sloppy agent, attacks, books and version.
"""

import io
import json
import sys
import tempfile
import time
from contextlib import redirect_stdout
from itertools import count, cycle
from pathlib import Path

import psutil
import workload
from msgspec.structs import replace

from mayday.attack.loader import Loader
from mayday.cli.output import emit
from mayday.jobs.choices import choose_agent, choose_books, choose_version, choose_world, over_books
from mayday.jobs.run import shared_spec, stored_runs
from mayday.memory.store import Store
from mayday.report.runs import run_json
from mayday.runner.pool import Pool
from mayday.runner.switchboard import Switchboard


def cpu_with_workers() -> float:
    this = psutil.Process()
    living = sum(sum(child.cpu_times()[:4]) for child in this.children(recursive=True))
    return time.process_time() + sum(this.cpu_times()[2:4]) + living


def main(
    world: str, agent: str, attacks: str, sloppy: str = "", books: str = "", version: str = ""
) -> None:
    chosen = choose_world(world)
    loaded = Loader(chosen.world).load_all([Path(attacks)])
    laid = cycle(over_books(loaded, choose_books(Path(books) if books else None, chosen.world)))
    guards, seeds = choose_version(Path(version) if version else None, chosen.world), count()
    who = choose_agent(agent, chosen.world)
    models = Switchboard(who.target, is_own=who.is_own)
    with Store(Path(tempfile.mkdtemp(dir="."))) as store, Pool(1, models=models) as pool:
        usual, control = (
            shared_spec(pool, chosen.target, choose_agent(name, chosen.world).target, guards)
            for name in (agent, sloppy or agent)
        )

        def make(runs: int, is_sloppy: bool) -> list[tuple[int, bool]]:
            shared = control if is_sloppy else usual
            specs = [replace(shared, attack=next(laid).data, seed=next(seeds)) for _ in range(runs)]
            made = list(stored_runs(pool, store, specs))
            with redirect_stdout(io.StringIO()):
                emit(True, [run_json(run) for run in made], str)
            return [(run.result.calls, run.result.verdict == "pass") for run in made]

        workload.serve(make, cpu_with_workers)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
