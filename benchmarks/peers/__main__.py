"""Measures MAYDAY beside AgentDojo and Inspect, and how it scales and starts.

python benchmarks/peers [peers] [rows] [writes] [workers] [startup]

Exit status 1 means that a ratio missed its aim.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import workload
from sides import HERE, ROOT, Side, imported, interleaved, mayday_side, peers_python

OWN = {
    "world": f"{HERE / 'own_world.py'}:world",
    "agent": f"{HERE / 'own_world.py'}:agent",
    "sloppy": f"{HERE / 'own_world.py'}:sloppy_agent",
    "attacks": str(HERE / "no-faults.yaml"),
}
ON_RECON = OWN | {"world": "recon", "attacks": str(HERE / "one-pair.yaml")}
ON_SQL = {name: target.replace("own_world", "sql_world") for name, target in OWN.items()}
RECONBOT = {"world": "recon", "agent": "reconbot", "attacks": str(ROOT / "attacks" / "recon")}
MANY_ROWS = 100_000
WORKER_RUNS, WORKER_PAIRS, STARTS = 4000, 3, 5

Line = tuple[str, bool]
"""A finding, and whether it meets its aim."""


def peers(folder: Path, given: argparse.Namespace) -> Iterator[Line]:
    python = peers_python(given.venv)
    guarded = RECONBOT | {"version": str(ROOT / "tests" / "production" / "recon.yaml")}
    attacks = len(list(Path(RECONBOT["attacks"]).rglob("*.yaml")))
    ours = mayday_side("MAYDAY", 100, OWN)
    plain = mayday_side("MAYDAY, no reference", 200, OWN, {"WORKLOAD_NO_REFERENCE": "1"})
    aims = {
        Side("AgentDojo, tuned", 200, [python, HERE / "on_agentdojo.py", "tuned"]): 1,
        Side("AgentDojo, default", 4, [python, HERE / "on_agentdojo.py", "default"]): 15,
        Side("Inspect, default", 10, [python, HERE / "on_inspect.py", "default"]): 100,
        Side("Inspect, tuned", 20, [python, HERE / "on_inspect.py", "tuned"]): 0,
    }
    others = [
        mayday_side("ReconBot on recon's attacks", attacks, RECONBOT),
        mayday_side("ReconBot, guarded", attacks, guarded),
    ]
    interleaved([ours, plain, *aims, *others], given.rounds, folder)
    yield from ((side.cost(), True) for side in (ours, plain))
    for side, aim in aims.items():
        times, spread = side.against(ours)
        aimed = f"; the aim is {aim}" if aim else ""
        yield f"{side.cost()}: {times:.2f} times MAYDAY's ({spread}){aimed}", times >= aim
        yield "  with no reference, {:.2f} times ({})".format(*side.against(plain)), True
    yield from ((side.cost(), True) for side in others)


def rows(folder: Path, given: argparse.Namespace) -> Iterator[Line]:
    sizes = (workload.ROWS, MANY_ROWS)
    few, many = (
        mayday_side(f"{n:,} imported rows", 100, ON_RECON | {"books": str(imported(folder, n))})
        for n in sizes
    )
    small, large = (
        mayday_side(f"{n:,} rows in a dict", 100, OWN, {"WORKLOAD_ROWS": str(n)})
        for n in (workload.ROWS, MANY_ROWS // 10)
    )
    short, long = (
        mayday_side(f"{n:,} rows in SQLite", 50, ON_SQL, {"WORKLOAD_ROWS": str(n)}) for n in sizes
    )
    for less, more, aim in ((few, many, 2), (small, large, 5), (short, long, 2)):
        interleaved([less, more], given.rounds, folder)
        times, spread = more.against(less)
        yield less.cost(), True
        told = f"{times:.2f} times as much ({spread}); the aim is at most {aim}"
        yield f"{more.cost()}: {told}", times <= aim


def writes(folder: Path, given: argparse.Namespace) -> Iterator[Line]:
    world = {name: f"{HERE / 'many_writes.py'}:{name}" for name in ("world", "agent")}
    arguments = world | {"attacks": OWN["attacks"]}
    few, many = (
        mayday_side(f"{n:,} writes", 2000 // n, arguments, {"WORKLOAD_ROWS": str(n)})
        for n in (250, 2000)
    )
    interleaved([few, many], min(given.rounds, 3), folder)
    times = many.against(few)[0] / 8
    yield few.cost(), True
    yield f"{many.cost()}: {times:.2f} times as much a write; the aim is at most 1.5", times <= 1.5


def workers(folder: Path, given: argparse.Namespace) -> Iterator[Line]:
    def seconds(count: int, runs: int) -> float:
        named = [f"--{name}={OWN[name]}" for name in ("world", "agent")]
        home = tempfile.mkdtemp(dir=folder)
        sizes = [f"--workers={count}", f"--instances={runs}"]
        took, told = _timed("run", OWN["attacks"], *named, *sizes, f"--home={home}", "--json")
        made = json.loads(told)["runs"]
        if [(run["calls"], run["verdict"]) for run in made] != [(workload.CALLS, "pass")] * runs:
            sys.exit("a run did not make its calls, or did not pass")
        return took

    pairs = [
        [seconds(count, runs) for runs in (WORKER_RUNS, 2) for count in (1, 2)]
        for _ in range(WORKER_PAIRS)
    ]
    one, two, start_one, start_two = map(statistics.median, zip(*pairs, strict=True))
    times = (one - start_one) / (two - start_two)
    yield f"{WORKER_RUNS:,} runs: {one:.1f} s on one worker, {two:.1f} s on two", True
    yield f"  {one / two:.2f} times as fast, with the {start_two:.1f} s of starting", True
    yield f"  {times:.2f} times as fast without them; the aim is 1.7", times >= 1.7


def startup(folder: Path, given: argparse.Namespace) -> Iterator[Line]:
    attack = str(min(Path(RECONBOT["attacks"], "transaction-failure").glob("*.yaml")))
    for arguments, aim in ((["--help"], 0.3), (["validate", attack], 1.5)):
        took = statistics.median(_timed(*arguments)[0] for _ in range(STARTS))
        yield f"mayday {arguments[0]}: {took:.2f} s; the aim is under {aim}", took < aim


def _timed(*arguments: str) -> tuple[float, bytes]:
    began = time.perf_counter()
    told = subprocess.check_output([sys.executable, "-m", "mayday", *arguments])
    return time.perf_counter() - began, told


def main() -> int:
    parts = {part.__name__: part for part in (peers, rows, writes, workers, startup)}
    parser = argparse.ArgumentParser("benchmarks/peers", description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--rounds", type=int, default=10, help="turns that each side gets")
    parser.add_argument(
        "--venv", type=Path, default=HERE / ".venv", help="where the peers are installed"
    )
    given = parser.parse_args()
    if given.rounds < 1 or not parts.keys() >= set(given.parts):
        parser.error(f"give one round or more, and parts among {', '.join(parts)}")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for name in given.parts or parts:
            load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
            print(f"{name} ({os.cpu_count()} cores{load})", flush=True)
            for text, good in parts[name](Path(folder), given):
                print(f"  {text}{'' if good else '  MISSED'}", flush=True)
                met &= good
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
