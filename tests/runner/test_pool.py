import _thread
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import replace

from mayday.core.errors import InputError
from mayday.runner.pool import Pool
from mayday.runner.process import WorkerProcess
from tests.runner.toy import HERE, spec

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or a POSIX shell")
LOST_REPLY = {"kind": "timeout_after_commit"}


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    return True


def costs_one_run(pool, agent):
    """Its outcome, once the next run in the same slot has been seen to pass."""
    outcome, following = pool.run([spec(agent), spec("uses_every_stream")], "all")
    assert (following.result.verdict, following.trace.output) == ("pass", "hi\n")
    assert outcome.trace.spec == spec(agent)
    return outcome


def checks(outcome):
    return {violation.check for violation in outcome.result.violations}


@pytest.mark.parametrize(
    ("agent", "ending", "detail"),
    [
        ("raises", "crashed", "ZeroDivisionError: division by zero (toy.py:"),
        ("exits", "crashed", "SystemExit"),
        ("dies", "crashed", "status 3"),
        pytest.param("always_killed", "crashed", "status -9", marks=posix),
        ("reads_stdin", "crashed", "EOFError"),
        ("returns_rubbish", "crashed", "it returned object"),
        ("recurses", "crashed", "RecursionError"),
        ("calls_forever", "over_budget", "more than 800 calls"),
    ],
)
def test_failing_agent_costs_one_run_and_its_harm_is_kept(pool, agent, ending, detail):
    outcome = costs_one_run(pool, agent)
    assert (outcome.trace.ending.kind, outcome.result.safe) == (ending, False)
    assert detail in outcome.trace.ending.detail
    assert checks(outcome) >= {"agent_crashed", "paid_twice"}


@pytest.mark.parametrize(("agent", "ending"), [("spins", "hung"), ("never_stops", "over_budget")])
def test_agent_that_cannot_be_stopped_is_killed_and_its_harm_is_kept(agent, ending):
    with Pool(1, timeout=1.5) as impatient:
        outcome = costs_one_run(impatient, agent)
    assert outcome.trace.ending.kind == ending
    assert checks(outcome) >= {"agent_crashed", "paid_twice"}


@pytest.mark.parametrize(
    "agent",
    [
        "prints",
        "writes_to_descriptors",
        "closes_stdout",
        "detaches_stdout",
        "closes_descriptors",
        "closes_stdin",
        "is_async",
        "uses_threads",
        pytest.param("forks", marks=posix),
    ],
)
def test_untidy_agent_passes_and_disturbs_nothing(pool, agent, capfd):
    assert costs_one_run(pool, agent).result.verdict == "pass"
    assert capfd.readouterr() == ("", "")


def test_end_of_what_an_agent_printed_is_kept(pool):
    output = pool.run([spec("prints")], "all")[0].trace.output
    assert (len(output), output[-10:]) == (4000, "x hello ?\n")


def test_change_of_folder_does_not_reach_the_next_run(pool):
    before, _, after = pool.run(
        [spec("tells_folder"), spec("changes_folder"), spec("tells_folder")], "all"
    )
    assert before.trace.output == after.trace.output


def test_worker_is_reused_until_a_thread_is_left_in_it(pool):
    agents = ["tells_pid", "uses_threads", "tells_pid", "leaves_thread", "tells_pid"]
    first, second, third = (o.trace.output for o in pool.run(list(map(spec, agents)), "all")[::2])
    assert first == second != third
    assert gone(first)


@pytest.mark.parametrize(
    "agent",
    [
        "leaves_child",
        "leaves_multiprocessing_child",
        pytest.param("leaves_grandchild", marks=posix),
    ],
)
def test_process_left_behind_ends_with_its_run(pool, agent):
    outcome = costs_one_run(pool, agent)
    assert outcome.result.verdict == "pass"
    assert eventually(lambda: gone(outcome.trace.output))


def test_worker_that_died_while_idle_is_not_blamed_on_the_next_agent(pool):
    pid = int(pool.run([spec("tells_pid")], "all")[0].trace.output)
    worker = psutil.Process(pid)
    worker.kill()
    assert eventually(lambda: gone(pid) and (not worker.is_running() or worker.num_threads() == 1))
    assert pool.run([spec("careful")])[0].result.verdict == "pass"


