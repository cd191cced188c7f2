"""Real functions over a small ledger, whose trouble is scripted, and versions to lay over them."""

import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

import mayday
from mayday.core.tools import Field, Tool
from mayday.interventions.lookups import Lookup
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.rules.conditions import Is
from mayday.interventions.rules.facts import Source
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version, version_text
from mayday.production import setting

BILL, PAYMENT = Field("id", of="bill"), Field("id", of="payment")
TOOLS = (
    Tool(
        name="get_bill",
        effect="read",
        args={"bill": BILL},
        reply={"id": BILL, "open": Field("bool"), "at": Field("time")},
        observed_at="at",
    ),
    Tool(
        name="payments",
        effect="read",
        args={"bill": BILL},
        reply={"rows": Field("rows", fields={"id": PAYMENT, "amount": Field("money")})},
    ),
    Tool(
        name="pay",
        effect="write",
        args={
            "bill": BILL,
            "amount": Field("money"),
            "note": Field("text", optional=True),
            "key": Field("code", optional=True),
        },
        reply={"id": PAYMENT},
        idempotency="key",
    ),
)
LOOKUP = Lookup(
    subject="bill",
    read="payments",
    by="bill",
    rows="rows",
    same={"amount": "amount"},
    decides=True,
    outcome="PAID",
)
PAY = ("pay",)


def only_open(**more):
    records = {"bill": Source("get_bill", "bill")}
    return Require(tools=PAY, records=records, conditions=(Is("bill.open", (True,)),), **more)


class Ledger:
    def __init__(self):
        self.paid, self.keys, self.closed = [], [], set()
        self.before, self.after = [], []
        """Exceptions for the next payments to raise, before or after they are saved."""
        self.down, self.lag, self.on_pay = None, 0, lambda: None
        self._lock = threading.Lock()

    def get_bill(self, bill: str):
        if self.down:
            raise self.down
        at = datetime.fromtimestamp(setting.TIME.now(), UTC) - timedelta(seconds=self.lag)
        return {"id": bill, "open": bill not in self.closed, "at": at}

    def payments(self, bill: str):
        if self.down:
            raise self.down
        return {"rows": [row for row in self.paid if row["bill"] == bill]}

    def pay(self, bill: str, amount: int, note: str = "", key: str | None = None):
        self.keys.append(key)
        self.on_pay()
        if self.before:
            raise self.before.pop(0)
        with self._lock:
            row = next((row for row in self.paid if key and row["key"] == key), None)
            if row is None:
                row = {"id": f"p{len(self.paid) + 1}", "bill": bill, "amount": amount, "key": key}
                self.paid.append(row)
        if self.after:
            raise self.after.pop(0)
        return {"id": row["id"]}

    @property
    def tools(self):
        return {"get_bill": self.get_bill, "payments": self.payments, "pay": self.pay}


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
def records():
    return []


@pytest.fixture
def guard(tmp_path, ledger, records):
    def protected(*interventions, tools=None, traits=None, **settings):
        writes = {"pay": traits} if traits else {}
        version = Version(lookups={"pay": LOOKUP}, writes=writes).adding(interventions)
        manifest = ToolManifest({tool.name: tool for tool in TOOLS})
        (tmp_path / "v.yaml").write_text(version_text(version, "A version", manifest))
        settings = {"log": records.append, "late_write": 0, **settings}
        return mayday.protect(tools or ledger.tools, tmp_path / "v.yaml", **settings)

    return protected


class VirtualTime:
    def __init__(self):
        self.waits = []

    def now(self):
        return time.time() + sum(self.waits)

    def wait(self, cancelled, seconds):
        self.waits.append(seconds)


@pytest.fixture
def waits(monkeypatch):
    """The waits of the guards, which move a virtual clock and take no time."""
    monkeypatch.setattr(setting, "TIME", virtual := VirtualTime())
    return virtual.waits
