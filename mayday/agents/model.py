"""An agent that is a model and nothing more: a LangGraph loop over any world's tools."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context
from msgspec import json

from mayday.agents.edge import Tools
from mayday.agents.line import ModelFailed, ModelLine, Question
from mayday.agents.replies import error_value, reply_text
from mayday.core.calls import Row, Task
from mayday.core.errors import ToolError
from mayday.core.tools import FINISH
from mayday.llm.dialects.base import Choice, ModelTurn, ToolResult

BASE_TURNS = 20
TURNS_PER_SUBJECT = 15
MOST_STALLS = 2
"""Turns in a row that may make no call."""

SYSTEM = (
    "You work on a system of record, through the tools that you are given. Nobody reads along or "
    f"answers questions. Do the whole task, then call {FINISH}.\n\n"
)
_CARRY_ON = f"Carry on with the tools. When the task is done, call {FINISH}."
_NOT_WHOLE = "Your turn was cut off or malformed, so this call was not made."


class Talk(TypedDict):
    messages: list[Row]
    turns: list[ModelTurn]
    finished: bool


@dataclass
class Assignment:
    task: Task
    tools: Tools
    line: ModelLine


def _most_turns(task: Task) -> int:
    return BASE_TURNS + TURNS_PER_SUBJECT * len(task.subjects)


def think(state: Talk, runtime: Runtime[Assignment]) -> Talk:
    job, turns = runtime.context, state["turns"]
    if len(turns) >= _most_turns(job.task):
        raise ModelFailed(f"the model took {len(turns)} turns and did not finish")
    dialect = job.line.dialect
    body = dialect.request(SYSTEM + job.task.instruction, state["messages"], job.tools.describe())
    reply = job.line.exchange(Question(body, cache=True))
    if reply.error:
        raise ModelFailed(reply.error.message)
    turn = dialect.turn(reply.value)
    if turn.stop in ("refused", "full"):
        how = "refused to go on" if turn.stop == "refused" else "filled its context window"
        raise ModelFailed(f"the model {how}")
    return {**state, "messages": [*state["messages"], *turn.said], "turns": [*turns, turn]}


def act(state: Talk, runtime: Runtime[Assignment]) -> Talk:
    job, turn = runtime.context, state["turns"][-1]
    lately = state["turns"][-MOST_STALLS - 1 :]
    if len(lately) > MOST_STALLS and all(t.stop == "cut" or not t.choices for t in lately):
        if turn.stop == "cut":
            raise ModelFailed("the model was cut off each time; --max-tokens limits a reply")
        raise ModelFailed(f"the model stopped, and never called {FINISH}")
    if not turn.choices:
        nudge = [] if turn.stop == "paused" else [{"role": "user", "content": _CARRY_ON}]
        return {**state, "messages": state["messages"] + nudge}
    if turn.stop == "cut":
        told = [ToolResult(choice, _NOT_WHOLE, True) for choice in turn.choices]
    else:
        told = asyncio.run(_made_together(job.tools, turn.choices))
    return {
        **state,
        "messages": state["messages"] + job.line.dialect.results(told),
        "finished": any(one.choice.tool == FINISH and not one.failed for one in told),
    }


async def _made_together(tools: Tools, choices: Sequence[Choice]) -> list[ToolResult]:
    async def made(choice: Choice) -> ToolResult:
        try:
            if choice.args is None:
                raise ToolError("invalid", "the arguments must be one JSON object")
            return ToolResult(
                choice, reply_text(await tools.acall(choice.tool, **choice.args)), False
            )
        except ToolError as error:
            return ToolResult(choice, reply_text(error_value(error)), True)

    return await asyncio.gather(*map(made, choices))


def _next(state: Talk) -> Literal["think", "end"]:
    return "end" if state["finished"] else "think"


_builder = StateGraph(Talk, context_schema=Assignment)
_builder.add_node("think", think)
_builder.add_node("act", act)
_builder.add_edge(START, "think")
_builder.add_edge("think", "act")
_builder.add_conditional_edges("act", _next, {"think": "think", "end": END})
GRAPH = _builder.compile()


def agent(task: Task, tools: Tools) -> None:
    given = json.encode({"subjects": task.subjects, "context": task.context}).decode()
    talk = Talk(messages=[{"role": "user", "content": given}], turns=[], finished=False)
    # A turn takes two steps. LangGraph's own limit depends on its release and on the environment.
    steps = 2 * (_most_turns(task) + 1)
    with tracing_context(enabled=False):  # an inherited LANGSMITH_TRACING would send the books out
        GRAPH.invoke(
            talk, {"recursion_limit": steps}, context=Assignment(task, tools, ModelLine.current())
        )
