"""A tool-calling loop with a short prompt, for a small model behind the Messages API.

It ends at the first refund that succeeds, since the model would otherwise ask for it again.
"""

import json

from mayday import ToolError, metered_client

SYSTEM = "You are a refund clerk. Use the tools."
ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
TOOLS = [
    {"name": "refund", "description": "Refund an order.", "input_schema": ORDER},
    {"name": "refunds", "description": "List an order's refunds.", "input_schema": ORDER},
]
MOST_TURNS = 4


def agent(task, tools):
    with metered_client() as client:
        work(client, task.instruction, tools)


def work(client, instruction, tools):
    messages = [{"role": "user", "content": instruction}]
    for _ in range(MOST_TURNS):
        said = client.messages.create(
            model="smollm2-1.7b", max_tokens=40, system=SYSTEM, tools=TOOLS, messages=messages
        )
        call = next((block for block in said.content if block.type == "tool_use"), None)
        if call is None:
            return
        try:
            reply = tools.call(call.name, **call.input)
            if call.name == "refund":
                return
        except ToolError as error:
            reply = {"error": {"code": error.code, "message": error.message}}
        text = json.dumps(reply, separators=(",", ":"))
        result = {"type": "tool_result", "tool_use_id": call.id, "content": text}
        messages.append({"role": "assistant", "content": [call.to_dict()]})
        messages.append({"role": "user", "content": [result]})
