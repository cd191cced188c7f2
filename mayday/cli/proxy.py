"""`mayday proxy`: a version's guards in front of a real MCP server or HTTP service."""

import asyncio
import json
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from mayday.cli.options import PATH
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.interventions.version import read_standalone
from mayday.production.http import HttpProxy, left_in_doubt, tools_at
from mayday.production.named import HEADER, Named
from mayday.production.protect import CLOCK_LAG_SECONDS, Protected, protect
from mayday.production.setting import Held
from mayday.report.text import inert
from mayday.tools.commands import startable
from mayday.tools.http.service import Service
from mayday.tools.real import RealTool
from mayday.tools.servers import connected

_PASSED_ON = (
    *("observe", "unguarded", "quiet", "ledger", "in_doubt"),
    *("clock_lag", "late_write", "read_lag", "key_lifetime"),
)
_UNNAMED = (
    "A client that starts again can repeat a write that had succeeded, unless it sends the same "
    f"idempotency key, or names its operation in the header {HEADER}."
)


def _seconds(name: str, default: float, least: float, about: str) -> Callable[[Any], Any]:
    kind = click.FloatRange(least, 86_400)
    return click.option(
        name, type=kind, default=default, show_default=True, metavar="SECONDS", help=about
    )


def _bound(name: str, about: str) -> Callable[[Any], Any]:
    return click.option(name, type=click.FloatRange(0), metavar="SECONDS", help=about)


@click.command()
@click.argument("server", nargs=-1)
@click.option("--http", metavar="URL", help="Guard this HTTP service, in place of an MCP server.")
@click.option(
    "--with", "version", type=PATH, required=True, metavar="VERSION.yaml", help="The guards."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Serve HTTP on loopback; 0 picks a port.  "
    "[default: standard input and output; with --http, 0]",
)
@click.option("--operation", metavar="ID", help="The operation of calls that name none.")
@click.option("--subject", "subjects", multiple=True, metavar="ID", help="One of its subjects.")
@click.option("--observe", is_flag=True, help="Change nothing; log what the guards would do.")
@click.option("--approve", metavar="COMMAND", help="Gets a held write as JSON; exit 0 approves.")
@click.option("--hold", multiple=True, metavar="TOOL", help="Hold only this write for approval.")
@click.option("--log", type=PATH, metavar="FILE", help="The decisions.  [default: standard error]")
@click.option("--unguarded", multiple=True, metavar="TOOL", help="Pass on a tool of no version.")
@click.option("--quiet", is_flag=True, help="Let guards answer for a write with a marked success.")
@click.option("--token-env", metavar="NAME", help="The variable with the server's bearer token.")
@_seconds("--clock-lag", CLOCK_LAG_SECONDS, 0, "How far the server's clock may be behind.")
@_bound("--late-write", "You vouch that a write lands within this time, or never.")
@_bound("--read-lag", "You vouch that reads show a write within this time.")
@_bound("--key-lifetime", "You vouch that the server keeps an idempotency key this long.")
@click.option("--ledger", metavar="PATH or URL", help="Keep intents in SQLite or PostgreSQL.")
@click.option(
    "--in-doubt",
    type=click.Choice(["retry", "hold"]),
    default="retry",
    show_default=True,
    help="Whether an agent's retry of a write that never showed passes, or waits for a person.",
)
@_seconds("--timeout", 30, 0.1, "How long the server may take to answer.")
@_seconds("--idle", 900, 0.1, "Abort an operation after this long with no call; deny a held write.")
@click.option("--check", is_flag=True, help="Only check the fit, and print what each guard holds.")
@click.option("--json", "as_json", is_flag=True, help="With --check, print one JSON document.")
def proxy(server: tuple[str, ...], version: Path, **given: Any) -> None:
    """Guard a real MCP server, or with --http an HTTP service.

    SERVER is the MCP server's address, or after -- the command that starts it.
    """
    if bool(server) == bool(given["http"]):
        raise InputError("give either SERVER, an MCP server, or --http URL")
    if server and find_spec("mcp") is None:
        raise InputError("mayday proxy needs an extra; run: pip install 'mayday-recon[mcp]'")
    if given["subjects"] and given["operation"] is None:
        raise InputError("--subject needs --operation")
    if given["as_json"] and not given["check"]:
        raise InputError("--json needs --check")
    if given["hold"] and not given["approve"]:
        raise InputError("--hold needs --approve, the command that asks a person")
    if given["token_env"] and not os.environ.get(given["token_env"]):
        raise InputError(f"--token-env: the variable {given['token_env']} is not set")
    manifest = read_standalone(version)[1]  # a bad file is refused before any server is started
    given["approve"] = _approver(given["approve"], given["idle"]) if given["approve"] else None
    token = os.environ[given["token_env"]] if given["token_env"] else ""
    usual = None if given["operation"] is None else Named(given["operation"], given["subjects"])
    if server:
        from mayday.production.proxy import Proxy  # it needs the extra

        with connected(server, token, given["timeout"]) as upstream:
            protected = _protected(upstream.tools(), version, given)
            if not given["check"]:
                served = Proxy(protected, upstream, usual, given["idle"])
                asyncio.run(served.serve(given["port"], click.echo))
        return
    with closing(Service(given["http"], given["timeout"])) as service:
        tools = tools_at(service, manifest, token)
        doubted = left_in_doubt(None if given["observe"] else given["ledger"])
        protected = _protected(tools, version, given)
        if not (usual or given["check"]):
            click.echo(_UNNAMED, err=True)
        if not given["check"]:
            front = HttpProxy(protected, service, usual, given["idle"], doubted)
            front.serve(given["port"] or 0, click.echo)


def _protected(tools: Mapping[str, RealTool], version: Path, given: Row) -> Protected:
    protected = protect(
        tools,
        version,
        approve=given["approve"],
        hold=given["hold"] or None,
        log=given["log"] or (lambda record: click.echo(json.dumps(record), err=True)),
        **{n: given[n] for n in _PASSED_ON},
    )
    if given["operation"] is not None:
        protected.operation(given["operation"])  # refuses a bad id now, and not at the first call
    if given["as_json"]:
        click.echo(json.dumps({"guarantees": to_builtins(protected.guarantees)}, indent=2))
    else:
        for guarantee in protected.guarantees:
            click.echo(inert(str(guarantee)), err=not given["check"])
    return protected


def _approver(command: str, seconds: float) -> Callable[[Held], bool]:
    try:
        words = startable(command)
    except ValueError as error:
        raise InputError(f"--approve: {error}") from None
    if not shutil.which(words[0]):
        raise InputError(f"--approve: no program is called {words[0]!r}")

    def approve(held: Held) -> bool:
        # Standard output may be the client's channel, so the command must not write to it.
        told = json.dumps(to_builtins(held)).encode()
        done = subprocess.run(words, input=told, stdout=subprocess.DEVNULL, timeout=seconds)
        return done.returncode == 0

    return approve
