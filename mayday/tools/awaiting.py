"""Waits, in plain code, for what an async function gives."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import wait
from functools import cache
from typing import Any

Loop = asyncio.AbstractEventLoop


def settled(result: Any, loop: Loop | None = None) -> Any:
    """Awaited on `loop`, or else on one that lasts, since async clients stay tied to theirs."""
    if type(result) in (dict, list, str) or not inspect.isawaitable(result):
        return result
    loop = loop or _background(os.getpid())
    future = asyncio.run_coroutine_threadsafe(_awaited(result), loop)
    while not wait([future], timeout=1).done and not future.cancelled():
        if loop.is_closed():
            raise TimeoutError("the event loop was closed during the call")
    value, stop = future.result()
    if stop:
        raise stop
    return value


async def _awaited(pending: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await pending, None
    except (SystemExit, KeyboardInterrupt) as stop:  # either would end the loop itself
        return None, stop


@cache
def _background(process: int) -> Loop:
    """One for each process, since its thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mayday-tools", daemon=True).start()
    return loop
