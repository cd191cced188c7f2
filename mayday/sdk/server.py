"""Calls the tools of a user's own MCP server."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from msgspec import DecodeError, json

from mayday.core.calls import Call, Reply, Row
from mayday.core.errors import InputError, WorldError
from mayday.sdk.calling import COMMAND_SECONDS, Command, words
from mayday.tools.schemas import inlined

_MAX_PAGES = 100


@dataclass(frozen=True)
class Listed:
    description: str
    takes: Row
    gives: Row
    wrapped: bool
    """Whether the server puts a reply that is no mapping under `result`."""
    may_write: bool


class Session:
    def __init__(self, portal: Any, client: Any) -> None:
        self._portal, self._client = portal, client

    def listed(self) -> dict[str, Listed]:
        tools, cursor = {}, None
        for _ in range(_MAX_PAGES):
            page = self._ask("list its tools", lambda at=cursor: self._client.list_tools(cursor=at))
            for tool in page.tools:
                gives = inlined(tool.output_schema or {})
                wrapped = list(gives.get("properties", ())) == ["result"]
                tools[tool.name] = Listed(
                    tool.description or "",
                    inlined(tool.input_schema),
                    gives["properties"]["result"] if wrapped else gives,
                    wrapped,
                    not (tool.annotations and tool.annotations.read_only_hint),
                )
            if not (cursor := page.next_cursor):
                break
        return tools

    def call(self, call: Call, listed: Listed) -> Reply:
        args = {name: value for name, value in call.args.items() if value is not None}
        for name, value in args.items():  # subjects are text, also where the server's ids are not
            wanted = listed.takes.get("properties", {}).get(name, {}).get("type")
            if wanted == "integer" and isinstance(value, str) and value.isdecimal():
                args[name] = int(value)
        result = self._ask(f"answer {call.tool}", lambda: self._client.call_tool(call.tool, args))
        text = "".join(getattr(block, "text", "") for block in result.content)
        if result.is_error:
            return Reply.failed("server_error", text[:500])
        if (value := result.structured_content) is not None:
            return Reply(value["result"] if listed.wrapped else value)
        with suppress(DecodeError, RecursionError):
            return Reply(json.decode(text))
        return Reply(text or None)

    def _ask(self, what: str, request: Any) -> Any:
        try:
            return self._portal.call(request)
        except Exception as error:
            raise WorldError(f"the MCP server failed to {what}: {_cause(error)}") from None


@contextmanager
def connected(server: Command) -> Iterator[Session]:
    """To an address, or to a command that is started here and ended afterwards."""
    if find_spec("mcp") is None:
        raise InputError("an MCP server needs an extra; run: pip install 'mayday-recon[mcp]'")
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters, stdio_client

    with ExitStack() as held:
        log = held.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        portal = held.enter_context(start_blocking_portal())
        try:
            target: Any = server
            if not (isinstance(server, str) and server.startswith(("http://", "https://"))):
                program, *rest = words(server)
                started = StdioServerParameters(command=program, args=rest, env=dict(os.environ))
                target = stdio_client(started, errlog=log)
            client = Client(target, read_timeout_seconds=COMMAND_SECONDS)
            opened = portal.wrap_async_context_manager(client)
            session = Session(portal, opened.__enter__())
        except Exception as error:
            log.seek(0)
            said = f"{_cause(error)} {log.read()[-300:]}".strip()
            raise WorldError(f"cannot reach the MCP server: {said}") from None
        # Told of no error, because the client would wrap it in a group.
        held.callback(opened.__exit__, None, None, None)
        yield session


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"
