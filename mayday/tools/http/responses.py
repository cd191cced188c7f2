"""Turns a reply into what an HTTP client gets: a response, or a connection that closes."""

import math
import re
from collections.abc import Iterator

from msgspec import json

from mayday.core import paths
from mayday.core.calls import OUTCOME_UNKNOWN, Failure, Json, Reply
from mayday.core.endpoints import Endpoint
from mayday.tools.failures import MAX_MESSAGE
from mayday.tools.http.messages import JSON, Response, error_response
from mayday.tools.http.tool import ITEMS, NEXT, HttpExchange

_STATUSES = {
    "invalid": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "refused": 403,
    "not_found": 404,
    "conflict": 409,
    "rate_limited": 429,
}
_OF_THE_BYTES = ("content-type", "content-encoding", "content-md5", "content-digest", "digest")
_ADDRESSES = ("location", "content-location", "link")


def response_of(reply: Reply, exchange: HttpExchange, endpoint: Endpoint) -> Response | None:
    """The service's own, as far as no fault or guard has changed it. None closes the connection."""
    for real, response in reversed(exchange.answers):
        if real == reply:
            return response
    if reply.error:
        return _failed(reply.error, exchange)
    value = reply.value
    successes = (pair for pair in reversed(exchange.answers) if pair[0].error is None)
    real, response = next(successes, (Reply(), Response(endpoint.status)))
    headers = list(_renamed(response, real.value, value))
    if endpoint.linked and isinstance(value, dict) and ITEMS in value:
        headers = [pair for pair in headers if pair[0].lower() != "link"]
        if following := value.get(NEXT):
            path = exchange.request.target.partition("?")[0]
            headers.append(("Link", f'<{path}{following}>; rel="next"'))
        value = value[ITEMS]
    if value is None or response.status == 204:
        return Response(response.status, tuple(headers))
    if isinstance(value, str) and not response.body.startswith(b'"'):  # text, or JSON that is cut
        kind = ("Content-Type", response.header("content-type") or JSON)
        return Response(response.status, (*headers, kind), value.encode())
    return Response(response.status, (*headers, ("Content-Type", JSON)), json.encode(value))


def _failed(failure: Failure, exchange: HttpExchange) -> Response | None:
    if failure.code == "timeout":
        return None
    for real, response in exchange.answers[-1:] if failure.code not in OUTCOME_UNKNOWN else ():
        if real.error and real.code == failure.code:
            # The lab has given the ids in it aliases.
            is_whole = real.error.message.encode() == response.body[: 4 * MAX_MESSAGE]
            body = failure.message.encode() if is_whole else response.body
            return Response(response.status, response.headers, body)
    wait = None if failure.retry_after is None else math.ceil(failure.retry_after)
    return error_response(_STATUSES.get(failure.code, 500), failure.code, failure.message, wait)


def _renamed(response: Response, real: Json, told: Json) -> Iterator[tuple[str, str]]:
    """Its headers, where an address names a record as the reply does that the client is told."""
    was, now = dict(paths.leaves(real)), dict(paths.leaves(told))
    names = {old: now[at] for at, old in was.items() if type(old) is str is type(now.get(at))}
    for name, value in response.headers:
        if name.lower() in _ADDRESSES:
            yield name, re.sub(r"(?<=[/=])[\w-]{12,}", lambda w: _safe(names, w[0]), value)
        elif name.lower() not in _OF_THE_BYTES:
            yield name, value


def _safe(names: dict[str, str], word: str) -> str:
    return other if re.fullmatch(r"[\w-]+", other := names.get(word, word), re.ASCII) else word
