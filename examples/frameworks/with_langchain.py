"""LangChain's `create_agent`, with a scripted model. docs/frameworks.md has the commands."""

import desk
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from mayday.hooks.langchain import hook


class Scripted(BaseChatModel):
    _llm_type = "scripted"

    def bind_tools(self, tools, **settings):
        return self

    def _generate(self, messages, *more, **settings):
        last = max(place for place, one in enumerate(messages) if one.type == "human")
        results = [one.content for one in messages[last:] if one.type == "tool"]
        match desk.decide(messages[last].content, results):
            case (name, args):
                call = {"name": name, "args": args, "id": f"call{len(messages)}"}
                message = AIMessage("", tool_calls=[call])
            case text:
                message = AIMessage(text)
        return ChatResult(generations=[ChatGeneration(message=message)])


def build(guarded):
    tell_the_model = ToolRetryMiddleware(max_retries=0)  # of a tool's error, in place of crashing
    graph = create_agent(
        Scripted(), desk.TOOLS, middleware=[tell_the_model], checkpointer=InMemorySaver()
    )
    return hook(graph, guarded)


def conversation(guarded):
    """Gives a function from each message of the user's to the answer."""
    graph, thread = build(guarded), {"configurable": {"thread_id": "customer-7"}}
    return lambda said: graph.invoke({"messages": [("user", said)]}, thread)["messages"][-1].text


agent = build(desk.guards())
