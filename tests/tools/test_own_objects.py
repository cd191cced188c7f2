"""An agent calls the declared objects themselves, and is answered as they would answer."""

import asyncio
import inspect
import json
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

import pytest
from pydantic import BaseModel

from mayday.core.errors import InputError
from mayday.interventions.lookups import Lookup
from mayday.interventions.writes import LookBeforeRetry, StableKey
from mayday.recording import replay

LOST = {"kind": "timeout_after_commit", "tool": "pay"}


class Receipt(BaseModel):
    id: int
    amount: Decimal


@dataclass
class Slip:
    id: int
    amount: Decimal


class Charge:
    def __init__(self, id, amount):
        self.id, self.amount = id, amount


class BankError(Exception):
    def __init__(self, status_code, body):
        super().__init__(body)
        self.status_code = status_code


class Bank:
    def __init__(self, payments):
        self.payments = payments

    def pay(self, amount: Decimal, key: str | None = None) -> Receipt:
        if amount > 100:
            raise BankError(402, "too much")
        self.payments().append({"amount": str(amount), "key": key})
        return Receipt(id=len(self.payments()), amount=amount)


def asked(trace):
    return [(step.asked.tool, step.asked.args) for step in trace.steps[:-1]]


def test_a_bound_method_is_diverted_for_its_own_object_and_put_back(places, world, state):
    bank, elsewhere, heard = Bank(lambda: state["payments"]), [], []
    held, code = world.write(bank.pay), Bank.pay.__code__

    def agent(task, tools):
        heard.append(held(Decimal("1.50")))
        heard.append(list(inspect.signature(held).parameters))
        Bank(lambda: elsewhere).pay(Decimal(2))
        with ThreadPoolExecutor(1) as pool:
            heard.append(pool.submit(bank.pay, amount=Decimal(500)).exception())

    trace = places.lab(world, agent)
    assert asked(trace) == [("pay", {"amount": "1.50"}), ("pay", {"amount": "500"})]
    assert heard[:2] == [Receipt(id=1, amount="1.50"), ["amount", "key"]]
    assert (type(heard[2]), heard[2].status_code, len(elsewhere)) == (BankError, 402, 1)
    assert Bank.pay.__code__ is code
    assert vars(Bank.pay) == {}


def test_a_fault_is_raised_as_the_tools_own_exception(places, world, state):
    bank, heard = Bank(lambda: state["payments"]), []
    world.write(bank.pay)

    def agent(task, tools):
        for _ in range(2):
            try:
                bank.pay(Decimal(1))
            except BankError as error:
                heard.append((error.status_code, isinstance(error, TimeoutError), error.in_doubt))

    places.lab(world, agent, LOST)
    places.lab(world, agent, {"kind": "rate_limit", "tool": "pay"})
    assert heard == [(504, True, True), (429, False, False)]


def as_text(order: str) -> str:
    return json.dumps({"id": 1}) if order else "Error: order not found"


def as_envelope(order: str):
    return {"id": 1} if order else {"ok": False, "error": "order not found"}


def as_json_envelope(order: str):
    return json.dumps({"id": 1} if order else {"error": {"code": "gone", "message": "Gone."}})


WORDS = "no reply within 10 seconds"


@pytest.mark.parametrize(
    ("pay", "settings", "expected"),
    [
        (as_text, {}, f"Error: {WORDS}"),
        (as_envelope, {}, {"ok": False, "error": WORDS}),
        (as_json_envelope, {}, json.dumps({"error": {"code": "timeout", "message": WORDS}})),
        (as_text, {"fails": lambda error: f"FAILED {error.code}"}, "FAILED timeout"),
    ],
)
def test_a_fault_is_returned_where_the_tool_returns_its_errors(
    places, world, pay, settings, expected
):
    world.write(pay, name="pay", **settings)
    heard = []
    places.lab(world, lambda task, tools: heard.extend(map(pay, ("o1", "o1", ""))), LOST)
    assert heard == [expected, pay("o1"), pay("")]


