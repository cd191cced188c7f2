"""LangChain tools in their several forms, bound in a compiled graph."""

import json
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime, tools_condition
from langgraph.types import Command
from pydantic import AfterValidator

from mayday import Reply
from mayday.agents.graph import as_agent
from mayday.core.errors import InputError
from mayday.interventions.writes import StableKey
from mayday.recording import replay


class Desk(MessagesState):
    clerk: str


@dataclass
class Context:
    clerk: str


def graph_of(tools, *calls, **settings):
    """Makes the calls together, and then says what it was told."""

    def model(state):
        if state["messages"][-1].type == "tool":
            told = [f"{m.status}:{m.content}" for m in state["messages"] if m.type == "tool"]
            return {"messages": [AIMessage(" | ".join(told))]}
        made = [{"name": n, "args": args, "id": f"c{i}"} for i, (n, args) in enumerate(calls)]
        return {"messages": [AIMessage("", tool_calls=made)]}

    builder = StateGraph(Desk, context_schema=Context)
    builder.add_node("model", model).add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model").add_edge("tools", "model")
    builder.add_conditional_edges("model", tools_condition)
    return builder.compile(**settings)


@pytest.fixture(autouse=True)
def signed_in(world):
    world.context = {"clerk": "ann"}


@tool
def injected(
    cents: int,
    clerk: Annotated[str, InjectedState("clerk")],
    call: Annotated[str, InjectedToolCallId],
    config: RunnableConfig,
    runtime: ToolRuntime[Context],
) -> str:
    """Says what it was given."""
    return json.dumps([cents, clerk, config["configurable"]["clerk"], runtime.context.clerk, call])


def test_injected_parameters_are_no_arguments_and_still_arrive(places, world):
    world.write(injected)
    assert list(world.build().tool["injected"].args) == ["cents"]
    graph = graph_of([injected], ("injected", {"cents": 1}), ("injected", {"cents": 2}))
    trace = places.lab(world, as_agent(graph, "it"))
    told = (f'success:[{n + 1}, "ann", "ann", "ann", "c{n}"]' for n in range(2))
    assert trace.ending.report == {"message": " | ".join(told)}
    assert [step.asked.args for step in trace.steps[:2]] == [{"cents": 1}, {"cents": 2}]


def test_without_a_graph_they_come_from_the_tasks_context(places, world):
    world.write(injected)
    assert places.replies(world, "injected", cents=1) == [Reply([1, *["ann"] * 3, "mayday"])] * 3


def test_one_that_nothing_fills_must_be_given(places, world):
    @tool
    def pay(cents: int, tenant: Annotated[str, InjectedToolArg]) -> str:
        """Pays."""
        return tenant

    world.write(pay)
    with pytest.raises(InputError, match=r"nothing fills the parameter tenant .* given="):
        places.replies(world, "pay", cents=1)
    world.given = {"tenant": "acme"}
    assert places.replies(world, "pay", cents=1) == [Reply("acme")] * 3


class Subclass(BaseTool):
    name: str = "pay"
    description: str = "Pays."

    def _run(self, cents: int, run_manager=None):
        return {"cents": cents}


class AsyncSubclass(Subclass):
    def _run(self, cents: int):
        raise NotImplementedError

    async def _arun(self, cents: int):
        return {"cents": cents}


@tool("pay")
async def only_async(cents: int):
    """Pays."""
    return {"cents": cents}


@tool("pay")
def converting(cents: Annotated[int, AfterValidator(lambda cents: cents + 1)]):
    """Pays."""
    return {"cents": cents - 1}


@tool("pay", response_format="content_and_artifact")
def with_artifact(cents: int):
    """Pays."""
    return json.dumps({"cents": cents}), object()


@tool("pay")
def commanding(cents: int, call: Annotated[str, InjectedToolCallId]):
    """Pays."""
    told = ToolMessage(json.dumps({"cents": cents}), tool_call_id=call)
    return Command(update={"messages": [told]})


@pytest.mark.parametrize(
    "pay", [Subclass(), AsyncSubclass(), only_async, converting, with_artifact, commanding]
)
def test_every_form_of_tool_is_reached_and_meets_faults(places, world, pay):
    pay.handle_tool_error = True
    world.write(pay)
    agent, before = as_agent(graph_of([pay], ("pay", {"cents": 5})), "it"), set(vars(pay))
    trace = places.lab(world, agent)
    assert trace.steps[0].told == Reply({"cents": 5})
    assert trace.ending.report == {"message": 'success:{"cents": 5}'}
    lost = places.lab(world, agent, {"kind": "timeout_after_commit", "tool": "pay"})
    assert lost.ending.report == {"message": "error:no reply within 10 seconds"}
    assert places.replies(world, "pay", cents=5) == [Reply({"cents": 5})] * 3
    assert "_run" not in set(vars(pay)) - before


def test_a_tool_of_one_text_and_a_plain_function_in_a_graph_are_reached(places, world):
    def pay(cents: int) -> int:
        """Pays."""
        return cents

    shout = world.read(Tool("shout", str.upper, "Shouts."))
    world.write(pay)
    graph = graph_of([pay, shout], ("pay", {"cents": 5}), ("shout", {"__arg1": "a"}))
    trace = places.lab(world, as_agent(graph, "it"))
    assert [step.told.value for step in trace.steps[:2]] == [5, "A"]


def test_a_graph_hears_the_users_turns(places, world):
    world.write(converting)
    world.task, world.tasks = "", [{"id": "t", "instruction": "Hello.", "turns": ["Again."]}]
    for settings in ({}, {"checkpointer": InMemorySaver()}):
        builder = StateGraph(MessagesState).add_edge(START, "echo")
        builder.add_node("echo", lambda s: {"messages": [AIMessage(str(len(s["messages"])))]})
        trace = places.lab(world, as_agent(builder.compile(**settings), "it"))
        assert trace.ending.report == {"message": "3"}


def test_a_graph_is_recorded_replayed_and_guarded(places, world):
    keys = []

    @tool
    def pay(cents: int, key: str = "") -> str:
        """Pays."""
        keys.append(key)
        return json.dumps({"cents": cents})

    world.write(pay, idempotency="key")
    graph = graph_of([pay], ("pay", {"cents": 5}))
    made = places.recording(world, graph)
    assert [event.told.value for event in made.events] == [{"cents": 5}, None]
    assert (replay(graph, places.recorded).verdict, keys) == ("pass", [""])
    with places.protected(world, StableKey(tools=("pay",)), tools=[pay]).operation("one"):
        said = graph.invoke({"messages": [("user", "Pay.")]})["messages"][-1].content
    assert (said, len(keys), bool(keys[1])) == ('success:{"cents": 5}', 2, True)


def test_a_graph_that_cannot_take_an_instruction_is_refused():
    with pytest.raises(InputError, match="not compiled"):
        as_agent(StateGraph(MessagesState), "it")
    builder = StateGraph(Context).add_node("n", lambda state: {}).add_edge(START, "n")
    with pytest.raises(InputError, match="has no `messages`"):
        as_agent(builder.compile(), "it")
