"""A small shop over real HTTP on loopback, which a test can make misbehave."""

import http.client
import json
import threading
import uuid
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import pytest

from mayday import World, protect
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.version import Version, read_standalone, version_text
from mayday.production.http import HttpProxy, left_in_doubt, tools_at
from mayday.tools.http.service import Service


def of_json(schema):
    return {"description": "", "content": {"application/json": {"schema": schema}}}


REFUND = {
    "type": "object",
    "required": ["id", "order_id", "cents"],
    "properties": {
        "id": {"type": "string", "readOnly": True},
        "order_id": {"type": "string"},
        "cents": {"type": "number"},
    },
}
ROW = {"$ref": "#/components/schemas/Refund"}
DOCUMENT = {
    "openapi": "3.0.3",
    "servers": [{"url": "https://{region}.shop.example/api"}],
    "components": {"schemas": {"Refund": REFUND}},
    "paths": {
        "/refunds": {
            "get": {
                "operationId": "listRefunds",
                "parameters": [{"name": "order_id", "in": "query", "schema": {"type": "string"}}],
                "responses": {"200": of_json({"type": "array", "items": ROW})},
            },
            "post": {
                "operationId": "refund",
                "parameters": [{"name": "Idempotency-Key", "in": "header"}],
                "requestBody": of_json(ROW),
                "responses": {"201": of_json(ROW)},
            },
        },
        "/refunds/{id}": {"get": {"responses": {"200": of_json(ROW)}}},
    },
}


class Got(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Shop(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api"
        self.token = ""
        self.instead = []
        """Functions of the handler and the usual reply, which take the next requests' place."""
        self.reset()

    def reset(self):
        self.refunds, self.got = [], []

    def state(self):
        return {"orders": [{"id": "o1"}, {"id": "o2"}], "refunds": list(self.refunds)}

    def world(self, **settings):
        given = {"http": self.url, "openapi": DOCUMENT, "subjects": "orders", **settings}
        return World("shop", reset=self.reset, snapshot=self.state, sandbox=True, **given)

    def answer(self, got):
        url = urlsplit(got.path)
        path, query = url.path.removeprefix("/api").strip("/"), dict(parse_qsl(url.query))
        if self.token and got.headers.get("authorization") != self.token:
            return 401, {"error": "who are you"}, {}
        if (got.method, path) == ("POST", "refunds"):
            text = got.body.decode()
            body = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
            if body["order_id"] not in ("o1", "o2"):
                return 422, {"error": {"code": "no_such_order"}}, {}
            self.refunds.append(made := {"id": str(uuid.uuid4()), **body})
            return 201, made, {"Location": f"{self.url}/refunds/{made['id']}"}
        if path == "refunds":
            rows = [r for r in self.refunds if query.get("order_id") in (None, r["order_id"])]
            return 200, rows, {}
        if path == "orders":
            more = {} if "after" in query else {"Link": f'<{self.url}/orders?after=x>; rel="next"'}
            return 200, [self.state()["orders"]["after" in query]], more
        found = [row for row in self.refunds if path == f"refunds/{row['id']}"]
        return (200, found[0], {}) if found else (404, {"error": "not found"}, {})


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        got = Got(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.got.append(got)
        with suppress(OSError):
            act = self.server.instead.pop(0) if self.server.instead else Handler.usual
            (act or Handler.usual)(self, lambda: self.server.answer(got))

    do_GET = do_POST = do_DELETE = handle_any

    def usual(self, answer):
        status, value, headers = answer()
        self.raw(
            status, json.dumps(value).encode(), {"Content-Type": "application/json", **headers}
        )

    def raw(self, status, body, headers):
        self.send_response(status)
        for pair in {"Content-Length": len(body), **headers}.items():
            if pair[1] is not None:
                self.send_header(*pair)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *said):
        pass


@pytest.fixture
def shop():
    with Shop() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


class Told(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def value(self):
        return json.loads(self.body)


class Guarded:
    """The proxy in front of the shop, and a client of it."""

    def __init__(self, url, proxy, log):
        self.url, self.proxy, self.log = url, proxy, log

    def send(self, method, target, body=None, **headers):
        """None if the connection closes with no response."""
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content_Type": "application/json", **headers}
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=10)) as link:
            link.request(method, target, body, named)
            try:
                reply = link.getresponse()
            except http.client.RemoteDisconnected:
                return None
            return Told(reply.status, dict(reply.getheaders()), reply.read())


@pytest.fixture
def guarded(shop, tmp_path):
    with ExitStack() as held:

        def start(*guards, url=None, timeout=5, ledger=None, world=None, **version):
            path, log = tmp_path / "version.yaml", []
            manifest = ToolManifest((world or shop.world()).build().tool)
            path.write_text(version_text(Version(**version).adding(guards), "A version", manifest))
            shop.got.clear()
            service = held.enter_context(closing(Service(url or shop.url, timeout)))
            doubted = left_in_doubt(ledger)
            tools = tools_at(service, read_standalone(path)[1])
            protected = protect(tools, path, log=log.append, ledger=ledger, late_write=0)
            if ledger:
                held.callback(protected._deployment.given.ledger.close)
            proxy = HttpProxy(protected, service, None, 900, doubted)
            return Guarded(held.enter_context(proxy.front()).url, proxy, log)

        yield start
