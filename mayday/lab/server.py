"""Serves the lab on loopback. The web server has a thread, and the engine keeps the caller's.

A user's world may be bound to the thread that loaded it, as an SQLite connection is, and Ctrl-C
must reach the run that is under way. So every request is handed to that one thread, in turn.
"""

import asyncio
import secrets
import socket
import threading
import traceback
from base64 import b64encode
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from hashlib import sha256
from importlib.resources import files
from queue import SimpleQueue
from typing import Any, NoReturn, Self, get_type_hints

import uvicorn
from msgspec import DecodeError, json
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from mayday.core.errors import InputError, Paused
from mayday.core.secrets import Secrets
from mayday.lab.access import OwnPageOnly
from mayday.lab.actions import Actions
from mayday.lab.messages import Question
from mayday.report.page import components
from mayday.report.text import inert

HOST = "127.0.0.1"
MOST_BYTES = 2_000_000
_SCRIPTS = ("shell.js", "editor.js", "bench.js", "guide.js", "pages.js", "start.js")


class Server:
    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise InputError(
                f"cannot listen on {HOST}:{port}: {cause}; try another --port"
            ) from None
        self._port, self._token = self._socket.getsockname()[1], secrets.token_urlsafe(32)
        self.address = f"http://{HOST}:{self._port}/?token={self._token}"
        self._work: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._socket.close()

    def serve(self, actions: Actions) -> NoReturn:
        """Until Ctrl-C."""
        config = uvicorn.Config(
            self._app(actions),
            log_config=None,
            access_log=False,  # it would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        web = uvicorn.Server(config)
        thread = threading.Thread(target=web.run, args=([self._socket],), daemon=True)
        thread.start()
        try:
            while True:
                self._do(*self._work.get())
        finally:
            web.should_exit = True
            thread.join(1)

    def _do(self, work: Callable[[], Any], outcome: Future[Any]) -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(work())
        except Question as question:
            outcome.set_result({"question": inert(question), "agree": question.agree})
        except (InputError, Paused) as error:
            outcome.set_result({"problem": _worded(str(error))})
        except Exception as error:
            traceback.print_exc()
            told = f"The lab failed on this, and its terminal has the details: {error!r}"
            outcome.set_result({"problem": _worded(told)})

    async def _in_turn(self, work: Callable[[], Any]) -> Any:
        outcome: Future[Any] = Future()
        self._work.put((work, outcome))
        return await asyncio.wrap_future(outcome)

    def _app(self, actions: Actions) -> Starlette:
        page, policy = _page()

        async def front(request: Request) -> Response:
            return HTMLResponse(page, headers={"Content-Security-Policy": policy})

        async def report(request: Request) -> Response:
            made = await self._in_turn(partial(actions.report, request.path_params["campaign"]))
            is_page = isinstance(made, str)
            return HTMLResponse(made) if is_page else PlainTextResponse(made["problem"], 404)

        routes = [Route("/", front), Route("/report/{campaign}", report)]
        routes += [
            Route(f"/api/{action.__name__}", self._endpoint(action), methods=["POST"])
            for action in actions.offered()
        ]
        access = Middleware(OwnPageOnly, token=self._token, port=self._port)
        return Starlette(routes=routes, middleware=[access])

    def _endpoint(self, action: Callable[[Any], Any]) -> Callable[[Request], Awaitable[Response]]:
        """A user's mistake is an ordinary reply, with a `problem`. Only a bad request is a 4xx."""
        kind = get_type_hints(action)["asked"]

        async def endpoint(request: Request) -> Response:
            body = bytearray()
            async for part in request.stream():
                body += part
                if len(body) > MOST_BYTES:
                    return PlainTextResponse(f"A request holds at most {MOST_BYTES:,} bytes.", 413)
            try:
                asked = json.decode(body, type=kind)
            except (DecodeError, UnicodeDecodeError, RecursionError) as error:
                return PlainTextResponse(f"The request is malformed: {inert(error)}", 400)
            reply = await self._in_turn(partial(action, asked))
            return Response(json.encode(reply), media_type="application/json")

        return endpoint


def _worded(message: str) -> str:
    """It may quote an error of the user's own code."""
    return "\n".join(map(inert, Secrets().conceal(message).splitlines()))


def _page() -> tuple[str, str]:
    """The one page, which holds no user's text, and the policy that lets it load nothing else."""
    assets = files(__package__) / "assets"
    html, own_style, *scripts = (
        (assets / name).read_text("utf-8") for name in ("lab.html", "lab.css", *_SCRIPTS)
    )
    style, script = components.style() + own_style, "\n".join([components.script(), *scripts])
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    html = html.replace("<style></style>", f"<style>{style}</style>")
    return html.replace("<script></script>", f"<script>{script}</script>"), policy


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
