"""ReconBot behind `protect`, as an agent to attack, to set beside the same version under `--with`.

    VERSION=v.yaml mayday run --agent benchmarks/protect/under_attack.py:agent --instances 3

The run's faulty tools stand in for real ones, and its virtual clock for the real one.
"""

import os
from functools import partial
from unittest.mock import patch

import mayday
from mayday.production import setting
from mayday.worlds.recon.agents import reconbot
from mayday.worlds.recon.world import WORLD


class LabTime:
    def __init__(self, tools):
        self._tools = tools

    def now(self):
        return self._tools.now().timestamp()

    def wait(self, cancelled, seconds):
        self._tools.sleep(seconds)


def agent(task, tools):
    real = {name: partial(tools.call, name) for name in WORLD.tool}
    with patch.object(setting, "TIME", LabTime(tools)):
        guarded = mayday.protect(real, os.environ["VERSION"], quiet="QUIET" in os.environ)
        with guarded.operation("month-end", subjects=task.subjects, context=task.context) as work:
            return work.finish(reconbot.agent(work.task, work))
