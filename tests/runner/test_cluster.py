"""Runs on a real Dask scheduler with two workers."""

import socket

import psutil
import pytest
from msgspec.structs import replace

from mayday.core.errors import InputError, Paused
from mayday.llm.meter import Budget, Meter
from mayday.llm.model import Model
from mayday.llm.names import model_name
from mayday.runner import cluster as clusters
from mayday.runner import host
from mayday.runner.pool import Pool
from mayday.runner.switchboard import MODEL_AGENT, Switchboard
from tests.dask_cluster import dask_cluster
from tests.llm.brains import Clerk
from tests.llm.conftest import CLEAN, HAIKU, RECON, provider  # noqa: F401
from tests.runner.toy import spec

LOST_REPLY = {"kind": "timeout_after_commit"}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as made:
        yield made


@pytest.fixture
def cluster(started):
    started.staff()
    return started


def test_runs_are_supervised_there_and_leave_no_process(cluster, pool):
    specs = [spec(agent, LOST_REPLY) for agent in ("careful", "naive", "dies")]
    with Pool(timeout=1.5, cluster=cluster.address) as remote:
        *outcomes, hung = remote.run([*specs, spec("spins")], "all")
        assert any(psutil.Process(worker.pid).children() for worker in cluster.workers)
    assert outcomes == pool.run(specs, "all")
    assert (hung.trace.ending.kind, hung.result.safe) == ("hung", False)
    assert not any(psutil.Process(worker.pid).children() for worker in cluster.workers)


def test_a_worker_that_lacks_the_agent_or_has_other_code_is_named(cluster, monkeypatch):
    with Pool(1, cluster=cluster.address) as remote:
        with pytest.raises(InputError, match=r"Dask worker tcp://127.*No module named 'absent'"):
            remote.run([replace(spec("careful"), agent="absent:agent")])
        monkeypatch.setattr(host, "code_hash", lambda: "another")
        with pytest.raises(InputError, match="its copy of MAYDAY"):
            remote.run([spec("careful")])


def test_no_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers at"):
            Pool(cluster=f"tcp://127.0.0.1:{unheard.getsockname()[1]}")


@pytest.mark.thorough
def test_a_run_whose_worker_is_killed_at_a_model_call_pays_for_no_call_twice(cluster, provider):  # noqa: F811
    clerk, asked = Clerk(), []

    def brain(*request):
        asked.append(request)
        if len(asked) == 3:
            cluster.kill(next(w for w in cluster.workers if waits(w)))
        return clerk(*request)

    def waits(worker):
        return psutil.Process(worker.pid).children()

    provider.brain = brain
    board = Switchboard(MODEL_AGENT, Model(model_name(HAIKU, provider.url), Meter(Budget())))
    with Pool(1, models=board, cluster=cluster.address) as remote:
        asks = replace(spec("careful"), world=RECON, agent=MODEL_AGENT, attack=CLEAN)
        (outcome,) = remote.run([asks], "all")
    sources = [step.exchange.source for step in outcome.trace.steps if step.exchange]
    assert outcome.result.verdict == "pass"
    assert sources == ["recorded"] * 3 + ["live"] * (len(asked) - 3)


def test_a_scheduler_that_goes_pauses_the_work(started, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 2)
    with Pool(1, cluster=started.address) as remote:
        assert remote.run([spec("careful")])[0].result.verdict == "pass"
        started.kill(started.scheduler)
        with pytest.raises(Paused, match="has gone"):
            remote.run([spec("careful")])
