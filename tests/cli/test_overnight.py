"""`improve` as a process, stopped in each way that a night can stop it."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.llm.brains import Clerk
from tests.llm.conftest import HAIKU, gentle, provider, small_holdout  # noqa: F401
from tests.llm.provider import error

TILL = Path(__file__).parents[1] / "hunt" / "till.py"
TOY = ("--world", f"{TILL}:BARE", "--agent", f"{TILL}:naive", "--workers", 1)
PLAN = ("--attacks", "lost.yaml", "--holdout", "held", "--episodes", 8, "--seed", 5)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def project(mayday):
    kinds = {"lost": "timeout_after_commit", "held/gate/a": "server_error"}
    for name, kind in {**kinds, "held/sealed/b": "late_commit"}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{name}.yaml").write_text(f"faults: [{{kind: {kind}, tool: pay}}]")


def started(*arguments, **more):
    command = [sys.executable, "-m", "mayday", "improve", *map(str, arguments), "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes, **more)


def signalled(process, number, after):
    with process:
        next(line for line in process.stderr if after in line)
        process.send_signal(number)
        process.send_signal(number)
        out, err = process.communicate()
    return process.returncode, out, err


@pytest.mark.usefixtures("project")
@pytest.mark.thorough
def test_a_signal_leaves_a_report_and_resume_takes_up_the_options(mayday):
    status, out, err = signalled(started(*TOY, *PLAN, "--hours", 1), signal.SIGTERM, "accepted")
    left = json.loads(out)
    assert (status, left["state"], left["holdout"]["measured"]) == (130, "stopped", False)
    assert "Go on with: mayday improve --resume c1" in err
    assert left["findings"][0]["name"] in Path(left["report"]).read_text()
    assert mayday("report", "--json").data == {k: v for k, v in left.items() if k != "error"}

    other = mayday("improve", "--resume", "--seed", 6)
    assert (other.status, other.err) == (2, "--resume: campaign c1 began with --seed 5\n")
    assert mayday("improve", "--resume", "--max-runs", 900).status == 2  # and it is not kept
    assert signalled(started("--resume"), signal.SIGKILL, "Resuming")[0] == -signal.SIGKILL

    ended = mayday("improve", "--resume", "c1", "--seed", 5, "--rounds", 1, "--json").data
    assert (ended["campaign"], ended["seed"], ended["holdout"]["opened"]) == ("c1", 5, 1)
    assert ended["accepted"][: len(left["accepted"])] == left["accepted"]
    again = mayday("improve", "--resume", "--json")
    assert (again.status, again.data) == (0, ended)
    assert "c1 has ended" in again.err
    assert mayday("improve", "--resume", "--agent", f"{TILL}:keyed").status == 2


@pytest.mark.usefixtures("project")
def test_an_ended_campaign_is_held_to_its_own_threshold_and_inputs(mayday):
    assert mayday("improve", *TOY, *PLAN, "--rounds", 0, "--min-pass", 1).status == 1
    assert mayday("improve", "--resume").status == 1
    assert "no journal of a campaign 'c7'" in mayday("improve", "--resume", "c7").err
    Path("lost.yaml").write_text("faults: [{kind: slow_reply}]")
    assert "a change in the attacks" in mayday("improve", "--resume").err
    Path(".mayday/campaigns/c1/journal.db").write_bytes(b"cut short")
    assert "journal.db is damaged" in mayday("improve", "--resume").err


def test_with_nothing_to_resume_it_starts_nothing(mayday):
    refused = mayday("improve", "--resume")
    assert refused.status == 2
    assert ".mayday holds no campaign; run this in the folder where it began" in refused.err


@pytest.mark.usefixtures("project")
def test_a_disk_that_fills_gives_a_clear_stop_and_the_campaign_goes_on_later(mayday):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    with started(*TOY, *PLAN, "--hours", 1, preexec_fn=limit) as process:
        _, err = process.communicate()
    assert process.returncode == 2
    assert "disk" in err
    assert "Traceback" not in err
    assert mayday("report", "--json").data["state"] == "stopped"
    assert mayday("improve", "--resume", "--rounds", 1, "--json").data["holdout"]["measured"]


@pytest.mark.thorough
def test_no_answered_model_call_is_repeated_and_the_spend_goes_on(
    mayday,
    provider,  # noqa: F811
    gentle,  # noqa: F811
    small_holdout,  # noqa: F811
):
    clerk, trouble = Clerk(), {}

    def brain(body):
        return trouble.pop(len(provider.requests), lambda: None)() or clerk(body)

    provider.brain = brain
    paid = ("--model", HAIKU, "--base-url", provider.url, "--analyzer-model", "none")
    plan = (*paid, "--attacks", gentle, "--holdout", small_holdout, "--rounds", 1, "--episodes", 0)
    whole = mayday("improve", *plan, "--workers", 1, "--home", "whole", "--json").data
    calls = len(provider.requests)
    assert calls == whole["spend"]["calls"]

    with started(*plan, "--workers", 1) as process:
        trouble[calls + 8] = process.kill
        process.communicate()
    trouble[calls + 16] = lambda: error(429, "insufficient_quota")
    paused = mayday("improve", "--resume")
    assert paused.status == 3
    assert "Go on with: mayday improve --resume c1" in paused.err
    ended = mayday("improve", "--resume", "--json").data

    # One call was under way at the kill, and is charged at its worst; one was refused.
    assert len(provider.requests) == 2 * calls + 2
    assert (ended["spend"]["calls"], ended["spend"]["unconfirmed"]) == (calls, 1)
    assert ended["spend"]["usd"] > whole["spend"]["usd"]
    assert ended["holdout"] == whole["holdout"]
    assert mayday("verify", "--json").data["runs"] >= whole["training"]["after"]["runs"] + 3
