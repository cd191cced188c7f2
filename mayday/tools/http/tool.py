"""An endpoint as a real tool. What a call leaves out of a request comes from the one in hand."""

import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec import DecodeError, json

from mayday.core.calls import Call, Failure, Json, Reply, Row
from mayday.core.endpoints import KEY, Endpoint
from mayday.core.secrets import names_a_secret
from mayday.core.tools import BARE, Tool
from mayday.tools import failures
from mayday.tools.callers import DivertedCall
from mayday.tools.http.messages import (
    JSON,
    READING,
    Headers,
    Refused,
    Request,
    Response,
    error_response,
    is_json,
    media_type,
    of_the_caller,
)
from mayday.tools.http.routes import request_of, secrets_in
from mayday.tools.http.service import Service, Undelivered
from mayday.tools.real import Calling, RealTool, Rejected
from mayday.tools.replies import CallOutcome
from mayday.tools.servers import Unreachable

ITEMS, NEXT = "items", "next"
"""The fields under which a bare list and its `Link` header make one page."""
_NEXT_LINK = re.compile(r'<[^<>?]*(\?[^<>]*)>[^<]*?\brel="?(?:[\w ]* )?next\b')
_LOGIN = re.compile(
    r"/(?:log[_-]?in|sign[_-]?in|auth|authenticate|sessions?|token)/?$", re.IGNORECASE
)


class Described(NamedTuple):
    endpoint: Endpoint
    takes: Row
    gives: Row
    description: str = ""


@dataclass(eq=False)
class HttpExchange:
    """One request of a client, while it is being answered. It is never stored."""

    request: Request
    call: Call
    is_abandoned: Callable[[], bool] = bool
    """Whether the client has hung up."""
    answers: list[tuple[Reply, Response]] = field(default_factory=list)
    """What the service said to each try of the call."""


@dataclass(frozen=True)
class Client:
    """On whose behalf the service is called."""

    service: Service
    headers: Headers
    """Sent wherever the client has none of that name."""
    exchange: Callable[[Call], HttpExchange | None]
    """The request that a call is made for, be it that very call or a guard's."""


class HttpTool(RealTool):
    def __init__(
        self, name: str, described: Described, client: Client, calling: Calling | None = None
    ) -> None:
        super().__init__(name, lambda: None, calling)
        self.endpoint, self._described, self._client = described.endpoint, described, client
        self.logs_in = _logs_in(described)
        """A login is no write, though it is a POST. A guard that held it would lock clients out."""
        self.reads = self.endpoint.method in READING or self.logs_in
        self._gives_records = False

    @cached_property
    def description(self) -> str:
        return self._described.description

    @cached_property
    def takes(self) -> Row:
        return self._described.takes

    @cached_property
    def gives(self) -> Row:
        return super().gives if self.calling.returns else self._described.gives

    def expect(self, described: Tool) -> None:
        self.reads = described.effect == "read"
        self._gives_records = bool(described.lists or described.reply.keys() - {BARE})

    def _start(self, args: Row, asked: DivertedCall | None, held: ExitStack | None) -> Any:
        """The service judges its own arguments, and a null is sent as one."""
        call = Call(self.name, args)
        exchange = self._client.exchange(call)
        answers = exchange.answers if exchange and exchange.call.tool == self.name else []
        try:
            response = self._client.service.send(self._request(call, exchange))
            reply = self._reply(response, args)
        except Refused as refusal:
            raise Rejected(str(refusal)) from None
        except Undelivered as error:
            reply, response = Reply.failed(error.code, error.message), error.response
        except Unreachable as error:
            down = error_response(503, "unreachable", error.message, error.retry_after)
            answers.append((Reply.failed(error.code, error.message, error.retry_after), down))
            raise
        answers.append((reply, response))
        return CallOutcome(reply, response)

    def read(self, result: Any, args: Row) -> CallOutcome:
        assert isinstance(result, CallOutcome), "`_start` has read it"
        return result

    def _request(self, call: Call, exchange: HttpExchange | None) -> Request:
        made, usual = request_of(self.endpoint, call.args), self._client.headers
        if exchange is None:
            return replace(made, headers={"accept": f"{JSON}, */*"} | usual | made.headers)
        sent, key = exchange.request, KEY if self.endpoint.key_header else None
        if exchange.call.without(key) == call.without(key):
            # Byte for byte, so that no digit of an amount is rounded and a signature still holds.
            own = {n: v for n, v in sent.headers.items() if n != self.endpoint.key_header}
            keyed = {n: v for n, v in made.headers.items() if n == self.endpoint.key_header}
            return replace(sent, headers=usual | own | keyed)
        headers = of_the_caller(sent.headers) | {"accept": f"{JSON}, */*"}
        if exchange.call.tool == self.name:
            headers = {n: v for n, v in sent.headers.items() if n != self.endpoint.key_header}
        secrets = secrets_in(sent.target)
        target = made.target + ("&" if "?" in made.target else "?") * bool(secrets) + secrets
        return replace(made, target=target, headers=usual | headers | made.headers)

    def _reply(self, response: Response, args: Row) -> Reply:
        status = response.status
        if status >= 400:
            text = response.body.decode(errors="replace")
            return Reply(error=failures.of_status(status, dict(response.headers), text))
        if status >= 300 and not (status == 303 and not self.reads):
            # Some services answer a write that they have made with 302, and some a lapsed login.
            code = "server_error" if status == 302 and not self.reads else "invalid"
            return Reply.failed(code, f"it answered {status}, and no redirect is followed")
        value, is_data = _value(response)
        if self.reads and not is_data and value is not None and self._gives_records:
            return Reply(error=Failure("server_error", "its reply is not JSON"))
        if failure := is_data and failures.of_reply(value, args):
            return Reply(error=failure)
        if self.endpoint.linked and isinstance(value, list):
            following = _NEXT_LINK.search(response.header("link"))
            value = {ITEMS: value, NEXT: following[1] if following else None}
        return Reply(value)


def _logs_in(described: Described) -> bool:
    fields = described.takes.get("properties", ())
    is_named = _LOGIN.search(described.endpoint.path) and any(map(names_a_secret, fields))
    return described.endpoint.method == "POST" and bool(is_named or "grant_type" in fields)


def _value(response: Response) -> tuple[Json, bool]:
    """With whether it was JSON. Text stays text, and other bytes are only measured."""
    body, media = response.body, media_type(response.header("content-type"))
    if not body:
        return None, False
    with suppress(DecodeError, RecursionError, UnicodeError):
        if is_json(media) or body.lstrip().startswith((b"{", b"[")):
            return json.decode(body), True
    with suppress(UnicodeDecodeError):
        return body.decode(), False
    return {"bytes": len(body), "sha256": sha256(body).hexdigest()}, False
