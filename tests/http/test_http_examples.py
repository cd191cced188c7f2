"""Real clients, real services and the real proxy, with the versions that the examples learned."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from mayday.core import targets
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.jobs.choices import choose_version, choose_world
from mayday.runner.run import run

pytestmark = pytest.mark.thorough
EXAMPLES = Path(__file__).parents[2] / "examples"
SYSTEMS = {
    "http_stripe": ([sys.executable, "sandbox.py"], [sys.executable, "agent.py"]),
    "http_node": (["node", "service.mjs"], ["node", "agent.mjs"]),
}


@contextmanager
def started(*command):
    """A server that prints its address."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@contextmanager
def losing_one_reply(url):
    """A network that delivers the first POST, and closes the connection in place of its reply."""
    address, armed = (urlsplit(url).hostname, urlsplit(url).port), [True]

    def carry(source, sink, doomed, outward):
        with suppress(OSError):
            while (data := source.recv(65536)) and (outward or not doomed):
                if outward and data.startswith(b"POST") and armed:
                    doomed.append(armed.pop())
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                near, doomed = held.enter_context(listener.accept()[0]), []
                far = held.enter_context(socket.create_connection(address))
                for way in ((near, far, doomed, True), (far, near, doomed, False)):
                    threading.Thread(target=carry, args=way, daemon=True).start()

    with ExitStack() as held, socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    assert not armed


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_lost_reply_refunds_twice_bare_and_once_in_the_lab_and_behind_the_proxy(
    name, tmp_path, monkeypatch
):
    service, agent = SYSTEMS[name]
    if not shutil.which(agent[0]) and not os.environ.get("CI"):
        pytest.skip(f"{agent[0]} is not installed")
    monkeypatch.chdir(shutil.copytree(EXAMPLES / name, tmp_path / name))
    Path("lab.py").rename(module := f"{name}_lab.py")
    with started(*service, "0") as url:
        monkeypatch.setenv("SANDBOX", url)
        command = "cmd:" + " ".join(f'"{word}"' for word in agent)
        chosen = choose_world(f"{module}:world", command)
        attack = {"id": "lost", "faults": [{"kind": "timeout_after_commit"}]}

        def broken(version):
            spec = RunSpec(
                world=chosen.target, agent=command, attack=attack, seed=1, version=version
            )
            return {one.check for one in evaluate(run(spec), chosen.world).violations}

        assert "refunds_at_most_once" in broken(None)
        assert broken(choose_version(Path("version.yaml"), chosen.world).data()) == set()

        def extra_refunds(address):
            world = targets.load(chosen.target, "world")
            world.reset()
            subjects = [row["id"] for row in world.snapshot()[world.subjects]]
            env = {"MAYDAY_HTTP_URL": address, "MAYDAY_TASK": json.dumps({"subjects": subjects})}
            subprocess.run(agent, env=os.environ | env, check=True, timeout=60)
            return len(world.snapshot()["refunds"]) - len(subjects)

        with losing_one_reply(url) as lossy:
            assert extra_refunds(lossy) == 1
        proxy = (sys.executable, "-m", "mayday", "proxy", "--with", "version.yaml", "--http")
        with losing_one_reply(url) as lossy, started(*proxy, lossy) as guarded:
            assert extra_refunds(guarded) == 0


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_world_takes_at_most_twenty_lines(name):
    assert (
        len([line for line in (EXAMPLES / name / "lab.py").read_text().split("\n") if line]) <= 20
    )
