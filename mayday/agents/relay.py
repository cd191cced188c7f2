"""A loopback base URL for a user's own agent, so that its model calls pass the run's line."""

import os
import re
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from msgspec import DecodeError, json

from mayday.agents.edge import Stopped
from mayday.agents.line import ModelLine, Question
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.llm.client import MODEL_VARIABLE, URL_VARIABLE
from mayday.llm.endpoints import ENDPOINTS, ModelEndpoint
from mayday.llm.names import Api, ModelName, model_name

MAX_REQUEST_BYTES = 32 * 2**20
_NO_KEY = "the-key-is-with-mayday"
_BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK"
_BEDROCK_URLS = (
    "ANTHROPIC_BEDROCK_BASE_URL",
    "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
)


def start_relay(model: str) -> None:
    """Point this process's SDKs for the model's API at the relay, for as long as it lives."""
    name, token = model_name(model), secrets.token_hex(16)
    server = _Server(("127.0.0.1", 0), _Handler)
    # Whoever knows the address can spend, so it cannot be guessed.
    server.root, server.api = f"/{token}", name.api
    threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{token}{'/v1' * (name.api == 'openai')}"
    prefix = name.api.upper()
    os.environ.pop(f"{prefix}_AUTH_TOKEN", None)
    os.environ.update({MODEL_VARIABLE: model, URL_VARIABLE: url})
    os.environ.update({f"{prefix}_BASE_URL": url, f"{prefix}_API_KEY": _NO_KEY})
    os.environ.update(_for_other_clients(name, url))
    os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"  # it would send the books to OpenAI
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    for variable in ("no_proxy", "NO_PROXY"):
        os.environ[variable] = f"{direct},127.0.0.1" if direct else "127.0.0.1"


def _for_other_clients(name: ModelName, url: str) -> dict[str, str]:
    if name.api == "openai":  # the Agents SDK picks its default settings by the model
        return {"OPENAI_DEFAULT_MODEL": name.id}
    # AWS's credentials stay, since tools may need them. A client refuses a key beside them.
    signs = os.environ.get("AWS_ACCESS_KEY_ID") or os.environ.get("AWS_PROFILE")
    key = {} if signs and _BEDROCK_KEY not in os.environ else {_BEDROCK_KEY: _NO_KEY}
    return dict.fromkeys(_BEDROCK_URLS, url) | key


class _Server(HTTPServer):
    request_queue_size = 128
    root: str
    api: Api


class _Lacking(Exception):
    """The agent asked for this, which its provider may well serve, and the relay does not."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_POST(self) -> None:
        if not self.path.startswith(f"{self.server.root}/"):
            return self._refuse(404, "not found")
        try:
            try:
                self._relay()
            except _Lacking as lacking:
                served = ", ".join(ENDPOINTS[self.server.api])
                why = f"the agent sent {lacking}, which MAYDAY cannot relay; it relays {served}"
                self._stop_all(why)
                self._refuse(404, why)
        except InputError as error:
            self._refuse(400, str(error))
        except Stopped:
            self._refuse(400, "the run is over")

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def _relay(self) -> None:
        path = self.path.partition("?")[0].removeprefix(self.server.root)
        endpoint = ENDPOINTS[self.server.api].get(re.sub(r"^/model/.+/", "/model/ID/", path))
        if endpoint is None or self.command != "POST":
            self._discard_body()
            raise _Lacking(f"{self.command} {path[:200]}")
        body = self._request(endpoint)
        streamed = body.pop("stream", False)
        body.pop("stream_options", None)
        if betas := self.headers.get("anthropic-beta"):
            body["betas"] = betas
        reply = ModelLine.current().exchange(Question(body))
        if reply.error:
            self._refuse(400, reply.error.message)
        elif streamed and endpoint.stream:
            self._send(200, "text/event-stream", endpoint.stream(reply.value))
        else:
            self._send(200, endpoint.media_type, endpoint.write(reply.value))

    def _request(self, endpoint: ModelEndpoint) -> Row:
        given = self._body()
        try:
            body = endpoint.read(given)
        except InputError as error:
            raise _Lacking(str(error)) from None
        except (LookupError, TypeError, AttributeError, ValueError, DecodeError) as error:
            raise InputError(f"the request is malformed: {error!r}"[:300]) from None
        if not isinstance(body.get(endpoint.talk), list):
            raise InputError(f"{endpoint.talk}: give a list")
        return body

    def _stop_all(self, why: str) -> None:
        """Outside a run, as on import, the agent only hears of it."""
        with suppress(InputError, Stopped):
            ModelLine.current().exchange(Question({}, lacking=why))

    def _discard_body(self) -> None:
        """A socket that is closed with bytes unread is reset, and the client misses the answer."""
        with suppress(InputError):
            self._body()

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
        told = {"type": "error", "error": error, "message": message}  # AWS reads the last
        self._send(status, "application/json", json.encode(told))

    def _send(self, status: int, kind: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
