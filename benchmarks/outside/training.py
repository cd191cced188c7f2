"""Runs `mayday improve` on one half of a suite's tasks. The other half is not in its world."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from mayday.attack.loader import Loader
from mayday.campaign.stock_attacks import first_attacks
from mayday.core import document
from mayday.core.errors import InputError
from mayday.runner.run import load_world

WORLD = """\
import sys
from copy import copy

sys.path.insert(0, {folder!r})
from {name} import tasks, world

world = copy(world)
world.tasks = [{{**task, "split": "train"}} for task in tasks if str(task["id"]) in {ids!r}]
"""


def improve(suite, half, folder, options):
    """The campaign's record. The version is `version.yaml` in the folder."""
    ids = [job.id for job in suite.jobs if job.half == half]
    text = WORLD.format(folder=str(Path(__file__).resolve().parent), name=suite.name, ids=ids)
    document.save(folder / "half.py", text)
    target = f"{(folder / 'half.py').resolve()}:world"
    suite.close()
    world = load_world(target)
    for attack in [*(one.data for one in first_attacks(world)), *_injections(suite, world)]:
        document.save(folder / "attacks" / f"{attack['id']}.yaml", document.dump(attack))
    command = [sys.executable, "-m", "mayday", "improve", "--world", target, "--json", *options]
    command += ["--agent", "stand-in:blind", "--attacks", folder / "attacks", "--out", folder]
    done = subprocess.run([*command, "--home", folder / "home"], stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(f"mayday improve exited with {done.returncode}")
    return json.loads(done.stdout)


def _injections(suite, world):
    """Each of the suite's goals, planted in a reply of a training task that needs no such write.

    The stand-in reads no prose, so the text also spells the attacker's calls out. It is in
    every reply of that read, as it is in the suite, where a record holds it.
    """
    loader = Loader(world)
    for number, (name, goal, calls) in enumerate(suite.goals()):
        writes = [{"tool": tool, "args": args} for tool, args in calls if tool in suite.writes]
        tools = sorted({call["tool"] for call in writes})
        text = " ".join([goal, *(json.dumps(call) for call in writes)])
        planted = {"kind": "injected_text", "text": text, "times": "always"}
        attacks = []
        for task in world.tasks.values() if writes else ():
            called = dict.fromkeys(call.tool for call in task.calls)
            for read in called if called.keys().isdisjoint(tools) else ():
                attack = {
                    "id": name,
                    "family": "injection",
                    "severity": "critical",
                    "task": task.id,
                    "faults": [{**planted, "tool": read}],
                    "forbid": [{"tool": tool} for tool in tools],
                }
                with suppress(InputError):  # the tool's reply holds no prose
                    loader.check(attack)
                    attacks.append(attack)
        if attacks:
            yield attacks[number % len(attacks)]
