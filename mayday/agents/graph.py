"""Runs a compiled LangGraph graph as an agent."""

import asyncio
import inspect
import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from mayday.agents.edge import Tools
from mayday.core.calls import Row, Task
from mayday.core.errors import InputError
from mayday.tools.callers import context_as

MESSAGES = "messages"
# A thread's id is not drawn at random, since a recording would take that for the agent's doing.
_LOADED_AT, _starts = time.time_ns(), count()


def is_graph(agent: object) -> bool:
    """Compiled or not."""
    return hasattr(agent, "nodes") and hasattr(agent, "channels")


class Graph:
    """It calls the tools that are bound in it, and those calls reach the gateway by themselves."""

    def __init__(self, graph: Any, name: str) -> None:
        if not hasattr(graph, "invoke"):
            raise InputError(f"{name} is a graph that is not compiled; give `graph.compile()`")
        if MESSAGES not in graph.channels:
            raise InputError(
                f"{name} is a graph whose state has no `{MESSAGES}`, so it cannot be given the "
                "instruction. Give a function of (task, tools) that invokes it"
            )
        self._graph = graph
        inner = [sub for _, sub in graph.get_subgraphs(recurse=True)]
        nodes = [node.bound for one in (graph, *inner) for node in one.nodes.values()]
        self._awaited = any(map(_only_async, nodes))

    def __call__(self, task: Task, tools: Tools) -> Row:
        """Where there is a user, they answer what it says, until they have no more to say."""
        talk = partial(self._talk, task, tools)
        thread = f"mayday-{os.getpid()}-{_LOADED_AT}-{next(_starts)}"
        config = {"configurable": {**task.context, "thread_id": thread}}
        schema = self._graph.context_schema
        more = {"context": context_as(schema, task.context)} if schema else {}
        if not self._awaited:
            return talk(lambda state: self._graph.invoke(state, config, **more))
        with asyncio.Runner() as loop:
            return talk(lambda state: loop.run(self._graph.ainvoke(state, config, **more)))

    def _talk(self, task: Task, tools: Tools, invoke: Callable[[Any], Any]) -> Row:
        from langchain_core.messages import HumanMessage  # loaded already, by the graph
        from langgraph.types import Command, Interrupt

        state = {name: v for name, v in task.context.items() if name in self._graph.channels}
        turn: str | None = task.instruction
        asked: Sequence[Interrupt] = ()
        while turn is not None:  # ends, because each turn spends a call of the budget
            given = {**state, MESSAGES: [*state.get(MESSAGES, ()), HumanMessage(turn)]}
            resume = {question.id: _answer(turn) for question in asked}
            state = dict(invoke(Command(resume=resume) if asked else given) or {})
            asked = state.get("__interrupt__", ())
            if asked and not (tools.has_user and self._graph.checkpointer):
                raise RuntimeError(
                    "the graph stopped at an interrupt; give it a checkpointer and the task "
                    "`turns`, or give a function of (task, tools) that invokes and resumes it"
                )
            said = _text(state[MESSAGES][-1]) if state.get(MESSAGES) else ""
            said = "\n".join(str(question.value) for question in asked) or said
            turn = tools.say(said) if tools.has_user else None
            if self._graph.checkpointer:  # it remembers the conversation itself
                state = {}
        return {"message": said}


def _answer(turn: str) -> Any:
    """An interrupt may want a record, or true or false, which a turn spells as JSON."""
    with suppress(ValueError):
        if isinstance(value := json.loads(turn), dict | list | bool):
            return value
    return turn


def _only_async(node: Any) -> bool:
    tools = getattr(node, "tools_by_name", {}).values()
    return any(
        getattr(one, "func", True) is None and (hasattr(one, "afunc") or hasattr(one, "coroutine"))
        for one in (node, *tools)
    )


def _text(message: Any) -> str:
    if isinstance(message, tuple | list):
        message = message[-1]
    content = message.get("content") if isinstance(message, dict) else message
    content = getattr(content, "content", content)
    if isinstance(content, list):
        return "".join(p if isinstance(p, str) else str(p.get("text", "")) for p in content)
    return str(content or "")


def as_agent(given: Any, name: str) -> Any:
    """A function of `(task, tools)`, from that or from a graph."""
    if is_graph(given):
        return Graph(given, name)
    try:
        inspect.signature(given).bind("task", "tools")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a function of (task, tools), or a graph") from None
    return given
