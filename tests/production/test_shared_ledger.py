"""The ledger that outlives a process, in SQLite and in PostgreSQL, and `mayday intents`."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import mayday
from benchmarks.writing import kills
from mayday.cli.main import main
from mayday.core.errors import InputError
from mayday.interventions.intents import Intent, LedgerError
from mayday.interventions.rules.conditions import Is
from mayday.interventions.rules.policy import Require
from mayday.interventions.writes import LookBeforeRetry, RetryWrite, StableKey
from mayday.production import ledger as ledgers
from tests.production.conftest import PAY, only_open
from tests.production.test_protect import failure, pay

KEY, RETRY, LOOK = StableKey(tools=PAY), RetryWrite(tools=PAY), LookBeforeRetry(tools=PAY)
DATABASES = count()
pytestmark = pytest.mark.usefixtures("waits")


class Killed(BaseException):
    pass


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "intents.db")
    server, name = request.getfixturevalue("postgres"), f"intents{next(DATABASES)}"
    server.sql(server.url(), f"CREATE DATABASE {name}")
    return server.url(name)


@pytest.fixture
def intents(place, capsys):
    def asked(*arguments):
        capsys.readouterr()
        status = main(["intents", "--ledger", place, *arguments, "--json"])
        told = json.loads(capsys.readouterr().out)
        return told["error"] if status else told["intents"]

    return asked


def die(guarded, ledger, saved):
    (ledger.after if saved else ledger.before).append(Killed())
    with pytest.raises(Killed):
        guarded.operation("op-1").call("pay", bill="b1", amount=100)


def test_the_sweep_finds_a_dead_processs_write_and_sends_nothing(guard, ledger, place, intents):
    die(guard(LOOK, ledger=place), ledger, saved=True)
    assert [one["state"] for one in intents()] == ["in doubt"]
    restarted = guard(LOOK, ledger=place)
    assert (intents(), len(ledger.keys)) == ([], 1)
    assert (pay(restarted)["mayday"]["written"], len(ledger.paid)) == ("earlier", 1)


@pytest.mark.parametrize(("answer", "sends"), [("--landed", 1), ("--not-landed", 2)])
def test_a_persons_answer_settles_a_doubt(guard, ledger, place, intents, answer, sends):
    die(guard(RETRY, ledger=place), ledger, saved=False)
    assert failure(guard(RETRY, ledger=place, in_doubt="hold")).in_doubt
    (waiting,) = intents()
    assert (waiting["operation"], waiting["args"]) == ("op-1", {"bill": "b1", "amount": 100})
    assert "answer with --landed" in intents("--approve", waiting["id"])
    assert intents(answer, waiting["id"]) == []
    pay(guard(RETRY, ledger=place, in_doubt="hold"))
    assert len(ledger.keys) == sends
    assert "needs no answer" in intents(answer, waiting["id"])


@pytest.mark.parametrize(("answer", "paid"), [("--approve", 1), ("--deny", 0)])
def test_a_write_that_a_rule_holds_waits_for_a_person(guard, ledger, place, intents, answer, paid):
    rule = Require(tools=PAY, records=only_open().records, hold=(Is("bill.open", (True,)),))
    guarded, ledger.closed = guard(rule, ledger=place), {"b1"}
    assert "a person must approve" in failure(guarded).message
    assert intents(answer, intents()[0]["id"]) == []
    pay(guarded) if paid else failure(guarded)
    assert (len(ledger.paid), intents()) == (paid, [])


@pytest.mark.parametrize(("lifetime", "sends"), [(3600, 2), (None, 1), (0.5, 1)])
def test_after_a_restart_a_key_counts_only_within_its_lifetime(
    guard, ledger, place, lifetime, sends
):
    ledger.paid = [{"id": "p0", "bill": "b1", "amount": 100, "key": None}]
    die(guard(KEY, ledger=place), ledger, saved=True)
    (pay if sends == 2 else failure)(guard(KEY, RETRY, ledger=place, key_lifetime=lifetime))
    assert (len(ledger.keys), len(ledger.paid)) == (sends, 2)


def test_a_lease_keeps_others_off_its_names_until_it_runs_out(place, monkeypatch):
    with closing(ledgers.SharedLedger(place)) as one, closing(ledgers.SharedLedger(place)) as other:
        assert one.lease("first", ["a", "b"])
        assert (other.lease("second", ["c", "b"]), other.lease("third", ["c"])) == (False, True)
        one.release("first")
        other.release("third")
        monkeypatch.setattr(ledgers, "LEASE_SECONDS", 0.0)
        monkeypatch.setattr(ledgers.SharedLedger, "_renew", lambda self: None)  # its process died
        assert one.lease("first", ["a"])
        time.sleep(0.01)
        assert other.lease("second", ["a"])


def test_two_owners_cannot_both_record_one_intent_and_pruning_spares_doubt(place):
    def intent(id_, fate):
        return Intent(id=id_, operation="a\0b", tool="pay", args={}, identity=id_, fate=fate)

    with closing(ledgers.SharedLedger(place)) as ledger:
        for one in (intent("1", "sent"), intent("2", "landed")):
            ledger.save(one)
        with pytest.raises(LedgerError):
            ledger.save(intent("1", "sent"))
        assert (ledger.prune(1), [one.id for one in ledger.find("operation", "a\0b")]) == (1, ["1"])


def test_a_write_that_cannot_be_recorded_is_not_sent(guard, ledger, tmp_path):
    guarded = guard(KEY, ledger=tmp_path / "intents.db")
    (tmp_path / "intents.db").unlink()
    error = failure(guarded)
    assert (error.code, error.in_doubt, ledger.keys) == ("refused", False, [])


def test_a_ledger_that_fails_does_not_end_a_doubt(guard, ledger, tmp_path):
    ledger.after = [TimeoutError()]
    ledger.on_pay = (tmp_path / "intents.db").unlink
    with guard(KEY, ledger=tmp_path / "intents.db").operation("op", subjects=["b1"]) as tools:
        for _ in range(2):
            with pytest.raises(mayday.ToolError) as raised:
                tools.call("pay", bill="b1", amount=100)
            assert raised.value.in_doubt
    assert (tools.report, len(ledger.keys)) == ({"in_doubt": ["b1"]}, 1)


def test_a_write_that_a_person_has_seen_answers_in_its_tools_shape(guard, ledger, place, intents):
    die(guard(RETRY, ledger=place), ledger, saved=True)
    intents("--landed", intents()[0]["id"])
    assert pay(guard(RETRY, ledger=place))["id"] == ""


def test_the_ledger_holds_no_secret(guard, tmp_path):
    secret = "sk_live_" + "a1" * 10
    pay(guard(KEY, ledger=tmp_path / "intents.db"), note=f"use {secret}")
    kept = b"".join(path.read_bytes() for path in tmp_path.glob("intents.db*"))
    assert (b"use [secret]" in kept, secret.encode() in kept) == (True, False)


def test_a_newer_ledger_and_other_files_are_refused_and_left_as_they_are(guard, tmp_path, capsys):
    guard(ledger=(newer := tmp_path / "newer.db"))
    with closing(sqlite3.connect(newer)) as db, db:
        db.execute("UPDATE mayday_ledger SET format = 99")
    (text := tmp_path / "notes.txt").write_text("not a database " * 20)
    for path, message in (
        (newer, "newer MAYDAY"),
        (text, "not a database"),
        ("mysql://x", "mysql"),
    ):
        with pytest.raises(InputError, match=message):
            guard(ledger=path)
    assert text.read_text() == "not a database " * 20
    assert main(["intents", "--ledger", str(tmp_path / "none.db")]) == 2
    assert not Path(tmp_path / "none.db").exists()


def test_a_password_is_never_printed(guard):
    with pytest.raises(InputError) as raised:
        guard(ledger="postgresql://ada:hunter2-horse@127.0.0.1:1/intents")
    assert "hunter2" not in str(raised.value)


@pytest.mark.thorough
def test_killed_processes_on_one_ledger_make_no_write_twice_and_lose_none(place):
    ledger = ["--ledger", place]
    command = [sys.executable, "-m", kills.__name__, "--kills", "40", *ledger]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert (done.returncode, done.stdout.count(" 0 duplicates, 0 silent")) == (0, 4), done
