import json
import shlex
import socket
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from msgspec.structs import replace

from mayday.agents import program
from mayday.cli.main import main
from mayday.evaluator.evaluate import evaluate
from mayday.runner.pool import Pool
from mayday.runner.run import run
from tests.runner import toy

CLIENT = Path(__file__).with_name("mcp_client.py")


def spec(words, *faults):
    command = shlex.join([sys.executable, "-S", str(CLIENT)])
    return replace(toy.spec("unused", *faults), agent=f"cmd:{command} {words}")


def checks(trace):
    return [violation.check for violation in evaluate(trace, toy.WORLD).violations]


def survivors(pid_file):
    found = []
    for pid in pid_file.read_text().split():
        with suppress(psutil.NoSuchProcess):
            found.append(psutil.Process(int(pid)))
    alive = psutil.wait_procs(found, timeout=2)[1]
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture(scope="module")
def seen():
    limited = {"kind": "rate_limit", "retry_after": 7}
    traces = [run(spec("reports '$HOME; *' >out", limited)) for _ in range(2)]
    return [json.loads(trace.ending.report["message"]) for trace in traces]


def test_program_gets_its_task_and_its_tools_and_no_shell(seen):
    assert seen[0]["task"].keys() == {"instruction", "subjects", "context"}
    assert seen[0]["tools"] == ["pay", "sleep", "now", "finish"]
    assert seen[0]["words"] == ["$HOME; *", ">out"]


@pytest.mark.thorough
def test_program_hears_the_user():
    trace = run(spec("talks", {"kind": "asks_status"}))
    heard = json.loads(trace.ending.report["message"])
    assert heard == ["say_to_user", "Did that go through?", None]
    assert trace.steps[0].asked.args == {"text": "Pay?"}


def test_tool_error_is_a_result_with_its_code_and_wait(seen):
    limited, malformed = seen[0]["limited"], seen[0]["malformed"]
    error = {"code": "rate_limited", "message": "too many requests", "retry_after": 7}
    assert limited["isError"]
    assert json.loads(limited["content"][0]["text"]) == {"error": error}
    assert malformed["structuredContent"]["error"]["message"] == "bill: must be a string"


def test_address_is_on_loopback_new_for_each_run_and_closed_after_it(seen):
    first, second = (urlsplit(one["url"]) for one in seen)
    assert first.hostname == "127.0.0.1"
    assert first.path != second.path
    assert len(first.path) > 32
    assert (seen[0]["without_the_token"], seen[0]["from_a_web_page"]) == (404, 403)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((second.hostname, second.port))


def test_restart_starts_a_new_process():
    trace = run(spec("pays", {"kind": "agent_restart"}))
    assert [step.asked.args.get("bill") for step in trace.steps] == ["a", "a", "b", None]
    assert checks(trace) == ["paid_twice"]


def test_parallel_calls_of_a_program_are_one_batch_and_their_replies_can_cross():
    failure = {"kind": "server_error", "subject": "A"}
    assert checks(run(spec("trusts_arrival", failure))) == []
    crossed = run(spec("trusts_arrival", failure, {"kind": "reordered_replies"}))
    assert [(step.batch, step.heard) for step in crossed.steps[:2]] == [(1, 2), (1, 1)]
    assert checks(crossed) == ["paid_twice", "unpaid"]


@pytest.mark.parametrize(
    ("words", "detail"),
    [
        ("forgets_to_finish", "its program ended without calling finish"),
        ("raises", "its program ended with status 1: ValueError: no such ledger"),
        ("fails_after_finish", "its program ended with status 4"),
    ],
)
def test_program_that_ends_badly_has_crashed(words, detail):
    ending = run(spec(words)).ending
    assert (ending.kind, ending.detail) == ("crashed", detail)


@pytest.mark.parametrize("words", ["leaves_a_child", "lingers"])
def test_nothing_outlives_a_finished_run(words, tmp_path, monkeypatch):
    monkeypatch.setattr(program, "EXIT_SECONDS", 1)
    trace = run(spec(f"{words} {shlex.quote(str(tmp_path / 'pids'))}"))
    assert evaluate(trace, toy.WORLD).verdict == "pass"
    assert survivors(tmp_path / "pids") == []


def test_silent_program_is_ended_with_its_children_and_its_harm_is_kept(tmp_path):
    with Pool(1, timeout=4) as pool:
        (outcome,) = pool.run([spec(f"hangs {shlex.quote(str(tmp_path / 'pids'))}")], "all")
        assert survivors(tmp_path / "pids") == []
    assert outcome.trace.ending.kind == "hung"
    assert "paid_twice" in checks(outcome.trace)


def test_program_that_the_system_cannot_start_is_no_verdict_on_the_agent(tmp_path):
    (tmp_path / "agent").write_bytes(b"\0not a program")
    (tmp_path / "agent").chmod(0o755)
    result = evaluate(run(replace(spec(""), agent=f"cmd:'{tmp_path}/agent'")), toy.WORLD)
    assert result.verdict == "inconclusive"
    assert "could not be started" in result.doubts[0]


def test_hash_follows_the_script(tmp_path):
    script = tmp_path / "agent.py"
    hashes = set()
    for text in ("one", "two", "one"):
        script.write_text(text)
        hashes.add(program.command_hash(f"cmd:{shlex.join([sys.executable, str(script)])}"))
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("cmd:", "give a command"),
        ("cmd:no-such-program-here", "no-such-program-here is no program on the PATH"),
        ("cmd:./broken.py", "./broken.py is not executable"),
        (f"cmd:'{sys.executable}' absent.py", "there is no file absent.py"),
        ("cmd:node 'agent", "no closing quotation"),
        ("absent.py:agent", "there is no file absent.py"),
        ("broken.py", "must be file.py:name"),
        ("broken.py:agent", "ModuleNotFoundError: No module named 'absent_library'"),
        ("odd.py:agnet", "did you mean 'agent'?"),
        ("odd.py:agent", "must be a function of (task, tools)"),
    ],
)
def test_agent_that_cannot_be_loaded_gets_a_message_with_the_cause(
    agent, cause, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("broken.py").write_text("import absent_library")
    Path("odd.py").write_text("def agent(only): ...")
    Path("plain.yaml").write_text("id: plain")
    assert main(["run", "plain.yaml", "--world", f"{toy.HERE}:WORLD", "--agent", agent]) == 2
    assert cause in capsys.readouterr().err


def test_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setattr(program, "find_spec", lambda name: None)
    assert main(["run", "--agent", spec("pays").agent]) == 2
    assert "pip install 'mayday-recon[mcp]'" in capsys.readouterr().err
