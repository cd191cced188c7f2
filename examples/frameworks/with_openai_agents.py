"""An agent of the OpenAI Agents SDK, with a scripted model. docs/frameworks.md has the commands."""

import asyncio

import desk
from agents import Agent, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from mayday.hooks.openai_agents import hook

set_tracing_disabled(True)


def scripted(call):
    items = call.input
    last = max(place for place, one in enumerate(items) if one.get("role") == "user")
    results = [one["output"] for one in items[last:] if "output" in one]
    match desk.decide(items[last]["content"], results):
        case (name, args):
            return [function_call(name, args, call_id=f"call{len(items)}")]
        case text:
            return [assistant_message(text, item_id=f"message{len(items)}")]


def conversation(guarded):
    """Gives a function from each message of the user's to the answer."""
    model = ScriptedModel([ModelStep.respond(scripted)] * 30)
    clerk = Agent("clerk", model=model, tools=[*map(function_tool, desk.TOOLS)])
    runner, history = hook(guarded), []

    def reply(said):
        result = asyncio.run(runner.run(clerk, [*history, {"role": "user", "content": said}]))
        history[:] = result.to_input_list()
        return result.final_output

    return reply


def agent(task, tools):
    desk.talk(conversation(None), task, tools)
