"""An MCP server that offers another's tools, with a version's guards around them."""

import asyncio
import os
import signal
import socket
import threading
import time
import uuid
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mayday.agents.replies import error_value, reply_text
from mayday.core.calls import Call, Json
from mayday.core.errors import InputError, ToolError
from mayday.core.tools import CONTROLS, FINISH
from mayday.production.named import HEADER, Named, Open, named_by, named_in, opened
from mayday.production.operation import Operation
from mayday.production.protect import Protected
from mayday.tools.servers import McpConnection

META_KEY = "mayday/operation"


class Proxy:
    def __init__(
        self, protected: Protected, upstream: McpConnection, usual: Named | None, idle: float
    ) -> None:
        self._protected, self._usual, self._idle = protected, usual, idle
        self._deployment = protected._deployment
        self._open: dict[str, Open] = {}
        self._ending: set[asyncio.Task[None]] = set()
        self._stop: Callable[[], object] = lambda: None
        self._listed = _listing(upstream, protected.operation("listing"))
        self._server: Server[Any] = Server(
            "mayday", on_list_tools=self._list_tools, on_call_tool=self._call_tool
        )

    async def serve(self, port: int | None, announce: Callable[[str], None]) -> None:
        """On standard input and output, or on loopback. Whatever is open at the end is aborted."""
        sweeping = asyncio.create_task(self._sweep())
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.stop)
        try:
            await (self._stdio() if port is None else self._http(port, announce))
        finally:
            sweeping.cancel()
            self._abort(list(self._open))
            await asyncio.gather(*self._ending)

    async def _stdio(self) -> None:
        lines: asyncio.Queue[str] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def put(line: str) -> None:
            loop.call_soon_threadsafe(lines.put_nowait, line)

        self._stop = partial(put, "")
        # The library's own reader cannot be interrupted, so a signal would never end the proxy.
        threading.Thread(target=_read_lines, args=(put,), daemon=True).start()

        async def until_the_end() -> AsyncIterator[str]:
            while line := await lines.get():
                yield line

        given: Any = until_the_end()
        async with stdio_server(given) as (reading, writing):
            await self._server.run(reading, writing, self._server.create_initialization_options())

    async def _http(self, port: int, announce: Callable[[str], None]) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        with listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            app = self._server.streamable_http_app(json_response=True, stateless_http=True)
            config = uvicorn.Config(
                app, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=5
            )
            web = uvicorn.Server(config)
            self._stop = partial(setattr, web, "should_exit", True)
            announce(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
            await web.serve([listener])

    def stop(self) -> None:
        self._stop()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(min(self._idle / 4, 10))
            since = time.monotonic() - self._idle
            self._abort([n for n, o in self._open.items() if not o.calls and o.last_used < since])

    def _abort(self, ids: Collection[str]) -> None:
        for name in ids:
            task = asyncio.create_task(self._open.pop(name).operation.__aexit__(TimeoutError))
            self._ending.add(task)
            task.add_done_callback(self._ending.discard)

    async def _list_tools(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listed)

    async def _call_tool(
        self, context: Any, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            named = _named(context) or self._usual
            return _result(await self._answer(named, Call(params.name, params.arguments or {})))
        except InputError as error:
            return _result(error_value(ToolError("invalid", str(error))), failed=True)
        except ToolError as error:
            return _result(error_value(error), failed=True)

    async def _answer(self, named: Named | None, call: Call) -> Json:
        if named is None:
            needs_one = self._deployment.writes(call) or call.tool == FINISH
            if needs_one and not self._deployment.observe:
                raise InputError(
                    f"{call.tool} needs an operation id. The client gives it as {META_KEY!r} in "
                    f"_meta or in the header {HEADER}, or starts the proxy with --operation"
                )
            alone = self._protected.operation(f"unnamed-{uuid.uuid4()}")
            return await alone.acall(call.tool, **call.args)
        held = opened(named, self._open, self._protected)
        held.calls += 1
        try:
            return await held.operation.acall(call.tool, **call.args)
        finally:
            held.calls -= 1
            held.last_used = time.monotonic()
            if held.operation.report is not None and self._open.get(named.id) is held:
                del self._open[named.id]


def _read_lines(put: Callable[[str], object]) -> None:
    # On a descriptor of its own: Python cannot exit while a thread holds the lock of `sys.stdin`.
    with suppress(RuntimeError), open(os.dup(0), encoding="utf-8", errors="replace") as given:
        for line in given:
            put(line)
        put("")


def _named(context: Any) -> Named | None:
    given = (context.meta or {}).get(META_KEY)
    if given is None and context.request is not None:
        return named_in(context.request.headers.get(HEADER))
    return None if given is None else named_by(given)


def _listing(upstream: McpConnection, operation: Operation) -> list[types.Tool]:
    """Without output schemas, which a guard's marked answer would break."""
    controls = [offer for offer in operation.describe() if offer.name in CONTROLS]
    return [
        *(tool.model_copy(update={"output_schema": None}) for tool in upstream.listed),
        *(
            types.Tool(name=c.name, description=c.description, input_schema=c.schema)
            for c in controls
        ),
    ]


def _result(value: Json, failed: bool = False) -> types.CallToolResult:
    text = value if isinstance(value, str) else reply_text(value)
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)],
        structured_content=value if isinstance(value, dict) else None,
        is_error=failed,
    )
