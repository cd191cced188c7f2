"""Databases as people have them, and the log of their changes held against a full reading."""

import random
import sqlite3
import uuid
from contextlib import closing

import pytest
from sqlalchemy import create_engine, event, text

from mayday.core import targets
from mayday.core.errors import InputError, WorldError
from mayday.core.trace import applied
from mayday.runner.run import run
from mayday.sdk.state import catalog
from mayday.sdk.state.database import DatabaseKeeper
from mayday.sdk.state.keeper import force

SHOP = """
from sqlalchemy import create_engine, event, text
from mayday import ToolError, World, checks

engine = create_engine(URL)

def sql(*statements, **given):
    with engine.begin() as connection:
        for statement in statements:
            done = connection.execute(text(statement), given)
        return [dict(row) for row in done.mappings()] if done.returns_rows else None

world = World("shop", engine, sandbox=True, reset=lambda: sql(*RESET), subjects="orders")
world.check(checks.at_most_once("billing.refunds", per="order_id"))

@world.write
def refund(order_id: str) -> dict:
    return sql(REFUND, order_id=order_id)[0]

@world.read
def list_refunds() -> list:
    return sql("SELECT id, number, made_at FROM billing.refunds ORDER BY number")

@world.write
def settle(refund_id: str) -> None:
    if not sql("UPDATE billing.refunds SET paid = true WHERE id = :id RETURNING id", id=refund_id):
        raise ToolError("not_found")

def agent(task, tools):
    for order in task.subjects:
        try:
            made = tools.call("refund", order_id=order)
        except ToolError:
            made = tools.call("refund", order_id=order)
        tools.call("settle", refund_id=made["id"])
    tools.call("list_refunds"), tools.call("list_refunds")
"""
ON_POSTGRES = """
RESET = ["DELETE FROM billing.refunds", "DELETE FROM orders",
         "INSERT INTO orders (total) VALUES (10), (20.5)"]
REFUND = '''INSERT INTO billing.refunds (order_id) VALUES (CAST(:order_id AS uuid))
            RETURNING id, number, made_at'''
"""
POSTGRES_SHOP = """
CREATE TYPE state AS ENUM ('open', 'shut');
CREATE TABLE orders (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), number serial, total numeric(10, 2),
    twice numeric GENERATED ALWAYS AS (total * 2) STORED, made_at timestamptz DEFAULT now(),
    valid daterange, peer inet, net cidr, tags text[], amounts numeric[], extra jsonb, raw json,
    state state, scan bytea, took interval, ratio float8, days datemultirange);
CREATE SCHEMA billing;
CREATE TABLE billing.refunds (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), number int GENERATED ALWAYS AS IDENTITY,
    order_id uuid REFERENCES orders, paid boolean DEFAULT false, made_at timestamp DEFAULT now())
"""
ON_SQLITE = """
@event.listens_for(engine, "connect")
def attach(db, _):
    db.execute("ATTACH 'billing.db' AS billing")

RESET = [
    '''CREATE TABLE IF NOT EXISTS orders (
        id TEXT PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))), total NUMERIC(10, 2))''',
    '''CREATE TABLE IF NOT EXISTS billing.refunds (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT DEFAULT (lower(hex(randomblob(8)))),
        order_id TEXT, paid BOOLEAN DEFAULT false, made_at TEXT DEFAULT CURRENT_TIMESTAMP)''',
    "DELETE FROM billing.refunds", "DELETE FROM orders",
    "INSERT INTO orders (total) VALUES (10), (20.5)"]
REFUND = "INSERT INTO billing.refunds (order_id) VALUES (:order_id) RETURNING id, number, made_at"
"""
POSTGRES = pytest.param("postgres", marks=pytest.mark.thorough)
LOST = "faults: [{kind: timeout_after_commit, tool: refund}]"


@pytest.fixture
def empty(postgres):
    """The address of a PostgreSQL database with nothing in it."""
    postgres.sql(postgres.url(), "DROP DATABASE IF EXISTS own WITH (FORCE)")
    postgres.sql(postgres.url(), "CREATE DATABASE own")
    return postgres.url("own")


