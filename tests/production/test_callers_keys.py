"""A key that the agent gives itself."""

import pytest

import mayday
from mayday import ToolError
from mayday.interventions.writes import HoldRepeats, RetryWrite, StableKey, Traits
from tests.production.conftest import PAY
from tests.production.test_protect import EXAMPLE

KEY, RETRY = StableKey(tools=PAY), RetryWrite(tools=PAY)
pytestmark = pytest.mark.usefixtures("waits")


@pytest.fixture
def keyless(ledger):
    return {**ledger.tools, "pay": lambda bill, amount, note="", key=None: ledger.pay(bill, amount)}


def test_a_guard_resends_by_itself_only_under_a_key_that_the_version_relies_on(
    guard, ledger, keyless
):
    ledger.after = [TimeoutError()]
    with guard(RETRY, tools=keyless).operation("op") as tools, pytest.raises(ToolError):
        tools.call("pay", bill="b1", amount=100, key="mine")
    assert len(ledger.paid) == 1


def test_a_key_that_the_server_ignores_lets_no_retry_through(guard, ledger, keyless):
    ledger.after = [TimeoutError()]
    guarded = guard(RETRY, HoldRepeats(tools=PAY), tools=keyless, traits=Traits(ignores_key=True))
    with guarded.operation("op") as tools:
        for _ in range(2):
            with pytest.raises(ToolError):
                tools.call("pay", bill="b1", amount=100, key="mine")
    assert len(ledger.paid) == 1


@pytest.mark.parametrize("overrule", [False, True])
def test_the_server_judges_another_write_under_the_same_key(guard, ledger, overrule):
    def by_bill(bill, amount, note="", key=None):
        return ledger.pay(bill, amount, key=f"{bill}/{key}")

    guarded = guard(StableKey(tools=PAY, overrule=overrule), tools={**ledger.tools, "pay": by_bill})
    with guarded.operation("op") as tools:
        asked = (("b1", 100), ("b2", 100), ("b1", 101))
        told = [tools.call("pay", bill=bill, amount=amount, key="k") for bill, amount in asked]
    assert told == [{"id": "p1"}, {"id": "p2"}, {"id": "p1"}]


def test_old_keys_still_part_two_writes_to_which_the_agent_gives_one_key():
    keys = []

    def get_supplier(supplier_id):
        return {"id": supplier_id, "active": True, "owed": 125}

    def pay(supplier_id, amount, key=None):
        keys.append(key)
        return {"id": "p", "amount": amount, "supplier_id": supplier_id}

    with mayday.protect([get_supplier, pay], EXAMPLE / "version.yaml").operation("march") as tools:
        for supplier in ("norda", "sudo"):
            tools.call("pay", supplier_id=supplier, amount=125, key="march")
    assert len(set(keys)) == 2
