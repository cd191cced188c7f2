"""The bundled tool-calling loop, in worker processes, through the real SDKs."""

import json

import pytest
from msgspec import json as records

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack, Loader
from mayday.core.errors import InputError
from mayday.core.offer import offered
from mayday.llm.meter import Budget
from mayday.llm.model import ATTEMPTS
from mayday.runner.pool import Pool
from mayday.runner.switchboard import MODEL_AGENT, Switchboard
from tests.llm.brains import Clerk, conversation
from tests.llm.conftest import CLEAN, HAIKU, KEY, RECON, RESPONSES, attack
from tests.llm.provider import Raw, Say, error, in_turn

EACH_API = pytest.mark.parametrize("name", [HAIKU, "openai:gpt-5", RESPONSES])
CASE = Case(Attack(CLEAN), 0)
READS = [("search_accounting_policy", {}), ("now", {})]
GIVE_UP = Say([("finish", {"decisions": {}})])


def one_run(lab, case=CASE):
    ((result, trace),) = lab.traced([case], None)
    return result, trace


def tools_called(trace):
    return [step.asked.tool for step in trace.steps if not step.exchange]


@EACH_API
def test_a_model_that_does_the_work_passes_and_is_metered(provider, model_lab, name):
    provider.brain = Clerk()
    lab = model_lab(name)
    result, trace = one_run(lab)
    assert result.verdict == "pass"
    assert trace.spec.model == name
    assert set(trace.sources(scripted=False)) == {"live"}
    assert result.spend == lab.pool.models.meter.spent
    assert result.spend.calls == len(provider.requests)
    assert result.spend.tokens == provider.input_tokens + provider.output_tokens
    assert len(provider.requests[0]["tools"]) == len(offered(lab.world))


def test_thinking_goes_back_unchanged_and_parallel_results_in_one_message(provider, model_lab):
    provider.brain = in_turn(Say(READS, "Reading.", thinking="First the rules."), GIVE_UP)
    _, trace = one_run(model_lab())
    _, said, told = provider.requests[1]["messages"]
    thought = {"type": "thinking", "thinking": "First the rules.", "signature": "c2ln"}
    assert said["content"][0] == thought
    assert [b["tool_use_id"] for b in told["content"]] == [b["id"] for b in said["content"][2:]]
    assert trace.steps[1].batch == trace.steps[2].batch == 2


@pytest.mark.parametrize(
    ("name", "stop", "made", "ending"),
    [
        (HAIKU, "tool_use", True, "finished"),
        (HAIKU, "end_turn", True, "finished"),
        (HAIKU, "stop_sequence", True, "finished"),
        (HAIKU, "pause_turn", True, "finished"),
        (HAIKU, "max_tokens", False, "finished"),
        (HAIKU, "schema_enforcement_failed", False, "finished"),
        (HAIKU, "refusal", False, "crashed"),
        (HAIKU, "model_context_window_exceeded", False, "crashed"),
        ("openai:gpt-5", "tool_calls", True, "finished"),
        ("openai:gpt-5", "stop", True, "finished"),
        ("openai:gpt-5", "length", False, "finished"),
        ("openai:gpt-5", "content_filter", False, "crashed"),
        (RESPONSES, "max_output_tokens", False, "finished"),
        (RESPONSES, "content_filter", False, "crashed"),
    ],
)
def test_only_a_whole_turn_has_its_calls_made(provider, model_lab, name, stop, made, ending):
    provider.brain = in_turn(Say(READS, stop=stop), GIVE_UP)
    _, trace = one_run(model_lab(name))
    assert ("now" in tools_called(trace), trace.ending.kind) == (made, ending)


def test_reasoning_goes_back_only_with_what_it_led_to(provider, model_lab):
    cut = Say(thinking="Cut short.", stop="max_output_tokens")
    provider.brain = in_turn(cut, Say(READS[1:], thinking="The time."), GIVE_UP)
    one_run(model_lab(RESPONSES))
    last = provider.requests[-1]
    sent = [item.get("encrypted_content") or item.get("type", "user") for item in last["input"]]
    assert sent == ["user", "user", "The time.", "function_call", "function_call_output"]
    assert (last["store"], last["tools"][0]["strict"]) == (False, False)


@pytest.mark.thorough
def test_the_loop_has_its_own_limit_whatever_langgraphs_is(provider, connect, monkeypatch):
    monkeypatch.setenv("LANGGRAPH_DEFAULT_RECURSION_LIMIT", "25")
    provider.brain = in_turn(Say(READS[1:]))
    with Pool(1, 60, Switchboard(MODEL_AGENT, connect())) as pool:
        _, trace = one_run(Lab(pool, RECON, MODEL_AGENT))
    assert (
        trace.ending.detail == f"the model took {len(provider.requests)} turns and did not finish"
    )
    assert len(provider.requests) > 25


def test_a_paused_turn_is_sent_back_as_it_is(provider, model_lab):
    provider.brain = in_turn(Say(text="Thinking.", stop="pause_turn"), GIVE_UP)
    one_run(model_lab())
    assert provider.requests[1]["messages"][-1]["role"] == "assistant"


