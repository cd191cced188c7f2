"""The one MCP client, against a real server that it starts."""

import sys
import time

import psutil
import pytest

from mayday import Reply
from mayday.core.tools import BARE, Field, Tool
from mayday.tools.servers import connected

SERVER = """
import json, os, pathlib, sys
if pathlib.Path("down").exists():
    sys.exit("it is down")
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
server = MCPServer("till", log_level="CRITICAL")

@server.tool()
def list_rows(n: int) -> list:
    return [{"id": i} for i in range(n)]

server.tool("history")(list_rows)

@server.tool()
def list_page() -> dict:
    return {"data": [], "has_more": False}

@server.tool()
def as_text() -> str:
    return json.dumps({"id": 1})

@server.tool()
def fail(text: str):
    raise ToolError(text) if text else RuntimeError("not found")

@server.tool()
def pay(die: bool = False) -> int:
    with open("paid", "a") as file:
        file.write("x")
    return os._exit(9) if die else os.getpid()

server.run()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "server.py").write_text(SERVER)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield folder


@pytest.fixture(scope="module")
def tools(folder):
    with connected([sys.executable, "server.py"], timeout=60, quiet=True) as server:
        yield server.tools()


def test_a_list_of_any_length_is_a_list(tools):
    rows = Field("rows", fields={"id": Field("integer")})
    tools["history"].expect(Tool(name="history", effect="read", reply={BARE: rows}))
    for name in ("list_rows", "history"):
        told = [tools[name].call({"n": n}).reply.value for n in (1, 0, "2")]
        assert told == [[{"id": 0}], [], [{"id": 0}, {"id": 1}]]
    assert tools["list_page"].call({}).reply == Reply({"data": [], "has_more": False})
    assert tools["as_text"].call({}).reply == Reply({"id": 1})


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"error": {"code": "rate_limited", "retry_after": "3"}}', "rate_limited"),
        ('{"error": {"code": "E17", "message": "see the log"}}', "server_error"),
        ("order not found", "not_found"),
        ("", "server_error"),
        (["no text"], "invalid"),
    ],
)
def test_a_servers_error_is_read_as_any_tools_is(tools, text, code):
    assert tools["fail"].call({"text": text}).reply.code == code


@pytest.mark.thorough
def test_a_lost_server_is_reached_again_and_no_call_is_sent_twice(tools, folder):
    pay, paid = tools["pay"], folder / "paid"
    assert pay.call({"die": True}).reply.code == "server_error"
    (folder / "down").touch()
    assert (pay.call({}).reply.code, paid.read_text()) == ("rate_limited", "x")
    (folder / "down").unlink()
    server = psutil.Process(pay.call({}).reply.value)
    server.kill()  # while it is idle, which leaves no call in doubt
    while tools["pay"]._server._connections[-1].usable:
        time.sleep(0.01)
    assert (pay.call({}).reply.error, paid.read_text()) == (None, "xxx")
