"""One long campaign, watched from outside: python benchmarks/overnight/soak.py HOME RUNS [OPTION…]

The options go to `mayday improve`. After RUNS runs it is sent SIGTERM, and then resumed with its
time up, so that it is scored.
"""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

MAYDAY = [sys.executable, "-m", "mayday"]
MB = 1e6


def runs_made(home):
    with suppress(sqlite3.Error), closing(sqlite3.connect(home / "memory.db")) as db:
        query = "SELECT max(content ->> 'episodes') FROM interim_reports"
        return db.execute(query).fetchone()[0] or 0
    return 0


def size(home):
    total = 0
    for path in home.rglob("*"):
        with suppress(OSError):
            total += path.stat().st_size
    return total


def memory(process):
    """Resident bytes of the campaign's process and its workers."""
    total = 0
    for one in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += one.memory_info().rss
    return total


def watch(campaign, home, runs):
    """The most memory seen up to a tenth of the runs, and in all; and the largest home."""
    process, early, most, largest, told = psutil.Process(campaign.pid), 0, 0, 0, 0
    while (made := runs_made(home) if home.exists() else 0) < runs:
        if campaign.poll() is not None:
            sys.exit(f"the campaign ended after {made:,} runs; see {home}.log")
        now = memory(process)
        most, largest = max(most, now), max(largest, size(home))
        early = most if made <= runs / 10 else early
        if made >= told + runs / 20:
            told = made
            print(f"{made:>9,} runs  {now / MB:4.0f} MB resident  {size(home) / MB:4.0f} MB stored")
        time.sleep(2)
    return early, most, largest


def timed(*arguments):
    began = time.monotonic()
    done = subprocess.run([*MAYDAY, *arguments], capture_output=True, text=True, check=True)
    return time.monotonic() - began, done.stdout


def main(home, runs, options):
    at = ("--home", str(home))
    with open(f"{home}.log", "w") as log:
        command = [*MAYDAY, "improve", "--hours", "1000", *at, *options]
        with subprocess.Popen(command, stdout=log, stderr=log) as campaign:
            try:
                early, most, largest = watch(campaign, home, runs)
            finally:
                campaign.terminate()
    resumed, printed = timed("improve", "--resume", "--hours", "0.0001", *at, "--json")
    record = json.loads(printed)
    print(f"{record['episodes']:,} runs in {record['rounds']} rounds: {record['reach']}")
    print(f"memory: {early / MB:.0f} MB by {runs // 10:,} runs, {most / MB:.0f} MB by {runs:,}")
    print(f"home: {largest / MB:.0f} MB at most, {size(home) / MB:.0f} MB at the end")
    print(f"resumed and scored in {resumed:.0f} s; report in {timed('report', *at)[0]:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
