"""The real MCP server behind the proxy, seen as async functions."""

import os
from collections.abc import AsyncIterator, Generator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from msgspec import DecodeError, ValidationError, convert, json

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Failure, Json, Row
from mayday.core.errors import InputError, ToolError
from mayday.production.toolbox import RealTool

_CODES = (*OUTCOME_UNKNOWN, *TURNED_AWAY, "invalid", "not_found", "conflict", "refused")
_MAX_PAGES = 100
_MAX_MESSAGE = 500


class _Bearer(httpx2.Auth):
    def __init__(self, token: str) -> None:
        self._token = token

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, Any, None]:
        request.headers["Authorization"] = f"Bearer {self._token}"
        yield request


class Upstream:
    def __init__(self, client: Client, listed: Sequence[types.Tool]) -> None:
        self._client = client
        self.listed = listed

    def tools(self) -> dict[str, RealTool]:
        return {tool.name: self._real(tool) for tool in self.listed}

    def _real(self, tool: types.Tool) -> RealTool:
        properties = tool.input_schema.get("properties") or {}
        whole = {n for n, p in properties.items() if isinstance(p, dict) and _is_integer(p)}
        # Servers put a reply that is no mapping under this key.
        wrapped = list((tool.output_schema or {}).get("properties", ())) == ["result"]

        async def call(**args: Json) -> Json:
            for name in whole & args.keys():  # subjects are text, also where ids are numbers
                if isinstance(args[name], str) and args[name].isdecimal():
                    args[name] = int(args[name])
            return _value(await self._client.call_tool(tool.name, args), wrapped)

        return RealTool(call, {"type": "object", **tool.input_schema})


@asynccontextmanager
async def connected(server: Sequence[str], token: str, timeout: float) -> AsyncIterator[Upstream]:
    """To an address, or to a command that is started here and ended afterwards."""
    settings: Row = {"read_timeout_seconds": timeout, "cache": None, "validate_tool_results": False}
    target: str | StdioServerParameters
    if server[0].startswith(("http://", "https://")):
        target = server[0]
        settings |= {"keep_open_on_network_error": True, "auth": _Bearer(token) if token else None}
    else:
        target = StdioServerParameters(command=server[0], args=[*server[1:]], env=dict(os.environ))
    held = AsyncExitStack()
    try:
        try:
            client = await held.enter_async_context(Client(target, **settings))
            listed = await _listed(client)
        except Exception as error:
            raise InputError(f"cannot reach the MCP server: {_cause(error)}") from None
        yield Upstream(client, listed)
    finally:  # told of no error, because the client would wrap it in a group
        await held.aclose()


async def _listed(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _is_integer(schema: Row) -> bool:
    return schema.get("type") == "integer"


def _value(result: types.CallToolResult, wrapped: bool) -> Json:
    text = "".join(getattr(block, "text", "") for block in result.content)
    value = result.structured_content
    if value is None:
        value, wrapped = text or None, False
        with suppress(DecodeError, RecursionError):
            value = json.decode(text)
    if not result.is_error:
        return value["result"] if wrapped else value
    try:
        failure = convert(value["error"], Failure)
    except (KeyError, TypeError, ValidationError):
        raise ToolError("server_error", text[:_MAX_MESSAGE]) from None
    # A code of the server's own does not say whether a write was saved.
    if failure.code not in _CODES:
        raise ToolError("server_error", f"{failure.code}: {failure.message}"[:_MAX_MESSAGE])
    raise ToolError(failure.code, failure.message, failure.retry_after)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"
