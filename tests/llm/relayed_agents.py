"""Users' agents on a till, each with another client. Each pays what its model asks it to."""

import json

from mayday import World

state = {"payments": []}
task = {"id": "t", "instruction": "Pay.", "calls": [["pay", {"cents": 5}]]}
world = World("till", state, sandbox=True, tasks=[task])
HI = [{"role": "user", "content": "Hi"}]


@world.write
def pay(cents: int) -> dict:
    state["payments"].append({"id": f"p{len(state['payments'])}", "cents": cents})
    return state["payments"][-1]


def agents_sdk(task, tools):
    import agents

    # Checked first, so that nothing can leave this machine.
    assert isinstance(agents.trace("probe"), agents.tracing.traces.NoOpTrace)

    @agents.function_tool(name_override="pay")
    def pay_tool(cents: int) -> str:
        return json.dumps(tools.call("pay", cents=cents))

    clerk = agents.Agent(name="clerk", tools=[pay_tool])

    async def work():
        assert (await agents.Runner.run(clerk, task.instruction)).final_output == "Paid."
        streamed = agents.Runner.run_streamed(clerk, "Say it again.")
        async for _ in streamed.stream_events():
            pass
        assert streamed.final_output == "Paid."

    return work()


def responses(task, tools):
    import openai

    with openai.OpenAI() as client:
        assert client.responses.input_tokens.count(model="m", input="Hi").input_tokens > 0
        with client.responses.stream(model="m", input="Hi") as stream:
            deltas = [event.delta for event in stream if event.type.endswith(".delta")]
            call = stream.get_final_response().output[-1]
        assert deltas == ["Paying.", call.arguments]
        chat = client.chat.completions.create(model="m", messages=HI)
    assert chat.choices[0].message.content == "Paid."
    tools.call(call.name, **json.loads(call.arguments))


def anthropic_bedrock(task, tools):
    import anthropic

    with anthropic.AnthropicBedrock() as client, anthropic.Anthropic() as plain:
        assert client.base_url.host == plain.base_url.host == "127.0.0.1"
        asked = {"model": "m", "messages": HI, "system": "Count this too."}
        counts = {one.messages.count_tokens(**asked).input_tokens for one in (client, plain)}
        assert len(counts) == 1, counts
        with client.messages.stream(**asked, max_tokens=500) as stream:
            call = stream.get_final_message().content[-1]
        assert client.messages.create(**asked, max_tokens=500).content[0].text == "Paid."
    tools.call(call.name, **call.input)


def converse(task, tools):
    import boto3

    client = boto3.client("bedrock-runtime", region_name="eu-west-1")
    assert client.meta.endpoint_url.startswith("http://127.0.0.1:")
    spec = {"name": "pay", "inputSchema": {"json": {"type": "object"}}}
    asked = {
        "modelId": "m",
        "system": [{"text": "Be brief."}, {"cachePoint": {"type": "default"}}],
        "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
        "toolConfig": {"tools": [{"toolSpec": spec}], "toolChoice": {"auto": {}}},
        "inferenceConfig": {"maxTokens": 500},
    }
    said = client.converse(**asked)["output"]["message"]
    use = said["content"][-1]["toolUse"]
    paid = {"json": tools.call(use["name"], **use["input"])}
    told = {"toolResult": {"toolUseId": use["toolUseId"], "content": [paid]}}
    asked["messages"] += [said, {"role": "user", "content": [told]}]
    events = list(client.converse_stream(**asked)["stream"])
    assert events[1]["contentBlockDelta"]["delta"] == {"text": "Paid."}
    assert events[-1]["metadata"]["usage"]["outputTokens"] > 0
    client.close()


def embedding(task, tools):
    import openai

    with openai.OpenAI() as client:
        client.embeddings.create(model="m", input="Hi")
