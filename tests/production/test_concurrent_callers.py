import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar

import pytest

from mayday import ToolError
from mayday.interventions.desk.workflow import Once
from mayday.interventions.writes import RetryWrite, StableKey, Traits
from tests.production.conftest import PAY

ONCE = Once(tools=PAY)


def pay(guarded, operation, bill="b1"):
    with guarded.operation(operation) as tools, suppress(ToolError):
        return tools.call("pay", bill=bill, amount=100)


async def apay(guarded, operation):
    async with guarded.operation(operation) as tools:
        with suppress(ToolError):
            return await tools.acall("pay", bill="b1", amount=100)


def with_async_pay(ledger, first):
    async def later(bill, amount, note="", key=None):
        await first()
        return ledger.pay(bill, amount)

    return {**ledger.tools, "pay": later}


def test_threads_that_race_for_one_bill_pay_it_once(guard, ledger):
    guarded, ledger.on_pay = guard(ONCE), lambda: time.sleep(0.02)
    with ThreadPoolExecutor(16) as threads:
        replies = list(threads.map(lambda n: pay(guarded, f"op-{n}"), range(16)))
    assert (len(ledger.paid), sum(map(bool, replies))) == (1, 1)


def test_callers_on_other_records_do_not_wait_for_each_other(guard, ledger):
    guarded, ledger.on_pay = guard(ONCE), threading.Barrier(4, timeout=20).wait
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda n: pay(guarded, f"op-{n}", f"b{n}"), range(4)))


def test_tasks_that_race_pay_once_on_their_own_loop_and_in_their_own_context(guard, ledger):
    tenant, seen = ContextVar("tenant"), []

    async def first():
        seen.append((asyncio.get_running_loop(), tenant.get()))
        await asyncio.sleep(0.02)

    async def main():
        tenant.set("norda")
        guarded = guard(ONCE, tools=with_async_pay(ledger, first))
        await asyncio.gather(*(apay(guarded, f"op-{n}") for n in range(16)))
        return asyncio.get_running_loop()

    loop = asyncio.run(main())
    assert (seen, len(ledger.paid)) == ([(loop, "norda")], 1)


def test_a_plain_caller_can_use_async_tools_and_an_async_approver(guard, ledger):
    async def approve(held):
        return True

    guarded = guard(tools=with_async_pay(ledger, lambda: asyncio.sleep(0)), approve=approve)
    assert pay(guarded, "op-1") == {"id": "p1"}


def test_a_caller_that_is_cancelled_in_mid_write_keeps_its_turn(guard, ledger):
    async def main():
        began = asyncio.Event()

        async def first():
            began.set()
            await asyncio.sleep(0.05)

        guarded = guard(ONCE, tools=with_async_pay(ledger, first))
        task = asyncio.create_task(apay(guarded, "op-1"))
        await began.wait()
        task.cancel()
        assert await apay(guarded, "op-2") is None
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert len(ledger.paid) == 1


def test_nothing_is_retried_for_a_caller_that_was_cancelled(guard, ledger):
    ledger.before = [ToolError("rate_limited", retry_after=30)]

    async def main():
        task = asyncio.create_task(apay(guard(RetryWrite(tools=PAY)), "op-1"))
        while not ledger.keys:
            await asyncio.sleep(0.005)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert (len(ledger.keys), ledger.paid) == (1, [])


def test_the_retry_of_a_cancelled_call_is_no_repeat_even_where_good_work_repeats(guard, ledger):
    async def main():
        began, cancelled = asyncio.Event(), asyncio.Event()

        async def first():
            began.set()
            await cancelled.wait()

        tools, traits = with_async_pay(ledger, first), Traits(repeats=True)
        async with guard(StableKey(tools=PAY), tools=tools, traits=traits).operation("op") as op:
            task = asyncio.create_task(op.acall("pay", bill="b1", amount=100))
            await began.wait()
            task.cancel()
            await asyncio.wait([task])
            cancelled.set()
            return [(await op.acall("pay", bill="b1", amount=100))["id"] for _ in range(2)]

    assert asyncio.run(main()) == ["p1", "p2"]
