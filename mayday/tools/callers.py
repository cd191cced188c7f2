"""Who is calling: an agent that holds the tools themselves, or MAYDAY on its behalf."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, get_args, get_origin
from weakref import WeakSet

from mayday.core.calls import Json, Row, copied
from mayday.core.errors import WorldError
from mayday.tools.replies import CallOutcome
from mayday.tools.signatures import Injected


class Door(Protocol):
    """An agent's `tools`."""

    def call(self, tool: str, /, **args: Json) -> Json: ...

    async def acall(self, tool: str, /, **args: Json) -> Json: ...

    def _begin_turn(self, id: str) -> None: ...


class Unfilled(WorldError):
    """A tool needs a value that neither its caller nor the user has given."""


@dataclass(eq=False, slots=True)
class DivertedCall:
    """A call through the tool's own object, on its way through the guards and the faults."""

    tool: object
    args: Row
    values: Row
    """The same arguments, as the caller passed them."""
    injected: Row
    awaited: bool
    context: Context | None
    """The caller's, where the real call is made in another."""
    framework: Row = field(default_factory=dict)
    """What the tool's framework passes beside the arguments."""
    outcomes: list[CallOutcome] = field(default_factory=list)


@dataclass(eq=False)
class Agent:
    """One start of an agent, or one operation."""

    door: Door
    entries: Mapping[int, Sequence[Any]]
    """By the id of a diverted object, the tools that are entered through it."""
    context: Row
    """The task's."""
    detached: bool
    called: set[str] = field(default_factory=set)
    """The tools that it has called through their own objects."""
    asked: list[DivertedCall] = field(default_factory=list)
    """Its calls in flight."""
    injected: dict[tuple[str, str], Any] = field(default_factory=dict)
    """The last value of each kind that its framework injected, for the reads of guards."""
    shown: dict[str, Any] = field(default_factory=dict)
    """For each tool, the last result that it was given. It shows the form of the replies."""
    problem: str = ""


_AGENT: ContextVar[Agent | None] = ContextVar("mayday_agent", default=None)
_ASIDE: ContextVar[bool] = ContextVar("mayday_aside", default=False)
_CONTEXT: ContextVar[Row | None] = ContextVar("mayday_context", default=None)
_on_every_thread: list[Agent] = []
_threads_of_tools: WeakSet[threading.Thread] = WeakSet()


class Aside:
    """Inside this, a tool that is called simply runs, as when one tool calls another."""

    __slots__ = ("_token",)

    def __enter__(self) -> None:
        self._token = _ASIDE.set(True)

    def __exit__(self, *_: object) -> None:
        _ASIDE.reset(self._token)


@contextmanager
def acting(agent: Agent, everywhere: bool) -> Iterator[None]:
    """`everywhere` is for a process that runs one agent at a time, on any thread."""
    # Set back by hand, since a block may be left in another context than it was entered in.
    before = _AGENT.get(), _ASIDE.get()
    _AGENT.set(agent)
    _ASIDE.set(False)
    if everywhere:
        _on_every_thread.append(agent)
    try:
        yield
    finally:
        _AGENT.set(before[0])
        _ASIDE.set(before[1])
        if everywhere:
            _on_every_thread.remove(agent)


@contextmanager
def for_task(context: Row) -> Iterator[None]:
    """Injected parameters that no caller fills are drawn from this context."""
    token = _CONTEXT.set(context)
    try:
        yield
    finally:
        _CONTEXT.reset(token)


def present() -> Agent | None:
    return _AGENT.get() or (_on_every_thread[-1] if _on_every_thread else None)


def calling_agent() -> Agent | None:
    """The agent whose own code is running."""
    if _ASIDE.get() or (not _AGENT.get() and threading.current_thread() in _threads_of_tools):
        return None
    return present()


def starting(start: Callable[..., Any], args: tuple[Any, ...], named: Row) -> Any:
    """In place of `Thread.start`. A thread inherits no context, so note those that tools start."""
    if args and calling_agent() is None and present():
        _threads_of_tools.add(args[0])
    return start(*args, **named)


def asking(tool: object, args: Row) -> DivertedCall | None:
    """The call in flight that this one serves. Guards and faults may have changed arguments."""
    agent = _AGENT.get()
    agents = _on_every_thread if agent is None or agent.detached else (agent,)
    if not (waiting := [one for each in agents for one in tuple(each.asked) if one.tool is tool]):
        return None

    def likeness(one: DivertedCall) -> tuple[int, int]:
        return sum(args.get(name) == value for name, value in one.args.items()), -len(one.outcomes)

    return max(waiting, key=likeness)


def remember(agent: Agent, wanted: Mapping[str, Injected], values: Row) -> None:
    for name, value in values.items():
        if name in wanted:
            agent.injected[_key(name, wanted[name])] = value
            if wanted[name].kind == "ToolRuntime":
                agent.injected["InjectedState", ""] = value.state


def stand_in(tool: str, name: str, wanted: Injected) -> Row:
    """For a call that no framework made: by name, from a guard, or from a stored script."""
    agent = present()
    if agent and (key := _key(name, wanted)) in agent.injected:
        return {name: agent.injected[key]}
    context = copied(_CONTEXT.get() or (agent.context if agent else {}))
    state = agent.injected.get(("InjectedState", "")) if agent else None
    state = state if isinstance(state, dict) else {"messages": [], **context}
    config = {"configurable": context}
    if wanted.kind == "InjectedToolCallId":
        return {name: "mayday"}
    if wanted.kind == "RunnableConfig":
        return {name: config}
    if wanted.kind == "ToolRuntime":
        runtime = (get_origin(wanted.hint) or wanted.hint)(
            state=state,
            context=context_as(next(iter(get_args(wanted.hint)), None), context),
            config=config,
            stream_writer=lambda chunk: None,
            tool_call_id="mayday",
            store=None,
        )
        return {name: runtime}
    if wanted.kind == "InjectedState" and (not wanted.field or wanted.field in state):
        return {name: state[wanted.field] if wanted.field else state}
    if name in context:
        return {name: context[name]}
    if wanted.required:
        raise Unfilled(
            f"nothing fills the parameter {name} of the tool {tool} when MAYDAY calls it. "
            f"Declare the tool with given={{{name!r}: …}}"
        )
    return {}


def context_as(schema: Any, context: Row) -> Any:
    """A task's context as a graph's `context_schema`, as far as it fits."""
    with suppress(AttributeError, TypeError, ValueError):
        names = {name for kind in schema.__mro__ for name in getattr(kind, "__annotations__", ())}
        if names:
            return schema(**{name: value for name, value in context.items() if name in names})
    return Attributes(context)


def _key(name: str, wanted: Injected) -> tuple[str, str]:
    by_name = wanted.kind in ("InjectedToolArg", "Depends", "given")
    return wanted.kind, name if by_name else wanted.field


class Attributes(dict[str, Any]):
    """Stands in for an object whose class cannot be made from its fields."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def to_dict(self) -> Row:
        return dict(self)

    @staticmethod
    def throughout(value: Json) -> Any:
        if isinstance(value, dict):
            return Attributes({key: Attributes.throughout(item) for key, item in value.items()})
        return [Attributes.throughout(v) for v in value] if isinstance(value, list) else value
