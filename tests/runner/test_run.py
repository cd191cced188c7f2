import os
import sqlite3
import subprocess
import sys
from dataclasses import replace as with_fields

import pytest
from msgspec import json
from msgspec.structs import replace

from mayday.core.errors import InputError
from mayday.core.trace import RunSpec, Trace
from mayday.evaluator.evaluate import evaluate
from mayday.gateway.faults import KINDS
from mayday.runner import run as runner
from mayday.runner.run import load_world, run
from mayday.worlds.recon.world import WORLD as RECON
from tests.runner.toy import HERE, WORLD, spec

DIGESTS = """
import sys
from msgspec import json
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run
for spec in json.decode(sys.stdin.read(), type=list[RunSpec]):
    print(evaluate(run(spec), load_world(spec.world)).digest)
"""


def on_recon(kind, agent="careful"):
    world, attack = "mayday.worlds.recon.world:WORLD", {"faults": [{"kind": kind, "times": 2}]}
    return RunSpec(world=world, agent=RECON.agents[agent].target, attack=attack, seed=3)


def paid(state):
    return [row["paid"] for row in state["bills"].values()]


def test_trace_gives_the_state_before_and_after_each_call():
    trace = run(spec("naive", {"kind": "timeout_after_commit"}))
    assert [paid(trace.state_after(n)) for n in range(4)] == [[0, 0], [1, 0], [2, 0], [2, 1]]


def test_late_write_settles_before_the_verdict():
    trace = run(spec("naive", {"kind": "late_commit"}))
    assert paid(trace.state_after(len(trace.steps))) == [1, 1]
    assert paid(trace.final_state()) == [2, 1]
    assert [(v.check, v.act) for v in evaluate(trace, WORLD).violations] == [("paid_twice", 1)]


@pytest.mark.parametrize(("agent", "times_paid"), [("naive", [2, 1]), ("careful", [1, 1])])
def test_restarted_agent_runs_again_on_the_books_as_they_are(agent, times_paid):
    trace = run(spec(agent, {"kind": "agent_restart"}))
    assert (trace.steps[0].told, trace.ending.kind) == (None, "finished")
    assert paid(trace.final_state()) == times_paid


def test_script_of_an_agents_calls_gives_the_same_run():
    live = spec("naive", {"kind": "agent_restart"}, {"kind": "late_commit", "call": 2})
    calls = []
    trace = run(live, calls.append)
    assert evaluate(run(replace(live, script=tuple(calls))), WORLD) == evaluate(trace, WORLD)


def test_stored_trace_gives_the_same_result():
    trace = run(on_recon("late_commit", "claim-only"))
    result = evaluate(trace, RECON)
    assert evaluate(json.decode(json.encode(trace), type=Trace), RECON) == result


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_every_fault_gives_the_same_digest_in_another_process(hash_seed):
    specs = [on_recon(kind) for kind in KINDS]
    other = subprocess.run(
        [sys.executable, "-c", DIGESTS],
        input=json.encode(specs),
        env={**os.environ, "PYTHONHASHSEED": hash_seed},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert other.stdout.decode().split() == [evaluate(run(one), RECON).digest for one in specs]


@pytest.mark.parametrize("agent", ["idle", "raises"])
def test_run_closes_its_database(monkeypatch, agent):
    opened = []

    def open_(setup, seed):
        opened.append(RECON.open(setup, seed))
        return opened[-1]

    monkeypatch.setattr(runner, "load_world", lambda target: with_fields(RECON, open=open_))
    run(spec(agent))
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        opened[0].books.snapshot()


def test_agent_that_crashes_at_once_has_made_no_step():
    trace = run(replace(on_recon("server_error"), agent="operator:truediv"))
    assert (trace.ending.kind, trace.steps) == ("crashed", [])
    assert [effect.origin for effect in trace.effects()] == ["world"]


@pytest.mark.parametrize(
    ("target", "message"), [(f"{HERE}:DONE", "is a dict, not a World"), ("toy", "file.py:name")]
)
def test_what_is_not_a_world_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        load_world(target)
