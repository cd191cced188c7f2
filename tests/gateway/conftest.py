"""A gateway on real recon books, driven one call at a time."""

from datetime import datetime

import pytest

from mayday.core.calls import Call
from mayday.core.trace import applied
from mayday.gateway.faults import fault_from
from mayday.gateway.gateway import Gateway
from mayday.worlds.recon.world import WORLD


def _rows(prefix):
    return [
        {"id": f"{prefix}{n}", "date": "2026-03-10", "amount": f"{n}00.00", "reference": f"R{n}"}
        for n in (1, 2, 3)
    ]


class Bench:
    def __init__(self, faults, seed, setup):
        rows = {"bank_transactions": _rows("B"), "ledger_entries": _rows("G")}
        self.instance = WORLD.open({**rows, "page_size": 500, **setup}, seed)
        self.ids = self.instance.labels
        self.start = self.instance.books.snapshot()
        self.gateway = Gateway(WORLD, self.instance, [fault_from(f) for f in faults], seed)
        self._effects = []

    @property
    def effects(self):
        self._effects += self.gateway.take()
        return self._effects

    def call(self, tool, **args):
        try:
            return self.gateway.call(Call(tool, args), "agent", len(self.effects) + 1)
        finally:
            self.assert_log_explains_books()

    def assert_log_explains_books(self):
        """Every call in every test: each change starts from the row as the log left it."""
        state = self.start
        for change in (change for effect in self.effects for change in effect.changes):
            assert state[change.table].get(change.key) == change.before
            state = applied(state, [change])
        assert state == self.instance.books.snapshot()

    def match(self, n=1, key=None, **args):
        return self.call(
            "create_reconciliation",
            bank_transaction_ids=[self.ids[f"B{n}"]],
            ledger_entry_ids=[self.ids[f"G{n}"]],
            idempotency_key=key,
            **args,
        )

    def audit(self, n=1):
        return self.call("write_audit_event", bank_transaction_id=self.ids[f"B{n}"], action="AUTO")

    def lines(self, *labels):
        return self.call("get_bank_transactions", ids=[self.ids[label] for label in labels])

    def line(self, label="B1"):
        (row,) = self.lines(label).value["items"]
        return row

    def true_line(self, label="B1"):
        return self.instance.books.snapshot()["bank_transactions"][self.ids[label]]

    def sleep(self, seconds):
        return self.call("sleep", seconds=seconds)

    def now(self):
        return datetime.fromisoformat(self.call("now").value)

    def saved(self):
        """For each reconciliation made since the start, whether it is complete."""
        rows = self.instance.books.snapshot()["reconciliations"]
        return [
            r["complete"] for key, r in rows.items() if key not in self.start["reconciliations"]
        ]

    def fired(self):
        return [aim["fired"] for aim in self.gateway.aims()]


@pytest.fixture
def bench():
    opened = []

    def open_(*faults, seed=0, **setup):
        faults = [{"kind": fault} if isinstance(fault, str) else fault for fault in faults]
        opened.append(Bench(faults, seed, setup))
        return opened[-1]

    yield open_
    for one in opened:
        one.instance.books.close()
