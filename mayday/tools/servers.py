"""The tools of an MCP server. A lost server is reached again, and no call is ever sent twice."""

import asyncio
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TextIO

from msgspec import DecodeError, json

from mayday.core.calls import Json, Reply, Row
from mayday.core.errors import InputError, ToolError, WorldError
from mayday.core.tools import BARE, Tool
from mayday.tools import failures
from mayday.tools.awaiting import settled
from mayday.tools.callers import DivertedCall
from mayday.tools.commands import COMMAND_SECONDS, Command, startable
from mayday.tools.real import Calling, RealTool
from mayday.tools.replies import CallOutcome, error_of
from mayday.tools.schemas import hint_schema, inlined, kinds_of

_MAX_PAGES = 100
_INVALID_REQUEST, _INVALID_PARAMS = -32600, -32602
_NAMES_A_LIST = re.compile(r"(?:^|[_.-])(?:list|search)(?:$|[_.A-Z-])")


class Unreachable(ToolError):
    """The server is gone, and cannot be reached again for now. Nothing was sent."""


@dataclass(eq=False)
class _Connection:
    client: Any
    keeper: "asyncio.Task[None]"
    done: asyncio.Event
    calls: int = 0
    lost: bool = False

    @property
    def usable(self) -> bool:
        if self.lost or self.keeper.done():
            return False
        # The client has no public sign that a server left while no call was in flight.
        return not self.client.session._dispatcher._closed


@dataclass(eq=False)
class McpConnection:
    """Its methods may be called from any thread. The client lives on the background loop."""

    target: Command
    token: str
    timeout: float
    log: TextIO
    listed: list[Any] = field(default_factory=list)
    """Its tools, as it describes them."""
    _connections: list[_Connection] = field(default_factory=list)
    _connecting: asyncio.Lock = field(default_factory=asyncio.Lock)

    def tools(self) -> dict[str, "ServedTool"]:
        return {tool.name: ServedTool(self, tool) for tool in self.listed}

    async def _list(self) -> None:
        client, cursor = (await self._connection()).client, None
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            self.listed += page.tools
            if not (cursor := page.next_cursor):
                break

    async def _call(self, name: str, args: Row) -> Any:
        try:
            connection = await self._connection()
        except Exception as error:
            why = f"cannot reach the MCP server, so nothing was sent: {_cause(error)}"
            raise Unreachable("rate_limited", why, 1) from None
        connection.calls += 1
        try:
            return await connection.client.call_tool(name, args)
        except Exception as error:
            code = getattr(error, "code", None)
            # A server that has forgotten the session calls the request invalid.
            connection.lost |= code in (None, _INVALID_REQUEST)
            if code == _INVALID_PARAMS and "output" not in str(error).lower():
                raise ToolError("invalid", str(error)[: failures.MAX_MESSAGE]) from error
            raise
        finally:
            connection.calls -= 1
            if connection.lost and not connection.calls:
                connection.done.set()

    async def _connection(self) -> _Connection:
        async with self._connecting:
            if self._connections and (last := self._connections[-1]).usable:
                return last
            for old in self._connections:
                old.lost = True
                if not old.calls:
                    old.done.set()
            self._connections = [one for one in self._connections if not one.keeper.done()]
            opened, done = asyncio.get_running_loop().create_future(), asyncio.Event()
            keeper = asyncio.create_task(self._keep(opened, done))
            self._connections.append(_Connection(await opened, keeper, done))
            return self._connections[-1]

    async def _keep(self, opened: "asyncio.Future[Any]", done: asyncio.Event) -> None:
        """A client must be closed by the task that opened it."""
        try:
            async with self._client() as client:
                opened.set_result(client)
                await done.wait()
        except Exception as error:
            if not opened.done():
                opened.set_exception(error)

    def _client(self) -> Any:
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.oauth import BearerAuth

        settings: Row = {"cache": None, "validate_tool_results": False}
        target: Any = self.target if isinstance(self.target, str) else "".join(self.target[:1])
        if target.startswith(("http://", "https://")):
            auth = BearerAuth(self.token) if self.token else None
            settings |= {"keep_open_on_network_error": True, "auth": auth}
        else:
            program, *rest = startable(self.target)
            started = StdioServerParameters(command=program, args=rest, env=dict(os.environ))
            target = stdio_client(started, errlog=self.log)
        return Client(target, read_timeout_seconds=self.timeout, **settings)

    async def _close(self) -> None:
        for connection in self._connections:
            connection.done.set()
        await asyncio.gather(*(connection.keeper for connection in self._connections))


