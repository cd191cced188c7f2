"""Large tables are shared between runs, and sent and stored once."""

import pickle
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import json

from mayday.analysis.finding import PackedRun
from mayday.core.errors import InputError
from mayday.core.stock import Recent, Stock, among, slimmed, whole
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store

MANY = """
state["bills"] |= {f"b{n}": {"id": f"b{n}", "cents": n, "notes": []} for n in range(3, 600)}
world.task = lambda books: Task("Pay.", ("b1", "b2"))
"""
SETUP = """
setup: {bills: [{id: b500, cents: 1}, {id: new, cents: 2}]}
faults: [{kind: slow_reply, subject: b1}]
assert: [{table: bills, count: 600}, {table: bills, where: {id: b599}, fields: {cents: 599}}]
"""


def stored_bytes(home):
    with closing(sqlite3.connect(home / "memory.db")) as db:
        asked = ("SELECT trace FROM runs", "SELECT content FROM stocks")
        return [[zlib.decompress(data) for (data,) in db.execute(query)] for query in asked]


def test_runs_store_the_table_once_and_show_and_verify_it_whole(own, mayday):
    till = own(MANY)
    Path("a.yaml").write_text(SETUP)
    status, told = mayday("run", "a.yaml", *till.flags, "--instances", 3, "--workers", 1)
    assert (status, [run["verdict"] for run in told["runs"]]) == (0, ["pass"] * 3)
    traces, stocks = stored_bytes(Path(".mayday"))
    assert (len(traces), len(stocks)) == (3, 1)
    assert not any(b"b444" in trace for trace in traces)
    bills = mayday("show", told["runs"][2]["id"])[1]["trace"]["start"]["bills"]
    assert bills == till.trace(SETUP).start["bills"]
    assert (len(bills), bills["b500"]["cents"], list(bills)[-1]) == (600, 1, "new")
    assert mayday("verify")[1]["agreeing"] == 3


def test_stored_table_that_was_changed_is_damage(own, tmp_path):
    till = own(MANY)
    trace = till.trace()
    with Store(tmp_path / "home") as store:
        (run,) = store.save_runs([(evaluate(trace, till.world), trace)])
        with closing(sqlite3.connect(tmp_path / "home" / "memory.db")) as db, db:
            db.execute("UPDATE stocks SET content = ?", [zlib.compress(b"{}")])
        with pytest.raises(InputError, match="is damaged: a table that it starts from"):
            store.load_run(run)


def test_check_that_changes_its_rows_spoils_no_later_run(own):
    till = own(MANY)
    first = json.encode(till.trace().start)
    for _ in range(3):
        bills = till.trace().start["bills"]
        assert json.encode(bills) in first
        bills["b7"]["cents"] -= 1
        bills["b8"]["notes"].append("seen")
        del bills["b9"]


def test_any_row_of_a_long_table_can_be_aimed_at(own):
    aimed = "faults: [{kind: slow_reply}, {kind: rate_limit, tool: pay, subject: b444}]"
    assert own(MANY).trace(aimed).aims[1]["subject"] == "b444"
    with pytest.raises(InputError, match="unknown label 'b4444'"):
        own(MANY).trace(aimed.replace("b444", "b4444"))


@pytest.mark.parametrize(
    "more",
    [
        'state["bills"]["b9"]["password"] = SECRET; world.context = {"hint": "it is " + SECRET}',
        'state["bills"]["b9"]["notes"] = ["it is " + SECRET]; world.context = {"api_key": SECRET}',
    ],
)
def test_secret_that_the_table_or_the_run_gives_away_is_stored_in_neither(own, tmp_path, more):
    till = own(f"{MANY}\nSECRET = 'hunter2hunter2'\n{more}")
    trace = till.trace()
    with Store(tmp_path / "home") as store:
        (run,) = store.save_runs([(evaluate(trace, till.world), trace)])
        loaded = store.load_run(run)[2]
    traces, stocks = stored_bytes(tmp_path / "home")
    assert b"hunter2" not in b"".join(traces + stocks)
    assert (loaded.scrubbed, len(loaded.start["bills"])) == (True, 599)
    assert "[secret]" in str(loaded.start["bills"]["b9"])


def test_findings_hold_the_table_once(own):
    till = own(MANY)
    trace = till.trace(SETUP)
    one, many = ([PackedRun.of(till.judge(), trace) for _ in range(n)] for n in (1, 3))
    grown = len(pickle.dumps(many)) - len(pickle.dumps(one))
    assert grown < 2 * len(one[0].packed) + 200
    again = pickle.loads(pickle.dumps(one[0]))
    assert whole(slimmed(trace)[0], among(again.stocks)).start == trace.start


def test_two_ends_of_a_pipe_agree_on_what_was_sent():
    stocks, sender, receiver = [Stock.of(b'{"%d":{}}' % n) for n in range(30)], Recent(), Recent()
    sizes = []
    for number in [*range(30), 29, 20, 0, 29]:
        sent = sender.send([stocks[number]])
        assert [one.id for one in receiver.receive(sent)] == [stocks[number].id]
        sizes.append(bool(sent[stocks[number].id]))
    assert sizes[-5:] == [True, False, False, True, False]
