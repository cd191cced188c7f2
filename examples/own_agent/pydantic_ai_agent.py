"""A pydantic-ai agent that reaches its tools over MCP. The model here is scripted.

pip install 'mayday-recon[mcp]' 'pydantic-ai-slim[mcp]'
mayday run --agent "cmd:python examples/own_agent/pydantic_ai_agent.py"
"""

import json
import os

import scripted
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.function import FunctionModel


def main():
    task = json.loads(os.environ["MAYDAY_TASK"])
    tools = MCPToolset(os.environ["MAYDAY_MCP_URL"], tool_error_behavior="failed", init_timeout=60)
    model = scripted_model(task)  # or a name, such as "anthropic:claude-haiku-4-5"
    agent = Agent(model, instructions=task["instruction"], toolsets=[tools])
    agent.run_sync(f"The lines: {', '.join(task['subjects'])}")  # the model calls `finish`


def scripted_model(task):
    turns = scripted.turns(task["subjects"])

    async def answer(messages, info):
        returned = [part for part in messages[-1].parts if part.part_kind == "tool-return"]
        replies = [json.loads(p.content) if p.outcome == "failed" else p.content for p in returned]
        try:
            calls = turns.send(replies or None)
        except StopIteration:
            return ModelResponse([TextPart("Done.")])
        return ModelResponse([ToolCallPart(name, json.dumps(args)) for name, args in calls])

    return FunctionModel(answer)


if __name__ == "__main__":
    main()