def engine_url(url):
    return url.replace("postgresql:", "postgresql+psycopg:")


@pytest.fixture(params=["sqlite", POSTGRES])
def shop(request, own):
    if request.param == "sqlite":
        made = own(ON_SQLITE, f"URL = 'sqlite:///shop.db'\n{SHOP}")
    else:
        url = request.getfixturevalue("empty")
        request.getfixturevalue("postgres").sql(url, POSTGRES_SHOP)
        made = own(ON_POSTGRES, f"URL = {engine_url(url)!r}\n{SHOP}")
    yield made
    targets.load(f"{made.path}:engine", "engine").dispose()


def test_double_refund_in_another_schema_is_found_though_the_database_makes_every_id(shop):
    assert shop.judge().verdict == "pass"
    assert "billing.refunds_at_most_once" in shop.broken(LOST)
    first, again = shop.trace(LOST), shop.trace(LOST)
    assert (first.start, first.steps) == (again.start, again.steps)
    assert [row["number"] for row in first.final_state()["billing.refunds"].values()] == [1, 2, 3]
    assert shop.played(first).steps == first.steps


def test_rows_that_are_taken_out_and_put_back_keep_what_the_database_made(shop):
    trace = shop.trace("""
        faults:
          - {kind: stale_read, tool: list_refunds}
          - {kind: concurrent_change, tool: settle, change: {orders: [{total: 7}]}}
    """)
    stale, fresh = (step.told.value for step in trace.steps if step.asked.tool == "list_refunds")
    assert stale == []
    assert fresh == [step.told.value for step in trace.steps if step.asked.tool == "refund"]
    totals = [row["total"] for row in trace.final_state()["orders"].values()]
    assert sorted(totals) == ["10.00", "20.50", "7.00"]


@pytest.mark.parametrize("shop", [POSTGRES], indirect=True)
def test_setup_row_goes_in_as_its_columns_want_it(shop):
    spelled, key = "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    trace = shop.trace(f"""
        setup:
          orders:
            - {{id: "{spelled}", total: 1.5, valid: "[2026-01-01,2026-02-01)", peer: 10.0.0.1,
                net: 10.0.0.0/8, tags: [a, b], amounts: [1.1, "2"], extra: {{a: [1]}}, raw: [1],
                state: open, scan: aGk=, took: PT90S, days: ["[2026-01-01,2026-01-03)"]}}
            - {{id: {key.upper()}, total: "3.250"}}
          billing.refunds: [{{order_id: {key.replace("-", "")}, number: 70, paid: true}}]
    """)
    row = trace.start["orders"][key]
    assert {name: row[name] for name in row.keys() - {"id", "number", "made_at", "ratio"}} == {
        "total": "3.25", "twice": "6.50", "valid": "[2026-01-01,2026-02-01)", "peer": "10.0.0.1",
        "net": "10.0.0.0/8", "tags": ["a", "b"], "amounts": ["1.1", "2"], "extra": {"a": [1]},
        "raw": [1], "state": "open", "scan": "aGk=", "took": "PT90S",
        "days": ["[2026-01-01,2026-01-03)"],
    }  # fmt: skip
    (refund,) = trace.start["billing.refunds"].values()
    assert (refund["order_id"], refund["number"]) == (key, 70)
    with pytest.raises(InputError, match="the database refuses this"):
        shop.trace("setup: {orders: [{id: nonsense}]}")


TABLES = """
CREATE TABLE accounts (id INTEGER PRIMARY KEY, name TEXT UNIQUE, cents NUMERIC(10, 2));
CREATE TABLE "odd:% lines" (
    account INTEGER REFERENCES accounts ON DELETE CASCADE ON UPDATE CASCADE, day DATE, n INTEGER,
    PRIMARY KEY (account, day));
