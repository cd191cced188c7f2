"""On either database, several campaigns may write while others read."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from msgspec.structs import replace
from sqlmodel import select

from mayday.core.errors import InputError
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.memory.summary import summary
from mayday.memory.tables import CampaignRow, RunRow, Stored
from tests.memory.test_store import made

pytestmark = pytest.mark.usefixtures("database")

OPENS_AND_BEGINS = """
import sys, pathlib, alembic.command
from mayday.memory import address, store
print(flush=True), input()
with address.using(sys.argv[2]), store.Store(pathlib.Path(sys.argv[1])) as opened:
    print(opened.begin_campaign("recon", "bot"))
"""


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    ours = {"include_name": lambda name, *_: name != "identity"}
    with Store(tmp_path) as store, store.session() as session:
        context = MigrationContext.configure(session.connection(), opts=ours)
        assert compare_metadata(context, Stored.metadata) == []


@pytest.mark.thorough
def test_processes_that_meet_an_empty_database_together_migrate_it_once(tmp_path, database):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    homes = [tmp_path / str(n if database else 0) for n in range(3)]
    started = [
        subprocess.Popen([sys.executable, "-c", OPENS_AND_BEGINS, home, database or ""], **pipes)
        for home in homes
    ]
    for process in started:
        process.stdout.readline()
    for process in started:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate()[0] for process in started) == ["c1\n", "c2\n", "c3\n"]


def test_writers_lose_none_of_each_others_counts_and_ids(tmp_path):
    run = made(0)

    def write():
        with Store(tmp_path) as store:
            store.save_runs([run, run])
            opened = [Lessons(store, "recon", "bot").open_sealed(["a", "b"]) for _ in range(5)]
            return store.begin_campaign("recon", "bot"), opened

    with Store(tmp_path), ThreadPoolExecutor(4) as threads:
        done = [one.result() for one in [threads.submit(copy_context().run, write) for _ in "abcd"]]
    assert sorted(campaign for campaign, _ in done) == ["c1", "c2", "c3", "c4"]
    assert sorted(times for _, opened in done for times in opened) == list(range(1, 21))


def test_reading_does_not_wait_for_a_writer(tmp_path):
    with Store(tmp_path) as writer:
        (run,) = writer.save_runs([made(0)])
        writer.end_campaign(writer.begin_campaign("recon", "bot"), {"campaign": "c1"})
        with writer.session() as session:
            session.add(CampaignRow(number=2, id="c2", world="recon", agent="bot", report={}))
            session.flush()
            with Store(tmp_path) as reader:
                assert reader.report(None) == {"campaign": "c1"}
                assert reader.load_run(run.upper())[0] == reader.load_run(run[:4])[0] == run
                assert summary(reader, "recon", None)["campaigns"] == ["c1"]


@pytest.mark.parametrize("text", ["a\0b", "\uffff0 \uffff\0\uffff", "naïve 💸 100% 'x' \\0"])
def test_text_comes_back_as_it_went_in(tmp_path, text):
    result, trace = made(0)
    trace = replace(trace, spec=replace(trace.spec, attack={"id": text}))
    with Store(tmp_path) as store:
        (run,) = store.save_runs([(replace(result, doubts=(text,)), trace)])
        with store.reading() as session:
            assert session.exec(select(RunRow.attack).filter_by(attack=text)).one() == text
        assert list(store.load_run(run)[1].doubts) == [text]
        with pytest.raises(InputError, match="no run begins"):
            store.load_run(text)


def test_a_campaign_never_takes_the_folder_of_another_databases(tmp_path):
    (tmp_path / "campaigns" / "c1").mkdir(parents=True)
    (tmp_path / "campaigns" / "c1" / "v1.yaml").write_text("mine")
    with Store(tmp_path) as store:
        assert [store.begin_campaign("recon", "bot") for _ in "ab"] == ["c2", "c3"]
        assert store.elsewhere("c2") == ""
