"""The real SDKs against a loopback server."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from mayday.core.errors import InputError, Paused
from mayday.core.offer import Offer
from mayday.core.spend import Spend
from mayday.llm.dialects.base import ToolResult
from mayday.llm.meter import Budget, Meter
from mayday.llm.model import ATTEMPTS, OUTAGES_IN_A_ROW, THROTTLED_ATTEMPTS, Model
from mayday.llm.names import model_name
from mayday.llm.prices import given_prices
from mayday.llm.settings import given_settings
from mayday.llm.trouble import Outage, OverBudget, RequestRejected
from tests.llm.conftest import BEDROCK, HAIKU, KEY, RESPONSES
from tests.llm.provider import Raw, Say, error, in_turn

ALL = pytest.mark.parametrize("name", [HAIKU, BEDROCK, "openai:gpt-5", RESPONSES])


def hello(model, cache=False):
    return model.ask(model.dialect.request("Be brief.", [{"role": "user", "content": "Hi"}]), cache)


@ALL
def test_a_reply_is_read_counted_and_priced(provider, connect, name):
    provider.brain = in_turn(Say([("a", {"x": 1}), ("b", {})], "Both."))
    model = connect(name)
    reply, spend = hello(model)
    turn = model.dialect.turn(reply)
    assert [(c.tool, c.args) for c in turn.choices] == [("a", {"x": 1}), ("b", {})]
    assert turn.text == "Both."
    assert spend.tokens == provider.input_tokens + provider.output_tokens
    assert spend.usd > 0
    assert model.meter.spent.calls == 1
    assert model.name.id in provider.paths[0] + provider.requests[0].get("model", "")
    assert KEY in str(provider.headers[0])


@ALL
@pytest.mark.parametrize(
    "first",
    [
        error(429, retry_after=0),
        error(529),
        error(500),
        Raw(200, '{"content": []}', cut=True),
        Raw(200, "<html>"),
        Raw(200, '{"content": 7, "choices": []}'),
    ],
    ids=["429", "529", "500", "cut", "html", "misshapen"],
)
def test_the_call_is_made_again_after_a_passing_failure(provider, connect, name, first):
    provider.brain = in_turn(first, Say(text="Here."))
    model = connect(name)
    assert model.dialect.turn(hello(model)[0]).text == "Here."
    assert provider.requests[0] == provider.requests[1]
    # An answer that was lost or unreadable may have been billed.
    assert model.meter.spent.unconfirmed == (first.status == 200)


def test_retry_after_is_obeyed(provider, connect, monkeypatch):
    provider.brain = in_turn(error(429, retry_after=17), Say(text="Here."))
    model, waits = connect(), []
    monkeypatch.setattr(model._closed, "wait", waits.append)
    hello(model)
    assert waits == [17]


@ALL
@pytest.mark.parametrize("status", [401, 404])
def test_a_wrong_key_or_model_stops_at_once_and_for_good(provider, connect, name, status):
    provider.brain = in_turn(error(status, f"not known: {KEY}"))
    model = connect(name)
    for _ in range(2):
        with pytest.raises(InputError, match=str(status)) as caught:
            hello(model)
    assert len(provider.requests) == 1
    assert KEY not in str(caught.value)
    assert model.meter.spent == Spend()


@pytest.mark.parametrize(
    "answer",
    [
        error(429, "insufficient_quota"),
        error(400, "Your credit balance is too low"),
        error(402),
        error(429, retry_after=86400),
        error(429, "Too many tokens per day, please wait before trying again."),
        error(429, "RESOURCE_EXHAUSTED: quota GenerateRequestsPerDayPerProject. Retry in 9s."),
    ],
)
def test_a_spent_quota_pauses_without_a_retry(provider, connect, answer):
    provider.brain = in_turn(answer)
    with pytest.raises(Paused, match="quota"):
        hello(connect())
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    "said",
    [
        "You exceeded your current quota, check your billing details. Please retry in 34.5s.",
        "RESOURCE_EXHAUSTED: Resource has been exhausted (e.g. check quota).",
        "Too many tokens, please wait before trying again.",
        "Rate limit reached on tokens per min (TPM). Add a payment method at /account/billing.",
    ],
)
def test_a_limit_that_passes_is_waited_out(provider, connect, monkeypatch, said):
    monkeypatch.setattr("mayday.llm.model.FIRST_WAIT_SECONDS", 1)
    model, waits = connect(), []
    monkeypatch.setattr(model._closed, "wait", waits.append)
    provider.brain = lambda body: error(429, said) if sum(waits) < 60 else Say(text="Here.")
    assert model.dialect.turn(hello(model)[0]).text == "Here."
    assert (model.meter.spent.calls, model.meter.spent.unconfirmed) == (1, 0)


def test_a_limit_that_never_passes_pauses(provider, connect, monkeypatch):
    monkeypatch.setattr("mayday.llm.model.FIRST_WAIT_SECONDS", 1)
    provider.brain = in_turn(error(429, "Too many requests"))
    model, waits = connect(), []
    monkeypatch.setattr(model._closed, "wait", waits.append)
    with pytest.raises(Paused, match="has not lifted"):
        hello(model)
    assert len(provider.requests) == THROTTLED_ATTEMPTS
    assert sum(waits) > 600


def test_a_model_that_needs_the_responses_api_says_how_to_name_it(provider, connect):
    provider.brain = in_turn(error(400, "Function tools are not supported. Use /v1/responses."))
    with pytest.raises(InputError, match="openai-responses:ID"):
        hello(connect("openai:gpt-5"))


@ALL
def test_names_that_a_provider_refuses_change_on_the_wire_alone(provider, connect, name):
    own = ["bills.pay", "bills_pay", "bills/pay", "POST /v1/charges", "x" * 70, "x" * 71, "zahlé"]

    def names(body):
        return re.findall(r'"name": "(.*?)"', json.dumps(body))

    provider.brain = lambda body: Say([(wire, {}) for wire in names(body["tools"])])
    model, talk = connect(name), [{"role": "user", "content": "Hi"}]
    for _ in range(2):
        reply, _ = model.ask(model.dialect.request("", talk, [Offer(n, "", {}) for n in own]))
        turn = model.dialect.turn(reply)
        assert [choice.tool for choice in turn.choices] == own
        talk += [
            *turn.said,
            *model.dialect.results([ToolResult(c, "", False) for c in turn.choices]),
        ]
    sent = names(provider.requests[1])
    assert (len(sent), len(set(sent))) == (2 * len(own), len(own))
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", wire) for wire in sent)
    assert {"bills_pay", "POST_v1_charges"} < set(sent)


@pytest.mark.parametrize(
    ("name", "effort"),
    [
        (HAIKU, {"output_config": {"kept": 1, "effort": "low"}}),
        ("openai:gpt-5", {"reasoning_effort": "low"}),
        (RESPONSES, {"reasoning": {"effort": "low"}}),
    ],
)
def test_settings_reach_each_api_in_its_own_spelling(provider, connect, name, effort):
    provider.brain = in_turn(Say(text="Here."))
    texts = ["reasoning_effort=low", "top_p=0.5", "a.b=true", "seed=null", "text.verbosity=null"]
    model = connect(name, settings=given_settings(texts))
    own = {"output_config": {"kept": 1}, "top_p": 1, "seed": 7, "text": {"verbosity": "low"}}
    model.ask(model.dialect.request("", [{"role": "user", "content": "Hi"}]) | own)
    (sent,) = provider.requests
    assert sent.items() >= {**effort, "top_p": 0.5, "a": {"b": True}}.items()
    assert not sent.keys() & {"seed", "text"}


@pytest.mark.parametrize("text", ["low", "a=", "=1", "a..b=1", "stream=true", "model=x", "a={b"])
def test_a_bad_setting_is_refused(text):
    with pytest.raises(InputError, match="--model-setting"):
        given_settings([text])


def test_a_provider_that_stays_down_pauses(provider, connect):
    provider.brain = in_turn(error(529))
    model = connect()
    for _ in range(OUTAGES_IN_A_ROW - 1):
        with pytest.raises(Outage):
            hello(model)
    with pytest.raises(Paused, match="down"):
        hello(model)
    assert len(provider.requests) == ATTEMPTS * OUTAGES_IN_A_ROW


def test_a_bad_request_is_not_sent_again(provider, connect):
    provider.brain = in_turn(error(400, "messages: too odd"))
    with pytest.raises(RequestRejected, match="too odd"):
        hello(connect())
    assert len(provider.requests) == 1


def test_cached_tokens_are_asked_for_and_priced(provider, connect):
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 1_000_000}
    provider.brain = in_turn(Raw(200, json.dumps({"content": [], "usage": usage})))
    price = given_prices(["3,15,0.3,3.75"], [HAIKU])[HAIKU]
    _, spend = hello(connect(price=price), cache=True)
    assert (spend.input_tokens, spend.usd) == (1_000_000, pytest.approx(0.3))
    assert json.dumps(provider.requests[0]).count("cache_control") == 2


def test_an_unknown_price_is_not_zero_and_allows_no_dollar_budget(provider, connect):
    provider.brain = in_turn(Say(text="Here."))
    model = connect("openai:home-made")
    hello(model)
    assert model.meter.spent.usd is None
    with pytest.raises(InputError, match="--price"):
        connect("openai:home-made", Budget(usd=1))


@pytest.mark.parametrize("budget", [Budget(tokens=6000), Budget(usd=0.007)])
def test_many_callers_stay_within_the_budget_and_the_lanes(provider, connect, budget):
    provider.brain = lambda body: time.sleep(0.005) or Say(text="word " * 70)
    model = connect(budget=budget, max_tokens=128, concurrency=3)

    def until_refused(_):
        with suppress(OverBudget):
            while True:
                hello(model)

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(until_refused, range(12)))
    usd = (provider.input_tokens + 5 * provider.output_tokens) / 1e6
    billed = Spend(input_tokens=provider.input_tokens + provider.output_tokens, usd=usd)
    assert budget.holds(billed)
    assert not budget.holds(billed + billed)
    assert provider.most_at_once <= 3


def test_a_request_whose_cost_has_no_bound_is_refused_under_a_budget(provider, connect):
    picture = {"type": "image", "source": {"type": "file", "file_id": "f"}}
    with pytest.raises(InputError, match="image"):
        connect(budget=Budget(usd=5)).ask({"messages": [{"role": "user", "content": [picture]}]})
    assert not provider.requests


def test_closing_gives_up_a_call_that_waits(provider, connect):
    release = threading.Event()
    model = connect()
    provider.brain = lambda body: (model._closed.set(), release.wait(), Say())[-1]
    with pytest.raises(InterruptedError):
        hello(model)
    release.set()
    assert model.meter.spent.unconfirmed == 1


@pytest.mark.parametrize(
    ("name", "url", "told"),
    [
        ("claude", None, "anthropic:ID"),
        ("antropic:x", None, "did you mean 'anthropic'"),
        ("openai:x", "localhost:80", "http://"),
        ("anthropic:x", None, "ANTHROPIC_API_KEY"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(name, url, told):
    with pytest.raises(InputError, match=told):
        Model(model_name(name, url), Meter(Budget()))


@pytest.mark.parametrize("text", ["3", "a,b", "-1,2", "nan,1", "other=1,2"])
def test_a_bad_price_is_refused(text):
    with pytest.raises(InputError, match="--price"):
        given_prices([text], [HAIKU])
