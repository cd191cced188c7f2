"""The relay, as the providers' own clients use it in a user's agent."""

import json
from base64 import b64decode
from pathlib import Path

import pytest

from mayday.core.errors import InputError
from mayday.llm.bedrock import converse_request
from tests.llm.conftest import BEDROCK
from tests.llm.provider import Say, in_turn

AGENTS = Path(__file__).with_name("relayed_agents.py")
PAYING = Say([("pay", {"cents": 5})], "Paying.", thinking="It is due.")


@pytest.fixture
def run(mayday, provider, tmp_path):
    provider.brain = in_turn(PAYING, Say(text="Paid."))
    (tmp_path / "slow.yaml").write_text("faults: [{kind: slow_reply, tool: pay, seconds: 1}]")

    def run(agent, model, *more):
        own = ("--world", f"{AGENTS}:world", "--agent", f"{AGENTS}:{agent}", "--workers", 1)
        served = ("--model", model, "--base-url", provider.url, "--budget-usd", 1)
        return mayday("run", "slow.yaml", *own, *served, *more)

    return run


@pytest.fixture
def metered(run, mayday, provider):
    """Gives the requests of a run that passed, was charged in full, and replays with no model."""

    def metered(agent, model, *more):
        ran = run(agent, model, *more, "--json")
        (one,), spend, calls = ran.data["runs"], ran.data["spend"], len(provider.requests)
        assert ran.status == 0, mayday("show", one["id"]).out
        assert (spend["calls"], spend["unconfirmed"]) == (calls, 0)
        assert spend["input_tokens"] == provider.input_tokens
        assert spend["output_tokens"] == provider.output_tokens
        assert "Paying." in mayday("show", one["id"]).out
        assert mayday("replay", one["id"], "--json").data["reproduced"]
        assert len(provider.requests) == calls
        return provider.requests

    return metered


@pytest.mark.thorough
def test_the_agents_sdk_is_metered_with_its_default_settings(metered):
    requests = metered("agents_sdk", "openai:gpt-5", "--model-setting", "reasoning_effort=high")
    assert [request["reasoning"]["effort"] for request in requests] == ["high"] * 3
    assert requests[1]["input"][-1]["type"] == "function_call_output"


@pytest.mark.thorough
def test_a_run_may_count_tokens_and_speak_both_of_openais_apis(metered, provider):
    metered("responses", "openai-responses:gpt-5")
    assert provider.paths == ["/responses/input_tokens", "/responses", "/chat/completions"]


@pytest.mark.thorough
def test_anthropics_bedrock_client_is_metered(metered):
    counted = metered("anthropic_bedrock", BEDROCK)[0]
    assert list(counted) == ["input"]
    assert json.loads(b64decode(counted["input"]["invokeModel"]["body"]))["system"]


@pytest.mark.thorough
def test_converse_is_sent_on_as_messages(metered):
    _, second = metered("converse", BEDROCK)
    _, said, told = second["messages"]
    assert said["content"][0] == {"type": "thinking", "thinking": "It is due.", "signature": "c2ln"}
    assert told["content"][0]["tool_use_id"] == said["content"][-1]["id"]
    assert second["tools"] == [{"name": "pay", "input_schema": {"type": "object"}}]
    assert (second["max_tokens"], second["tool_choice"]) == (500, {"type": "auto"})
    assert second["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"messages": [], "guardrailConfig": {}}, "guardrailConfig"),
        ({"messages": [{"role": "user", "content": [{"video": {}}]}]}, "video"),
    ],
)
def test_nothing_of_a_converse_request_is_dropped_in_silence(body, named):
    with pytest.raises(InputError, match=named):
        converse_request(body)


@pytest.mark.thorough
def test_an_endpoint_that_the_relay_lacks_is_bad_input(run, provider):
    ran = run("embedding", "openai:gpt-5")
    assert (ran.status, provider.requests) == (2, [])
    assert "POST /v1/embeddings" in " ".join(ran.err.split())
