"""A pydantic environment as the whole state, with tools that hold on to its parts."""

import pytest

from mayday.core.errors import InputError

BANK = """
from decimal import Decimal
from uuid import UUID
from pydantic import BaseModel
from mayday import ToolError, World, checks

class Transfer(BaseModel):
    to: str
    amount: Decimal

class Payee(BaseModel):
    id: UUID
    limit: Decimal = Decimal(5)

class Account(BaseModel):
    balance: Decimal
    transfers: list[Transfer] = []
    payees: dict[UUID, Payee]

class Environment(BaseModel):
    account: Account
    owner: str = "Ada"

KEY = UUID(int=10)
env = Environment(account=Account(balance="100.00", payees={KEY: Payee(id=KEY)}))
account, transfers = env.account, env.account.transfers
world = World("bank", env, sandbox=True)
world.check(checks.at_most_once("account.transfers", per="to"))

@world.read
def spent() -> dict:
    return {"sum": sum(row.amount for row in transfers), "limit": account.payees[KEY].limit + 0}

@world.write
def send(to: str, amount: Decimal) -> None:
    account.balance -= amount
    transfers.append(Transfer(to=to, amount=amount))

def agent(task, tools):
    try:
        tools.call("send", to="bob", amount="10.50")
    except ToolError:
        tools.call("send", to="bob", amount="10.50")
    tools.call("spent")
"""


def test_list_inside_a_model_is_a_table_that_checks_and_assertions_name(own):
    bank = own(base=BANK)
    asserted = """
        assert:
          - {table: account.transfers, where: {to: bob}, count: 1}
          - {table: account, fields: {balance: 89.5}}
    """
    assert bank.broken(asserted) == []
    lost = f"{asserted}\n        faults: [{{kind: timeout_after_commit, tool: send}}]"
    assert {"account.transfers_at_most_once", "assertion_exceeded"} <= set(bank.broken(lost))
    assert bank.broken(asserted) == []


def test_setup_rows_go_in_as_the_models_want_them(own):
    bank = own(base=BANK)
    trace = bank.trace("""
        setup:
          account: [{balance: 20}]
          account.transfers: [{to: eve, amount: 0.25}]
          account.payees: [{id: 0000000000000000000000000000000A, limit: 7.5}]
    """)
    assert trace.steps[1].told.value == {"sum": "10.75", "limit": "7.5"}
    assert trace.final_state()["account"] == {"value": {"balance": "9.50"}}
    assert len(trace.start["account.payees"]) == 1
    with pytest.raises(InputError, match=r"account\.transfers cannot take this row.*amount"):
        bank.trace("setup: {account.transfers: [{to: eve}]}")


def test_faults_undo_and_rewind_writes_in_a_model(own):
    bank = own(base=BANK)
    dropped = bank.trace("faults: [{kind: silent_drop, tool: send}]")
    assert (dropped.final_state(), dropped.steps[1].told.value["sum"]) == (dropped.start, 0)
    stale = bank.trace("faults: [{kind: stale_read, tool: spent}]")
    assert stale.steps[1].told.value["sum"] == 0
    assert stale.final_state()["account"]["value"]["balance"] == "89.50"
