"""Takes the calls that an agent makes on the tools themselves through its `tools`."""

import inspect
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, partial, wraps
from types import FunctionType
from typing import Any

from mayday.core.calls import Row
from mayday.core.errors import ToolError, WorldError
from mayday.tools import callers, native
from mayday.tools.callers import Agent, DivertedCall, Door
from mayday.tools.langchain import LangChainTool
from mayday.tools.patching import Patch, function_patch
from mayday.tools.real import RealTool
from mayday.tools.replies import argument_json
from mayday.tools.signatures import Function, innermost

_INPUT = "_mayday_input"


@dataclass(frozen=True)
class _Entry:
    """The plain function through which a tool is entered, and what is bound to it."""

    tool: RealTool
    args: tuple[Any, ...]
    named: Row
    awaited: bool

    def matches(self, args: tuple[Any, ...], named: Row) -> bool:
        pairs = [
            *zip(self.args, args, strict=False),
            *((v, named.get(n)) for n, v in self.named.items()),
        ]
        return len(args) >= len(self.args) and all(
            one is other or (type(one) in (str, int) and one == other) for one, other in pairs
        )


class Interceptor:
    """For a set of tools. Make it once, and use it for each run or operation."""

    def __init__(self, tools: Iterable[RealTool]) -> None:
        self._entries: dict[int, list[_Entry]] = {}
        self._patches: list[Patch] = []
        for tool in tools:
            if isinstance(tool, LangChainTool):
                self._add(_langchain_patch(tool), _Entry(tool, (), {}, False))
            elif found := _unbound(tool.function):
                function, args, named = found
                awaited = any(map(inspect.iscoroutinefunction, (function, innermost(function))))
                patch = function_patch(function, partial(_on_call, id(function)))
                self._add(patch, _Entry(tool, args, named, awaited))

    def _add(self, patch: Patch, entry: _Entry) -> None:
        if id(patch.target) not in self._entries:
            self._patches.append(patch)
        self._entries.setdefault(id(patch.target), []).append(entry)

    @contextmanager
    def around(
        self, door: Door, context: Row, *, everywhere: bool = False, detached: bool = False
    ) -> Iterator[Agent]:
        """`everywhere` takes in threads that do not inherit the caller's context variables.

        `detached` says that the door makes the real call in another context than the caller's.
        """
        with (
            self.diverting(door, context, everywhere=everywhere, detached=detached) as agent,
            callers.acting(agent, everywhere),
        ):
            yield agent

    @contextmanager
    def diverting(
        self, door: Door, context: Row, *, everywhere: bool = False, detached: bool = False
    ) -> Iterator[Agent]:
        """Like `around`, for a caller who says with `acting` which code is the agent's."""
        agent = Agent(door, self._entries, context, detached)
        patches = [*self._patches, _thread_patch()] if everywhere else self._patches
        for patch in patches:
            patch.apply()
        try:
            yield agent
        finally:
            agent.entries = {}
            for patch in patches:
                patch.remove()


@cache
def _thread_patch() -> Patch:
    return function_patch(vars(threading.Thread)["start"], callers.starting)


def _unbound(function: Any) -> tuple[FunctionType, tuple[Any, ...], Row] | None:
    if isinstance(function, FunctionType):
        return function, (), {}
    if isinstance(function, partial):
        inner, args, named = function.func, function.args, function.keywords
    elif inspect.ismethod(function):
        inner, args, named = function.__func__, (function.__self__,), {}
    elif inspect.isfunction(call := inspect.getattr_static(type(function), "__call__", None)):
        inner, args, named = call, (function,), {}
    else:
        return None
    found = _unbound(inner)
    return found and (found[0], (*found[1], *args), {**found[2], **named})


