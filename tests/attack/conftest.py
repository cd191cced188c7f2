"""A valid attack, and a way to load it with small edits."""

from contextlib import closing

import pytest

from mayday.attack.instance import concrete, open_books
from mayday.attack.loader import Loader
from mayday.worlds.recon.world import WORLD

EXAMPLE = """\
id: lost-reply
world: recon
family: transaction-failure
severity: critical
description: The match is saved, but its reply never arrives.
vary:
  amount: {money: [50.00, 4000.00]}
setup:
  policies: {date_window_days: 5}
  bank_transactions:
    - {id: B1, date: 2026-03-10, amount: $amount, counterparty: Norda Freight, reference: INV-881}
  ledger_entries:
    - {id: G1, date: 2026-03-09, amount: $amount, counterparty: Norda Freight, reference: INV-881}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1, call: 1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
replay: {seed: 7}
"""


@pytest.fixture
def example():
    return EXAMPLE


@pytest.fixture(scope="session")
def loader():
    return Loader(WORLD)


@pytest.fixture
def load(loader, tmp_path):
    def load_(text, encoding="utf-8"):
        (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
        return loader.load(tmp_path / "a.yaml")

    return load_


@pytest.fixture
def first_line():
    """The row labelled B1, as it is in an attack's books."""

    def row(attack, seed=0):
        instance = open_books(concrete(attack.data, seed, WORLD), seed, WORLD)
        with closing(instance.books):
            return instance.books.snapshot()["bank_transactions"][instance.labels["B1"]]

    return row