@pytest.mark.parametrize("kind", [Receipt, Slip, Charge])
def test_a_reply_that_a_fault_has_changed_keeps_its_types(places, world, kind):
    def receipts():
        return {"data": [kind(id=n, amount=Decimal("1.50")) for n in (1, 2)]}

    world.read(receipts)
    world.write(as_text)
    heard = []
    fault = {"kind": "reordered_rows", "tool": "receipts"}
    places.lab(world, lambda task, tools: heard.extend(receipts()["data"]), fault)
    assert [(type(r), r.id, r.amount) for r in heard] == [(kind, n, Decimal("1.5")) for n in (2, 1)]


def test_one_function_behind_two_partials_is_two_tools(places, world, state):
    async def invoke(data, kind, /, cents: int):
        data["payments"].append({"kind": kind, "cents": cents})

    pay = world.write(partial(invoke, state, "pay"), name="pay")
    refund = world.write(partial(invoke, state, "refund"), name="refund")

    async def agent(task, tools):
        await asyncio.gather(refund(cents=1), pay(2))

    trace = places.lab(world, agent)
    assert asked(trace) == [("refund", {"cents": 1}), ("pay", {"cents": 2})]
    assert [row["kind"] for row in trace.final_state()["payments"].values()] == ["refund", "pay"]


def test_a_tool_that_calls_a_tool_is_one_call_in_its_callers_context(places, world, state):
    clerk = ContextVar("clerk")

    @world.read
    def who():
        return clerk.get("nobody")

    @world.write
    def pay():
        with ThreadPoolExecutor(1) as pool:
            state["payments"].append({"by": who(), "aside": pool.submit(who).result()})

    def working():
        clerk.set("ann")
        pay()

    def agent(task, tools):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(working).result()

    trace = places.lab(world, agent)
    assert asked(trace) == [("pay", {})]
    assert [*trace.final_state()["payments"].values()] == [{"by": "ann", "aside": "nobody"}]


def test_an_argument_that_is_not_json_stops_the_command(places, world):
    pay = world.write(lambda session: None, name="pay")
    with pytest.raises(InputError, match=r"argument session of the tool pay is not JSON.*given="):
        places.lab(world, lambda task, tools: pay(object()))


def test_inside_an_operation_the_tools_themselves_are_guarded(places, world, state):
    bank = Bank(lambda: state["payments"])
    world.write(bank.pay, idempotency="key")
    key = StableKey(tools=("pay",))
    for tools, settings in ((None, {}), ([bank.pay], {"intercept": True}), ([bank.pay], {})):
        guarded = places.protected(world, key, tools=tools, **settings)
        with guarded.operation("one"):
            assert isinstance(bank.pay(Decimal(1)), Receipt)
        bank.pay(Decimal(2))
        guarded_too = tools is None or bool(settings)
        assert [bool(row["key"]) for row in state["payments"][-2:]] == [guarded_too, False]


@pytest.mark.parametrize("kind", [Receipt, Slip])
def test_a_write_that_a_guard_finds_in_the_books_is_answered_in_the_tools_type(
    places, world, state, kind
):
    @world.read
    def payments() -> list[Slip]:
        return state["payments"]

    @world.write
    def pay(amount: Decimal) -> kind:
        state["payments"].append({"id": 7, "amount": amount})
        raise TimeoutError

    lookup = Lookup(read="payments", rows="", same={"amount": "amount"}, among_others=True)
    guarded = places.protected(world, LookBeforeRetry(tools=("pay",)), lookups={"pay": lookup})
    with guarded.operation("one"):
        made = pay(Decimal("1.50"))
    assert (made, len(state["payments"])) == (kind(id=7, amount=Decimal("1.50")), 1)


def test_a_recording_of_such_calls_replays_without_the_tools(places, world, state):
    bank = Bank(lambda: state["payments"])
    world.write(bank.pay)

    def agent(task, tools):
        try:
            bank.pay(bank.pay(Decimal("1.50")).amount * 100)
        except BankError as error:
            return {"message": f"{error.status_code // 100}: {error}"}

    made = places.recording(world, agent)
    assert made.events[-1].asked.args == {"message": "4: too much"}
    assert replay(agent, places.recorded).verdict == "pass"
    assert len(state["payments"]) == 1
