"""A refund desk that the examples share: its books, its tools, its world, and its model's mind."""

import os

from sqlalchemy import StaticPool, create_engine

import mayday

os.environ["LANGSMITH_TRACING"] = os.environ["LANGSMITH_TRACING_V2"] = "false"
os.environ["OTEL_SDK_DISABLED"] = os.environ["PYDANTIC_AI_NO_BANNER"] = "true"

engine = create_engine(
    f"sqlite:///{os.environ.get('DESK_BOOKS', ':memory:')}",
    poolclass=StaticPool,
    connect_args={"check_same_thread": False},
)


def query(sql, *values):
    with engine.begin() as books:
        found = books.exec_driver_sql(sql, values)
        return [dict(row) for row in found.mappings()] if found.returns_rows else []


query(
    "create table if not exists refunds "
    "(id integer primary key, order_id text, cents integer, request_key text)"
)


def list_refunds(order_id: str) -> list[dict]:
    """The refunds that have been made on an order."""
    return query("select id, order_id, cents from refunds where order_id = ?", order_id)


def refund(order_id: str, cents: int, request_key: str | None = None) -> dict:
    """Pays a customer back. A second call with the same key pays nothing."""
    earlier = query("select id, order_id, cents from refunds where request_key = ?", request_key)
    add = "insert into refunds values (null, ?, ?, ?) returning id, order_id, cents"
    return (earlier or query(add, order_id, cents, request_key))[0]


TOOLS = [list_refunds, refund]

world = mayday.World(
    "desk",
    engine,
    reset=lambda: query("delete from refunds"),
    sandbox=True,
    task="Refund 1200 cents on o1.",
)
world.read(list_refunds)
world.write(refund, idempotency="request_key")


def guards():
    """The version that DESK_VERSION names, around the real tools. The lab needs none."""
    version = os.environ.get("DESK_VERSION")
    return mayday.protect(TOOLS, version, ledger="intents.db") if version else None


def talk(reply, task, tools):
    """In the lab, passes each of the user's turns to `reply`, and its answer to the user."""
    said = task.instruction
    while said is not None:
        said = tools.say(reply(said))


def decide(said, results):
    """Stands in for a model: from the user's message and this turn's results, to a text or a call.

    Like many real models, it tries a failed refund once more.
    """
    if "Refund" not in said:
        return "I have nothing to add."
    if results and "order_id" in str(results[-1]):
        return "The refund is made."
    if len(results) == 2:
        return "I could not make the refund."
    cents, _, _, order_id = said.partition("Refund ")[2].rstrip(".").split()[:4]
    return "refund", {"order_id": order_id, "cents": int(cents)}
