"""What a night buys: python benchmarks/overnight/soak.py HOME HOURS [OPTION…]

One campaign is watched from outside, with the options given to `mayday improve`. Its last version
is then hunted on a new seed, in a home that remembers nothing.
"""

import json
import resource
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

MAYDAY = [sys.executable, "-m", "mayday"]
MB = 1e6
HUNT = ("--seed", "90210", "--episodes", "600")
FOR_THE_HUNT_TOO = ("--world", "--agent", "--workers")


def size(home):
    total = 0
    for path in home.rglob("*"):
        with suppress(OSError):
            total += path.stat().st_size
    return total


def memory(process):
    """Resident bytes of the campaign's process and its workers."""
    total = 0
    with suppress(psutil.Error):
        for one in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += one.memory_info().rss
    return total


def watch(campaign, home, seconds):
    """The most memory seen in each tenth of the time, and then in the scoring; the largest home."""
    process, began, tenths, largest = psutil.Process(campaign.pid), time.monotonic(), [0] * 11, 0
    while campaign.poll() is None:
        tenth = min(int((time.monotonic() - began) / seconds * 10), 10)
        tenths[tenth], largest = max(tenths[tenth], memory(process)), max(largest, size(home))
        time.sleep(1)
    return tenths, largest


def night(home, hours, options):
    printed, began = Path(f"{home}.json"), time.monotonic()
    command = [*MAYDAY, "improve", "--hours", str(hours), "--home", str(home), "--json", *options]
    with (
        open(f"{home}.log", "w") as log,
        printed.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=log) as campaign,
    ):
        tenths, largest = watch(campaign, home, hours * 3600)
    if not printed.stat().st_size:
        sys.exit(f"the campaign printed no report; see {home}.log")
    record, used = json.loads(printed.read_text()), resource.getrusage(resource.RUSAGE_CHILDREN)
    findings = record["findings"]
    print(f"{record['episodes']:,} runs in {record['rounds']} rounds: {record['reach']}")
    print(f"{time.monotonic() - began:.0f} s, with {used.ru_utime + used.ru_stime:.0f} s of CPU")
    print(f"{len(findings)} findings: {dict(Counter(one['status'] for one in findings))}")
    print(f"they merge {sum(len(one['instances']) for one in findings)} regressions")
    print("MB resident, by tenth and after the time:", *(f"{one / MB:.0f}" for one in tenths))
    print(f"home: {largest / MB:.0f} MB at most, {size(home) / MB:.0f} MB at the end")
    return record["version"]


def fresh_hunt(home, version, options):
    pairs = (options[n : n + 2] for n, word in enumerate(options) if word in FOR_THE_HUNT_TOO)
    command = [*MAYDAY, "hunt", *HUNT, "--home", f"{home}-hunt", "--json"]
    command += [word for pair in pairs for word in pair] + ["--with", version] * bool(version)
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    Path(f"{home}-hunt.json").write_text(printed)
    record = json.loads(printed)
    print(f"a fresh hunt: {record['harmed']} of {record['episodes']:,} runs did the agent's harm")
    for one in (*record["findings"], *record["unfair"]):
        print(f"  {one['name']}{', harm' * one['harm']}: {'; '.join(one['forms'])}")


if __name__ == "__main__":
    home, options = Path(sys.argv[1]), sys.argv[3:]
    fresh_hunt(home, night(home, float(sys.argv[2]), options), options)