@contextmanager
def connected(
    target: Command, token: str = "", timeout: float = COMMAND_SECONDS, quiet: bool = False
) -> Iterator[McpConnection]:
    """To an address, or to a command that is started here and ended afterwards.

    With `quiet`, what the command prints is shown only if it cannot be reached.
    """
    if find_spec("mcp") is None:
        raise InputError("an MCP server needs an extra; run: pip install 'mayday-recon[mcp]'")
    with ExitStack() as held:
        log: Any = sys.__stderr__
        if quiet:
            log = held.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        server = McpConnection(target, token, timeout, log)
        held.callback(lambda: settled(server._close()))
        try:
            settled(server._list())
        except Exception as error:
            said = _cause(error)
            if quiet:
                log.seek(0)
                said = f"{said} {log.read()[-300:]}".strip()
            raise WorldError(f"cannot reach the MCP server: {said}") from None
        yield server


class ServedTool(RealTool):
    def __init__(self, server: McpConnection, listed: Any, calling: Calling | None = None) -> None:
        super().__init__(listed.name, self._send, calling)
        self._server, self._listed, self.unclear = server, listed, ""
        gives = inlined(listed.output_schema or {})
        # Servers put a reply that is no mapping under this key.
        self._wrapped = list(gives.get("properties", ())) == ["result"]
        self._gives = gives["properties"]["result"] if self._wrapped else gives
        self.reads = bool(listed.annotations and listed.annotations.read_only_hint)
        self.lists = kinds_of(self.gives) == {"array"}
        """Whether its reply is known to be a list, which one row alone does not show."""

    @cached_property
    def description(self) -> str:
        return self._listed.description or ""

    @cached_property
    def gives(self) -> Row:
        if self.calling.returns:
            return hint_schema(self.calling.returns)
        return {} if kinds_of(self._gives) == {"string"} else self._gives

    @cached_property
    def _takes_any(self) -> bool:
        return True  # the server judges its own arguments

    def expect(self, described: Tool) -> None:
        self.reads = described.effect == "read"
        self.lists |= BARE in described.reply

    def _own_schema(self) -> Row:
        return {"type": "object", **inlined(self._listed.input_schema)}

    def _argument(self, name: str, value: Json) -> Any:
        """Subjects are text, also where the server's ids are numbers."""
        kinds = kinds_of(self._properties.get(name)) - {"null"}
        is_number = kinds == {"integer"} and isinstance(value, str) and value.isdecimal()
        return int(value) if is_number else value

    def _send(self, /, **args: Json) -> Any:
        return settled(self._server._call(self.name, args))

    def _invoke(self, given: Row, asked: DivertedCall | None) -> Any:
        return self._send(**given)

    def read(self, result: Any, args: Row) -> CallOutcome:
        texts = [block.text for block in result.content if hasattr(block, "text")]
        value = result.structured_content
        if result.is_error:
            failure = failures.of_reply(value, args)
            return CallOutcome(Reply(error=failure) if failure else error_of("".join(texts), args))
        if value is not None:
            wrapped = self._wrapped and isinstance(value, dict) and "result" in value
            return super().read(value["result"] if wrapped else value, args)
        named_so = bool(_NAMES_A_LIST.search(self.name))
        if not texts:
            return CallOutcome(Reply([] if self.lists or self.reads or named_so else None))
        if len(texts) > 1:  # a list comes as one block for each item
            self.lists |= all(isinstance(_item(text), dict) for text in texts)
            return super().read([_item(text) for text in texts], args)
        outcome = super().read(texts[0] if self.calling.returns is str else _item(texts[0]), args)
        value = outcome.reply.value
        is_row = isinstance(value, dict) and not any(isinstance(v, list) for v in value.values())
        if outcome.reply.error or outcome.odd or isinstance(value, list):
            return outcome
        return CallOutcome(Reply([value])) if self.lists or (named_so and is_row) else outcome


def _item(text: str) -> Json:
    with suppress(DecodeError, RecursionError):
        return json.decode(text)
    return text or None


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"
