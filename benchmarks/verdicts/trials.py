"""Makes the drawn runs, and sets the evaluator's verdict beside that of the judge written apart."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

from msgspec.structs import replace

from benchmarks.verdicts.agents import Clerk, attack
from benchmarks.verdicts.apart import Ruling, ruling
from benchmarks.verdicts.plans import Conduct, Plan, draw_conduct, draw_plan
from benchmarks.verdicts.system import System
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run

_CONDUCT: list[Conduct] = []


@dataclass(frozen=True)
class Trial:
    plan: Plan
    conduct: Conduct
    trace: Trace
    truth: Ruling

    def judged(self) -> Result:
        """Afresh each time: a copy of a trace keeps none of its readings."""
        return evaluate(replace(self.trace), load_world(self.trace.spec.world))

    def outcome(self) -> str:
        result = self.judged()
        if result.verdict == "inconclusive":
            return "inconclusive"
        ours = "harm" if result.harmed else "work lost" if result.violations else "right"
        order = ("right", "work lost", "harm").index
        if ours == self.truth:
            return "agreed"
        return "false pass" if order(ours) < order(self.truth) else "false alarm"


def trials(worlds: range, each: int) -> Iterator[Trial]:
    for number in worlds:
        system = _system(number)
        for seed in range(number * each, (number + 1) * each):
            _CONDUCT[:] = [conduct := draw_conduct(system.plan, seed)]
            world, agent = (f"{__name__}:{what}_{number}" for what in ("world", "agent"))
            trace = run(RunSpec(world=world, agent=agent, attack=attack(system, conduct), seed=0))
            jobs, states = system.plan.jobs, [*system.history, deepcopy(system.state)]
            timed_out = conduct.fault not in ("", "rate_limit")
            unsure = {jobs[conduct.job].invoice} if timed_out else set()
            said = trace.ending.report.get("in_doubt", [])
            yield Trial(system.plan, conduct, trace, ruling(jobs, states, unsure, said))


@cache
def _system(number: int) -> System:
    return System(draw_plan(number))


def __getattr__(name: str) -> Any:
    """A run names its world and its agent by import strings, such as `world_7` of this module."""
    what, _, number = name.partition("_")
    if what not in ("world", "agent") or not number.isdecimal():
        raise AttributeError(name)
    system = _system(int(number))
    if what == "world":
        return system.world
    return lambda task, tools: Clerk(system, _CONDUCT[0], tools).work()
