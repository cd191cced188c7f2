"""A pydantic-ai agent, with a scripted model. docs/frameworks.md has the commands."""

import asyncio
from functools import wraps

import desk
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from mayday.hooks.pydantic_ai import hook


def scripted(messages, info):
    parts = [part for message in messages if message.kind == "request" for part in message.parts]
    last = max(place for place, one in enumerate(parts) if one.part_kind == "user-prompt")
    match desk.decide(parts[last].content, [one.content for one in parts[last + 1 :]]):
        case (name, args):
            return ModelResponse([ToolCallPart(name, args)])
        case text:
            return ModelResponse([TextPart(text)])


def telling_the_model(tool):
    """Of the tool's error, in place of crashing."""

    @wraps(tool)
    def told(**args):
        try:
            return tool(**args)
        except Exception as error:
            raise ModelRetry(f"It failed: {error}") from error

    return told


def conversation(guarded):
    """Gives a function from each message of the user's to the answer."""
    tools, history = map(telling_the_model, desk.TOOLS), []
    clerk = Agent(FunctionModel(scripted), tools=[*tools], retries=2, capabilities=[hook(guarded)])

    def reply(said):
        result = asyncio.run(clerk.run(said, message_history=history))
        history.extend(result.new_messages())
        return result.output

    return reply


def agent(task, tools):
    desk.talk(conversation(None), task, tools)
