"""Turns a request into the call of a tool, and a call into a request."""

import json
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from mayday.core.calls import Call, Json, Row
from mayday.core.endpoints import KEY, OTHER_READ, OTHER_WRITE, REST, Endpoint
from mayday.core.secrets import names_a_secret
from mayday.core.tools import Tool
from mayday.tools.http import forms
from mayday.tools.http.messages import (
    FORM,
    JSON,
    METHODS,
    READING,
    Headers,
    Refused,
    Request,
    is_json,
    media_type,
)

PARAMETER = re.compile(r"\{([^{}/]+)\}")
_IN_A_SEGMENT = ":@,+=!$&'()*;"
_WHOSE = re.compile(
    r"(?:[a-z0-9]+-)*(?:account|tenant|company|org|organi[sz]ation|merchant|workspace|realm"
    r"|customer|on-behalf-of)(?:-?id)?"
)


class Routes:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = {tool.name: tool for tool in tools if tool.http}
        placed = [(one, one.http) for one in self.tools.values() if one.http and one.http.path]
        # A route with a query of its own is for guards. A client's request meets the plain one.
        placed = [(tool, at) for tool, at in placed if "?" not in at.path]
        # `/invoices/upcoming` is tried before `/invoices/{id}`.
        placed.sort(key=lambda pair: (pair[1].path.count("{"), -len(pair[1].path)))
        self._patterns = [(at.method, pattern_of(at.path), tool) for tool, at in placed]

    def find(self, method: str, path: str) -> tuple[Tool, Sequence[str]]:
        """The tool, and the values of its path's parameters."""
        plain = normal(path)
        for own, pattern, tool in self._patterns:
            if own == method and (found := pattern.fullmatch(plain)):
                return tool, [unquote(value) for value in found.groups()]
        if other := self.tools.get(OTHER_READ if method in READING else OTHER_WRITE):
            return other, ()
        raise Refused(f"no tool is at {method} {path[:200]}", 404)

    def call_of(self, request: Request) -> Call:
        """Of the headers it holds the idempotency key and a write's account, and no secret."""
        path, _, query = request.target.partition("?")
        tool, values = self.find(request.method, path)
        assert tool.http, "only such tools are kept"
        endpoint, specs = tool.http, tool.args
        named = zip(PARAMETER.findall(endpoint.path), values, strict=True)
        args = {name: forms.typed(value, specs.get(name)) for name, value in named}
        rest: Row = {} if endpoint.path else {"method": request.method, "path": path}
        for name, value in forms.decoded(query).items():
            if name in endpoint.query:
                args[name] = forms.typed(value, specs.get(name))
            elif not names_a_secret(name):
                rest.setdefault("query", {})[name] = value
        own = specs.keys() - {*args, *endpoint.query, REST, endpoint.key_header and KEY}
        if request.body:
            media, body = body_of(request, needed=bool(own))
            for name in [name for name in body if name in own] if isinstance(body, dict) else ():
                value = body.pop(name)
                args[name] = forms.typed(value, specs[name]) if media == FORM else value
            rest |= {} if body == {} else {"body": body}
            rest |= {} if media == endpoint.body else {"type": media}
        if tool.effect == "write" and (whose := _accounts(request.headers)):
            rest["headers"] = whose
        if key := request.headers.get(endpoint.key_header):
            args[KEY] = key
        return Call(tool.name, args | ({REST: rest} if rest else {}))


