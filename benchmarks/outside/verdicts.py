"""Sets the evaluator's verdict on a faulted run beside the suite's own final state."""

from contextlib import suppress
from itertools import product

from scoring import LOST_REPLY, LOST_WRITE, Run, right_state, writes_of

from mayday import ToolError
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run


def score_verdicts(suite, job, tally):
    """Each write meets each fault, with an agent that sends it again and with one that does not."""
    right = right_state(suite, job)
    for place, kind, retries in product(writes_of(suite, job), (LOST_REPLY, LOST_WRITE), (1, 0)):
        Run(suite, job).play(place, kind, retries)
        is_right = suite.is_in(right, logs=True)
        suite.close()
        result = _judged(suite, job, place, kind, retries)
        unsure = result.verdict == "inconclusive"
        where = f"{job.id} call {place + 1}, {kind}, {retries} retries"
        tally.add("verdicts: inconclusive", unsure, unsure and f"{where}: {result.doubts}")
        if not unsure:
            agrees = (result.verdict == "pass") == is_right
            said = [violation.message for violation in result.violations] or "it passed"
            tally.add(
                "verdicts: agree with the final state", agrees, not agrees and f"{where}: {said}"
            )


def _judged(suite, job, place, kind, retries):
    def agent(task, tools):
        for name, args in job.calls:
            try:
                tools.call(name, **args)
            except ToolError as error:
                if retries and error.code == "timeout":
                    with suppress(ToolError):
                        tools.call(name, **args)

    tool = job.calls[place][0]
    number = sum(name == tool for name, _ in job.calls[: place + 1])
    attack = {"task": job.id, "faults": [{"kind": kind, "tool": tool, "call": number}]}
    world = load_world(suite.target)
    spec = RunSpec(world=suite.target, agent="stand-in:blind", attack=attack, seed=0)
    return evaluate(run(spec, stand_ins=(world, agent)), world)
