"""A project of a user's own, and the real `mayday lab` running in it."""

import json
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.lab.library import HOSTILE
from tests.report.conftest import browser, command  # noqa: F401

OWN = ("--world", "library.py:world", "--agent", "library.py:agent")
MARKER = "zq7marker"
LOST = "task: two\nfaults: [{kind: timeout_after_commit, tool: lend}]\n"
SEALED = f"description: {MARKER}\nfaults: [{{kind: late_commit, tool: lend, seconds: 17}}]\n"
FIRST_LOAN = 6
"""The step, in a run of the task `two`."""


class RunningLab:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process
        self.address = process.stdout.readline().strip()
        assert self.address, "the lab did not start"
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parse_qs(parts.query)["token"][0]

    def request(self, method, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers

    def ask(self, action, **request):
        key = f"Bearer {self.token}"
        status, text, _ = self.request(
            "POST", f"/api/{action}", json.dumps(request), Authorization=key
        )
        assert status == 200, text
        return json.loads(text)

    def paid(self, action, **request):
        return self.ask(action, agreed=["cost"], **request)

    @property
    def starts(self):
        """How often the library's agent has been started."""
        log = self.folder / "starts.log"
        return len(log.read_text()) if log.exists() else 0


@contextmanager
def running(folder, *arguments):
    call = [sys.executable, "-m", "mayday", "lab", "--no-browser", "--workers", "1", *arguments]
    with subprocess.Popen(call, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield RunningLab(folder, process)
        finally:
            process.terminate()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def conversation():
    """As OpenAI's messages: a loan times out, and is made again."""
    loan = {"book_id": 2, "reader": "Ann"}
    calls = [
        ("book", {"book_id": 1}, json.dumps({"id": 1, "blurb": "Costs $5, as the trace read it"})),
        ("lend", loan, "Error: TimeoutError('no reply')"),
        ("lend", loan, "null"),
    ]
    yield {"role": "user", "content": f"Lend 1 3 2 to Ann {HOSTILE}"}
    for number, (name, arguments, reply) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": str(number), "type": "function", "function": function}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": str(number), "content": reply}


def make_project(folder):
    shutil.copy(Path(__file__).with_name("library.py"), folder)
    write(
        folder / "attacks/lost.yaml", f"# Kept comment\ndescription: {json.dumps(HOSTILE)}\n{LOST}"
    )
    write(folder / "attacks/misspelt.yaml", "task: two\nfaults:\n  - kind: stale_reed\n")
    write(folder / f"held/sealed/attacks/{MARKER}.yaml", SEALED)
    write(folder / f"held/gate/attacks/{MARKER}-gate.yaml", SEALED.replace("17", "18"))
    (folder / "attacks/link.yaml").symlink_to(folder / f"held/sealed/attacks/{MARKER}.yaml")
    write(folder / "chat.json", json.dumps(list(conversation())))
    assert command(folder, "ingest", "chat.json", "--out", "incident").status == 0
    return folder.resolve()


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with running(make_project(tmp_path_factory.mktemp("project")), *OWN) as started:
        yield started


@pytest.fixture(scope="session")
def clean_run(lab):
    return lab.paid("open", kind="task", key="two")["run"]
