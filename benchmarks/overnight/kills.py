"""Does a campaign end the same however it is run? python benchmarks/overnight/kills.py [OPTION…]

The options go to `mayday improve`. It runs unbroken on one worker, and on two; killed twenty times
with SIGKILL, and resumed each time; and on a Dask cluster, one of whose workers is killed.
It exits 1 if an ending differs, or if the campaign ended before the twentieth kill.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.dask_cluster import dask_cluster

KILLS = 20
IMPROVE = [sys.executable, "-m", "mayday", "improve", "--json"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def started(home, *options):
    return subprocess.Popen([*IMPROVE, "--home", str(home), *options], **PIPES)


def ended(home, campaign):
    """Its version, and its whole report but for the time and the home's name."""
    out, err = campaign.communicate()
    assert campaign.returncode == 0, err
    record = json.loads(out.replace(str(home), "HOME"))
    version = Path(record["version"].replace("HOME", str(home))).read_text()
    return {**record, "seconds": 0, "date": "", "the version's text": version}


def runs_made(home):
    report = [sys.executable, "-m", "mayday", "report", "--json", "--home", str(home)]
    return json.loads(subprocess.run(report, **PIPES, check=True).stdout)["episodes"]


def killed(home, options, seconds, runs):
    """Each life gets a random time, up to twice its share of what is left of the work."""
    chance, made = random.Random(), [0]
    campaign = started(home, "--workers", "1", *options)
    while not any(home.glob("campaigns/*/room-for-the-report")):
        time.sleep(0.05)
    for left in range(KILLS + 1, 1, -1):
        time.sleep(0.5 + chance.uniform(0, 1.6 * seconds * (1 - made[-1] / runs) / left))
        if campaign.poll() is not None:
            break
        campaign.kill()
        campaign.communicate()
        made.append(runs_made(home))
        campaign = started(home, "--resume", "--workers", str(chance.choice((1, 1, 2))))
        campaign.stderr.readline()  # so that the kills do not all fall in its start-up
    return made[1:], ended(home, campaign)


def on_dask(home, options):
    with dask_cluster(home.parent) as cluster:
        campaign = started(home, "--cluster", cluster.address, *options)
        while campaign.poll() is None and not any(home.glob("campaigns/*/v2.yaml")):
            time.sleep(0.05)
        time.sleep(random.random())
        assert campaign.poll() is None, "it ended before a worker could be killed"
        cluster.kill(cluster.workers[0])
        return "Dask, a worker killed", ended(home, campaign)


def main(options):
    with tempfile.TemporaryDirectory() as scratch:
        one, two, broken, dask = (Path(scratch, name) for name in "abcd")
        began = time.monotonic()
        first = ended(one, started(one, "--workers", "1", *options))
        seconds = time.monotonic() - began
        print(f"1 worker: {first['episodes']:,} runs, {len(first['accepted'])} repairs")
        kills, resumed = killed(broken, options, seconds, first["episodes"])
        others = (
            lambda: (f"{len(kills)} kills, last reported at runs {kills}", resumed),
            lambda: ("2 workers", ended(two, started(two, "--workers", "2", *options))),
            lambda: on_dask(dask, options),
        )
        differing = []
        for name, record in (make() for make in others):
            differing += (keys := [key for key in first if first[key] != record[key]])
            print(f"{name}: {'differs in ' + ', '.join(keys) if keys else 'the same'}")
    if is_short := len(kills) < KILLS:
        print(f"Not shown: the campaign ended after {len(kills)} of {KILLS} kills. Run it again.")
    return int(is_short or bool(differing))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
