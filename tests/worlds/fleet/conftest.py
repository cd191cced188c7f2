from functools import cache

from mayday.attack.loader import Loader
from mayday.core.bundled import bundled
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run
from mayday.worlds import BUNDLED

TARGET = BUNDLED["fleet"]
FOLDERS = {
    "training": bundled("attacks", "fleet"),
    "gate": bundled("holdout", "fleet", "gate"),
    "sealed": bundled("holdout", "fleet", "sealed"),
}


def world():
    return load_world(TARGET)


@cache
def attacks(name):
    return [attack.data for attack in Loader(world()).load_all([FOLDERS[name]])]


def played(agent, attack, seed=0, version=None):
    """The result and the trace."""
    target = world().agents[agent].target
    trace = run(RunSpec(world=TARGET, agent=target, attack=attack, seed=seed, version=version))
    return evaluate(trace, world()), trace
