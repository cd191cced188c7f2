import json
import shlex
import sys
import threading
from pathlib import Path

import pytest
from msgspec import to_builtins
from sqlalchemy import text

from mayday.cli.main import main
from mayday.memory import postgres
from mayday.memory.address import Address, using
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store, StoreError
from mayday.memory.tables import Stored
from tests.formats.sets import SETS, unpack
from tests.postgres_server import PASSWORD

HOME = Path(".mayday")


@pytest.fixture
def mayday(tmp_path, monkeypatch, capfd):
    """In a project with a campaign in SQLite. No output may hold the password."""
    monkeypatch.chdir(unpack(SETS[-1], tmp_path / "project"))

    def command(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert PASSWORD not in out + err
        return status, json.loads(out) if "--json" in arguments else out, err

    yield command
    files = filter(Path.is_file, tmp_path.rglob("*"))
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []


def copy_backwards(url):
    with Store(HOME) as old, using(url), Store(HOME) as new, old.reading() as source:
        for table in Stored.metadata.sorted_tables:
            rows = source.execute(table.select().order_by(*table.primary_key)).mappings().all()
            with new.session() as target:
                for row in reversed(rows):
                    target.execute(table.insert().values(**row))


def priors():
    with Store(HOME) as store:
        lessons = Lessons(store, "recon", "reconbot")
        return lessons.priors(), to_builtins(lessons.leads()), list(lessons.known().edges)


def test_memory_reads_the_same_whatever_the_order_of_its_rows(mayday, url):
    copy_backwards(url)
    for command in ("memory", "report"):
        assert mayday(command, "--json", "--db", url)[:2] == mayday(command, "--json")[:2]
    with using(url):
        there = priors()
    assert there == priors()


def test_a_campaign_whose_files_are_in_another_home_says_so(mayday, url, monkeypatch):
    copy_backwards(url)  # this home's c1 is that of its own SQLite file
    monkeypatch.setenv("MAYDAY_DB", url)
    for home in (HOME, "another"):
        told = f"the files of campaign c1 are not in {home}"
        status, _, err = mayday("compare", "--against", "c1", "--home", home)
        assert (status, told in err) == (2, True)
        status, _, err = mayday("report", "--html", "page.html", "--home", home)
        assert (status, told in err) == (0, True)


@pytest.mark.thorough
def test_a_campaign_that_loses_its_connection_is_resumed_and_ends_as_on_sqlite(
    mayday, url, monkeypatch
):
    asked = ["improve", "--attacks", "attacks/lost-reply.yaml", "--holdout", "holdout"]
    asked += ["--rounds", 1, "--episodes", 4, "--workers", 1, "--home", "new"]

    def ended(*arguments):
        record = mayday(*arguments, "--json")[1]
        return record | {"seconds": 0, "as_of": "", "date": ""}, Path(record["version"]).read_text()

    def dropped(lessons, *_):
        with lessons.store.session() as session:
            session.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))

    local = ended(*asked)
    assert local[0]["accepted"]
    Path("new").rename("local")
    with monkeypatch.context() as patch:
        patch.setattr(Lessons, "weakness", dropped)
        status, _, err = mayday(*asked, "--db", url)
    assert (status, "terminating connection" in err) == (2, True)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    go_on = err.partition("Go on with: mayday")[2].strip()
    assert go_on in mayday("report", "--home", "new", "--db", url)[1]
    assert ended(*shlex.split(go_on), "--workers", 1) == local
    there = ("--home", "new", "--db", url)
    assert mayday("compare", "--against", "c1", "--workers", 1, *there)[0] == 0
    assert mayday("verify", *there)[0] == 0
    assert not Path("new", "memory.db").exists()


def test_a_printed_command_works_without_holding_the_password(mayday, url, monkeypatch):
    asked = ("attacks/lost-reply.yaml", "--seed", 5, "--junit", "junit.xml", "--html", "page.html")
    _, out, err = mayday("run", *asked, "--workers", 1, "--db", url)
    assert "PGPASSWORD" in err
    (printed,) = [shlex.split(line)[1:] for line in out.splitlines() if "mayday show" in line]
    assert printed[2:] == ["--db", url.replace(f":{PASSWORD}", "")]
    assert "no run begins" in mayday(*printed[:2])[2]
    assert "set PGPASSWORD" in mayday(*printed)[2]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert mayday(*printed)[0] == 0


