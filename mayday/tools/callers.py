"""Who is calling: an agent that holds the tools themselves, or MAYDAY on its behalf."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, Protocol, get_origin

from mayday.core.calls import Json, Row, copied
from mayday.core.errors import WorldError
from mayday.tools.replies import Outcome
from mayday.tools.signatures import Injected


class Door(Protocol):
    """An agent's `tools`."""

    def call(self, tool: str, /, **args: Json) -> Json: ...

    async def acall(self, tool: str, /, **args: Json) -> Json: ...


class Unfilled(WorldError):
    """A tool needs a value that neither its caller nor the user has given."""


@dataclass(eq=False, slots=True)
class Asked:
    """A call through the tool's own object, on its way through the guards and the faults."""

    tool: object
    args: Row
    values: Row
    """The same arguments, as the caller passed them."""
    injected: Row
    framework: Row = field(default_factory=dict)
    """What the tool's framework passes beside the arguments."""
    context: Context = field(default_factory=copy_context)
    outcomes: list[Outcome] = field(default_factory=list)


@dataclass(eq=False)
class Agent:
    """One start of an agent, or one operation."""

    door: Door
    tools: Mapping[str, object]
    context: Row
    """The task's."""
    asked: list[Asked] = field(default_factory=list)
    """Its calls in flight."""
    injected: dict[tuple[str, str], Any] = field(default_factory=dict)
    """The last value of each kind that its framework injected, for the reads of guards."""
    shown: dict[str, Outcome] = field(default_factory=dict)
    """For each tool, the last success that it saw. It shows the form of that tool's replies."""
    problem: str = ""


_AGENT: ContextVar[Agent | None] = ContextVar("mayday_agent", default=None)
_ASIDE: ContextVar[bool] = ContextVar("mayday_aside", default=False)
_CONTEXT: ContextVar[Row | None] = ContextVar("mayday_context", default=None)
_on_every_thread: list[Agent] = []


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
    return None if _ASIDE.get() else present()


def asking(tool: object, args: Row) -> Asked | None:
    """The call in flight that this one serves. Guards and faults may have changed arguments."""
    if (agent := present()) is None or not agent.asked:
        return None

    def likeness(one: Asked) -> tuple[int, int]:
        return sum(args.get(name) == value for name, value in one.args.items()), -len(one.outcomes)

    return max((one for one in tuple(agent.asked) if one.tool is tool), key=likeness, default=None)


def remember(agent: Agent, wanted: Mapping[str, Injected], values: Row) -> None:
    for name, value in values.items():
        if name in wanted:
            agent.injected[_key(name, wanted[name])] = value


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
            context=_Attributes(context),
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


def _key(name: str, wanted: Injected) -> tuple[str, str]:
    by_name = wanted.kind in ("InjectedToolArg", "Depends", "given")
    return wanted.kind, name if by_name else wanted.field


class _Attributes(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None