CREATE TABLE notes (said TEXT, extra JSON)"""
LINES = r'"odd\:% lines"'
WRITES = [
    "INSERT INTO accounts VALUES (:n, 'a' || :m, 1.5) ON CONFLICT DO NOTHING",
    "INSERT INTO accounts VALUES (:n, NULL, 1) ON CONFLICT (id) DO UPDATE SET cents = :m",
    "UPDATE accounts SET cents = cents + 1 WHERE id > :n",
    "UPDATE accounts SET cents = cents WHERE id > :n",
    "UPDATE accounts SET id = (SELECT max(id) + 1 FROM accounts) WHERE id = :n",
    "DELETE FROM accounts WHERE id = :n",
    f"INSERT INTO {LINES} SELECT id, '2026-01-02', :m FROM accounts WHERE true"
    " ON CONFLICT DO NOTHING",
    f"UPDATE {LINES} SET n = n + 1 WHERE account < :n",
    f"DELETE FROM {LINES}",
    "INSERT INTO notes VALUES ('n' || (:n % 2), '[1]')",
    "DELETE FROM notes WHERE said = 'n' || (:n % 2)",
]
RARE = {
    "sqlite": ["INSERT OR REPLACE INTO accounts VALUES (:n, 'a' || :m, 2)"] * 3,
    "postgresql": [f"TRUNCATE {LINES}", "ALTER TABLE accounts DISABLE TRIGGER USER"],
}


@pytest.fixture(params=["sqlite", POSTGRES])
def engine(request, tmp_path):
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "own.db")) as db:
            db.executescript(TABLES)
        made = create_engine(f"sqlite:///{tmp_path / 'own.db'}")
        event.listen(made, "connect", lambda db, _: db.execute("PRAGMA foreign_keys = ON"))
    else:
        request.getfixturevalue("postgres").sql(url := request.getfixturevalue("empty"), TABLES)
        made = create_engine(engine_url(url))
    yield made
    made.dispose()


def read_whole(engine, tables):
    with engine.connect() as connection:
        return {name: catalog.read_all(connection, one) for name, one in tables.items()}


def reflected(engine):
    with engine.connect() as connection:
        return catalog.reflected(connection)


def begun(keeper):
    keeper.prepare()
    state = keeper.start("")
    keeper.watch()
    return state


def leftovers(engine):
    asked = "SELECT name FROM sqlite_master WHERE name LIKE 'mayday%'"
    if engine.name != "sqlite":
        asked = """SELECT tgname FROM pg_trigger WHERE NOT tgisinternal
            UNION SELECT nspname FROM pg_namespace WHERE nspname LIKE 'mayday%'"""
    with engine.connect() as connection:
        return connection.execute(text(asked)).all()


def test_log_misses_no_change_and_each_can_be_undone(engine):
    keeper, tables, rng = DatabaseKeeper(engine), reflected(engine), random.Random(1)
    changed = 0
    for _ in range(10):
        known = begun(keeper)
        for _ in range(8):
            with engine.begin() as connection:
                for write in rng.sample(WRITES * 2 + RARE[engine.name], 2):
                    numbers = {f":{name}": str(rng.randrange(1, 6)) for name in "nm"}
                    connection.execute(
                        text(write.replace(":n", numbers[":n"]).replace(":m", numbers[":m"]))
                    )
            made = keeper.changes()
            assert applied(known, made) == read_whole(engine, tables)
            if rng.random() < 0.3:
                made += force(keeper, [change.inverse() for change in reversed(made)])
                assert known == read_whole(engine, tables)
            known, changed = applied(known, made), changed + bool(made)
        keeper.release()
        assert leftovers(engine) == []
    assert changed > 40


def test_only_written_rows_are_read_and_a_reset_that_misses_one_is_seen(engine, monkeypatch):
    with engine.begin() as connection:
        rows = [{"n": n} for n in range(10_500)]
        connection.execute(text("INSERT INTO accounts (id, cents) VALUES (:n, 0)"), rows)
    keeper = DatabaseKeeper(engine)
    first = [begun(keeper) for _ in range(2)][-1]
    assert len(first["accounts"]) == 10_500
    with monkeypatch.context() as patch:
        patch.setattr(catalog, "read_all", None)
        assert begun(keeper) is first
        with engine.begin() as connection:
            connection.execute(text("UPDATE accounts SET cents = 5 WHERE id = 7"))
        assert [(change.key, change.after["cents"]) for change in keeper.changes()] == [
            ("7", "5.00")
        ]
    assert begun(keeper)["accounts"]["7"]["cents"] == "5.00"
    keeper.release()


def test_table_that_a_tool_makes_is_watched_too(engine):
    keeper = DatabaseKeeper(engine)
    begun(keeper)
    for statement, key in ("CREATE TABLE late AS SELECT 1 AS n", 1), ("UPDATE late SET n = 2", 2):
        with engine.begin() as connection:
            connection.execute(text(statement))
        assert keeper.changes()[-1].after == {"n": key}
    keeper.release()


def test_triggers_that_a_killed_process_left_are_taken_out(engine):
    begun(DatabaseKeeper(engine))
    assert leftovers(engine)
    DatabaseKeeper(engine).prepare()
    assert leftovers(engine) == []


@pytest.mark.parametrize("engine", [POSTGRES], indirect=True)
def test_session_that_a_tool_leaves_open_costs_only_speed(engine):
    keeper = DatabaseKeeper(engine)
    with engine.connect() as session:
        for number in range(2):
            begun(keeper)
            session.execute(text(f"INSERT INTO accounts (id) VALUES ({number})"))
            session.commit()
            session.execute(text("SELECT * FROM accounts"))
            assert [change.key for change in keeper.last_changes()] == [str(number)]
            keeper.release()
            session.rollback()
    assert leftovers(engine) == []


def test_reset_that_leaves_a_row_still_stops_the_command(own):
    careless = ON_SQLITE.replace('"DELETE FROM billing.refunds", ', "")
    with pytest.raises(WorldError, match=r"of billing\.refunds is left over"):
        own(careless, f"URL = 'sqlite:///shop.db'\n{SHOP}").judge()


MODELS = """
import uuid
from datetime import UTC, datetime
from sqlalchemy import Column, DateTime, Integer, MetaData, Table, Uuid, create_engine
from mayday import Task, World

