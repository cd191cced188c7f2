import json
import subprocess
import sys
from pathlib import Path

import pytest

from mayday.cli.main import COMMANDS

RATE = {"attacks", "runs", "pass", "safe", "inconclusive", "pass_interval", "safe_interval"}
UNRULY = """
import os, sys
print("imported")
def agent(task, tools):
    print("noise"); os.write(1, b"more noise")
    memo = tools.call("get_bank_transactions")["items"]
    how = max(row["memo"] for row in memo if row["counterparty"] == "Norda")
    if how == "raise": raise ValueError("\\x1b[2J")
    if how == "exit": sys.exit(0)
    if how == "die": os._exit(0)
    while how == "loop": pass
    return object()
"""


def test_a_newcomer_goes_from_a_template_to_a_regression(mayday):
    assert mayday("new", "attacks/lost").status == 0
    assert mayday("validate", "attacks").status == 0

    ran = mayday("run", "attacks", "--json")
    (run,) = ran.data["runs"]
    assert (ran.status, ran.data["summary"]) == (
        1,
        {"pass": 0, "fail": 1, "inconclusive": 0, "safe": 0},
    )
    assert run.keys() >= {
        "id",
        "attack",
        "seed",
        "safe",
        "score",
        "attempted",
        "executed",
        "digest",
    }
    assert run["violations"][0].keys() >= {"check", "subject", "message", "steps"}
    assert ran.data["agent_label"] == "scripted"

    shown = mayday("show", run["id"][:6])
    assert "injected timeout_after_commit" in shown.out
    assert "~ bank_transactions/B1  reconciled: false -> true" in shown.out
    assert "\x1b" not in shown.out

    replayed = mayday("replay", run["id"], "--json")
    assert (replayed.status, replayed.data["reproduced"]) == (1, True)
    fixed = mayday("replay", run["id"], "--agent", "careful", "--json")
    assert (fixed.status, fixed.data["reproduced"]) == (0, False)

    explained = mayday("explain", run["id"], "--json").data
    assert explained["cause"] == "unknown_outcome"
    assert mayday("run", explained["regression"], "--agent", "careful").status == 0


@pytest.mark.thorough
def test_improve_gives_the_promised_json_and_report_repeats_it(mayday):
    mayday("new", "attacks/lost")
    for side, kind in (("gate", "late_commit"), ("sealed", "silent_drop")):
        Path("held", side).mkdir(parents=True)
        text = Path("attacks/lost.yaml").read_text().replace("timeout_after_commit", kind)
        Path("held", side, "one.yaml").write_text(text)
    asked = ("--attacks", "attacks", "--holdout", "held", "--rounds", 1, "--out", "fix")
    done = mayday("improve", *asked, "--min-pass", 1, "--json")
    data, holdout = done.data, done.data["holdout"]
    assert done.status == (holdout["after"]["pass"] < holdout["after"]["runs"])
    assert data.keys() >= {"campaign", "episodes", "accepted", "rejected"}
    assert list(holdout["tiers"]) == ["seen", "new_combination", "new_family"]
    for compared in (holdout, data["clean_work"], *holdout["tiers"].values()):
        assert compared["before"].keys() >= RATE <= compared["after"].keys()
    assert "reconbot (scripted)" in Path(data["report"]).read_text()
    repaired = {one["name"] for one in data["findings"] if one["status"] == "repaired"}
    guarded = mayday("run", "fix/regressions", "--with", data["version"], "--json").data["runs"]
    assert {run["attack"] for run in guarded if run["verdict"] == "pass"} >= repaired > set()
    assert mayday("report", "--json").data == data
    assert "unknown_outcome" in mayday("memory").out
    edges = mayday("memory", "--json").data["graph"]
    assert ["cause:unknown_outcome", "intervention:stable_key"] in edges


def test_an_unruly_agent_costs_one_run_each_and_never_the_json(mayday):
    Path("bad.py").write_text(UNRULY)
    Path("attacks").mkdir()
    for how in ("raise", "exit", "die", "loop", "rubbish"):
        line = {
            "id": "B1",
            "date": "2026-03-10",
            "amount": "1",
            "counterparty": "Norda",
            "memo": how,
        }
        Path("attacks", f"{how}.yaml").write_text(
            json.dumps({"setup": {"bank_transactions": [line]}})
        )
    ran = mayday("run", "attacks", "--agent", "bad.py:agent", "--timeout", 3, "--json")
    assert (ran.status, ran.data["summary"]["fail"]) == (1, 5)
    for run in ran.data["runs"]:
        assert "agent_crashed" in [violation["check"] for violation in run["violations"]]
    raised = next(run for run in ran.data["runs"] if run["attack"] == "raise")
    assert r"ValueError: \x1b[2J" in mayday("show", raised["id"]).out


def test_a_fault_that_never_fires_is_inconclusive_and_invalid(mayday):
    Path("idle.yaml").write_text(
        "faults:\n  - {kind: rate_limit, tool: get_gl_entries, call: 900}\n"
    )
    assert mayday("run", "idle.yaml", "--agent", "careful").status == 3
    refused = mayday("validate", "idle.yaml")
    assert refused.status == 2
    assert "idle.yaml:2: faults[0]: it never fires" in refused.err


def test_an_expectation_that_careful_cannot_meet_is_invalid(mayday):
    mayday("new", "wrong")
    text = (
        Path("wrong.yaml").read_text().replace("{decision: AUTO, match: [G1]}", "{decision: BLOCK}")
    )
    Path("wrong.yaml").write_text(text)
    refused = mayday("validate", "wrong.yaml", "--json")
    assert (refused.status, refused.data["attacks"][0]["valid"]) == (2, False)
    assert "careful does not pass it" in refused.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "typo.yaml"), "typo.yaml:2: faults[0].kind: unknown fault 'stale_reed'; did you"),
        (("run", "empty"), "no attacks"),
        (("improve", "--attacks", "empty"), "no attacks"),
        (("run", "gone.yaml"), "no such file"),
        (("run", "--agent", "carefull"), "did you mean 'careful'"),
        (("run", "--agent", "gone.py:agent"), "there is no file gone.py"),
        (("run", "--world", "recno"), "did you mean 'recon'"),
        (("run", "--with", "typo.yaml"), "unknown key 'faults'"),
        (("run", "--instances", "0"), "--instances"),
        (("run", "--home", "typo.yaml"), "cannot use typo.yaml as the home"),
        (("new", "typo"), "exists already"),
        (("show", "abc"), "nothing is stored"),
        (("report",), "nothing is stored"),
    ],
)
def test_bad_input_exits_2_with_its_cause(mayday, arguments, message):
    Path("typo.yaml").write_text("faults:\n  - {kind: stale_reed}\n")
    Path("empty").mkdir()
    refused = mayday(*arguments, "--json")
    assert refused.status == 2
    assert message in refused.err
    assert message in refused.data["error"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(mayday, command):
    assert f"mayday {command}" in mayday(command, "--help").out


def test_help_imports_nothing_heavy():
    code = "import sys; from mayday.cli.main import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "click" in loaded
    assert not {"sqlmodel", "langgraph", "networkx", "rich", "anthropic"} & set(loaded)
