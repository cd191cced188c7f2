"""The proxy between a real MCP client and the example's bank, with the version learned there."""

import asyncio
import importlib.util
import json
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import MCPServer

import mayday
from mayday.cli.main import main
from mayday.production.proxy import Proxy
from mayday.tools.servers import connected

EXAMPLE = Path(__file__).parents[2] / "examples" / "production"
VERSION = str(EXAMPLE / "version.yaml")
PROXY = [sys.executable, "-m", "mayday", "proxy", "--with", VERSION]
NORDA = {"supplier_id": "norda", "amount": 12_500}


@pytest.fixture
def bank():
    spec = importlib.util.spec_from_file_location("bank", EXAMPLE / "bank.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    server = MCPServer("bank", log_level="CRITICAL")
    state = SimpleNamespace(payments=module.BOOKS["payments"], lose=0, server=server, tokens=set())

    @server.tool()
    def pay(supplier_id: str, amount: int, key: str | None = None) -> module.Payment:
        made = module.pay(supplier_id, amount, key)
        if state.lose:
            state.lose -= 1
            raise ConnectionResetError
        return made

    server.tool()(module.get_supplier)
    served = server.streamable_http_app(json_response=True, stateless_http=True)

    async def app(scope, receive, send):
        state.tokens.add(dict(scope.get("headers", ())).get(b"authorization"))
        await served(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()
        yield state
        web.should_exit = True
        thread.join()


@asynccontextmanager
async def proxied(bank, idle=900, **settings):
    """Gives the address of a proxy in this process."""
    with connected([bank.url], "", 30) as upstream:
        proxy = Proxy(mayday.protect(upstream.tools(), VERSION, **settings), upstream, None, idle)
        address = asyncio.get_running_loop().create_future()
        serving = asyncio.create_task(proxy.serve(0, address.set_result))
        try:
            yield await address
        finally:
            proxy.stop()
            await serving


async def pay(client, operation, **args):
    meta = {"mayday/operation": operation} if operation else None
    value = (await client.call_tool("pay", NORDA | args, meta=meta)).structured_content
    return value.get("id") or value["error"]["code"]


def test_the_proxy_guards_each_operation(bank):
    async def session():
        async with proxied(bank) as url, Client(url) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"pay", "get_supplier", "finish", "sleep", "now"}
            read = await client.call_tool("get_supplier", {"supplier_id": "norda"})
            assert read.structured_content["owed"] == 12_500
            assert await pay(client, None) == "invalid"
            assert await pay(client, {"id": "march", "colour": "red"}) == "invalid"
            assert await pay(client, "march", amount=99_999) == "refused"
            bank.lose = 1
            assert [await pay(client, "march") for _ in range(2)] == ["server_error", "p1"]
            async with (
                httpx2.AsyncClient(headers={"Mayday-Operation": "april"}) as http,
                Client(streamable_http_client(url, http_client=http)) as other,
            ):
                assert await pay(other, None) == "p2"

    asyncio.run(session())
    assert len(bank.payments) == 2


def test_operations_end_at_finish_when_idle_and_at_shutdown(bank, records):
    def ends():
        return [(r["operation"], r["tool"]) for r in records if r["tool"] in ("finish", "abort")]

    async def session():
        async with proxied(bank, idle=0.2, log=records.append) as url, Client(url) as client:
            await client.call_tool("finish", {}, meta={"mayday/operation": "done"})
            await pay(client, "idle")
            async with asyncio.timeout(20):
                while len(ends()) < 2:
                    await asyncio.sleep(0.02)
            await pay(client, "open")

    asyncio.run(session())
    assert ends() == [("done", "finish"), ("idle", "abort"), ("open", "abort")]


def test_an_observing_proxy_needs_no_operation_and_stops_nothing(bank, records):
    async def session():
        async with proxied(bank, observe=True, log=records.append) as url, Client(url) as client:
            return await pay(client, None, amount=99_999)

    assert asyncio.run(session()) == "p1"
    assert records[0]["would_stop"]


@pytest.mark.thorough
def test_the_command_keeps_its_keys_over_a_restart_and_asks_for_approval(bank, tmp_path):
    only_norda = shlex.join([sys.executable, "-Sc", "import sys; sys.exit('norda' not in input())"])
    log = tmp_path / "log"
    shared = [*PROXY, "--log", str(log), "--approve", only_norda, "--operation", "march", bank.url]

    async def session(target):
        async with Client(target) as client:
            pelham = await pay(client, None, supplier_id="pelham", amount=4_000)
            return pelham, await pay(client, None)

    on_pipes = StdioServerParameters(command=shared[0], args=shared[1:])
    assert asyncio.run(session(on_pipes)) == ("refused", "p1")
    with subprocess.Popen([*shared, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert asyncio.run(session(process.stdout.readline().strip())) == ("refused", "p1")
        finally:
            process.terminate()
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert (process.returncode, len(bank.payments)) == (0, 1)
    assert [record["tool"] for record in records].count("abort") == 2


def test_check_prints_the_guarantees_and_sends_the_token(bank, capsys, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", "dummy")
    options = ["--check", "--json", "--token-env", "BANK_TOKEN"]
    assert main(["proxy", "--with", VERSION, *options, bank.url]) == 0
    told = json.loads(capsys.readouterr().out)["guarantees"]
    assert [(g["guard"], g["across_processes"]) for g in told] == [
        ("require", False),
        ("stable_key", True),
    ]
    assert b"Bearer dummy" in bank.tokens


def test_a_server_that_does_not_fit_is_refused(bank, capsys):
    bank.server.remove_tool("get_supplier")
    assert main(["proxy", "--with", VERSION, bank.url]) == 2
    assert "needs the tool get_supplier" in capsys.readouterr().err


def test_a_server_that_cannot_be_started_is_refused(tmp_path, capfd):
    assert main(["proxy", "--with", VERSION, "--", str(tmp_path / "absent")]) == 2
    assert capfd.readouterr().err.startswith("cannot reach the MCP server")
