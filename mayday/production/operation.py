"""One piece of a caller's work on protected tools, from its first call to its end."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Self

from mayday.core.calls import Call, Json, Reply, Row, Task, copied
from mayday.core.errors import InputError, ToolError, unknown
from mayday.core.offer import Offer, offers
from mayday.core.tools import ABORT, FINISH, NOW, SAY, SLEEP, TURN
from mayday.production.enforcing import Enforcement
from mayday.production.observing import Observation
from mayday.production.setting import Caller, Setting, seconds_now
from mayday.tools.callers import Aside
from mayday.tools.intercepting import Interceptor
from mayday.tools.values import to_json

User = Callable[[str], str | None]
"""From what the agent says to the user's next turn."""


class Operation:
    """Stands in for the `tools` of an agent. Use it in `with` or `async with`, which end it.

    Its calls pass one at a time, as they did when the version was validated.
    """

    def __init__(
        self,
        setting: Setting,
        threads: Executor,
        interceptor: Interceptor,
        user: User | None = None,
    ) -> None:
        self.task: Task = setting.chain.task
        """To give to the agent. It holds any changes that the version makes to the prompt."""
        self.report: Row | None = None
        """Once it has finished: the report, as the guards have corrected it."""
        self._setting, self._threads = setting, threads
        self._lock = threading.Lock()
        self._over, self._user = False, user
        self._unheard: dict[Caller, set[str]] = {}
        """The successes that are on their way to an async caller."""
        self._interceptor, self._entered = interceptor, ExitStack()
        self._earlier: Iterator[tuple[Call, Json]] = iter(())
        """For a hook: what its agent heard before this, until the guards have been told."""

    def call(self, tool: str, /, **args: Json) -> Json:
        """The tool's reply as plain JSON values. Raises `ToolError`."""
        return self._answer(self._call(tool, args), Caller())

    async def acall(self, tool: str, /, **args: Json) -> Json:
        return await self._answer_later(self._call(tool, args))

    def describe(self) -> Sequence[Offer]:
        """Each tool's `name`, `description` and `schema`, to offer to a model."""
        deployment = self._setting.deployment
        tools = deployment.manifest.tools
        others = [Offer(n, n, one.takes) for n, one in deployment.real.items() if n not in tools]
        return [*others, *offers(tools.values(), deployment.manifest.outcomes)]

    def say(self, text: str) -> str | None:
        """Tell the user something. The guards hear their answer too, as part of the request."""
        turn = self._user(text) if self._user else None
        if not isinstance(turn, str | None):
            raise InputError(f"user: it returned a {type(turn).__name__}; return text or None")
        self._answer(Call(SAY, {"text": str(text)}), Caller(turn=turn))
        return turn

    def _begin_turn(self, id: str) -> None:
        self._answer(Call(TURN, {"id": id}), Caller())

    def sleep(self, seconds: float) -> None:
        self.call(SLEEP, seconds=seconds)

    def now(self) -> datetime:
        return datetime.fromtimestamp(seconds_now(), UTC)

    def finish(self, report: Mapping[str, Json] | None = None) -> Row:
        """End it with what the agent returned, unless the agent has called `finish` itself."""
        if self.report is None:
            self._answer(self._finishing(report), Caller())
        return self.report or {}

    async def afinish(self, report: Mapping[str, Json] | None = None) -> Row:
        if self.report is None:
            await self._answer_later(self._finishing(report))
        return self.report or {}

    def __enter__(self) -> Self:
        self._entered.enter_context(self._interceptor.around(self, self.task.context))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._entered:
            self._end(failed=kind is not None)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._entered:
            await self._end_later(failed=kind is not None)

    def _end(self, failed: bool) -> None:
        if not self._over:
            self._answer(Call(ABORT) if failed else self._finishing(None), Caller())

    async def _end_later(self, failed: bool) -> None:
        if not self._over:
            await self._answer_later(Call(ABORT) if failed else self._finishing(None))

    def _finishing(self, report: Json) -> Call:
        if report is None:
            report = {"decisions": {}} if self._setting.deployment.manifest.outcomes else {}
        return self._call(
            FINISH, dict(report) if isinstance(report, Mapping) else {"result": report}
        )

    def _call(self, tool: str, args: Row) -> Call:
        real = self._setting.deployment.real
        if tool not in real and tool not in (SLEEP, NOW, FINISH):
            raise ToolError("invalid", unknown("tool", tool, real))
        try:
            return Call(tool, to_json(args))
        except ValueError as error:
            raise ToolError("invalid", f"the arguments cannot be sent as JSON: {error}") from None

    async def _answer_later(self, call: Call) -> Json:
        """On a thread, so that a cancelled caller cannot give up its turn in mid-write."""
        caller = Caller(asyncio.get_running_loop())
        future = self._threads.submit(contextvars.copy_context().run, self._answer, call, caller)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            caller.gone.set()
            raise
        finally:
            if not caller.gone.is_set():
                self._unheard.pop(caller, None)

    def _answer_remote(self, call: Call, has_left: Callable[[], bool]) -> Reply:
        """For a client that may hang up, and then never hears of its success."""
        caller = Caller(is_remote=True)
        try:
            return Reply(self._answer(call, caller))
        except ToolError as error:
            return Reply.failed(error.code, error.message, error.retry_after)
        finally:
            if caller in self._unheard and has_left():
                caller.gone.set()
            else:
                self._unheard.pop(caller, None)

    def _answer(self, call: Call, caller: Caller) -> Json:
        with self._lock, Aside(), self._hearing(call, caller):
            reply = self._passed(call, caller)
        # The exception that is ending the operation matters more, and the log has this one.
        if reply.error and call.tool != ABORT:
            error = ToolError(reply.error.code, reply.error.message, reply.error.retry_after)
            error.in_doubt &= self._setting.deployment.writes(call)
            raise error from caller.cause
        return copied(reply.value)

    @contextmanager
    def _hearing(self, call: Call, caller: Caller) -> Iterator[None]:
        """A caller that was cancelled never heard of its success, so its next call is a retry."""
        known = (self._setting.chain.shared.intents.told, self._setting.confirmed)
        for earlier, told in list(self._unheard.items()):
            if earlier.gone.is_set():
                for names in known:
                    names.difference_update(told)
                del self._unheard[earlier]
        if not ((caller.loop or caller.is_remote) and self._setting.deployment.writes(call)):
            yield
            return
        before = set().union(*known)
        yield
        self._unheard[caller] = set().union(*known) - before

    def _passed(self, call: Call, caller: Caller) -> Reply:
        deployment = self._setting.deployment
        if self._over:
            return Reply.failed("invalid", "the operation is over")
        if call.tool == SLEEP and (problem := deployment.problem(call)):
            return Reply.failed("invalid", problem)
        self._setting.chain.shared.heard += self._earlier
        passage = Observation if deployment.observe else Enforcement
        reply = passage(self._setting, caller, call).run()
        if call.tool == FINISH and reply.error is None:
            self.report = reply.value
        self._over = call.tool == ABORT or self.report is not None
        return reply