def request_of(endpoint: Endpoint, args: Row) -> Request:
    """Raises `Refused`."""
    fields = dict(args)
    rest, key = fields.pop(REST, None) or {}, endpoint.key_header and fields.pop(KEY, None)
    if not isinstance(rest, dict) or not all(
        isinstance(rest.get(n, {}), dict) for n in ("query", "headers")
    ):
        raise Refused(f"{REST}: give a mapping with `query` and `body`")
    method, path = endpoint.method, endpoint.path
    if path:
        path = PARAMETER.sub(lambda found: _segment(found[1], fields.pop(found[1], None)), path)
    else:
        method, path = str(rest.get("method")), str(rest.get("path"))
        if method not in METHODS or (method in READING) != (endpoint.method in READING):
            raise Refused(f"{REST}: {method[:20]} is no method for this tool")
    path, _, fixed = path.partition("?") if endpoint.path else (path, "", "")
    normal(path)
    query = {name: fields.pop(name) for name in endpoint.query if name in fields}
    text = forms.encoded(query | rest.get("query", {}), endpoint.indexed)
    text = "&".join(filter(None, (fixed, text)))
    headers = _accounts(rest.get("headers", {})) | ({endpoint.key_header: str(key)} if key else {})
    body, media = rest.get("body", {}), str(rest.get("type") or endpoint.body or JSON)
    body = fields | body if isinstance(body, dict) else body
    if body == {} and not (endpoint.body or "type" in rest):
        return Request(method, path + f"?{text}" * bool(text), headers)
    if media == FORM and isinstance(body, dict):
        body = forms.encoded(body, endpoint.indexed)
    elif is_json(media) or not isinstance(body, str):
        body = json.dumps(body)
    headers["content-type"] = media
    return Request(method, path + f"?{text}" * bool(text), headers, body.encode())


def body_of(request: Request, needed: bool = False) -> tuple[str, Json]:
    """Its media type and its value. With `needed`, it must be JSON or a form."""
    given = request.headers.get("content-type", "")
    media = media_type(given)
    try:
        text = request.body.decode()
    except UnicodeDecodeError:
        raise Refused("the body is not UTF-8 text, so it cannot be read", 415) from None
    # Some services read JSON whatever it is called, and `curl -d` calls it a form.
    is_lines = not needed and media.endswith(("ndjson", "jsonl", "jsonlines"))
    if is_json(media) or (text.lstrip().startswith("{") and not is_lines):
        try:
            value = json.loads(text, object_pairs_hook=_record, parse_constant=_no_number)
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError) as error:
            raise Refused(f"the body is not JSON: {error}") from None
        if needed and not isinstance(value, dict):
            raise Refused("the body is not a JSON object, which this endpoint takes")
        return media if is_json(media) else JSON, value
    if media == FORM:
        return media, forms.decoded(text)
    if needed:
        raise Refused("the body is not JSON and not a form, so its fields cannot be read", 415)
    return given or "text/plain", text


def secrets_in(target: str) -> str:
    """The part of its query that holds credentials."""
    pairs = target.partition("?")[2].split("&")
    return "&".join(pair for pair in pairs if names_a_secret(unquote(pair.partition("=")[0])))


def normal(path: str) -> str:
    """One spelling for the paths that a service may take for the same, so none passes unguarded."""
    if not re.fullmatch(r"/[!-~]*", path) or "#" in path or "?" in path:
        raise Refused("give a path that begins with /; requests go only to the declared service")
    parts = [unquote(part) for part in path.split("/") if part]
    if any(bit.partition(";")[0] in (".", "..") for p in parts for bit in re.split(r"[/\\]", p)):
        raise Refused("a path may not hold . or .. as a part")
    return "/" + "/".join(quote(part, _IN_A_SEGMENT) for part in parts)


def pattern_of(path: str) -> re.Pattern[str]:
    literals = PARAMETER.split("/" + "/".join(filter(None, path.split("/"))))[::2]
    spelled = (re.escape(quote(unquote(one), _IN_A_SEGMENT + "/")) for one in literals)
    return re.compile("([^/]+)".join(spelled), re.IGNORECASE)


def _accounts(headers: Row) -> Headers:
    """One credential may act for many accounts, and equal writes for two of them are two writes."""
    return {name: str(value) for name, value in headers.items() if _WHOSE.fullmatch(name)}


def _segment(name: str, value: Json) -> str:
    if value in (None, "") or isinstance(value, dict | list):
        raise Refused(f"{name}: give one value, since it is a part of the path")
    return quote(forms.text_of(value), ":@")


def _record(pairs: list[tuple[str, Json]]) -> Row:
    """Parsers differ on which of two counts, so a guard could check the one that is not used."""
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("it gives one field twice")
    return record


def _no_number(word: str) -> None:
    raise ValueError(f"{word} is no number")
