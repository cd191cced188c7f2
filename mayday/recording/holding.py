"""Records and replays the calls that an agent makes on the tools themselves, as a graph does."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from msgspec.structs import replace

from mayday.core.calls import Row
from mayday.core.trace import Ending
from mayday.recording.records import ToolNote
from mayday.recording.session import Session
from mayday.recording.toolbox import identity
from mayday.tools.callers import Door
from mayday.tools.gathering import real_tool
from mayday.tools.intercepting import Interceptor
from mayday.tools.langchain import LangChainTool, is_langchain
from mayday.tools.real import Calling, RealTool
from mayday.tools.signatures import Parameters, innermost


class Holding:
    def __init__(self, notes: Mapping[str, ToolNote], session: Session) -> None:
        self.notes = dict(notes)
        """They come to say which tools the agent called in this way."""
        self._session = session
        held = {name: note for name, note in notes.items() if note.held}
        if session.toolbox is None:
            self._tools = list(_found(held)) if held else []
        else:  # a branch begins as a replay, in which any other tool is kept from running
            real = session.toolbox.real.values()
            self._tools = [one for one in real if not session.strict or one.name in held]
        self._interceptor = Interceptor(self._tools)

    @contextmanager
    def around(self, tools: Door, context: Row) -> Iterator[None]:
        with self._interceptor.around(tools, context, everywhere=True) as agent:
            agent.shown |= {name: "" for name, note in self.notes.items() if note.text}
            yield
        for tool in (one for one in self._tools if one.name in agent.called):
            self.notes[tool.name] = replace(
                self.notes[tool.name],
                held="langchain" if isinstance(tool, LangChainTool) else "function",
                text=isinstance(agent.shown.get(tool.name), str),
            )
        if agent.problem:
            self._session.ending = Ending("broken", agent.problem)


def _found(notes: Mapping[str, ToolNote]) -> Iterator[RealTool]:
    """A replay is given no tools, so it seeks them among the objects that exist."""
    everything = gc.get_objects()
    kinds = {kind for kind in set(map(type, everything)) if is_langchain(kind)}
    for one in (one for one in everything if type(one) in kinds):
        if (note := notes.get(vars(one).get("name", ""))) and note.held == "langchain":
            yield real_tool(one.name, one, _calling(real_tool(one.name, one).function, note))
    functions = [one for one in everything if type(one) is FunctionType]
    for name, note in notes.items():
        if note.held != "function":
            continue
        own_name = note.function.rpartition(":")[2]
        same = [f for f in functions if f.__qualname__ == own_name and identity(f) == note.function]
        wrapped = [getattr(function, "__wrapped__", None) for function in same]
        for function in (function for function in same if function not in wrapped):
            yield RealTool(name, function, _calling(function, note))


def _calling(function: Any, note: ToolNote) -> Calling:
    """What the recording does not offer, such as `self`, was not an argument."""
    named = Parameters(innermost(function)).offered
    return Calling(given=dict.fromkeys(named.keys() - note.schema.get("properties", {}).keys()))
