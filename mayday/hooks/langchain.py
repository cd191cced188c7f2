"""The hook for a LangGraph graph, which is also what LangChain's `create_agent` makes."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, closing
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.messages.utils import convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot

from mayday.core.errors import InputError
from mayday.production.protect import Protected
from mayday.production.turns import NOTE, GuardedRun, Heard, Turn, checked, new_id

G = TypeVar("G", bound=Pregel[Any, Any, Any, Any])
_END = object()
_SERVERS_SAVER = "__pregel_checkpointer"
"""A server that hosts the graph may give it a checkpointer with each run."""
_NOT_CONTEXT = ("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map")


def hook(graph: G, guarded: Protected | None) -> G:
    """A copy of the compiled graph, whose every run is guarded. docs/frameworks.md says how."""
    if not isinstance(graph, Pregel):
        raise InputError(f"hook: give a compiled graph, and not a {type(graph).__name__}")
    base: Any = type(graph)
    guarded = checked(guarded)

    # `invoke`, `batch` and the streams of events all come through these two.
    class Hooked(base):  # type: ignore[misc]
        def stream(self, input: Any, config: Any = None, **more: Any) -> Iterator[Any]:
            start = _Start(self, input, config, more.get("context"))
            saved = self.get_state(start.config) if start.is_saved else None
            while saved and (earlier := start.read(saved)):
                saved = self.get_state(earlier)
            parts = super().stream(input, start.noted(), **more)
            with GuardedRun(guarded, start.turn()) as run, closing(parts):
                while True:
                    with run.acting():
                        part = next(parts, _END)
                    if part is _END:
                        break
                    yield part
                run.is_paused = start.is_saved and bool(self.get_state(start.latest).tasks)

        async def astream(self, input: Any, config: Any = None, **more: Any) -> AsyncIterator[Any]:
            start = _Start(self, input, config, more.get("context"))
            saved = await self.aget_state(start.config) if start.is_saved else None
            while saved and (earlier := start.read(saved)):
                saved = await self.aget_state(earlier)
            parts = super().astream(input, start.noted(), **more)
            async with GuardedRun(guarded, start.turn()) as run, aclosing(parts):
                while True:
                    with run.acting():
                        part = await anext(parts, _END)
                    if part is _END:
                        break
                    yield part
                run.is_paused = start.is_saved and bool((await self.aget_state(start.latest)).tasks)

    hooked = graph.copy()
    hooked.__class__ = Hooked
    return hooked


class _Start:
    """One run's input and configuration, and what the thread's checkpoints say of its turn."""

    def __init__(self, graph: Any, input: Any, config: Any, context: Any) -> None:
        self.config = merge_configs(graph.config, ensure_config(config))
        self._given: RunnableConfig = config or RunnableConfig()
        self._context = context
        self._settings = self.config.get("configurable", {})
        self._thread = str(self._settings.get("thread_id", ""))
        # As a node of another graph, it has its place there, which a resume keeps.
        self._id: str = self._settings.get("checkpoint_ns", "")
        saver = self._settings.get(_SERVERS_SAVER, graph.checkpointer)
        has_saver = not isinstance(saver, bool | None)
        self.is_saved = has_saver and bool(self._thread) and not self._id
        self.latest: RunnableConfig = {"configurable": {**self._settings, "checkpoint_id": None}}
        self._new = _messages(input.update if isinstance(input, Command) else input)
        self._earlier: list[BaseMessage] | None = None
        said = [one for one in self._new if isinstance(one, HumanMessage)]
        if said and said[-1].id and self._thread:
            self._id = said[-1].id
        elif not (input is None or isinstance(input, Command)):
            self._id = self._id or new_id()

    def read(self, saved: StateSnapshot) -> RunnableConfig | None:
        """Takes in a checkpoint, the latest first, and gives the one that it needs next."""
        if self._earlier is None:
            self._earlier = _messages(saved.values)
        metadata: Mapping[str, Any] = saved.metadata or {}
        if not self._id and (NOTE in metadata or metadata.get("source") == "input"):
            # A turn that began before the graph had its hook has no note.
            self._id = metadata.get(NOTE) or saved.config["configurable"]["checkpoint_id"]
        return None if self._id else saved.parent_config

    def noted(self) -> RunnableConfig:
        """LangGraph copies a run's metadata into each checkpoint that the run saves."""
        self._id = self._id or new_id()
        return {**self._given, "metadata": {**self.config.get("metadata", {}), NOTE: self._id}}

    def turn(self) -> Turn:
        settings = {k: v for k, v in self._settings.items() if k not in _NOT_CONTEXT}
        given = self._context
        context = given if isinstance(given, Mapping) else getattr(given, "__dict__", {})
        return Turn(
            thread=self._thread,
            id=self._id,
            history=_history([*(self._earlier or ()), *self._new]),
            context={**settings, **context},
        )


def _messages(state: Any) -> list[BaseMessage]:
    given = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", ())
    try:
        return convert_to_messages(given if isinstance(given, list) else [given] if given else [])
    except (ValueError, NotImplementedError):  # the graph keeps something else under that name
        return []


def _history(messages: list[BaseMessage]) -> Iterator[Heard]:
    asked: dict[str | None, ToolCall] = {}
    for message in messages:
        if isinstance(message, HumanMessage):
            yield str(message.text)
        elif isinstance(message, AIMessage):
            asked |= {call["id"]: call for call in message.tool_calls}
        elif isinstance(message, ToolMessage) and (call := asked.get(message.tool_call_id)):
            yield call["name"], call["args"], message
