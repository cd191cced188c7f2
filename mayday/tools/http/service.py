"""The one HTTP service that requests go to. None is sent twice, and no redirect is followed."""

import selectors
import ssl
import time
from collections import deque
from contextlib import suppress
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from urllib.parse import urlsplit

from mayday.core.errors import InputError, ToolError
from mayday.tools.commands import COMMAND_SECONDS
from mayday.tools.http.messages import (
    MAX_REPLY_BYTES,
    Refused,
    Request,
    Response,
    error_response,
    media_type,
    passed_on,
)
from mayday.tools.servers import Unreachable

_REUSE_SECONDS = 1.0
"""Less than servers keep an idle connection. One that closed under a write would leave a doubt."""
_MOST_IDLE = 16
_CHUNK_BYTES = 64 * 1024


class Undelivered(ToolError):
    """The service answered, and its reply cannot be handed on."""

    def __init__(self, why: str) -> None:
        super().__init__("server_error", why)
        self.response = error_response(502, self.code, why)


class Service:
    def __init__(self, url: str, timeout: float = COMMAND_SECONDS) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
            is_plain = url.isascii() and url.isprintable() and " " not in url
            is_sound = is_plain and parts.scheme in ("http", "https") and self._host
        except ValueError:
            is_sound = False
        if not is_sound or parts.query or parts.fragment:
            raise InputError("give the service's address, such as http://127.0.0.1:8420")
        if "@" in parts.netloc:
            raise InputError("the address holds a credential; send that as a header instead")
        self.base = parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc}{self.base}"
        self._timeout = timeout
        self._idle: deque[tuple[float, HTTPConnection]] = deque()

    def send(self, request: Request) -> Response:
        """Raises `Unreachable` or `Refused` if nothing was sent, and else `ToolError`."""
        connection, deadline = self._connection(), time.monotonic() + self._timeout
        try:
            link = connection.sock
            link.settimeout(self._timeout)
            try:
                target, body = self.base + request.target, request.body or None
                connection.request(request.method, target, body, request.headers)
            except ValueError:  # its message would repeat the header, which may be a credential
                raise Refused("a header or the path holds a character that HTTP forbids") from None
            with connection.getresponse() as reply:
                whole = bytearray()
                while not reply.isclosed() and (part := _part(reply, len(whole))):
                    whole += part
                    if (left := deadline - time.monotonic()) <= 0:
                        raise TimeoutError
                    if not reply.isclosed():
                        link.settimeout(left)
                if reply.length:
                    raise IncompleteRead(b"", reply.length)
        except BaseException as error:
            connection.close()
            if isinstance(error, TimeoutError):
                raise ToolError("timeout", f"no reply within {self._timeout:g} seconds") from None
            if isinstance(error, OSError | HTTPException):
                why = f"the connection was lost before the reply was whole ({type(error).__name__})"
                raise ToolError("timeout", why) from None
            raise
        if reply.will_close or len(self._idle) >= _MOST_IDLE:
            connection.close()
        else:
            self._idle.append((time.monotonic(), connection))
        return Response(reply.status, tuple(passed_on(reply.getheaders())), bytes(whole))

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[1].close()

    def _connection(self) -> HTTPConnection:
        with suppress(IndexError):
            while True:
                since, connection = self._idle.pop()
                if time.monotonic() - since < _REUSE_SECONDS and _is_quiet(connection):
                    return connection
                connection.close()
        if self.url.startswith("https"):
            connection = HTTPSConnection(
                self._host, self._port, timeout=self._timeout, context=self._tls
            )
        else:
            connection = HTTPConnection(self._host, self._port, timeout=self._timeout)
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            why = f"cannot reach the service at {self.url}, so nothing was sent"
            raise Unreachable("rate_limited", f"{why}: {error.strerror or error}", 1) from None
        return connection

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()


def _part(reply: HTTPResponse, so_far: int) -> bytes:
    if media_type(reply.headers.get("content-type", "")) == "text/event-stream":
        raise Undelivered("the reply is a stream of events, which MAYDAY does not carry")
    part = reply.read1(_CHUNK_BYTES)
    if so_far + len(part) + (reply.length or 0) > MAX_REPLY_BYTES:
        raise Undelivered(f"the reply is over the limit of {MAX_REPLY_BYTES >> 20} MiB")
    return part


def _is_quiet(connection: HTTPConnection) -> bool:
    """An idle connection has something to read only once the server has closed it."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return not selector.select(0)
