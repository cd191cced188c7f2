"""Your own LangGraph graph, on MAYDAY's tools. The model here is scripted: put yours in its place.

mayday run --agent examples/own_agent/langgraph_agent.py:agent
"""

import json
from itertools import count

import scripted
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from mayday import langchain_tools


def agent(task, tools):
    offered = langchain_tools(tools)
    model = scripted_model(task)  # or ChatAnthropic(model=...).bind_tools(offered)

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(offered))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    prompt = f"{task.instruction}\n\nThe lines: {', '.join(task.subjects)}"
    graph.compile().invoke({"messages": [("user", prompt)]})  # the model calls `finish`


def scripted_model(task):
    turns, ids = scripted.turns(task.subjects), count()

    def answer(messages):
        last = max((n for n, m in enumerate(messages) if m.type == "ai"), default=0)
        try:
            calls = turns.send([json.loads(m.content) for m in messages[last + 1 :]] or None)
        except StopIteration:
            return AIMessage("Done.")
        asked = [{"name": name, "args": args, "id": str(next(ids))} for name, args in calls]
        return AIMessage("", tool_calls=asked)

    return RunnableLambda(answer)
