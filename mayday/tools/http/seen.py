"""Writes the requests that a program was seen to make as an OpenAPI document, with no values."""

import re
from collections.abc import Collection
from itertools import count
from urllib.parse import unquote

from mayday.core.calls import Row
from mayday.core.secrets import names_a_secret
from mayday.tools.http import forms
from mayday.tools.http.messages import FORM, JSON, KEY_HEADERS, is_json
from mayday.tools.http.routes import body_of
from mayday.tools.http.tool import HttpExchange

# A number, or a long word that has a digit in it or a prefix such as `ch_` before mixed case.
_AN_ID = re.compile(r"\d+|(?=.*\d)[\w-]{12,}|[a-z]{1,8}_(?=\w*[A-Z])\w{10,}")
_ENDING = re.compile(r"[.:][a-zA-Z]+$")
"""As in `/orders/7.json` and `/payments/7:refund`."""


def blank(title: str) -> Row:
    about = "The routes that MAYDAY has seen a program use. You may edit this file, and commit it."
    info = {"title": title, "version": "1", "description": about}
    return {"openapi": "3.1.0", "info": info, "paths": {}}


def template_of(path: str, ids: Collection[str]) -> str:
    """`ids` are the keys of the rows in the state."""
    names = (f"{{id{number if number > 1 else ''}}}" for number in count(1))

    def general(part: str) -> str:
        for end in ("", *_ENDING.findall(part)):
            if (value := unquote(part.removesuffix(end))) in ids or _AN_ID.fullmatch(value):
                return next(names) + end
        return part

    return "/".join(map(general, path.split("/")))


def note(document: Row, template: str, exchange: HttpExchange) -> None:
    """Add what the document lacks of this request. What it says already stands."""
    request = exchange.request
    operation = document["paths"].setdefault(template, {}).setdefault(request.method.lower(), {})
    query = request.target.partition("?")[2]
    style = {"style": "deepObject"} if "[" in unquote(query) else {}
    names = (name for name in forms.decoded(query) if not names_a_secret(name))
    given = [{"name": name, "in": "query", **style} for name in names]
    given += [{"name": n, "in": "header"} for n in request.headers if KEY_HEADERS.fullmatch(n)]
    known = {str(one.get("name")).lower() for one in operation.get("parameters", ())}
    for one in (one for one in given if one["name"].lower() not in known):
        operation.setdefault("parameters", []).append(one)
    media, body = body_of(request) if request.body else ("", None)
    if isinstance(body, dict) and (is_json(media) or media == FORM):
        content = operation.setdefault("requestBody", {}).setdefault("content", {})
        fields = content.setdefault(media, {}).setdefault("schema", {}).setdefault("properties", {})
        fields |= {name: {} for name in body if name not in fields}
        for name in body if media == FORM else ():
            if f"{name}[" in unquote(request.body.decode()):
                content[media].setdefault("encoding", {})[name] = {"style": "deepObject"}
    for _, response in exchange.answers[-1:]:
        if 200 <= response.status < 300:
            said = {"description": "A success."}
            reply = operation.setdefault("responses", {}).setdefault(str(response.status), said)
            if response.header("link") and response.body.lstrip().startswith(b"["):
                reply.setdefault("headers", {"Link": {"schema": {"type": "string"}}})
                reply.setdefault("content", {JSON: {"schema": {"type": "array"}}})
