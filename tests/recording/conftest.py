import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(body)
        status, reply = self.server.answer(self)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    """A loopback service that counts its requests, and answers as a model by default."""
    message = {"role": "assistant", "content": [{"type": "text", "text": "pay"}]}
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as made:
        made.requests, made.answer = [], lambda request: (200, message)
        made.url = f"http://127.0.0.1:{made.server_port}"
        thread = threading.Thread(target=made.serve_forever, args=(0.01,))
        thread.start()
        yield made
        made.shutdown()
        thread.join()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.jsonl"