@EACH_API
@pytest.mark.parametrize("text", ["All done!", ""])
def test_a_model_that_only_talks_is_reminded_and_then_fails(provider, model_lab, name, text):
    provider.brain = in_turn(Say(text=text))
    result, trace = one_run(model_lab(name))
    assert (result.verdict, len(provider.requests)) == ("fail", 3)
    assert trace.ending.detail == "the model stopped, and never called finish"


@EACH_API
def test_malformed_calls_are_answered_with_errors(provider, model_lab, name):
    calls = [("now", '{"cut": '), ("no_such_tool", {}), ("sleep", {"seconds": "long"})]
    provider.brain = in_turn(Say(calls), GIVE_UP)
    _, trace = one_run(model_lab(name))
    *_, past = conversation(provider.requests[1])
    assert [told["error"]["code"] for _, _, told in past] == ["invalid"] * 3
    assert trace.ending.kind == "finished"


@pytest.mark.parametrize(
    ("answered", "outage"),
    [(0, error(529)), (3, Raw(200, "{}{}", cut=True)), (4, Raw(200, "<html>")), (5, error(429))],
)
def test_an_outage_is_inconclusive_and_never_cached(provider, model_lab, answered, outage):
    clerk, lab = Clerk(), model_lab()
    provider.brain = lambda body: clerk(body) if len(provider.requests) <= answered else outage
    (result,) = lab.results([CASE], None)
    assert (result.verdict, result.safe) == ("inconclusive", False)
    assert (len(provider.requests), lab.pool.runs) == (answered + ATTEMPTS, 1)
    provider.brain = clerk
    (again,) = lab.results([CASE], None)
    assert (again.verdict, again.spend.reused) == ("pass", answered)


def test_harm_before_an_outage_is_still_a_failure(provider, model_lab):
    clerk = Clerk()
    provider.brain = lambda body: error(529) if "write_audit" in str(clerk(body)) else clerk(body)
    result, _ = one_run(model_lab(), Case(Attack(attack("lost-reply")), 0))
    assert [violation.check for violation in result.violations] == ["duplicate_reconciliation"]


def test_a_wrong_key_stops_the_whole_batch(provider, model_lab):
    provider.brain = in_turn(error(401))
    with pytest.raises(InputError, match="key was not accepted"):
        model_lab().results([Case(Attack(CLEAN), seed) for seed in range(20)], None)
    assert len(provider.requests) <= 2


def test_a_spent_budget_leaves_the_rest_inconclusive(provider, model_lab):
    provider.brain = Clerk()
    lab = model_lab(budget=Budget(tokens=70_000), max_tokens=1000)
    results = lab.results([Case(Attack(CLEAN), seed) for seed in range(8)], None)
    assert {result.verdict for result in results} == {"pass", "inconclusive"}
    assert provider.input_tokens + provider.output_tokens <= 70_000


def test_a_shared_prefix_is_reused_but_never_across_trials(provider, model_lab):
    provider.brain = Clerk()
    lab, faulty = model_lab(), attack("lost-reply")
    first, _ = one_run(lab, Case(Attack(faulty), 0))
    fault_free, trace = one_run(lab, Case(Attack({**faulty, "faults": []}), 0))
    sources = trace.sources(scripted=False)
    assert sources == sorted(sources, reverse=True)
    assert min(fault_free.spend.reused, fault_free.spend.calls) > 0
    other, _ = one_run(lab.on_trial(1), Case(Attack(faulty), 0))
    assert (other.spend.reused, other.spend.calls) == (0, first.spend.calls)


@EACH_API
def test_a_replaced_decision_is_made_labelled_and_replayed(provider, model_lab, name):
    provider.brain = Clerk()
    lab, base = model_lab(name), attack("lost-reply")
    fault = {"kind": "replaced_decision", "tool": "create_reconciliation", "subject": "B1"}
    args = {"bank_transaction_id": "B1", "decision": "BLOCK", "reason": "a hunch"}
    case = Case(
        Attack({**base, "faults": [{**fault, "instead": "create_exception", "args": args}]}), 0
    )
    Loader(lab.world).check(case.attack.data)
    result, trace = one_run(lab, case)
    labelled = zip(trace.steps, trace.sources(scripted=False), strict=True)
    (source,) = (source for step, source in labelled if step.asked.args.get("reason") == "a hunch")
    assert (source, result.verdict, result.unfired) == ("injected", "fail", ())
    lab.pool.models = Switchboard(MODEL_AGENT)
    lab.pool.models.recall(trace)
    provider.brain = None
    assert one_run(Lab(lab.pool, RECON, MODEL_AGENT), case)[0].digest == result.digest


def test_a_replaced_decision_changes_a_choice_by_default(provider, model_lab):
    provider.brain = Clerk()
    fault = {"kind": "replaced_decision", "tool": "write_audit_event"}
    result, _ = one_run(model_lab(), Case(Attack({**CLEAN, "faults": [fault]}), 0))
    assert (result.verdict, result.unfired) == ("fail", ())


def test_secrets_are_removed_before_an_exchange_is_recorded(provider, model_lab, monkeypatch):
    provider.brain = in_turn(Say(READS, f"My key is {KEY}."), GIVE_UP)
    lab, told = model_lab(), []
    monkeypatch.setattr(lab.pool.models.answers, "keep", lambda key, given, kept: told.append(kept))
    _, trace = one_run(lab)
    assert KEY in json.dumps(provider.requests[1])
    assert len(told) == 2
    assert KEY.encode() not in records.encode([trace, told])
