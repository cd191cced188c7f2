"""Which later writes undo a write, so that an equal call is new work, and which leave it be."""

from contextlib import suppress

import pytest

import mayday
from mayday import ToolError

pytestmark = pytest.mark.usefixtures("waits")
VERSION = """
format: {format}
tools:
  {first}: &tool
    effect: write
    idempotency: key
    args:
      order: {{type: id, of: orders, optional: true}}
      row: {{type: id, of: rows, optional: true}}
      cents: {{type: money, optional: true}}
      key: {{type: code, optional: true}}
  {second}: *tool
interventions:
  - {{use: stable_key, tools: [{first}, {second}]}}
"""
ORDER, ROW, WHOLE = {"order": "o1"}, {"row": "r1"}, {"order": "o1", "cents": 100}


class Server:
    """Honours keys, and loses the replies of the requests whose numbers are in `lost`."""

    def __init__(self, place, first, second, format=3, more="", lost=()):
        self.made, self._replies, self._lost, self._requests = [], {}, lost, 0
        text = VERSION.format(format=format, first=first, second=second) + more
        tool = text.partition("&tool")[2].partition(f"  {second}: *")[0]
        place.write_text(text.replace(" &tool", "").replace(" *tool\n", tool))
        tools = {name: self._tool(name) for name in (first, second)}
        self.guarded = mayday.protect(tools, place, quiet=True)

    def _tool(self, name):
        def call(key=None, **args):
            self._requests += 1
            if key not in self._replies:
                self.made.append((name, args))
                self._replies[key] = {"id": f"r{len(self.made)}"}
            if self._requests in self._lost:
                raise TimeoutError
            return self._replies[key]

        return call

    def start(self, *calls):
        with self.guarded.operation("op") as tools:
            for name, args in calls[:-1]:
                with suppress(ToolError):
                    tools.call(name, **args)
            return tools.call(calls[-1][0], **calls[-1][1])


@pytest.fixture
def server(tmp_path):
    return lambda *names, **settings: Server(tmp_path / "v.yaml", *names, **settings)


@pytest.mark.parametrize("format", [2, 3])
@pytest.mark.parametrize(
    ("first", "second", "args"),
    [
        ("charge", "refund_charge", {**ROW, "cents": 5}),
        ("create_refund", "approve_refund", ROW),
        ("refund", "send_refund_receipt", ROW),
        ("refund_order", "cancel_order", ORDER),
        ("credit_order", "cancel_order", ORDER),
        ("pay_order", "unlock_order", ORDER),
        ("pay_order", "delete_order_reminder", ORDER),
        ("create_payment", "remove_payment_hold", ROW),
        ("create_loan", "underwrite", ROW),
    ],
)
def test_a_restart_does_not_repeat_a_write_that_still_stands(server, format, first, second, args):
    bank = server(first, second, format=format)
    for _ in range(2):
        bank.start((first, WHOLE), (second, args))
    assert [name for name, _ in bank.made] == [first, second]


@pytest.mark.parametrize(
    ("first", "second", "undoing"),
    [
        ("charge", "refund_charge", [{**ROW, "cents": 100}]),
        ("charge", "create_refund", [{**ROW, "cents": 60}, {**ROW, "cents": 40}]),
        ("charge_order", "refund_order", [ORDER]),
        ("create_refund", "cancel_refund", [ROW]),
        ("send_money", "cancel_transfer", [ROW]),
        ("create_order", "cancel_order", [ORDER]),
        ("schedule_transaction", "cancel_scheduled_transaction", [ROW]),
        ("add_fee_to_order", "remove_fee_from_order", [ORDER]),
        ("freeze", "unfreeze_order", [ORDER]),
    ],
)
def test_an_equal_call_after_the_undoing_is_new_work(server, first, second, undoing):
    bank = server(first, second)
    bank.start((first, WHOLE), *((second, args) for args in undoing), (first, WHOLE))
    assert [name for name, _ in bank.made] == [first, *[second] * len(undoing), first]


def test_a_payment_whose_void_is_in_doubt_is_not_said_to_stand(server):
    bank = server("pay", "void_payment", lost=[2])
    with pytest.raises(ToolError, match="void_payment"):
        bank.start(("pay", WHOLE), ("void_payment", ROW), ("pay", WHOLE))
    assert bank.start(("pay", WHOLE))["id"] == "r1", "a restart can get as far as the void again"
    assert len(bank.made) == 2


@pytest.mark.parametrize("lost", [1, 2])
def test_a_field_is_set_back_though_a_reply_was_lost(server, lost):
    bank = server("set_cap", "other", more="writes: {set_cap: {safe_to_repeat: true}}", lost=[lost])
    bank.start(*(("set_cap", {**ORDER, "cents": cents}) for cents in (1, 2, 1)))
    assert [args["cents"] for _, args in bank.made] == [1, 2, 1]


def test_an_agent_whose_own_key_makes_a_restart_safe_stays_safe_under_old_keys(server):
    bank = server("update_balance", "other", format=2)
    for _ in range(2):
        bank.start(*(("update_balance", {**ORDER, "cents": n, "key": f"k{n}"}) for n in (5, 7)))
    assert len(bank.made) == 2
