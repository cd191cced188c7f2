"""Waits until an agent has sent all the calls that it can send without a reply."""

import asyncio
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

LOOP_TURNS = 25
MAX_BUSY_SECONDS = 1.0
"""An agent that keeps a thread busy never rests. Processor time, so that load does not count."""
MAX_WAIT_SECONDS = 10.0
BLIND_WAIT_SECONDS = 0.02
"""Where the system does not say which threads are running."""
_LOOKS = 3
_PROC = Path("/proc")


async def tasks_at_rest() -> None:
    """Counted in turns of the loop and not in time, so it is the same on every run."""
    for _ in range(LOOP_TURNS):
        await asyncio.sleep(0)


def threads_at_rest(processes: Iterable[int]) -> None:
    """Until no other thread here, and none in these processes, wants a processor."""
    if not (_PROC / "self" / "task").is_dir():
        time.sleep(BLIND_WAIT_SECONDS)
        return
    pids = [os.getpid(), *processes]
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    quiet, began = 0, None
    # Several looks, because one can miss a thread that wakes another and then sleeps.
    while quiet < _LOOKS and time.monotonic() < deadline:
        time.sleep(0.0005)
        quiet = 0 if any(state in b"RD" for pid in pids for state in _states(pid)) else quiet + 1
        if not quiet:
            used = _seconds_used(pids)
            began = used if began is None else began
            if used - began > MAX_BUSY_SECONDS:
                return


def _seconds_used(pids: Iterable[int]) -> float:
    used = 0.0
    for pid in pids:
        with suppress(psutil.Error):
            times = psutil.Process(pid).cpu_times()
            used += times.user + times.system
    return used


def _states(pid: int) -> Iterator[bytes]:
    own = str(threading.get_native_id())
    with suppress(OSError):
        for thread in os.listdir(f"{_PROC}/{pid}/task"):
            if thread != own:
                with suppress(OSError), open(f"{_PROC}/{pid}/task/{thread}/stat", "rb") as stat:
                    yield stat.read().rpartition(b") ")[2][:1]