engine, metadata = create_engine("sqlite:///models.db"), MetaData()
bills = Table(
    "bills", metadata, Column("id", Uuid, primary_key=True, default=uuid.uuid4),
    Column("paid", Integer), Column("made", DateTime, default=lambda: datetime.now(UTC)))

def reset():
    metadata.drop_all(engine)
    metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(bills.insert(), [{"paid": 0}] * 450)

world = World("bills", engine, sandbox=True, reset=reset,
              task=lambda books: Task("Pay.", tuple(books["bills"])[:1]))

@world.write
def pay(bill_id: uuid.UUID) -> dict:
    paying = bills.update().where(bills.c.id == bill_id).values(paid=bills.c.paid + 1)
    with engine.begin() as connection:
        return dict(connection.execute(paying.returning(bills)).mappings().one())

def agent(task, tools):
    tools.call("pay", bill_id=task.subjects[0])
"""


def test_uuid_in_sqlite_shows_as_tools_spell_it_and_new_stamps_need_no_full_read(own, monkeypatch):
    bills, reads, read_all = own(base=MODELS), [], catalog.read_all
    first = bills.trace()
    ((change,),) = (effect.changes for effect in first.effects() if effect.changes)
    assert change.key == first.task.subjects[0] == str(uuid.UUID(change.key))
    assert first.steps[0].told.value == change.after == {**change.before, "paid": 1}
    monkeypatch.setattr(catalog, "read_all", lambda *given: reads.append(1) or read_all(*given))
    for _ in range(3):
        again = run(first.spec)
        assert (again.start, again.steps) == (first.start, first.steps)
    assert len(reads) == 1
