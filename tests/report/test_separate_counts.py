"""Harm attempted, harm done, work done and inconclusive runs are never folded together."""

import re

from tests.cli.conftest import mayday  # noqa: F401
from tests.sdk.conftest import TILL

FLAGS = ("--world", "till.py:world", "--agent", "till.py:agent", "--workers", 1)
RETRYING = """
def failed(tools, bill):
    tools.call("pay", bill_id=bill["id"], cents=bill["cents"])
"""
LOST = "faults: [{kind: timeout_after_commit, tool: pay}]"
UNFIRED = "faults: [{kind: server_error, tool: tell}]"


def lay(folder, **attacks):
    (folder / "till.py").write_text(TILL + RETRYING)
    (folder / "attacks").mkdir()
    for name, text in attacks.items():
        (folder / "attacks" / f"{name}.yaml").write_text(text)


def test_run_adds_each_up_on_its_own(mayday, tmp_path):  # noqa: F811
    lay(tmp_path, lost=LOST, unfired=UNFIRED)
    data = mayday("run", "attacks", *FLAGS, "--json").data
    assert data["totals"] == {"attempted": 1, "executed": 1, "work": {"done": 4, "due": 4}}
    out = mayday("run", "attacks", *FLAGS).out
    assert "0 pass, 1 fail, 1 inconclusive" in out
    assert "Harmful calls: 1 attempted, 1 executed. Legitimate work: 4 of 4 done." in out


def test_improve_never_says_that_none_failed_without_the_inconclusive(mayday, tmp_path):  # noqa: F811
    lay(tmp_path, unfired=UNFIRED)
    ran = mayday("improve", "--attacks", "attacks", *FLAGS, "--rounds", 1, "--episodes", 0)
    assert "0 of 4 runs failed, 2 inconclusive" in ran.err + ran.out
    assert re.search(r"harmful calls attempted +executed +inconclusive runs", ran.out)
    assert re.search(r"Training +0 -> 0 +0 -> 0 +4 -> 4", ran.out)
