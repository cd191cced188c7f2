"""The server on loopback that a program takes for its service, in the lab and in production."""

import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

from mayday.core.calls import Reply
from mayday.core.errors import InputError
from mayday.tools.http.messages import (
    MAX_REQUEST_BYTES,
    Refused,
    Request,
    Response,
    error_response,
    passed_on,
)
from mayday.tools.http.responses import response_of
from mayday.tools.http.routes import Routes
from mayday.tools.http.service import Service
from mayday.tools.http.tool import HttpExchange

MAX_CONNECTIONS = 512
IDLE_SECONDS = 120
"""A client that sends nothing for so long is hung up on."""
_MOST_DRAINED = 64 * MAX_REQUEST_BYTES
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost)(?::\d+)?", re.IGNORECASE)
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_TOO_LARGE = f"the body is over the limit of {MAX_REQUEST_BYTES >> 20} MiB"


class Front:
    """Use it in `with`. Each connection has a thread, on which `answer` is called."""

    def __init__(
        self,
        routes: Routes,
        service: Service,
        answer: Callable[[HttpExchange], Reply],
        port: int = 0,
    ) -> None:
        self._routes, self._answer, self._service = routes, answer, service
        try:
            self._listener = socket.create_server(("127.0.0.1", port), backlog=MAX_CONNECTIONS)
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._own = re.compile(
            rf"(^|<)(?:{re.escape(service.url)}|{re.escape(service.base)}(?=/(?!/)))(?=[/?>]|$)"
        )
        self._open: dict[socket.socket, threading.Thread] = {}
        self._closing = False
        self._accepting = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self) -> Self:
        self._accepting.start()
        return self

    def __exit__(self, *error: object) -> None:
        """The requests in hand are still answered."""
        self._closing = True
        with self._listener, socket.create_connection(self._listener.getsockname()):
            self._accepting.join()
        for link, thread in list(self._open.items()):
            with suppress(OSError):
                link.shutdown(socket.SHUT_RD)
            thread.join()

    def respond(self, request: Request, is_abandoned: Callable[[], bool]) -> Response | None:
        exchange = HttpExchange(request, self._routes.call_of(request), is_abandoned)
        endpoint = self._routes.tools[exchange.call.tool].http
        assert endpoint, "routes lead only to such tools"
        response = response_of(self._answer(exchange), exchange, endpoint)
        if response is None:
            return None
        # A client that follows an address must come back here, and not go round the guards.
        headers = (
            (n, self._own.sub(rf"\g<1>{self.url}", v) if n.lower() in ("location", "link") else v)
            for n, v in response.headers
        )
        return Response(response.status, tuple(headers), response.body)

    def _accept(self) -> None:
        while not self._closing:
            with suppress(OSError):
                link, address = self._listener.accept()
                if self._closing or len(self._open) >= MAX_CONNECTIONS:
                    link.close()
                    continue
                thread = threading.Thread(target=self._serve, args=(link, address), daemon=True)
                self._open[link] = thread
                thread.start()

    def _serve(self, link: socket.socket, address: Any) -> None:
        server: Any = self
        try:
            with link, suppress(OSError):
                _Handler(link, address, server)
        finally:
            del self._open[link]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS
    disable_nagle_algorithm = True
    server: Any

    def _handle(self) -> None:
        try:
            response = self.server.respond(self._request(), self._is_abandoned)
        except Refused as refusal:
            response, self.close_connection = refusal.response, True
        if response is None:
            self.close_connection = True
        else:
            self._send(response)

    do_GET = do_HEAD = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = _handle

    def _request(self) -> Request:
        given, body = self.headers, self._body()
        # A page in a browser can reach loopback too, and could then use the proxy's credentials.
        if not _LOOPBACK.fullmatch(given.get("host", "localhost")) or "origin" in given:
            raise Refused("only programs on this machine are served, at 127.0.0.1", 403)
        if any(name in given for name in _OVERRIDES):
            raise Refused("a header that overrides the method is not passed on; use the method")
        if "upgrade" in given and "websocket" in given["upgrade"].lower():
            raise Refused("a WebSocket is not carried", 501)
        if given.get("content-encoding", "identity") != "identity":
            raise Refused("the body is compressed, so it cannot be read", 415)
        headers: dict[str, str] = {}
        for name, value in ((name.lower(), value) for name, value in passed_on(given.items())):
            joint = "; " if name == "cookie" else ", "
            headers[name] = f"{headers[name]}{joint}{value}" if name in headers else value
        return Request(self.command, self.path, headers, body)

    def _body(self) -> bytes:
        """One that is too large is read to its end, or the client would never see the answer."""
        coding, lengths = (
            self.headers.get_all(name, []) for name in ("transfer-encoding", "content-length")
        )
        if len(coding) + len(lengths) > 1 or (coding and coding[0].lower() != "chunked"):
            raise Refused("give one Content-Length, or send the body in chunks")
        body, size = bytearray(), 0
        while left := self._chunk_size() if coding else _size(lengths.pop(), 10) if lengths else 0:
            if (size := size + left) > _MOST_DRAINED:
                raise Refused(_TOO_LARGE, 413)
            while left:
                if not (part := self.rfile.read(min(left, MAX_REQUEST_BYTES))):
                    raise Refused("the body breaks off")
                left -= len(part)
                body += part if size <= MAX_REQUEST_BYTES else b""
            if coding:
                self.rfile.readline(2)
        if size > MAX_REQUEST_BYTES:
            raise Refused(_TOO_LARGE, 413)
        return bytes(body)

    def _chunk_size(self) -> int:
        size = _size(self.rfile.readline(1024).decode("latin-1").partition(";")[0], 16)
        while not size and self.rfile.readline(1024).strip():  # trailers are dropped
            pass
        return size

    def _is_abandoned(self) -> bool:
        self.connection.settimeout(0)
        try:
            return not self.connection.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        finally:
            self.connection.settimeout(self.timeout)

    def _send(self, response: Response) -> None:
        phrase = self.responses.get(response.status, ("",))[0]
        lines = [f"HTTP/1.1 {response.status} {phrase}", *map(": ".join, response.headers)]
        has_body = response.status not in (204, 304) and self.command != "HEAD"
        lines += [f"Content-Length: {len(response.body)}"] * has_body
        lines += ["Connection: close"] * self.close_connection
        head = "\r\n".join([*lines, "", ""]).encode("latin-1", "replace")
        self.wfile.write(head + response.body * has_body)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        self.close_connection = True
        self._send(error_response(code, "invalid", HTTPStatus(code).phrase))

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line may hold a credential."""


def _size(text: str, base: int) -> int:
    if not re.fullmatch("[0-9]{1,18}" if base == 10 else "[0-9a-fA-F]{1,15}", text.strip()):
        raise Refused("the length of the body is no number")
    return int(text, base)