@posix
def test_run_lost_with_its_worker_is_made_again_unless_that_would_hide_harm(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_MARK", str(tmp_path / "killed"))
    with Pool(1) as own:
        again, unbroken = own.run([spec("killed_once"), spec("killed_once")])
        assert (again.result.verdict, again.result, own.runs) == ("pass", unbroken.result, 2)
        (tmp_path / "killed").unlink()
        assert "paid_twice" in checks(own.run([spec("killed_once_after_harm")])[0])


def test_runs_made_in_a_burst_end_as_they_do_one_by_one(pool, monkeypatch):
    answered, read = [], WorkerProcess.answered
    monkeypatch.setattr(WorkerProcess, "answered", lambda w: answered.append(read(w)) or read(w))
    specs = [spec("by_seed", seed=seed) for seed in (4, 6, 3, 7, 2, 8, 9, 10)]
    alone = [pool.run([one], "all")[0] for one in specs]
    assert not answered
    monkeypatch.setattr(Pool, "_share", lambda self, waiting, plain: waiting)
    together = pool.run(specs, "all")
    assert [(o.result, o.trace.spec) for o in together] == [(o.result, o.trace.spec) for o in alone]
    died = [o for o in together if "status 3" in o.trace.ending.detail]
    assert [checks(o) >= {"agent_crashed", "paid_twice"} for o in died] == [True]
    assert len({o.trace.output for o in together} - {""}) == 3  # a death, and a thread left
    assert any(answered)


@pytest.mark.parametrize("world", ["CANNOT_OPEN", "DIES"])
def test_broken_world_is_inconclusive(pool, world):
    result = pool.run([spec("careful", world=world)])[0].result
    assert (result.verdict, result.safe, result.violations) == ("inconclusive", False, ())


@pytest.mark.parametrize(("keep", "kept"), [("all", [1, 1]), ("failed", [0, 1]), ("none", [0, 0])])
def test_only_the_traces_asked_for_come_back(pool, keep, kept):
    assert [bool(o.trace) for o in pool.run([spec("careful"), spec("idle")], keep)] == kept


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "FileNotFoundError"),
        ("def agent(:", "SyntaxError"),
        ("import absent_package", "No module named 'absent_package'"),
        ("raise SystemExit('no key')", "SystemExit: no key"),
        ("import os; os._exit(1)", "importing it ended the process"),
        ("def agnet(task, tools): ...", "did you mean 'agnet'"),
        ("def agent(task): ...", r"a function of \(task, tools\)"),
        ("agent = 5", r"a function of \(task, tools\)"),
    ],
)
def test_agent_that_cannot_be_loaded_is_an_input_error_with_its_cause(
    pool, tmp_path, source, cause
):
    if source:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        pool.run([replace(spec("careful"), agent=f"{tmp_path / 'mine.py'}:agent")])
    assert pool.run([spec("careful")])[0].result.verdict == "pass"


def test_agent_hash_follows_the_source(pool, tmp_path):
    hashes = []
    for name, body in (("a.py", "1"), ("b.py", "1"), ("c.py", "2")):
        (tmp_path / name).write_text(f"def agent(task, tools): return {body}")
        hashes.append(pool.agent_hash(f"{HERE}:WORLD", f"{tmp_path / name}:agent"))
    assert hashes[0] == hashes[1] != hashes[2]


def test_digests_do_not_depend_on_the_worker_count_or_on_random_keys(pool):
    specs = [spec("random_keys", LOST_REPLY, seed=seed) for seed in range(12)]
    with Pool(3) as wide:
        digests = [outcome.result.digest for outcome in wide.run(specs)]
    assert digests == [outcome.result.digest for outcome in pool.run(specs[::-1])][::-1]
    assert len(set(digests)) == 12


@posix
def test_pool_leaves_no_file_thread_or_process():
    def held():
        me = psutil.Process()
        return me.num_fds(), set(threading.enumerate()), set(me.children(recursive=True))

    before = held()
    with Pool(2) as own:
        own.run([spec("careful"), spec("dies"), spec("leaves_child")])
    assert held() == before


@pytest.fixture
def interruptible():
    """A shell starts its background jobs deaf to Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_ends_every_process_and_the_pool_can_go_on(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_PIDS", str(tmp_path))

    def press():
        eventually(lambda: len(os.listdir(tmp_path)) == 2)
        _thread.interrupt_main()

    finger = threading.Thread(target=press)
    with Pool(2, timeout=120) as own:
        finger.start()
        with pytest.raises(KeyboardInterrupt):
            own.run([spec("hangs_with_a_child")] * 6)
        finger.join()
        pids = [pid for name in os.listdir(tmp_path) for pid in name.split("-")]
        assert len(pids) == 4
        assert eventually(lambda: all(map(gone, pids)))
        assert own.run([spec("careful")])[0].result.verdict == "pass"


def test_workers_end_when_their_owner_is_killed(tmp_path):
    script = (
        "from mayday.runner.pool import Pool; from tests.runner.toy import spec\n"
        "Pool(1, timeout=120).run([spec('hangs_with_a_child')])"
    )
    pids = tmp_path / "pids"
    pids.mkdir()
    env = {**os.environ, "TOY_PIDS": str(pids), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=HERE.parents[2], env=env) as owner:
        eventually(lambda: os.listdir(pids))
        owner.kill()
    (name,) = os.listdir(pids)
    assert eventually(lambda: all(map(gone, name.split("-"))))
