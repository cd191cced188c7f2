"""Learns a version on each half of an outside suite's tasks, and scores it on the other half.

python benchmarks/outside banking slack retail --tau-bench DIR --recorded DIR --may-hold 0.2

It needs agentdojo 0.1.35. docs/figures.md gives the method.
"""

import argparse
import json
import logging
import os
import tempfile
from pathlib import Path

from scoring import Tally, score_injections, score_recorded, score_work
from suites import SUITES
from training import improve
from verdicts import score_verdicts

PARTS = ("work", "injections", "recorded", "verdicts")
PASSED_ON = ("may_hold", "rounds", "episodes", "seed", "workers")


def arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="+", choices=list(SUITES))
    parser.add_argument("--tau-bench", type=Path, metavar="DIR", help="a checkout, for retail")
    parser.add_argument("--recorded", type=Path, metavar="DIR", help="real models' recorded calls")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keeps each half's campaign")
    parser.add_argument("--reuse", action="store_true", help="score the versions that are in --out")
    parser.add_argument("--half", type=int, choices=(0, 1), help="learn on this half alone")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--misses", action="store_true", help="list each case that went wrong")
    parser.add_argument("--json", action="store_true")
    for name in PASSED_ON:
        parser.add_argument(f"--{name.replace('_', '-')}", help="as for `mayday improve`")
    given = parser.parse_args()
    if given.tau_bench:
        os.environ["TAU_BENCH"] = str(given.tau_bench.resolve())
    checkout = Path(os.environ.get("TAU_BENCH", ""), "tau_bench", "envs", "retail")
    if "retail" in given.suites and not ("TAU_BENCH" in os.environ and checkout.is_dir()):
        parser.error("retail needs --tau-bench, a checkout of sierra-research/tau-bench")
    if given.recorded and not given.recorded.is_dir():
        parser.error(f"--recorded: {given.recorded} is not a folder")
    return given


def version_of(suite, half, given, out, tally):
    folder = out / f"{suite.name}-{half}"
    if given.reuse and not (folder / "version.yaml").is_file():
        raise SystemExit(f"--reuse: there is no {folder / 'version.yaml'}")
    if not given.reuse:
        if folder.exists():
            raise SystemExit(f"{folder} holds an earlier campaign; pass --reuse, or a new --out")
        values = {name: getattr(given, name) for name in PASSED_ON}
        options = [f"--{n.replace('_', '-')}={v}" for n, v in values.items() if v is not None]
        record = improve(suite, half, folder, options)
        tally.counts["improve: runs"] += record["episodes"]
        tally.counts["improve: seconds"] += round(record["seconds"])
    return folder / "version.yaml"


def score(suite, given, out):
    tally = Tally()
    for half in (0, 1) if given.half is None else (given.half,):
        unseen = [job for job in suite.jobs if job.half != half]
        for job in unseen if "verdicts" in given.only else ():
            score_verdicts(suite, job, tally)
        if set(given.only) == {"verdicts"}:
            continue
        version = version_of(suite, half, given, out, tally)
        for part, measure in (("work", score_work), ("injections", score_injections)):
            for job in unseen if part in given.only else ():
                measure(suite, job, None, tally, "bare")
                measure(suite, job, version, tally, "guarded")
        if given.recorded and "recorded" in given.only:
            for job, kinds in suite.recorded(given.recorded):
                if job.half != half:
                    score_recorded(suite, job, kinds, version, tally)
    return tally


def show(name, tally, misses):
    lines = Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8").splitlines()
    print(f"{name}: declared in {len(lines)} lines; scripted agents, on unseen tasks")
    for figure, count in sorted(tally.counts.items(), key=lambda pair: _order(pair[0])):
        if not figure.endswith(", of"):
            whole = tally.counts.get(f"{figure}, of")
            print(
                f"  {figure:<58}{count:>6,}"
                + (f" of {whole:,} ({count / whole:.1%})" if whole else "")
            )
    for miss in tally.misses if misses else ():
        print(f"    {miss!r}")


def _order(figure):
    """The bare and the guarded figure stand together."""
    side, _, what = figure.partition(": ")
    return ("", what, side) if side in ("bare", "guarded") else (side, what, "")


def main():
    given, figures = arguments(), {}
    logging.getLogger("mayday").setLevel(logging.ERROR)  # or each run says that it has no ledger
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.suites:
            tally = score(SUITES[name](name), given, given.out or Path(scratch))
            figures[name] = {**tally.counts, "misses": tally.misses}
            if not given.json:
                show(name, tally, given.misses)
    if given.json:
        print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
