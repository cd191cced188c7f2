"""One tool's own trouble keeps no guard from the tools that it does not concern."""

import json

import pytest

from mayday.cli.main import main

SYSTEM = """
from mayday import ToolError, World

state = {"refunds": [], "keys": {}, "texts": []}
world = World("w", state, sandbox=True)

@world.write(idempotency="key")
def refund(cents: int, key: str = "") -> None:
    if key not in state["keys"]:
        state["refunds"].append({"cents": cents})
        state["keys"].update({key: True} if key else {})

@world.write
def text(body: str) -> None:
    state["texts"].append({"body": body})

def agent(task, tools):
    for tool, args in (("text", {"body": "It is on its way"}), ("refund", {"cents": 5})):
        try:
            tools.call(tool, **args)
        except ToolError:
            tools.call(tool, **args)
"""


@pytest.mark.thorough
def test_a_keyed_write_is_repaired_beside_a_blind_one_that_cannot_be(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "system.py").write_text(SYSTEM)
    (tmp_path / "attacks").mkdir()
    for tool in ("refund", "text"):
        fault = {"kind": "timeout_after_commit", "tool": tool}
        (tmp_path / "attacks" / f"{tool}.yaml").write_text(json.dumps({"faults": [fault]}))
    system = ["--world", "system.py:world", "--agent", "system.py:agent", "--workers", "1"]
    few = ["--rounds", "1", "--episodes", "0", "--home", "home"]
    main(["improve", "--attacks", "attacks", "--out", "out", *system, *few])
    assert main(["run", "attacks/refund.yaml", "--with", "out/version.yaml", *system]) == 0
