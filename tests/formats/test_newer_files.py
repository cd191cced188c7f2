"""What a newer release stored is refused by name, before its unknown fields, and left alone."""

import json
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from mayday import protect
from mayday.core.errors import InputError
from tests.formats.sets import FILES, NUMBER, SETS

ATTACK = "attacks/lost-reply.yaml"
REGRESSION = min(SETS[-1].glob(FILES["ATTACK"])).relative_to(SETS[-1])
DATABASE = Path(".mayday", "memory.db")


@pytest.fixture
def kept():
    return SETS[-1]


def make_newer(path):
    """A higher number, after a field that this release does not know."""
    text = path.read_text()
    if path.suffix == ".yaml":
        path.write_text("novelty: [1]\nformat: 99\n" + NUMBER.sub("", text, 1))
    else:
        path.write_text(NUMBER.sub(r'novelty": [1], "\1\g<2>99', text, 1))


def contents(project):
    files = (path for path in project.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: path.read_bytes() for path in files}


def alter(statement, *values):
    with closing(sqlite3.connect(DATABASE)) as db, db:
        return db.execute(statement, values).fetchall()


def assert_refused(message, name):
    assert [word for word in (str(name), "newer MAYDAY", "upgrade") if word not in message] == []


@pytest.mark.parametrize(
    ("file", "command"),
    [
        (REGRESSION, "run {}"),
        ("baseline.yaml", f"run {ATTACK} --baseline {{}}"),
        ("books.jsonl", f"run {ATTACK} --books {{}}"),
        ("contract.yaml", "contract check --agent kept_upgrader:agent"),
        ("contract.yaml", "contract derive recordings"),
        ("recordings/tidyhttp.jsonl", "recording show {}"),
        ("recordings/tidyhttp.jsonl", "contract derive recordings"),
        ("holdout/reserved.yaml", f"improve --attacks {ATTACK} --holdout holdout --workers 1"),
        (".mayday/campaigns/c1/results.json", "compare --against c1"),
        ("import.yaml", "import --bank bank.csv --options {} --out books.jsonl"),
        ("repair/version.yaml", f"run {ATTACK} --with {{}}"),
    ],
)
def test_a_newer_file_is_refused(mayday, project, file, command):
    mayday("memory")  # which migrates an older store
    make_newer(Path(file))
    before = contents(project)
    done = mayday(*command.format(file).split())
    assert done.status == 2
    assert_refused(done.err, file)
    assert contents(project) == before


def test_production_refuses_a_newer_version(project):
    make_newer(Path("repair/version.yaml"))
    with pytest.raises(InputError) as refused:
        protect([], "repair/version.yaml")
    assert_refused(str(refused.value), "repair/version.yaml")


def test_a_newer_exported_test_fails(project, capsys):
    make_newer(Path("exported/agent.py").rename("exported/newer.py"))
    pytest.main(["--capture=sys", "-p", "no:cacheprovider", "exported/newer.py"])
    assert_refused(capsys.readouterr().out, f"the case in {project / 'exported/newer.py'}")


@pytest.mark.parametrize("command", ["report", "memory", "verify", f"run {ATTACK}"])
def test_a_newer_store_is_refused(mayday, project, command):
    alter("UPDATE alembic_version SET version_num = '0099'")
    before = contents(project)
    assert_refused(mayday(*command.split()).err, DATABASE)
    assert contents(project) == before


@pytest.mark.parametrize("newer", [True, False])
def test_a_newer_trace_or_report_is_refused_and_one_with_no_number_is_read(mayday, newer):
    def changed(text):
        rest = {key: value for key, value in json.loads(text).items() if key != "format"}
        return json.dumps({"novelty": [1], "format": 99} if newer else rest)

    run, trace, report = alter("SELECT runs.id, trace, report FROM runs, campaigns")[0]
    trace = zlib.compress(changed(zlib.decompress(trace)).encode())
    alter("UPDATE runs SET trace = ? WHERE id = ?", trace, run)
    alter("UPDATE campaigns SET report = ?", changed(report))
    shown, reported, verified = mayday("show", run), mayday("report"), mayday("verify", run)
    assert (shown.status, reported.status, verified.status) == ((2, 2, 3) if newer else (0, 0, 0))
    if newer:
        for message in (shown.err, reported.err, verified.data["unchecked"][0]["reason"]):
            assert_refused(message, DATABASE)
