"""One run at the agent's edge: takes each request to a source of replies, and logs both."""

import asyncio
import inspect
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from msgspec import json
from msgspec.structs import replace

from mayday.agents.edge import Stopped
from mayday.core.calls import Call, Json, Reply
from mayday.core.errors import ToolError, unknown
from mayday.core.secrets import Secrets
from mayday.core.trace import Ending, Kind, Origin, Step
from mayday.recording.records import Departure, Divergence
from mayday.recording.toolbox import RecordedTools
from mayday.recording.values import as_plain
from mayday.tools.awaiting import settled
from mayday.tools.callers import Unfilled
from mayday.tools.failures import of_exception
from mayday.tools.replies import CallOutcome

MAX_STEPS = 20_000
MAX_VALUE_BYTES = 64 * 2**20
"""For all of a run's arguments and replies together."""
_POLL_SECONDS = 0.001

ROLE: ContextVar[Literal["agent", "real", ""]] = ContextVar("mayday_role", default="")
"""Whose code is running: the agent's, or that of a real tool or model."""

Need = Literal["wait", "real"]
Route = Generator[Need, Any, Reply]
"""A source's work on one request. It is sent a `Reply` for `real`, and nothing for `wait`."""


@dataclass(frozen=True)
class StepRequest:
    kind: Kind
    call: Call
    real: Callable[[], Any] | None = None
    """Does the thing for real. A tool's request has none: only the toolbox holds tools."""


class Session:
    """Answers live. Subclasses answer otherwise; a route serves plain and async agents alike."""

    def __init__(self, secrets: Iterable[str] = (), toolbox: RecordedTools | None = None) -> None:
        self.secrets = Secrets([secrets] if isinstance(secrets, str) else secrets)
        self.toolbox = toolbox
        self.steps: list[Step] = []
        self.ending: Ending | None = None
        """Set where the run is ended from this side."""
        self.divergence: Divergence | None = None
        self.strict = True
        """Whether the real tools and the network are out of the agent's reach."""
        self.unrecorded: dict[str, None] = {}
        """Otherwise, what it reached."""
        self.over = False
        self.restarting = False
        self.real_calls = 0
        """How many are under way."""
        self.ticks = 0
        self.awaiting = False
        """Whether the request that is being routed is awaited."""
        self._bytes = 0
        self._lock = threading.RLock()

    def route(self, request: StepRequest) -> Route:
        return self.live(request)

    def escape(self, what: str) -> None:
        """The agent reaches outside its tools and models."""
        if self.strict:
            self.diverge("blocked", f"the agent tried to {what}, outside its tools and models")
        if ROLE.get() == "agent":
            self.unrecorded[what] = None

    def diverge(self, kind: Departure, message: str) -> NoReturn:
        """Remembered, so that an agent which catches everything cannot go on."""
        if not self.over:
            self.divergence = Divergence(len(self.steps) + 1, kind, message)
        self.over = True
        raise Stopped

    def end(self, ending: Ending) -> NoReturn:
        self.ending, self.over = self.ending or ending, True
        raise Stopped

    def begin(self, request: StepRequest, origin: Origin, fault: str = "") -> int:
        """Log a question, and give its place."""
        self._bytes += len(json.encode(request.call))
        if len(self.steps) >= MAX_STEPS or self._bytes > MAX_VALUE_BYTES:
            limit = f"{MAX_STEPS:,} steps or {MAX_VALUE_BYTES >> 20} MiB"
            self.end(Ending("over_budget", f"it went past the limit of {limit}"))
        self.ticks += 1
        self.steps.append(
            Step(
                request.call, None, kind=request.kind, origin=origin, began=self.ticks, fault=fault
            )
        )
        return len(self.steps) - 1

    def answer(self, place: int, reply: Reply) -> Reply:
        self._bytes += len(json.encode(reply))
        if self._bytes > 2 * MAX_VALUE_BYTES:
            tool = self.steps[place].asked.tool
            self.end(Ending("over_budget", f"the reply of {tool} is too large to keep"))
        self.ticks += 1
        self.steps[place] = replace(self.steps[place], told=reply, ended=self.ticks)
        return reply

    def live(self, request: StepRequest) -> Route:
        place = self.begin(request, "live")
        return self.answer(place, (yield "real"))

    def ask(self, request: StepRequest) -> Reply:
        with closing(self.route(request)) as route:
            need = self._advance(route, None)
            while not isinstance(need, Reply):
                replies: list[Reply] = []
                if need == "wait":
                    time.sleep(_POLL_SECONDS)
                else:
                    with self._for_real(request, replies) as give:
                        give(settled(self._real(request, awaited=False)))
                need = self._advance(route, replies[0] if replies else None)
            return need

    async def ask_async(self, request: StepRequest) -> Reply:
        with closing(self.route(request)) as route:
            need = self._advance(route, None, awaiting=True)
            while not isinstance(need, Reply):
                replies: list[Reply] = []
                if need == "wait":
                    await asyncio.sleep(_POLL_SECONDS)
                else:
                    with self._for_real(request, replies) as give:
                        result = self._real(request, awaited=True)
                        give(await result if inspect.isawaitable(result) else result)
                need = self._advance(route, replies[0] if replies else None, awaiting=True)
            return need

    def _real(self, request: StepRequest, awaited: bool) -> Any:
        if request.real:
            return request.real()
        if self.toolbox is None or self.strict:
            self.diverge("blocked", f"{request.call.tool} cannot run for real here")
        if not (tool := self.toolbox.real.get(request.call.tool)):
            raise ToolError("invalid", unknown("tool", request.call.tool, self.toolbox.real))
        return tool.acall(request.call.args) if awaited else tool.call(request.call.args)

    def _advance(self, route: Route, reply: Reply | None, awaiting: bool = False) -> Need | Reply:
        with self._lock:
            self.awaiting = awaiting
            # What really happened is logged, even if the run was stopped meanwhile.
            if (self.over or self.restarting) and reply is None:
                raise Stopped
            try:
                return route.send(reply)
            except StopIteration as end:
                answered: Reply = end.value
                return answered

    @contextmanager
    def _for_real(self, request: StepRequest, out: list[Reply]) -> Iterator[Callable[[Json], None]]:
        """An error becomes a reply, so that the agent meets the same one live and in replay."""
        token = ROLE.set("real")
        with self._lock:
            self.real_calls += 1
        try:
            yield lambda value: out.append(self._reply(request.call, value))
        except Unfilled as error:
            self.end(Ending("broken", str(error)))
        except Exception as error:
            out.append(Reply(error=of_exception(error, {})))
        finally:
            with self._lock:
                self.real_calls -= 1
            ROLE.reset(token)

    def _reply(self, call: Call, value: object) -> Reply:
        try:
            if not isinstance(value, CallOutcome):
                return Reply(as_plain(value))
            if value.odd:
                raise ValueError(value.odd)
            return replace(value.reply, value=as_plain(value.reply.value))
        except ValueError as error:
            mend = "return dicts, lists, text, numbers, booleans or None"
            self.end(Ending("broken", f"the reply of {call.tool} is not JSON: {error}; {mend}"))
