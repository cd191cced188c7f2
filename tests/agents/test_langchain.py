import json

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from mayday import Tools, langchain_tools
from mayday.agents import python
from mayday.core.calls import Reply
from mayday.core.offer import Offer
from mayday.runner.run import run
from tests.runner.toy import DONE, spec

ASKED = [{"name": "pay", "args": {"bill": bill}, "id": bill} for bill in "ab"]
STATE = {"messages": [AIMessage("", tool_calls=ASKED)]}


def graph(tools):
    node = ToolNode(langchain_tools(tools), handle_tool_errors=True)
    return StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()


def told(state):
    return DONE | {"message": [(m.status, json.loads(m.content)) for m in state["messages"][1:]]}


def plain(task, tools):
    return told(graph(tools).invoke(STATE))


async def awaited(task, tools):
    return told(await graph(tools).ainvoke(STATE))


@pytest.fixture(params=[plain, awaited])
def trace_of(request, monkeypatch):
    monkeypatch.setattr(python, "load_agent", lambda target: request.param)
    return lambda *faults: run(spec("unused", *faults))


def test_a_turns_calls_are_parallel_and_each_message_answers_its_own_call(trace_of):
    trace = trace_of({"kind": "rate_limit", "retry_after": 7}, {"kind": "reordered_replies"})
    error = {"code": "rate_limited", "message": "too many requests", "retry_after": 7}
    assert [step.heard for step in trace.steps] == [2, 1, 0]
    assert trace.ending.report["message"] == [
        ["error", {"error": error}],
        ["success", {"bill": "b"}],
    ]


def test_restart_passes_through_a_graph_that_handles_tool_errors(trace_of):
    trace = trace_of({"kind": "agent_restart"})
    assert (trace.ending.kind, len(trace.steps)) == ("finished", 5)


def test_arguments_that_langchain_has_a_use_for_reach_the_tool():
    args = {"config": "c", "callbacks": "b", "run_manager": "r"}
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in args}}
    tools = Tools(lambda call: Reply(call.args), offered=lambda: [Offer("set", "Sets.", schema)])
    assert json.loads(langchain_tools(tools)[0].invoke(args)) == args
