import socket
import subprocess
import sys

import pytest

from mayday.core.errors import InputError

pytest.importorskip("mcp")

SERVER = """
import json, pathlib, socket, sys
from typing_extensions import TypedDict
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server, file = MCPServer("till"), pathlib.Path("state.json")

class Payment(TypedDict):
    bill_id: int

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_payments(bill_id: int) -> list[Payment]:
    return [p for p in json.loads(file.read_text())["payments"] if p["bill_id"] == bill_id]

@server.tool()
def pay(bill_id: int) -> Payment:
    state = json.loads(file.read_text())
    state["payments"].append({"bill_id": bill_id})
    file.write_text(json.dumps(state))
    return {"bill_id": bill_id}

if sys.argv[1:]:
    listening = socket.socket(fileno=int(sys.argv[1]))
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([listening])
else:
    server.run()
"""
RESET = """
import json, sys
bills = [{"id": 1}, *json.load(sys.stdin).get("bills", [])]
open("state.json", "w").write(json.dumps({"bills": bills, "payments": []}))
"""
WORLD = """
import sys
from mayday import ToolError, World
world = World("till", mcp={server!r}, sandbox=True, subjects="bills",
              reset=[sys.executable, "-S", "reset.py"], snapshot="cat state.json")

def agent(task, tools):
    for subject in task.subjects:
        try:
            tools.call("pay", bill_id=subject)
        except ToolError:
            tools.call("pay", bill_id=subject)
    tools.call("list_payments", bill_id=1)
"""


@pytest.fixture
def served(own, tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    (tmp_path / "reset.py").write_text(RESET)
    return lambda server, more="": own(more, WORLD.format(server=server))


@pytest.fixture
def address(served):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        command = [sys.executable, "server.py", str(listening.fileno())]
        with subprocess.Popen(command, pass_fds=[listening.fileno()]) as server:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
            server.kill()


def test_a_running_server_is_a_world(served, address):
    till = served(address)
    attack = "setup: {bills: [{id: 2}]}\nfaults: [{kind: timeout_after_commit, subject: 2}]"
    trace = till.trace(attack)
    assert trace.steps[-2].told.value == [{"bill_id": 1}]
    assert [row["bill_id"] for row in trace.final_state()["payments"].values()] == [1, 2, 2]
    assert till.broken(attack) == ["extra_effect"]
    dropped = till.trace("faults: [{kind: silent_drop}]")
    assert dropped.steps[0].told.value == {"bill_id": 1}
    assert dropped.final_state()["payments"] == {}
    with pytest.raises(InputError, match="partial_write must undo changes"):
        till.load("faults: [{kind: partial_write}]")
    with pytest.raises(InputError, match="the snapshot does not show it"):
        till.load("setup: {payments: [{bill_id: 1}]}")


def test_a_server_is_started_from_its_command_and_writes_unless_it_says_otherwise(served):
    world = served([sys.executable, "server.py"], "world.write('pay', hands_off=True)").world
    assert {t.name: t.effect for t in world.tools} == {"pay": "write", "list_payments": "read"}
    assert world.tool["pay"].hands_off


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("", "cannot reach the MCP server: .*it broke"),
        ("world.snapshot = 'echo hello'", "must print JSON, and printed 'hello"),
        ("world.reset = 'false'", "the reset command `false` ended with status 1"),
    ],
)
def test_a_broken_server_or_command_is_named(served, more, message):
    with pytest.raises(InputError, match=message):
        served([sys.executable, "-c", "raise SystemExit('it broke')"], more).judge()
