"""Does a campaign end the same however it is run? python benchmarks/overnight/kills.py [OPTION…]

The options go to `mayday improve`. It runs unbroken on one worker, and on two; killed twenty times
with SIGKILL, and resumed each time; and on a Dask cluster, one of whose workers is killed.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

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
    return {**record, "seconds": 0, "the version's text": version}


def under_way(home, campaign):
    """Until it has a journal and a worker, so that the kills do not all fall in its start-up."""
    while campaign.poll() is None:
        if any(home.glob("campaigns/*/v0.yaml")) and psutil.Process(campaign.pid).children():
            return
        time.sleep(0.05)


def killed(home, options, seconds):
    """Each life is given up to twice its share of the unbroken campaign's time."""
    chance, kills = random.Random(), 0
    campaign = started(home, "--workers", "1", *options)
    while kills < KILLS:
        under_way(home, campaign)
        time.sleep(chance.uniform(0, 2 * seconds / KILLS))
        if campaign.poll() is not None:
            break
        campaign.kill()
        campaign.communicate()
        kills += 1
        campaign = started(home, "--resume", "--workers", str(chance.choice((1, 2))))
    return f"{kills} kills", ended(home, campaign)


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
        others = (
            lambda: killed(broken, options, seconds),
            lambda: ("2 workers", ended(two, started(two, "--workers", "2", *options))),
            lambda: on_dask(dask, options),
        )
        differing = []
        for name, record in (make() for make in others):
            differing += (keys := [key for key in first if first[key] != record[key]])
            print(f"{name}: {'differs in ' + ', '.join(keys) if keys else 'the same'}")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
