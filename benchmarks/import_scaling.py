"""Compares `mayday import` at its limit of lines with a tenth of that, and times a refusal.

python benchmarks/import_scaling.py [--formats csv camt ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from own_books import TEMPLATES, imported, payments, write

from mayday.worlds.recon.importing.reading import MAX_LINES

MOST_TIMES = 12


def refused(folder: Path, kind: str) -> float:
    """The whole command's CPU seconds on a file with one line too many."""
    source = folder / "source"
    write(source, kind, list(payments(MAX_LINES + 1)))
    command = [sys.executable, "-m", "mayday", "import", "--bank", source, "--currency", "EUR"]
    command += ["--out", folder / "refused.jsonl"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        told = process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
    assert f"the limit is {MAX_LINES:,}" in " ".join(told.split()), told
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["csv"], choices=[*TEMPLATES, "xlsx"])
    worst = 0.0
    for kind in parser.parse_args().formats:
        with tempfile.TemporaryDirectory() as name:
            costs = []
            for count in (MAX_LINES // 10, MAX_LINES):
                _, seconds, megabytes = imported(Path(name), kind, count)
                print(f"{kind}: {count:,} lines in {seconds:.1f} CPU s and {megabytes:.0f} MB")
                costs.append((seconds, megabytes))
            time, memory = (large / small for small, large in zip(*costs, strict=True))
            print(f"{kind}: {time:.1f} times the time, and {memory:.1f} times the memory")
            refusal = refused(Path(name), kind)
            print(f"{kind}: one line too many is refused in {refusal:.1f} CPU s", flush=True)
        worst = max(worst, time, memory)
    return int(worst > MOST_TIMES)


if __name__ == "__main__":
    sys.exit(main())
