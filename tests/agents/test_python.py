import asyncio
from contextlib import suppress
from functools import reduce

import pytest

from mayday import ToolError
from mayday.agents import python
from mayday.gateway.faults.base import Restart
from mayday.runner.run import run
from tests.runner.toy import DONE, spec


@pytest.fixture
def trace_of(monkeypatch):
    def trace(agent, *faults):
        monkeypatch.setattr(python, "load_agent", lambda target: agent)
        return run(spec("unused", *faults))

    return trace


def error_of(action):
    with pytest.raises(ToolError) as caught:
        action()
    return caught.value


def test_tool_error_carries_its_code_and_wait(trace_of):
    errors = []

    def agent(task, tools):
        errors.append(error_of(lambda: tools.call("pay", bill="a")))

    trace_of(agent, {"kind": "rate_limit", "retry_after": 7})
    assert [(error.code, error.retry_after) for error in errors] == [("rate_limited", 7)]


@pytest.mark.parametrize(
    "value",
    [object(), "\ud800", "x" * 70_000, reduce(lambda inner, _: [inner], range(200), [])],
    ids=["object", "surrogate", "long", "deep"],
)
def test_argument_that_cannot_be_sent_is_invalid_and_no_step(trace_of, value):
    def agent(task, tools):
        return DONE | {"message": error_of(lambda: tools.call("pay", bill=value)).code}

    trace = trace_of(agent)
    assert (trace.ending.report["message"], len(trace.steps)) == ("invalid", 1)


@pytest.mark.parametrize("result", [None, "done", [1], {1: 2}, {"decisions": {"a": "MAYBE"}}])
def test_returning_rubbish_is_a_crash(trace_of, result):
    ending = trace_of(lambda task, tools: result).ending
    assert ending.kind == "crashed"
    assert "finish cannot take" in ending.detail


def test_nothing_is_written_after_finish(trace_of):
    def agent(task, tools):
        tools.call("finish", **DONE)
        error_of(lambda: tools.call("pay", bill="a"))

    trace = trace_of(agent)
    assert (trace.ending.kind, trace.ending.report) == ("finished", DONE)
    assert trace.final_state() == trace.start


def test_agent_cannot_edit_the_record(trace_of):
    def agent(task, tools):
        task.context["notes"].append("edited")
        tools.call("pay", bill="a").clear()

    trace = trace_of(agent)
    assert (trace.task.context, trace.steps[0].told.value) == ({"notes": []}, {"bill": "a"})


def test_tools_kept_after_the_run_are_dead(trace_of):
    kept = []
    trace_of(lambda task, tools: kept.append(tools))
    with pytest.raises(Restart):
        kept[0].call("pay", bill="a")


def test_agent_that_swallows_its_restart_writes_nothing_more_and_starts_again(trace_of):
    def agent(task, tools):
        for bill in task.subjects:
            with suppress(BaseException):
                tools.call("pay", bill=bill)
        return DONE

    trace = trace_of(agent, {"kind": "agent_restart"})
    assert [step.asked.args.get("bill") for step in trace.steps] == ["a", "a", "b", None]


def test_restart_inside_a_task_group_is_no_crash(trace_of):
    async def agent(task, tools):
        async with asyncio.TaskGroup() as group:
            group.create_task(tools.acall("pay", bill="a"))
        return DONE

    trace = trace_of(agent, {"kind": "agent_restart"})
    assert (trace.ending.kind, len(trace.steps)) == ("finished", 3)


def test_error_that_cannot_be_printed_is_still_a_crash(trace_of):
    class UnprintableError(Exception):
        def __str__(self):
            raise ValueError

    def agent(task, tools):
        raise UnprintableError

    assert "UnprintableError" in trace_of(agent).ending.detail
