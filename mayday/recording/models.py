"""Sends an agent's model calls through the session: marked functions, and the SDKs' requests."""

import inspect
import json
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial, wraps
from importlib import import_module
from typing import Any, TypeVar, cast

from mayday.core.calls import Call, Failure, Json, Reply
from mayday.core.errors import InputError, ToolError
from mayday.recording.ambient import swap
from mayday.recording.edge import plain_call, value_of
from mayday.recording.session import ROLE, Session, StepRequest
from mayday.tools.signatures import Function

F = TypeVar("F", bound=Callable[..., Any])

_MODEL_PATH = re.compile(
    r"/(?:v1/messages(?:/count_tokens)?|completions|v1/responses|embeddings|api/chat|api/generate"
    r"|model/.+/(?:invoke|converse))$|:(?:generateContent|streamGenerateContent|rawPredict)$"
)
_KEPT_HEADERS = ("content-type", "retry-after", "x-should-retry")
_STATUSES = {"rate_limited": 429, "unauthorized": 401, "forbidden": 403, "server_error": 500}
_UNREACHABLE = "unreachable"
_active: list[Session] = []


def model(function: F) -> F:
    """Marks a function that asks a model. Outside a recording or replay it runs as it is."""
    signature = inspect.signature(function)

    def request(args: Any, named: Any) -> StepRequest:
        given = signature.bind(*args, **named).arguments
        call = plain_call(function.__name__, {k: v for k, v in given.items() if k != "self"})
        return StepRequest("model", call, partial(function, *args, **named))

    @wraps(function)
    def plain(*args: Any, **named: Any) -> Any:
        if session := _session():
            return value_of(session.ask(request(args, named)))
        return function(*args, **named)

    @wraps(function)
    async def awaited(*args: Any, **named: Any) -> Any:
        if session := _session():
            return value_of(await session.ask_async(request(args, named)))
        return await function(*args, **named)

    return cast(F, awaited if inspect.iscoroutinefunction(function) else plain)


def capture(stack: ExitStack, session: Session) -> None:
    if _active:
        raise InputError("a recording or replay is under way in this process; make one at a time")
    _active.append(session)
    stack.callback(_active.clear)
    for name in ("httpx", "httpx2"):
        with suppress(ImportError):
            _intercept(stack, import_module(name))


def _session() -> Session | None:
    return _active[0] if _active and ROLE.get() != "real" else None


def _intercept(stack: ExitStack, http: Any) -> None:
    send = http.HTTPTransport.handle_request
    send_async = http.AsyncHTTPTransport.handle_async_request

    def plain(transport: Any, sent: Any) -> Any:
        def real() -> Json:
            try:
                response = send(transport, sent)
                response.read()
            except http.TransportError as error:
                raise _lost(http, error) from None
            return _stored(response)

        if not (session := _session()) or not _asks_a_model(sent):
            return send(transport, sent)
        return _response(http, sent, session.ask(_request(session, sent, real)))

    async def awaited(transport: Any, sent: Any) -> Any:
        async def real() -> Json:
            try:
                response = await send_async(transport, sent)
                await response.aread()
            except http.TransportError as error:
                raise _lost(http, error) from None
            return _stored(response)

        if not (session := _session()) or not _asks_a_model(sent):
            return await send_async(transport, sent)
        return _response(http, sent, await session.ask_async(_request(session, sent, real)))

    swap(stack, http.HTTPTransport, "handle_request", plain)
    swap(stack, http.AsyncHTTPTransport, "handle_async_request", awaited)


def _asks_a_model(sent: Any) -> bool:
    """A chat service's `/v1/messages` is not one, and a contract check must never send to it."""
    if sent.method != "POST" or not _MODEL_PATH.search(sent.url.path):
        return False
    try:
        body = _body(sent.content)
    except RuntimeError:  # a stream that is still to be read, such as an upload
        return False
    return isinstance(body, dict) and ("model" in body or "/model" in sent.url.path)


def _request(session: Session, sent: Any, real: Function) -> StepRequest:
    """Headers and the host are never stored. Their secrets may be echoed, so they are learned."""
    session.secrets.learn([dict(sent.headers), str(sent.url)])
    return StepRequest("model", Call(f"POST {sent.url.path}", _body(sent.content)), real)


def _body(content: bytes) -> Json:
    try:
        return json.loads(content)
    except ValueError:
        return None


def _stored(response: Any) -> Json:
    headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
    body = _body(response.content)
    content = {"text": response.text} if body is None else {"json": body}
    return {"status_code": response.status_code, "headers": headers, **content}


def _lost(http: Any, error: Exception) -> ToolError:
    code = "timeout" if isinstance(error, http.TimeoutException) else _UNREACHABLE
    return ToolError(code, f"{type(error).__name__}: {error}")


def _response(http: Any, sent: Any, reply: Reply) -> Any:
    failure: Failure | None = reply.error
    if failure is None:
        return http.Response(**reply.value)
    if failure.code not in _STATUSES:
        kind = http.ReadTimeout if failure.code == "timeout" else http.ConnectError
        raise kind(failure.message, request=sent)
    # The wait is virtual, so the SDK is asked for next to none.
    body = {"error": {"type": failure.code, "message": failure.message}}
    return http.Response(_STATUSES[failure.code], headers={"retry-after-ms": "1"}, json=body)


def failed(reply: Reply | None) -> bool:
    """Whether a model's reply is an error, of either form."""
    if reply is None or reply.error:
        return True
    status = reply.value.get("status_code") if isinstance(reply.value, dict) else None
    return isinstance(status, int) and status >= 400
