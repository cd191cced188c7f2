"""Requests and responses, and which of their headers may pass a proxy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import json

Headers = dict[str, str]
"""By their names in lower case."""

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
READING = ("GET", "HEAD", "OPTIONS")
METHODS = (*READING, "POST", "PUT", "PATCH", "DELETE")
KEY_HEADERS = re.compile(r"(?:[a-z]+-)?idempoten(?:cy|ce)-(?:key|token)")
MAX_REQUEST_BYTES, MAX_REPLY_BYTES = 1024 * 1024, 16 * 1024 * 1024

# Those of one connection, those that could send a request elsewhere, and those that would have the
# service answer with less than the whole of a reply.
_NOT_PASSED = re.compile(
    r"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|content-length"
    r"|host|forwarded|x-forwarded-.*|x-original-url|x-rewrite-url|accept-encoding|alt-svc"
)
_OF_ONE_REQUEST = re.compile(rf"content-.*|if-.*|range|digest|accept|prefer|{KEY_HEADERS.pattern}")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    """The path and the query, below the service's address."""
    headers: Headers
    body: bytes = b""


@dataclass(frozen=True)
class Response:
    status: int
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""

    def header(self, name: str) -> str:
        return ", ".join(value for given, value in self.headers if given.lower() == name)


class Refused(Exception):
    """A request cannot be taken, and nothing was sent."""

    def __init__(self, why: str, status: int = 400) -> None:
        super().__init__(why)
        self.response = error_response(status, "invalid", why)


def error_response(status: int, code: str, message: str, wait: object = None) -> Response:
    headers = (("Content-Type", JSON), *([] if wait is None else [("Retry-After", str(wait))]))
    return Response(status, headers, json.encode({"error": {"code": code, "message": message}}))


def media_type(header: str) -> str:
    return header.partition(";")[0].strip().lower()


def is_json(media: str) -> bool:
    return media == JSON or media.endswith("+json")


def passed_on(headers: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    given = [(name, " ".join(value.split())) for name, value in headers]
    named = ",".join(value.lower() for name, value in given if name.lower() == "connection")
    local = {name.strip() for name in named.split(",")}
    return [
        (n, v) for n, v in given if not (_NOT_PASSED.fullmatch(n.lower()) or n.lower() in local)
    ]


def of_the_caller(headers: Headers) -> Headers:
    """Those that say who calls, which the calls that guards add need too."""
    return {name: value for name, value in headers.items() if not _OF_ONE_REQUEST.fullmatch(name)}
