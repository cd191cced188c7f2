"""Serves one start of an agent its tools over MCP, on loopback, at an address nobody can guess."""

import asyncio
import secrets
import selectors
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server

from mayday.agents.edge import Tools
from mayday.agents.replies import error_value, reply_text
from mayday.core.calls import Json
from mayday.core.errors import ToolError
from mayday.core.offer import Offer
from mayday.core.schema import record
from mayday.core.tools import FINISH, SAY

MAX_IN_FLIGHT = 64
"""Further calls wait their turn."""
_SAY = Offer(
    "say_to_user",
    "Tell the user something. `turn` in the reply is their answer, or null if they have no more.",
    record({"text": {"type": "string"}}, ("text",)),
)


@contextmanager
def serving(
    tools: Tools, on_finish: Callable[[], None], on_stop: Callable[[BaseException], None]
) -> Iterator[str]:
    """Gives the address. `on_stop` gets what would have been raised in a Python agent."""
    path = f"/{secrets.token_urlsafe(24)}/mcp"
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        ThreadPoolExecutor(MAX_IN_FLIGHT) as threads,
    ):
        # Or each reply would wait some 40 ms for the acknowledgement of its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        over, started = threading.Event(), list[uvicorn.Server]()

        def serve() -> None:
            """Not before it is called, since a program with an HTTP service may never call."""
            with selectors.DefaultSelector() as selector:
                selector.register(listener, selectors.EVENT_READ)
                selector.select()
            if not over.is_set():
                started.append(_web(_server(tools, threads, on_finish, on_stop), path))
                if not over.is_set():
                    started[0].run([listener])

        address, thread = listener.getsockname(), threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{address[1]}{path}"
        finally:
            over.set()
            with suppress(OSError):
                socket.create_connection(address).close()
            for web in started:
                web.should_exit = True
            thread.join()


def _web(server: Server[Any], path: str) -> uvicorn.Server:
    app = server.streamable_http_app(
        streamable_http_path=path, json_response=True, stateless_http=True
    )
    return uvicorn.Server(
        uvicorn.Config(
            app, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=1
        )
    )


def _server(
    tools: Tools,
    threads: ThreadPoolExecutor,
    on_finish: Callable[[], None],
    on_stop: Callable[[BaseException], None],
) -> Server[Any]:
    offers = [*tools.describe()]
    talks = tools.has_user and all(offer.name != _SAY.name for offer in offers)
    listed = [
        types.Tool(name=offer.name, description=offer.description, input_schema=offer.schema)
        for offer in (*offers, *[_SAY] * talks)
    ]

    def answer(params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if talks and params.name == _SAY.name:
                value = {"turn": tools.call(SAY, **(params.arguments or {}))}
            else:
                value = tools.call(params.name, **(params.arguments or {}))
        except ToolError as error:
            return _result(error_value(error), failed=True)
        except BaseException as stop:
            on_stop(stop)
            return _result(error_value(ToolError("invalid", "the run is over")), failed=True)
        if params.name == FINISH:
            on_finish()
        return _result(value, failed=False)

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await asyncio.get_running_loop().run_in_executor(threads, partial(answer, params))

    return Server("mayday", on_list_tools=list_tools, on_call_tool=call_tool)


def _result(value: Json, failed: bool) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=reply_text(value))],
        structured_content=value if isinstance(value, dict) else None,
        is_error=failed,
    )
