import asyncio

import httpx
import pytest
from anthropic import Anthropic, AsyncAnthropic, AuthenticationError

from mayday.contracts import check, derive
from mayday.recording import model, record, replay

KEY = "planted-dummy-key"
TOOLS = {"pay": lambda: "paid", "refund": lambda: "refunded"}


def asking(client, prompt="What now?"):
    def agent(task, tools):
        asked = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": prompt}]}
        return tools.call(client.messages.create(**asked).content[0].text)

    return agent


@pytest.fixture
def client(server):
    with Anthropic(api_key=KEY, base_url=server.url, max_retries=1) as made:
        yield made


def test_an_sdks_request_is_recorded_and_replayed_without_its_server(out, server, client):
    made = record(asking(client), "Go.", TOOLS, out)
    assert ([event.kind for event in made.steps], made.unrecorded) == (
        ["model", "tool", "finish"],
        (),
    )
    assert replay(asking(client), out).verdict == "pass"
    assert replay(asking(client), out, faults=[{"kind": "rate_limit", "step": 1}]).verdict == "pass"
    assert 'messages[0].content is "Well?"' in replay(asking(client, "Well?"), out).message
    assert len(server.requests) == 1


def test_a_key_that_the_provider_echoes_is_removed(out, server, client):
    server.answer = lambda request: (401, {"error": f"{KEY} is unknown"})
    made = record(asking(client), "Go.", TOOLS, out)
    assert AuthenticationError.__name__ in made.ending.detail
    assert b"[secret] is unknown" in out.read_bytes()
    assert b"planted" not in out.read_bytes()


def test_a_contract_check_asks_the_live_model(out, server, client):
    contract = out.with_name("contract.yaml")
    record(asking(client), "Go.", TOOLS, out)
    derive([out], contract)
    assert check(asking(client, "Reworded."), contract)[str(out)].verdict == "pass"
    server.answer = lambda request: (200, {"content": [{"type": "text", "text": "refund"}]})
    assert check(asking(client), contract)[str(out)].divergence.kind == "unexpected"
    server.answer = lambda request: (401, {})
    assert check(asking(client), contract)[str(out)].verdict == "inconclusive"
    assert len(server.requests) == 4


def test_an_async_sdk_is_recorded_replayed_and_checked(out, server):
    async def agent(task, tools):
        async with AsyncAnthropic(api_key=KEY, base_url=server.url) as client:
            message = await client.messages.create(model="m", max_tokens=9, messages=[])
        return await tools.acall(message.content[0].text)

    record(agent, "Go.", TOOLS, out)
    assert (replay(agent, out).verdict, len(server.requests)) == ("pass", 1)
    derive([out], out.with_name("c.yaml"))
    assert check(agent, out.with_name("c.yaml"))[str(out)].verdict == "pass"


def test_a_request_to_another_service_is_not_taken_for_a_model(out, server):
    record(lambda task, tools: tools.call("pay"), "Go.", TOOLS, out)
    derive([out], out.with_name("c.yaml"))
    with httpx.Client(trust_env=False) as http:

        def agent(task, tools):
            http.post(f"{server.url}/v1/messages", json={"text": "Paid."})

        assert check(agent, out.with_name("c.yaml"))[str(out)].divergence.kind == "blocked"
    assert server.requests == []


def test_a_marked_function_runs_only_when_the_model_is_live(out):
    asked = []

    @model
    async def ask(prompt):
        asked.append(prompt)
        return "pay"

    async def agent(task, tools):
        return await tools.acall(await ask(task.instruction))

    record(agent, "Go.", TOOLS, out)
    assert (replay(agent, out).verdict, asked) == ("pass", ["Go."])
    assert asyncio.run(ask("Alone.")) == "pay"
