"""Gathers the calls that an agent has in flight together, and hands their replies back.

Nothing moves until the agent has come to rest. Then its waiting calls go to the edge as one batch,
and the replies go back one at a time, with a rest after each. So what is in a batch, and which
reply comes first, do not depend on how tasks or threads happen to be scheduled.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from msgspec import json

from mayday.agents.rest import tasks_at_rest, threads_at_rest
from mayday.core.calls import Call, Reply
from mayday.core.tools import CONTROLS, Tool

Answer = Reply | BaseException
"""A reply, or what stopped the agent before it came."""

Together = Callable[[tuple[Call, ...]], list[tuple[int, Reply]]]
"""Gives each reply with the place of its call, in the order in which they arrive."""


class _Lane:
    def __init__(self, together: Together, order: Callable[[Call], bytes] | None = None) -> None:
        self.driven = False
        self._together = together
        self._order = order
        self._asked: list[tuple[Call, Future[Answer]]] = []
        self._answered: deque[tuple[Future[Answer], Answer]] = deque()
        self._lock = threading.RLock()

    def submit(self, call: Call, drive: Callable[[], None]) -> Future[Answer]:
        future: Future[Answer] = Future()
        future.set_running_or_notify_cancel()  # a call that was sent cannot be taken back
        with self._lock:
            self._asked.append((call, future))
            if not self.driven:
                drive()
                self.driven = True
        return future

    def advance(self) -> bool:
        """Hand back one reply. False if that leaves nothing waiting."""
        with self._lock:
            if not self._answered:
                self.send()
            if self._answered:
                future, answer = self._answered.popleft()
                future.set_result(answer)
            self.driven = bool(self._answered or self._asked)
            return self.driven

    def send(self) -> None:
        with self._lock:
            asked, self._asked = self._asked, []
            if not asked:
                return
            if (order := self._order) and len(asked) > 1:
                asked.sort(key=lambda pair: order(pair[0]))
            try:
                replies = self._together(tuple(call for call, _ in asked))
                self._answered += [(asked[place][1], reply) for place, reply in replies]
            except BaseException as stop:
                self._answered += [(future, stop) for _, future in asked]


class Parallel:
    """For one start of an agent. Calls from the thread that made this go straight through."""

    def __init__(self, together: Together, tools: Iterable[Tool]) -> None:
        self.processes: Callable[[], Iterable[int]] = tuple
        """The ids of other processes that are part of the agent."""
        self._together = together
        self._home = threading.current_thread()
        self._threads = _Lane(together, partial(_by_content, {t.name: t for t in tools}))
        self._tasks: dict[asyncio.AbstractEventLoop, _Lane] = {}
        self._task_drivers: set[asyncio.Task[None]] = set()
        self._driver: threading.Thread | None = None

    def ask(self, call: Call) -> Reply:
        if threading.current_thread() is not self._home:
            return _opened(self._threads.submit(call, self._drive_threads).result())
        if self._tasks:
            self._send_tasks()  # they were asked first
        return self._together((call,))[0][1]

    async def ask_later(self, call: Call) -> Reply:
        loop = asyncio.get_running_loop()
        if threading.current_thread() is not self._home:
            future = self._threads.submit(call, self._drive_threads)
        else:
            lane = self._tasks.setdefault(loop, _Lane(self._together))
            future = lane.submit(call, partial(self._drive_tasks, lane))
        return _opened(await asyncio.wrap_future(future))

    def close(self) -> None:
        """Make the calls that the agent sent and did not wait for."""
        self._send_tasks()
        self._threads.send()
        if self._driver:
            self._driver.join(1)

    def _send_tasks(self) -> None:
        for lane in self._tasks.values():
            lane.send()

    def _drive_tasks(self, lane: _Lane) -> None:
        async def drive() -> None:
            await tasks_at_rest()
            while lane.advance():
                await tasks_at_rest()

        def ended(task: asyncio.Task[None]) -> None:
            self._task_drivers.discard(task)
            if task.cancelled():  # by an agent that cancels every task, or by the loop's end
                with suppress(RuntimeError):
                    while lane.advance():
                        pass

        task = asyncio.create_task(drive())
        task.add_done_callback(ended)
        self._task_drivers.add(task)

    def _drive_threads(self) -> None:
        def drive() -> None:
            threads_at_rest(self.processes())
            while self._threads.advance():
                threads_at_rest(self.processes())

        self._driver = threading.Thread(target=drive, daemon=True)
        self._driver.start()


def _by_content(tools: dict[str, Tool], call: Call) -> bytes:
    """Threads ask in no fixed order, so they are given one. Made-up keys take no part in it."""
    rank = CONTROLS.index(call.tool) + 1 if call.tool in CONTROLS else 0
    key = tools[call.tool].idempotency if call.tool in tools else None
    return json.encode((rank, call.tool, call.without(key).args), order="sorted")


def _opened(answer: Answer) -> Reply:
    if isinstance(answer, BaseException):
        raise answer
    return answer
