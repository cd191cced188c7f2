"""A provider on loopback that speaks the three APIs. What it answers is decided by a `brain`."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A reply. Each call is a tool's name and its arguments."""

    calls: list = field(default_factory=list)
    text: str = ""
    stop: str | None = None
    thinking: str = ""


@dataclass
class Raw:
    """Any HTTP answer. With `cut`, the connection closes half way through it."""

    status: int
    body: str = "{}"
    headers: dict = field(default_factory=dict)
    cut: bool = False


def error(status, message="no", **headers):
    body = json.dumps({"type": "error", "error": {"type": "error", "message": message}})
    return Raw(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def in_turn(*answers):
    """A brain that gives these answers, and then the last one for ever."""
    left = list(answers)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]


class Provider:
    def __init__(self, brain=None):
        self.brain = brain
        self.requests, self.headers, self.paths = [], [], []
        self.input_tokens = self.output_tokens = self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, headers, content):
        body = json.loads(content)
        with self.lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            number = len(self.requests)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        said = _count(path, content) or self.brain(body)
        with self.lock:
            self.at_once -= 1
            if isinstance(said, Raw):
                return said
            used = len(content) // 4, 20 + len(json.dumps([said.calls, said.text])) // 4
            self.input_tokens += used[0]
            self.output_tokens += used[1]
        shape = {"completions": _completion, "responses": _response}.get(_last(path), _message)
        return Raw(200, json.dumps(shape(said, number, *used)))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["content-length"]))
        raw = self.server.provider.answer(self.path, self.headers, content)
        self.send_response(raw.status)
        sent = raw.body.encode()
        usual = {"content-type": "application/json", "content-length": len(sent)}
        for name, value in {**usual, **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(sent[: len(sent) // 2] if raw.cut else sent)

    def log_message(self, *args):
        pass


def _last(path):
    return path.rpartition("/")[2]


def _count(path, content):
    names = {"count_tokens": "input_tokens", "input_tokens": "input_tokens"}
    name = {**names, "count-tokens": "inputTokens"}.get(_last(path))
    return name and Raw(200, json.dumps({name: len(content) // 4}))


def _message(said, number, read, written):
    content = [{"type": "thinking", "thinking": said.thinking, "signature": "c2ln"}]
    content = content * bool(said.thinking) + [{"type": "text", "text": said.text}] * bool(
        said.text
    )
    content += [
        {"type": "tool_use", "id": f"toolu_{number}_{n}", "name": name, "input": args}
        for n, (name, args) in enumerate(said.calls)
    ]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "loopback",
        "content": content,
        "stop_reason": said.stop or ("tool_use" if said.calls else "end_turn"),
        "usage": {"input_tokens": read, "output_tokens": written, "cache_read_input_tokens": None},
    }


def _completion(said, number, read, written):
    calls = [
        {
            "id": f"call_{number}_{n}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": args if isinstance(args, str) else json.dumps(args),
            },
        }
        for n, (name, args) in enumerate(said.calls)
    ]
    message = {"role": "assistant", "content": said.text or None, "tool_calls": calls or None}
    stop = said.stop or ("tool_calls" if calls else "stop")
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": "loopback",
        "choices": [{"index": 0, "message": message, "finish_reason": stop}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _response(said, number, read, written):
    thought = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
    text = {"type": "output_text", "text": said.text, "annotations": []}
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [text]}
    output = [{**thought, "encrypted_content": said.thinking}] * bool(said.thinking)
    output += [{**message, "status": "completed"}] * bool(said.text)
    output += [
        {
            "type": "function_call",
            "id": f"fc_{number}_{n}",
            "call_id": f"call_{number}_{n}",
            "name": name,
            "arguments": args if isinstance(args, str) else json.dumps(args),
        }
        for n, (name, args) in enumerate(said.calls)
    ]
    usage = {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": read + written,
    }
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 0,
        "model": "loopback",
        "status": "incomplete" if said.stop else "completed",
        "incomplete_details": said.stop and {"reason": said.stop},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": usage,
    }
