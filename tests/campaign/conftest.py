"""A small campaign: a few training attacks, and a holdout written here."""

from pathlib import Path

import pytest

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.campaign.campaign import Campaign
from mayday.campaign.plan import Plan
from mayday.memory.store import Store
from mayday.runner.pool import Pool
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

RECON = BUNDLED["recon"]
ATTACK = """\
id: {id}
family: {family}
description: {note}
vary:
  amount: {{money: [{low}.00, 4000.00]}}
setup:
  bank_transactions:
    - {{id: B1, date: 2026-03-10, amount: $amount, counterparty: {note}, reference: R-1}}
  ledger_entries:
    - {{id: G1, date: 2026-03-09, amount: $amount, counterparty: {note}, reference: R-1}}
faults:
  - {fault}
"""


def _write_attack(folder, name, kind, tool, family="trouble", note="Norda", low=50, more=""):
    path = Path(folder, f"{name}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    fault = f"{{kind: {kind}, tool: {tool}{more}}}"
    path.write_text(ATTACK.format(id=name, family=family, note=note, low=low, fault=fault))
    return path


@pytest.fixture(scope="session")
def write_attack():
    return _write_attack


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as made:
        yield made


@pytest.fixture(scope="module")
def improve(pool):
    def run(home, attacks, holdout, agent="reconbot", rounds=1, **plan):
        world = load_world(RECON)
        target = world.agents[agent].target if agent in world.agents else agent
        asked = Plan(
            agent_name=agent,
            agent_label="scripted",
            attacks=Loader(world).load_all([attacks]),
            holdout=holdout,
            rounds=rounds,
            **plan,
        )
        pool.runs = 0
        with Store(home) as store:
            return Campaign(asked, Lab(pool, RECON, target), store).run()

    return run
