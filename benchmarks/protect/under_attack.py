"""ReconBot behind `protect`, as an agent to attack, to set beside the same version under `--with`.

    VERSION=v.yaml mayday run --agent benchmarks/protect/under_attack.py:agent --instances 3

The run's faulty tools stand in for real ones, and its virtual clock for the real one.
"""

import os
from functools import partial
from unittest.mock import patch

import mayday
from mayday.core.calls import Reply
from mayday.production.setting import Caller
from mayday.worlds.recon.agents import reconbot
from mayday.worlds.recon.world import WORLD


def agent(task, tools):
    def control(caller, deployment, call, origin):
        timed = call.tool in ("sleep", "now")
        return Reply(tools.call(call.tool, **call.args) if timed else call.args)

    real = {name: partial(tools.call, name) for name in WORLD.tool}
    guarded = mayday.protect(real, os.environ["VERSION"], quiet="QUIET" in os.environ)
    operation = guarded.operation("month-end", subjects=task.subjects, context=task.context)
    with patch.object(Caller, "control", control), operation:
        return operation.finish(reconbot.agent(operation.task, operation))
