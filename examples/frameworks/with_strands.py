"""A Strands agent, with a scripted model. docs/frameworks.md has the commands."""

import json

import desk
from strands import Agent, tool
from strands.models import Model

from mayday.hooks.strands import hook


class Scripted(Model):
    def __init__(self, decide=desk.decide):
        self.decide = decide

    def get_config(self):
        return {}

    def update_config(self, **config):
        pass

    def structured_output(self, *args, **settings):
        raise NotImplementedError

    async def stream(self, messages, *args, **settings):
        blocks = [block for one in messages if one["role"] == "user" for block in one["content"]]
        last = max(place for place, one in enumerate(blocks) if "text" in one)
        results = [one["toolResult"]["content"] for one in blocks[last + 1 :]]
        yield {"messageStart": {"role": "assistant"}}
        match self.decide(blocks[last]["text"], results):
            case (name, given):
                use = {"name": name, "toolUseId": f"call{len(messages)}"}
                yield {"contentBlockStart": {"start": {"toolUse": use}}}
                delta, stop = {"toolUse": {"input": json.dumps(given)}}, "tool_use"
            case text:
                delta, stop = {"text": text}, "end_turn"
        yield {"contentBlockDelta": {"delta": delta}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": stop}}


def conversation(guarded):
    """Gives a function from each message of the user's to the answer."""
    clerk = hook(Agent(Scripted(), tools=[*map(tool, desk.TOOLS)], callback_handler=None), guarded)
    return lambda said: str(clerk(said)).strip()


def agent(task, tools):
    desk.talk(conversation(None), task, tools)
