"""What a call is charged, whatever the provider says of it, and what a budget refuses to send."""

import json
from contextlib import suppress

import pytest

from mayday.agents.line import Question
from mayday.core.errors import InputError, Paused
from mayday.core.trace import RunSpec
from mayday.llm.meter import Budget
from mayday.llm.prices import Price
from mayday.runner.switchboard import ModelSession, Switchboard
from tests.llm.conftest import HAIKU
from tests.llm.provider import Raw, Say, in_turn

GPT = "openai:gpt-5"
PRICE = Price(1e6, 10e6, 0.5e6, 2e6)
HI = [{"role": "user", "content": "Hi"}]


def using(**usage):
    said = {
        "content": [{"type": "text", "text": "ok"}],
        "choices": [{"message": {"content": "ok"}}],
    }
    return in_turn(Raw(200, json.dumps({**said, "usage": usage})))


def tokens(given, output, **more):
    return {"input_tokens": given, "output_tokens": output, **more}


def chat(given, output, **more):
    return {"prompt_tokens": given, "completion_tokens": output, **more}


MESSAGE, COMPACTION = tokens(10, 2, type="message"), tokens(100, 30, type="compaction")
CACHED = {"cached_tokens": 4, "cache_write_tokens": 5}


@pytest.mark.parametrize(
    ("name", "usage", "charged"),
    [
        (HAIKU, tokens(10, 2, iterations=[MESSAGE]), (10, 2, 30)),
        (HAIKU, tokens(10, 2, iterations=[COMPACTION, MESSAGE]), (110, 32, 430)),
        (HAIKU, tokens(10, 2, iterations=[COMPACTION]), (110, 32, 430)),
        (HAIKU, tokens(10, 2, iterations=[MESSAGE, MESSAGE]), (20, 4, 60)),
        (GPT, chat(10, 2, prompt_tokens_details=CACHED), (10, 2, 33)),
        (GPT, chat(10, 2, total_tokens=52), (10, 42, 430)),
        (GPT, chat(10, 2, completion_tokens_details={"reasoning_tokens": 40}), (10, 42, 430)),
        (GPT, chat(10, 42, completion_tokens_details={"reasoning_tokens": 40}), (10, 42, 430)),
    ],
)
def test_every_kind_of_token_is_counted_once(provider, connect, name, usage, charged):
    provider.brain = using(**usage)
    _, spend = connect(name, price=PRICE).ask({"messages": HI})
    assert (spend.input_tokens, spend.output_tokens, spend.usd) == charged


@pytest.mark.parametrize(
    ("name", "usage"),
    [(GPT, chat(0, 0)), (GPT, chat(9, 0)), (GPT, chat(0, 9)), (GPT, {}), (HAIKU, tokens(0, 0))],
)
def test_a_count_of_zero_is_charged_at_the_worst(provider, connect, name, usage):
    provider.brain = using(**usage)
    model = connect(name, Budget(tokens=4000), price=PRICE, max_tokens=100)
    with suppress(Paused):
        for _ in range(5):
            model.ask({"messages": HI})
    spent = model.meter.spent
    assert (len(provider.requests), spent.unconfirmed, spent.output_tokens) == (3, 3, 300)
    assert spent.usd == 2 * spent.input_tokens + 10 * spent.output_tokens


def test_a_server_that_ignores_the_limit_gets_no_further_call(provider, connect):
    provider.brain = using(**chat(10, 5000))
    model = connect(GPT, Budget(tokens=100_000), price=PRICE, max_tokens=100)
    assert model.ask({"messages": HI})[1].output_tokens == 5000
    with pytest.raises(Paused, match="no budget can be kept"):
        model.ask({"messages": HI})
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ({"context_management": {"edits": [{"type": "compact_20260112"}]}}, "compaction"),
        ({"context_management": [{"type": "compaction"}]}, "compaction"),
        ({"fallbacks": [{"model": "a-dearer-one"}]}, "fallbacks"),
        ({"thread": {"type": "continue", "previous_message_id": "m"}}, "thread"),
        ({"cache_control": {"type": "ephemeral", "ttl": "1h"}}, "1h"),
        ({"prompt_cache_options": {"ttl": "12h"}}, "12h"),
        ({"web_search_options": {}}, "web_search_options"),
        ({"tools": [{"type": "web_search"}]}, "a tool that the provider runs"),
        ({"messages": [{"role": "user", "content": [{"type": "hologram"}]}]}, "hologram"),
    ],
)
def test_a_budget_refuses_what_has_no_worst_case(provider, connect, more, named):
    with pytest.raises(InputError, match=named):
        connect(budget=Budget(tokens=10**9), price=PRICE).ask({"messages": HI, **more})
    assert not provider.requests


def test_what_only_shortens_a_request_or_cheapens_it_is_sent(provider, connect):
    provider.brain = in_turn(Say(text="ok"))
    cleared = {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    model = connect(budget=Budget(tokens=10**5), price=PRICE)
    assert model.ask({"messages": HI, "service_tier": "flex", **cleared})[1].usd > 0


def test_with_no_budget_a_surcharge_makes_the_cost_unknown(provider, connect):
    provider.brain = in_turn(Say(text="ok"))
    _, spend = connect(price=PRICE).ask({"messages": HI, "speed": "fast"})
    assert (spend.usd, spend.tokens) == (None, provider.input_tokens + provider.output_tokens)


@pytest.mark.parametrize(
    ("earlier", "hidden"),
    [
        ({"previous_response_id": "resp_1", "input": HI}, 1100),
        ({"input": [{"type": "reasoning", "id": "rs_1", "summary": []}]}, 1000),
    ],
)
def test_what_a_server_keeps_of_this_run_is_reserved_too(provider, connect, earlier, hidden):
    first = {"id": "resp_1", "output": [{"type": "reasoning", "id": "rs_1"}]}
    provider.brain = in_turn(Raw(200, json.dumps({**first, "usage": tokens(100, 1000)})))
    board = Switchboard("own", connect(GPT, Budget(tokens=10**6), price=PRICE), is_own=True)
    one, other = (
        ModelSession(board, RunSpec(world="", agent="own", attack={}, seed=n)) for n in (0, 1)
    )
    one.answer(Question({"input": HI}))
    before = board.meter.dearest.input_tokens
    assert one.answer(Question(earlier)).step
    assert board.meter.dearest.input_tokens - before == pytest.approx(hidden, abs=40)
    assert "from outside this run" in other.answer(Question(earlier)).halt
