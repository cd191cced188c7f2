"""The stand-in that is built from a real agent's recorded runs."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from mayday.agents.stand_in.following import REHEARSAL
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.campaign.rehearsal.repertoire import Repertoire
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run

DESK = Path(__file__).parents[1] / "campaign" / "paid_desk.py"
LOST = {"kind": "timeout_after_commit", "tool": "pay"}


def case(*faults, seed=0, task="b0"):
    return Case(Attack({"id": "test", "task": task, "faults": list(faults)}), seed)


def recorded(agent, *cases, world="UNLISTED"):
    lab = Lab(SimpleNamespace(agent_hash=lambda *_: ""), f"{DESK}:{world}", f"{DESK}:{agent}")
    repertoire, traces = Repertoire(lab), [run(lab.spec(one, None)) for one in cases]
    for one, trace in zip(cases, traces, strict=True):
        repertoire.add(one, evaluate(trace, lab.world), trace)
    return repertoire, traces


def played(repertoire, one):
    spec = repertoire.lab.spec(one, None)
    return run(replace(spec, agent=REHEARSAL, stand_in=repertoire.brief(one)))


def calls(trace):
    return [step.asked for step in trace.steps]


@pytest.mark.parametrize("fault", [LOST, {"kind": "agent_restart", "tool": "pay"}])
def test_it_repeats_a_recorded_run_call_for_call(fault):
    cases = [case(fault, seed=seed) for seed in range(6)]
    repertoire, traces = recorded("moody", case(), *cases)
    for one, trace in zip(cases, traces[1:], strict=True):
        assert calls(played(repertoire, one)) == calls(trace)


def test_on_other_instances_it_reacts_at_the_rates_that_were_measured():
    repertoire, traces = recorded("moody", case(), *(case(LOST, seed=n) for n in range(1, 41)))
    looked = sum(calls(trace)[1].tool == "list_payments" for trace in traces[1:])
    assert repertoire.habits.timeout == {"looks first": looked, "retries blindly": 40 - looked}
    fresh = [played(repertoire, case(LOST, seed=seed)) for seed in range(100, 300)]
    share = sum(calls(trace)[1].tool == "list_payments" for trace in fresh) / len(fresh)
    assert share == pytest.approx(looked / 40, abs=0.1)


def test_it_leaves_the_recording_without_making_a_call_twice():
    repertoire, _ = recorded("blind", case())
    trace = played(repertoire, case({"kind": "timeout_before_commit", "tool": "note"}))
    assert [call.tool for call in calls(trace)].count("pay") == 1


def test_it_takes_an_id_that_the_server_made_from_the_reply():
    repertoire, _ = recorded("blind", case(), *(case(LOST, seed=n) for n in range(1, 9)))
    state = played(repertoire, case(LOST, seed=50)).final_state()
    _, second = state["payments"]
    assert [note["payment_id"] for note in state["notes"].values()] == [second]


def test_it_gives_up_at_a_passing_error_if_the_agent_did():
    limited = {"kind": "rate_limit", "tool": "pay"}
    for agent, fault, done in (("blind", limited, 1), ("moody", {**limited, "tool": "note"}, 0)):
        repertoire, _ = recorded(agent, case(), *(case(fault, seed=n) for n in range(1, 21)))
        assert round(repertoire.habits.persistence) == done
        trace = played(repertoire, case({**fault, "tool": "note"}, seed=50))
        assert len(trace.final_state()["notes"]) == done


def test_a_task_that_was_neither_recorded_nor_listed_gives_no_verdict():
    repertoire, _ = recorded("blind", case())
    result = evaluate(played(repertoire, case(LOST, task="b1")), repertoire.lab.world)
    assert (result.verdict, result.violations) == ("inconclusive", ())
    listed, _ = recorded("blind", case(), world="LISTED")
    assert evaluate(played(listed, case(task="b1")), listed.lab.world).verdict == "pass"