def _on_call(key: int, own: Function, args: tuple[Any, ...], named: Row) -> Any:
    agent = callers.calling_agent()
    entries = agent.entries.get(key, ()) if agent else ()
    if not agent or not (entry := next((e for e in entries if e.matches(args, named)), None)):
        return own(*args, **named)
    tool, signature = entry.tool, entry.tool.parameters.signature
    rest = {name: value for name, value in named.items() if name not in entry.named}
    given: Row = {}
    for name, value in signature.bind(*args[len(entry.args) :], **rest).arguments.items():
        kind = signature.parameters[name].kind
        if kind is inspect.Parameter.VAR_POSITIONAL:
            raise _stopped(agent, f"the tool {tool.name} was given arguments that have no name")
        given |= value if kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    asked = _asked(agent, tool, given, entry.awaited)
    return (_ask_later if entry.awaited else _ask)(agent, tool, asked)


def _langchain_patch(tool: LangChainTool) -> Patch:
    """LangChain's own checks, callbacks and error handling stay around the diverted call."""
    target, kind = tool.tool, type(tool.tool)

    def parsed(tool_input: Any, *more: Any, **named_more: Any) -> Any:
        args, named = kind._to_args_and_kwargs(target, tool_input, *more, **named_more)
        agent = callers.calling_agent()
        if not agent or not (entries := agent.entries.get(id(target))):
            return args, named
        # As it came, since a validator that converts a value must not run on it twice.
        return (), {_INPUT: (agent, entries[0].tool, tool.as_given(tool_input, named))}

    def ask(named: Row, awaited: bool) -> Any:
        agent, declared, given = named.pop(_INPUT)
        asked = _asked(agent, declared, given, awaited)
        asked.framework = named
        callers.remember(agent, declared.framework, named)
        return (_ask_later if awaited else _ask)(agent, declared, asked)

    @wraps(kind._run.__get__(target))
    def run(*args: Any, **named: Any) -> Any:
        return ask(named, False) if _INPUT in named else kind._run(target, *args, **named)

    @wraps(kind._arun.__get__(target))
    async def arun(*args: Any, **named: Any) -> Any:
        return await (ask(named, True) if _INPUT in named else kind._arun(target, *args, **named))

    attributes = {"_to_args_and_kwargs": parsed, "_run": run}
    return Patch(target, attributes | ({"_arun": arun} if tool.has_async else {}))


def _asked(agent: Agent, tool: RealTool, given: Row, awaited: bool) -> DivertedCall:
    injected = {name: given.pop(name) for name in tool.injected if name in given}
    callers.remember(agent, tool.injected, injected)
    args = {}
    for name, value in given.items():
        try:
            args[name] = argument_json(value)
        except ValueError as error:
            if (offered := tool.parameters.offered.get(name)) and value is offered.default:
                continue  # such as an SDK's NOT_GIVEN, which stands for leaving it out
            raise _stopped(
                agent,
                f"the argument {name} of the tool {tool.name} is not JSON: {error}. "
                f"If no model chooses it, declare the tool with given={{{name!r}: …}}",
            ) from None
    agent.called.add(tool.name)
    return DivertedCall(
        tool, args, given, injected, awaited, copy_context() if agent.detached else None
    )


def _stopped(agent: Agent, problem: str) -> WorldError:
    """Remembered, since the agent may catch it and go on."""
    agent.problem = agent.problem or problem
    return WorldError(problem)


def _ask(agent: Agent, tool: RealTool, asked: DivertedCall) -> Any:
    agent.asked.append(asked)
    try:
        value = agent.door.call(tool.name, **asked.args)
    except ToolError as error:
        failure = error
    else:
        return native.success(tool, value, asked, agent)
    finally:
        agent.asked.remove(asked)
    return native.failure(tool, failure, asked, agent)


async def _ask_later(agent: Agent, tool: RealTool, asked: DivertedCall) -> Any:
    agent.asked.append(asked)
    try:
        value = await agent.door.acall(tool.name, **asked.args)
    except ToolError as error:
        failure = error
    else:
        return native.success(tool, value, asked, agent)
    finally:
        agent.asked.remove(asked)
    return native.failure(tool, failure, asked, agent)
