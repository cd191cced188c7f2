"""A loopback base URL for a user's own agent, so that its model calls pass the run's line."""

import os
import secrets
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from msgspec import DecodeError, json

from mayday.agents.edge import Stopped
from mayday.agents.line import Line, Question
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.llm.client import MODEL_VARIABLE, URL_VARIABLE
from mayday.llm.names import Api, model_name
from mayday.llm.streams import events

MAX_REQUEST_BYTES = 32 * 2**20
_ROUTES = {"anthropic": "/v1/messages", "openai": "/v1/chat/completions"}


def start_relay(model: str) -> None:
    """Point this process's SDK for the model's API at the relay, for as long as it lives."""
    name, token = model_name(model), secrets.token_hex(16)
    server = _Server(("127.0.0.1", 0), _Handler)
    # Whoever knows the address can spend, so it cannot be guessed.
    server.root, server.api = f"/{token}", name.api
    threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{token}{'/v1' * (name.api == 'openai')}"
    prefix = name.api.upper()
    os.environ.pop(f"{prefix}_AUTH_TOKEN", None)
    os.environ.update({MODEL_VARIABLE: model, URL_VARIABLE: url})
    os.environ.update({f"{prefix}_BASE_URL": url, f"{prefix}_API_KEY": "the-key-is-with-mayday"})
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    for variable in ("no_proxy", "NO_PROXY"):
        os.environ[variable] = f"{direct},127.0.0.1" if direct else "127.0.0.1"


class _Server(HTTPServer):
    request_queue_size = 128
    root: str
    api: Api


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_POST(self) -> None:
        api, route = self.server.api, _ROUTES[self.server.api]
        try:
            body = self._body()
            if self.path.partition("?")[0] != self.server.root + route:
                return self._refuse(404, f"MAYDAY relays only {route}, the API of its --model")
            if not isinstance(body.get("messages"), list):
                raise InputError("messages: give a list")
            streamed = body.pop("stream", False)
            body.pop("stream_options", None)
            if betas := self.headers.get("anthropic-beta"):
                body["betas"] = betas
            reply = Line.current().exchange(Question(body))
        except InputError as error:
            return self._refuse(400, str(error))
        except Stopped:
            return self._refuse(400, "the run is over")
        if reply.error:
            return self._refuse(400, reply.error.message)
        if streamed:
            return self._send(200, "text/event-stream", events(api, reply.value))
        return self._send(200, "application/json", json.encode(reply.value))

    def _body(self) -> Row:
        size = self.headers.get("content-length", "")
        if not size.isdecimal() or int(size) > MAX_REQUEST_BYTES:
            raise InputError(f"give a Content-Length of at most {MAX_REQUEST_BYTES // 2**20} MiB")
        try:
            body = json.decode(self.rfile.read(int(size)), type=dict[str, Any])
        except (DecodeError, RecursionError, UnicodeDecodeError):
            raise InputError("the request must be one JSON object") from None
        return body

    def _refuse(self, status: int, message: str) -> None:
        error = {"type": "invalid_request_error", "message": message}
        self._send(status, "application/json", json.encode({"type": "error", "error": error}))

    def _send(self, status: int, kind: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
