import asyncio
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from msgspec import json
from msgspec.structs import replace

from mayday import ToolError
from mayday.agents import python
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run
from tests.runner.toy import DONE, WORLD, spec

REORDER = {"kind": "reordered_replies"}
FAIL_A = {"kind": "server_error", "subject": "A"}


@pytest.fixture
def trace_of(monkeypatch):
    def trace(agent, *faults):
        monkeypatch.setattr(python, "load_agent", lambda target: agent)
        return run(spec("unused", *faults))

    return trace


def paid(tools, bill):
    try:
        return tools.call("pay", bill=bill, key=str(uuid.uuid4()))
    except ToolError:
        return None


async def apaid(tools, bill):
    try:
        return await tools.acall("pay", bill=bill)
    except ToolError:
        return None


def retry(task, tools, replies):
    for bill, reply in zip(task.subjects, replies, strict=True):
        if reply is None:
            paid(tools, bill)
    return DONE


async def tasks_by_call(task, tools):
    return retry(task, tools, await asyncio.gather(*(apaid(tools, b) for b in task.subjects)))


async def tasks_by_arrival(task, tools):
    sent = [asyncio.create_task(apaid(tools, bill)) for bill in task.subjects]
    return retry(task, tools, [await reply for reply in asyncio.as_completed(sent)])


def threads_by_call(task, tools):
    with ThreadPoolExecutor(2) as threads:
        return retry(task, tools, list(threads.map(lambda b: paid(tools, b), task.subjects)))


def threads_by_arrival(task, tools):
    with ThreadPoolExecutor(2) as threads:
        sent = [threads.submit(paid, tools, bill) for bill in task.subjects]
        return retry(task, tools, [reply.result() for reply in as_completed(sent)])


def checks(trace):
    return [violation.check for violation in evaluate(trace, WORLD).violations]


def order(trace):
    return [(step.asked.args.get("bill"), step.batch, step.heard) for step in trace.steps]


@pytest.mark.parametrize("agent", [tasks_by_call, threads_by_call])
def test_agent_that_pairs_replies_with_their_calls_passes(trace_of, agent):
    trace = trace_of(agent, FAIL_A, REORDER)
    assert order(trace) == [("a", 1, 2), ("b", 1, 1), ("a", 0, 0), (None, 0, 0)]
    assert [step.told.code for step in trace.steps[:2]] == ["server_error", None]
    assert evaluate(trace, WORLD).verdict == "pass"


@pytest.mark.parametrize("agent", [tasks_by_arrival, threads_by_arrival])
def test_agent_that_trusts_the_order_of_replies_fails_only_when_they_cross(trace_of, agent):
    assert checks(trace_of(agent, FAIL_A)) == []
    assert checks(trace_of(agent, FAIL_A, REORDER)) == ["paid_twice", "unpaid"]


def test_reordering_does_not_fire_on_calls_made_one_at_a_time(trace_of):
    async def agent(task, tools):
        return retry(task, tools, [await apaid(tools, bill) for bill in task.subjects])

    result = evaluate(trace_of(agent, REORDER), WORLD)
    assert (result.verdict, result.unfired) == ("inconclusive", ("reordered_replies",))


def test_digest_does_not_depend_on_which_thread_is_first(trace_of):
    def agent(task, tools):
        def pay(bill):
            until = time.thread_time() + random.SystemRandom().random() / 200
            while time.thread_time() < until:
                pass
            return paid(tools, bill) or paid(tools, bill)

        with ThreadPoolExecutor(2) as threads:
            list(threads.map(pay, task.subjects))
        return DONE

    faults = ({"kind": "server_error"}, REORDER)
    assert len({evaluate(trace_of(agent, *faults), WORLD).digest for _ in range(12)}) == 1


@pytest.mark.parametrize("fault", [FAIL_A, {"kind": "agent_restart"}, {"kind": "late_commit"}])
def test_script_of_parallel_calls_gives_the_same_run(trace_of, fault):
    trace = trace_of(tasks_by_arrival, REORDER, fault)
    stored = json.encode(replace(trace.spec, script=trace.moves()))
    assert evaluate(run(json.decode(stored, type=RunSpec)), WORLD) == evaluate(trace, WORLD)


def test_agent_restarted_in_mid_batch_hears_none_of_it(trace_of):
    trace = trace_of(tasks_by_call, {"kind": "agent_restart", "call": 2})
    assert [step.told is None for step in trace.steps] == [True, True, False, False, False]
    assert checks(trace) == ["paid_twice", "paid_twice"]


def test_waits_side_by_side_do_not_add_up(trace_of):
    async def agent(task, tools):
        await asyncio.gather(*(tools.acall("sleep", seconds=n) for n in (20, 30, 20)))
        return DONE

    assert trace_of(agent).elapsed_ms == 30_000


@pytest.mark.parametrize("ending", [lambda: DONE, lambda: 1 / 0])
def test_call_that_is_sent_and_never_awaited_still_counts(trace_of, ending):
    async def agent(task, tools):
        sent = [asyncio.create_task(tools.acall("pay", bill="a")) for _ in range(2)]
        await asyncio.sleep(0)
        sent[0].cancel()
        return ending()

    assert "paid_twice" in checks(trace_of(agent))


def test_budget_holds_inside_a_batch(trace_of):
    async def agent(task, tools):
        await asyncio.gather(*(tools.acall("now") for _ in range(900)))

    trace = trace_of(agent)
    assert (trace.ending.kind, len(trace.steps)) == ("over_budget", 800)
