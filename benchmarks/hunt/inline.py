"""A pool that makes runs in this process. The benchmark's agents need no supervision."""

import gc
from collections import Counter
from typing import ClassVar

from mayday.analysis.lab import Lab
from mayday.core.events import Events
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run
from mayday.runner.switchboard import Switchboard
from mayday.runner.wire import Outcome
from mayday.worlds import BUNDLED


class InlinePool:
    made: ClassVar = Counter()
    """By agent, the `runs` and `calls` of every such pool."""

    def __init__(self):
        self.models = Switchboard()
        self.events = Events()
        self.runs = 0

    def agent_hash(self, world, agent):
        return ""

    def run(self, specs, keep="none", hidden=False):
        self.runs += len(specs)
        traces = [run(spec) for spec in specs]
        for trace in traces:
            self.made[trace.spec.agent, "runs"] += 1
            self.made[trace.spec.agent, "calls"] += len(trace.steps)
        return [Outcome(evaluate(trace, load_world(trace.spec.world)), trace) for trace in traces]


def collect_rarely():
    """A batch of traces is many small objects, and looking them over for cycles is slow."""
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)


def lab_for(agent, world="recon"):
    return Lab(InlinePool(), BUNDLED[world], agent)
