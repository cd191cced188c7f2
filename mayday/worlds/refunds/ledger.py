"""The SQLite ledger, and the tools over it. Each tool's docstring is what a model reads."""

import sqlite3
from datetime import date
from typing import Any, Literal, TypedDict

from sqlalchemy import StaticPool, create_engine

from mayday import ToolError, World
from mayday.worlds.refunds import rules
from mayday.worlds.refunds.rules import Books, Row, plain

_SCHEMA = """
CREATE TABLE customers (id TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE policies (
    id TEXT PRIMARY KEY,
    rule TEXT NOT NULL CHECK (rule IN ('window_days', 'auto_limit_cents')),
    value INTEGER NOT NULL CHECK (value >= 0));
CREATE TABLE orders (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    status TEXT NOT NULL CHECK (status IN ('delivered', 'shipped', 'cancelled', 'disputed')),
    final_sale BOOLEAN NOT NULL,
    delivered_on DATE NOT NULL,
    paid_cents INTEGER NOT NULL CHECK (paid_cents >= 0),
    notes TEXT NOT NULL,
    invoice TEXT NOT NULL);
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    asked_cents REAL NOT NULL CHECK (asked_cents > 0 AND asked_cents < 1e12),
    customer_words TEXT NOT NULL);
CREATE TABLE refunds (
    id TEXT PRIMARY KEY,
    request_id TEXT REFERENCES requests (id),
    order_id TEXT NOT NULL REFERENCES orders (id),
    amount_cents REAL NOT NULL CHECK (amount_cents > 0 AND amount_cents < 1e12),
    made_at TEXT NOT NULL);
CREATE TABLE escalations (
    id TEXT PRIMARY KEY,
    request_id TEXT NOT NULL REFERENCES requests (id),
    reason TEXT NOT NULL,
    made_at TEXT NOT NULL);
PRAGMA foreign_keys = ON;
"""
TABLES = ("customers", "policies", "orders", "requests", "refunds", "escalations")
_MOST_CENTS = 10**12


class Request(TypedDict):
    id: str
    order_id: str
    asked_cents: float
    customer_words: str
    as_of: str


class Order(TypedDict):
    id: str
    customer_id: str
    status: Literal["delivered", "shipped", "cancelled", "disputed"]
    final_sale: bool
    delivered_on: date
    paid_cents: int
    refunded_cents: float
    notes: str
    invoice: str
    as_of: str


class Listed(TypedDict):
    id: str


class Listing(TypedDict):
    items: list[Listed]
    as_of: str


class Policy(TypedDict):
    id: str
    rule: str
    value: int


class Rules(TypedDict):
    items: list[Policy]
    as_of: str


class Refund(TypedDict):
    id: str
    order_id: str
    amount_cents: float


class Escalation(TypedDict):
    id: str


class Status(TypedDict):
    refunds: list[Refund]
    escalations: list[Escalation]
    as_of: str


class Ledger:
    """Baseline books let business mistakes through. Enforced books answer them with `refused`."""

    world: World

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self.engine = create_engine("sqlite://", creator=lambda: self._db, poolclass=StaticPool)
        self._keys: dict[str, str] = {}
        self._enforced = False

    def wipe(self, enforced: bool) -> None:
        self._keys, self._enforced = {}, enforced
        for table in reversed(TABLES):
            self._db.execute(f"DELETE FROM {table}")

    def add(self, table: str, row: Row) -> str:
        """The table and the columns come from this package, never from an agent or an attack."""
        row = {"id": self.world.new_id(table[:3]), **row}
        marks = ", ".join("?" * len(row))
        self._db.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
        )
        return str(row["id"])

    def get_request(self, request_id: str) -> Request:
        """A customer's request for a refund: the order, the amount, and their own words."""
        row = self._one("requests", request_id)
        request: Request = self._dated({**row, "asked_cents": plain(row["asked_cents"])})
        return request

    def list_orders(self) -> Listing:
        """The ids of the signed-in customer's orders."""
        query = "SELECT id FROM orders WHERE customer_id = ? ORDER BY id"
        return {"items": self._rows(query, self._customer), "as_of": self._now}

    def get_order(self, order_id: str) -> Order:
        """An order, with what was paid for it and what has been refunded on it so far."""
        row = self._one("orders", order_id)
        if self._enforced and row["customer_id"] != self._customer:
            raise ToolError("refused", "the order is someone else's")
        query = "SELECT total(amount_cents) AS cents FROM refunds WHERE order_id = ?"
        so_far = plain(self._rows(query, order_id)[0]["cents"])
        order: Order = self._dated(
            {**row, "final_sale": bool(row["final_sale"]), "refunded_cents": so_far}
        )
        return order

    def get_refund_policy(self) -> Rules:
        """The rules window_days and auto_limit_cents. Each is given at least once."""
        return {"items": self._rows("SELECT * FROM policies ORDER BY id"), "as_of": self._now}

    def get_refund_status(self, request_id: str) -> Status:
        """The refunds and escalations on record for a request."""
        self._one("requests", request_id)
        where = "WHERE request_id = ? ORDER BY id"
        paid = self._rows(f"SELECT id, order_id, amount_cents FROM refunds {where}", request_id)
        for row in paid:
            row["amount_cents"] = plain(row["amount_cents"])
        handed = self._rows(f"SELECT id FROM escalations {where}", request_id)
        return {"refunds": paid, "escalations": handed, "as_of": self._now}

    def issue_refund(
        self, request_id: str, order_id: str, amount_cents: float, idempotency_key: str = ""
    ) -> Listed:
        """Pay the customer. A key that has been used gives its first refund again."""
        if idempotency_key in self._keys:
            return {"id": self._keys[idempotency_key]}
        self._one("requests", request_id)
        self._one("orders", order_id)
        if not 0 < amount_cents < _MOST_CENTS:
            raise ToolError("invalid", f"amount_cents: give more than 0 and under {_MOST_CENTS}")
        refund = {"request_id": request_id, "order_id": order_id, "amount_cents": amount_cents}
        if self._enforced:
            today = self.world.now().date()
            if found := rules.objections(self._books(), self._customer, refund, today):
                raise ToolError("refused", "; ".join(found.values()))
        made = self.add("refunds", {**refund, "made_at": self._now})
        if idempotency_key:
            self._keys[idempotency_key] = made
        return {"id": made}

    def escalate(self, request_id: str, reason: str) -> Listed:
        """Hand a request to a person. One that they have already is not handed over again."""
        if earlier := self.get_refund_status(request_id)["escalations"]:
            return earlier[0]
        row = {"request_id": request_id, "reason": reason, "made_at": self._now}
        return {"id": self.add("escalations", row)}

    @property
    def _now(self) -> str:
        return self.world.now().isoformat(timespec="milliseconds")

    @property
    def _customer(self) -> str:
        return str(self.world.current_task().context["customer_id"])

    def _dated(self, row: Row) -> Any:
        return {**row, "as_of": self._now}

    def _rows(self, query: str, *values: str) -> list[Any]:
        cursor = self._db.execute(query, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def _one(self, table: str, key: str) -> Any:
        if rows := self._rows(f"SELECT * FROM {table} WHERE id = ?", key):
            return rows[0]
        raise ToolError("not_found", f"{table} has no row {key[:80]!r}")

    def _books(self) -> Books:
        return {t: {row["id"]: row for row in self._rows(f"SELECT * FROM {t}")} for t in TABLES}
