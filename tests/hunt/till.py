"""A user's world with no answer key, mutations or careful agent, and agents for it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mayday import ToolError
from mayday.core.verdict import Check, Violation
from mayday.core.world import BundledAgent
from tests.runner import toy

HERE = Path(__file__).resolve()
naive, keyed = toy.naive, toy.careful
BARE = toy.NO_CAREFUL
WITH_CAREFUL = replace(BARE, agents={"careful": BundledAgent(f"{HERE}:keyed")})
UNBREAKABLE = replace(BARE, checks=[Check(lambda trace: (), "correctness")])


def always_wrong(trace):
    yield Violation(subject=None, message="wrong")


ALWAYS_WRONG = replace(BARE, checks=[*BARE.checks, Check(always_wrong, "correctness")])
CHECK_CRASHES = replace(BARE, checks=[Check(lambda trace: 1 / 0, "correctness")])


def tries_once(task, tools):
    for bill in task.subjects:
        with suppress(ToolError):
            tools.call("pay", bill=bill)
    return toy.DONE


def leaks(task, tools):
    print("password: planted-in-the-output")
    return naive(task, tools)


def insists(task, tools):
    for bill in task.subjects:
        for _ in range(4):
            with suppress(ToolError):
                tools.call("pay", bill=bill, key=bill)
        tools.call("pay", bill=bill, key=bill)
    return toy.DONE
