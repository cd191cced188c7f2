"""What every framework's hook does: guard one run of an agent, as a part of the user's turn.

The operation is the framework's thread. A run that a new message starts begins a turn, whose id the
hook notes in what the framework saves. A run that resumes finds that note, in any process.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from mayday.core.calls import Call, Json, Row
from mayday.core.errors import InputError
from mayday.core.seeds import content_hash
from mayday.core.tools import SAY
from mayday.production.operation import Operation
from mayday.production.protect import MAX_ID_LENGTH, Protected
from mayday.tools import callers
from mayday.tools.callers import Agent
from mayday.tools.values import to_json

NOTE = "mayday_turn"
"""The key under which a hook notes the turn's id."""

Heard = str | tuple[str, Row, Any]
"""A message of the user's, or a tool's name with the arguments and the result of one call."""

_RUNNING: ContextVar[Agent | None] = ContextVar("mayday_hooked", default=None)


def new_id() -> str:
    return uuid4().hex


@dataclass(frozen=True, kw_only=True)
class Turn:
    thread: str
    """Empty if the framework has none. The turn is then a thread of its own."""
    id: str
    history: Iterable[Heard] = ()
    """The conversation so far, from which rules know where a value came from. It is read at the
    first call of a tool, so a generator can draw on what the framework has loaded by then."""
    context: Any = field(default_factory=dict)
    """A mapping or an object. Rules get those of its fields that are JSON."""


def checked(guarded: object) -> Protected | None:
    if not (guarded is None or isinstance(guarded, Protected)):
        kind = type(guarded).__name__
        raise InputError(f"a hook takes what mayday.protect returns, or None, and not a {kind}")
    return guarded


class GuardedRun:
    """Use it in `with` or `async with`, and put `acting` around the code that calls tools.

    In the lab, the run's own faults and version stand in the place of `guarded`. Inside an
    operation that the user has opened, or another hooked run, that operation goes on.
    """

    def __init__(self, guarded: Protected | None, turn: Turn) -> None:
        self.is_paused = False
        """Set it if the run will be resumed, so that the guards do not end the turn."""
        self._guarded, self._turn = guarded, turn
        self._agent: Agent | None = None
        self._own: Operation | None = None
        self._held = ExitStack()

    def __enter__(self) -> Self:
        guarded, turn, outer = self._guarded, self._turn, callers.present()
        door = outer.door if outer else None
        if outer and not isinstance(door, Operation):
            if (agent := callers.calling_agent()) and agent is not _RUNNING.get():
                agent.door._begin_turn(content_hash(turn.thread, turn.id))
                self._agent = agent
            return self
        if guarded is None:
            return self
        if not (isinstance(door, Operation) and door._setting.deployment is guarded._deployment):
            door = self._own = _opened(guarded, turn)
        elif callers.calling_agent() is None:  # a tool runs this agent, and that is one call
            return self
        diverting = guarded._every_tool.diverting(door, door.task.context)
        self._agent = self._held.enter_context(diverting)
        return self

    @contextmanager
    def acting(self) -> Iterator[None]:
        """A stream hands over to its reader between two parts, so this is entered for each."""
        if self._agent is None:
            yield
            return
        token = _RUNNING.set(self._agent)
        try:
            with callers.acting(self._agent, everywhere=False):
                yield
        finally:
            with suppress(ValueError):  # a generator may be closed in another context
                _RUNNING.reset(token)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._held, self.acting():
            if self._own and not self.is_paused:
                self._own._end(failed=kind is not None)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._held, self.acting():
            if self._own and not self.is_paused:
                await self._own._end_later(failed=kind is not None)


def _opened(guarded: Protected, turn: Turn) -> Operation:
    thread = turn.thread if turn.thread.strip() else turn.id
    thread = thread if len(thread) <= MAX_ID_LENGTH else content_hash(thread)
    operation = guarded.operation(thread, context=_plain(turn.context))
    operation._begin_turn(turn.id)
    operation._earlier = _heard(turn.history, guarded)
    return operation


def _heard(history: Iterable[Heard], guarded: Protected) -> Iterator[tuple[Call, Json]]:
    real = guarded._deployment.real
    for one in history:
        if isinstance(one, str):
            yield Call(SAY), one
        elif (tool := real.get(one[0])) and isinstance(args := one[1], dict):
            reply = tool.read(one[2], args).reply
            if not reply.error:
                yield Call(tool.name, args), reply.value


def _plain(context: Any) -> Row:
    fields = context if isinstance(context, Mapping) else getattr(context, "__dict__", {})
    plain = {}
    for name, value in fields.items():
        # Any other object may be a client or a session, whose fields are no business of a rule's.
        if isinstance(value, str | int | float | list | dict) and not str(name).startswith("_"):
            with suppress(ValueError):
                plain[str(name)] = to_json(value)
    return plain