@pytest.mark.thorough
def test_the_agent_is_not_told_the_url(mayday, url, monkeypatch):
    monkeypatch.setenv("MAYDAY_DB", url)
    Path("nosy.py").write_text("import os\ndef agent(*_): print([os.getenv('MAYDAY_DB') or 0])")
    asked = ("attacks/lost-reply.yaml", "--agent", "nosy.py:agent", "--workers", 1, "--json")
    (run,) = mayday("run", *asked)[1]["runs"]
    assert mayday("show", run["id"], "--json")[1]["trace"]["output"].strip() == "[0]"


@pytest.mark.thorough
def test_the_plugin_keeps_a_failed_run_there(mayday, url, monkeypatch, capfd):
    monkeypatch.setenv("MAYDAY_DB", url)
    asked = ["--capture=sys", "-p", "no:cacheprovider", "--mayday", "attacks/lost-reply.yaml"]
    pytest.main([*asked, "--mayday-seed", "5"])
    printed = capfd.readouterr().out.partition("mayday show")[2].splitlines()[0].split()
    assert mayday("show", *printed)[0] == 0
    assert mayday("show", *printed, "--db", "")[0] == 2


@pytest.mark.parametrize(
    "bad",
    [
        "mysql://ada:{}@127.0.0.1/db",
        "host=127.0.0.1 password={}",
        "postgresql://ada:{}/db",
        "postgresql://ada:a@{}@127.0.0.1/db",
        "postgresql://ada:12/{}@127.0.0.1/db",
        "postgresql://ada:{}%zz@127.0.0.1/db",
        "postgresql://127.0.0.1/db?password=a&{}",
        "postgresql://127.0.0.1/db?pasword={}",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(mayday, bad):
    status, _, err = mayday("report", "--db", bad.format(PASSWORD))
    assert (status, "must look like postgresql://" in err) == (2, True)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("postgres://a:p%40ss@[::1]:5/d", "postgresql://a@[::1]:5/d"),
        ("postgresql+psycopg://a:b:c@h1,h2:6/d\n", "postgresql://a@h1,h2:6/d"),
        ("postgresql:///d?password=p&host=/run&sslpassword=q", "postgresql:///d?host=/run"),
    ],
)
def test_an_address_shows_all_but_its_passwords(given, shown):
    assert str(Address(given)) == shown


def test_a_database_that_cannot_be_used_is_named_with_the_cause(mayday, server, url):
    server.sql(url, "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    for command, given, cause in (
        ("report", url, "nothing is stored in postgresql://ada@127.0.0.1"),
        ("memory", url + "x", "does not exist"),
        ("memory", url.replace(PASSWORD, PASSWORD * 2), "password authentication failed"),
        ("memory", server.url("latin"), "create a database in UTF8"),
    ):
        status, _, err = mayday(command, "--db", given)
        assert (status, cause in err) == (2, True), err
    assert server.sql(url, "SELECT to_regnamespace('mayday')") == [(None,)]


def test_an_applications_own_tables_are_left_alone_and_a_newer_store_is_refused(
    mayday, server, url
):
    server.sql(url, "CREATE TABLE runs AS SELECT 7; CREATE TABLE alembic_version AS SELECT 'f00'")
    assert mayday("memory", "--db", url)[0] == 0
    assert server.sql(url, "SELECT * FROM runs, alembic_version") == [(7, "f00")]
    server.sql(url, "UPDATE mayday.alembic_version SET version_num = '0099'")
    assert "newer MAYDAY; upgrade" in mayday("memory", "--db", url)[2]


def test_a_missing_extra_says_how_to_install_it(mayday, monkeypatch):
    monkeypatch.delitem(sys.modules, postgres.__name__)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "'mayday-recon[postgres]'" in mayday("memory", "--db", "postgresql:///d")[2]


def test_a_store_outlasts_a_restart_and_names_a_dead_server(tmp_path, server, url, monkeypatch):
    with using(url), Store(tmp_path) as store:
        server.stop()
        later = threading.Timer(0.2, server.start)
        later.start()
        assert store.begin_campaign("recon", "bot") == "c1"
        later.join()
        with pytest.raises(StoreError, match="terminating connection"), store.session() as session:
            session.execute(
                text("DELETE FROM campaigns; SELECT pg_terminate_backend(pg_backend_pid())")
            )
        assert store.begin_campaign("recon", "bot") == "c2"

    monkeypatch.setattr(postgres, "RECONNECT_SECONDS", 0.1)
    with using(url), Store(tmp_path) as store:
        server.stop()
        try:
            for use in (lambda: store.report(None), lambda: Store(tmp_path)):
                with pytest.raises(StoreError, match=f"127.0.0.1:{server.port}.*refused"):
                    use()
        finally:
            server.start()
        assert store.begin_campaign("recon", "bot") == "c3"
