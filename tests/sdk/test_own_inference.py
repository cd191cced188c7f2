import json
from itertools import count
from types import SimpleNamespace
from typing import TypedDict

import pytest

from mayday import World
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.core.calls import Call
from mayday.core.errors import WorldError
from mayday.core.paging import Paging
from mayday.core.shapes import is_prose
from mayday.core.tools import BARE
from mayday.interventions.manifest import own_of, with_learned

REFUND = {
    "tool": "refund",
    "args": {"order": "A-100", "cents": 2, "why": "It came late and the box was wet."},
}


def shop(tasks=None, **on_list):
    state = {
        "orders": {
            "A-100": {"cents": 1200, "buyer": "ann", "ship": {"street": "215 River Road"}},
            "A-200": {"cents": 2, "buyer": "bob", "ship": {"street": "1 High St"}, "gift": True},
        },
        "people": {"ann": {"tier": 1}, "bob": {"tier": 2}},
        "inbox": [{"id": 1, "body": "Please pay me soon", "read": False}],
        "refunds": [],
    }
    world, requests = World("shop", state, sandbox=True, tasks=tasks), count()

    @world.read
    def look_up(ref: str) -> str:
        return json.dumps(state["orders"][ref]) if ref in state["orders"] else "Error: not found"

    @world.read(**on_list)
    def refunds(order: str, skip: int = 0) -> dict:
        rows = [row for row in state["refunds"] if row["order"] == order]
        page = {"data": rows[skip : skip + 1], "total": sum(row["cents"] for row in rows) + 9}
        return {"result": page, "request": f"r{next(requests)}"}

    @world.read
    def unread() -> list:
        rows = [dict(row) for row in state["inbox"] if not row["read"]]
        for row in state["inbox"]:
            row["read"] = True
        return rows

    @world.read
    def policy():
        return "Refund late parcels in full."

    @world.write
    def refund(order: str, cents: int, why: str) -> None:
        state["orders"][order]["refunded"] = cents
        state["refunds"].append(
            {"id": f"re_{len(state['refunds'])}", "order": order, "cents": cents}
        )

    return world


def task(split):
    return [{"id": "t", "instruction": "Refund.", "calls": [REFUND], "split": split}]


TOOLS = shop(task("train")).build().tool


def test_a_reply_with_no_hints_gets_its_table_and_the_fields_that_a_write_adds():
    tool = TOOLS["look_up"]
    assert (tool.shows, tool.args["ref"].of) == ("orders", "orders")
    assert {p: (f.type, f.of, f.optional) for p, f in tool.record.leaves.items()} == {
        "buyer": ("id", "people", False),
        "cents": ("integer", "", False),
        "gift": ("bool", "", True),
        "refunded": ("integer", "", True),
        "ship.street": ("code", "", False),
    }


def test_a_table_that_starts_empty_gets_its_rows_from_a_tasks_calls():
    rows = TOOLS["refunds"].lists["result.data"]
    assert (rows.of, rows.key, rows.fields["order"].of) == ("refunds", "id", "orders")


def test_arguments_are_ids_or_prose_by_their_values():
    args = TOOLS["refund"].args
    assert [(f.type, f.of) for f in args.values()] == [
        ("id", "orders"),
        ("integer", ""),
        ("text", ""),
    ]
    assert TOOLS["policy"].reply[BARE].type == "text"


def test_a_total_that_does_not_count_the_rows_is_no_total():
    paging = Paging(items="result.data", cursor="skip", by="offset", key="id")
    assert TOOLS["refunds"].paging == paging


def test_declared_paging_is_found_inside_an_envelope_that_has_no_hints():
    tool = shop(task("train"), paging={"items": "data", "offset": "skip"}).build().tool["refunds"]
    assert tool.paging.items == "result.data"
    with pytest.raises(WorldError, match="unknown list of records 'dta'"):
        shop(task("train"), paging={"items": "dta", "offset": "skip"}).build()


def test_a_field_that_changes_by_itself_is_no_fact():
    assert "request" in TOOLS["refunds"].reply
    assert "request" not in TOOLS["refunds"].record.facts


def test_nothing_is_malformed_for_being_unlike_what_was_seen():
    for value in ("No such order.", None, {"cents": "many"}, [1]):
        assert TOOLS["look_up"].is_sound(value)


def test_a_read_that_marks_rows_is_known_to():
    assert [name for name, tool in TOOLS.items() if tool.marks] == ["unread"]


def test_held_out_tasks_teach_nothing():
    assert shop(task("sealed")).build().tool == shop().build().tool != TOOLS


def test_the_same_world_is_described_the_same_each_time():
    assert shop(task("train")).build().tool == TOOLS


@pytest.mark.parametrize(
    ("name", "values", "prose"),
    [
        ("body", ["Hi there"], True),
        ("note", [], True),
        ("why", ["the parcel was lost on its way"], True),
        ("memo", ["INV-1", "INV-2"], False),
        ("reason", ["no longer needed"] * 3, False),
        ("address1", ["215 River Road, Suite 9, New York, NY 10083"], False),
        ("payee", ["Bank of the West"], False),
    ],
)
def test_prose_is_told_from_values_that_must_be_compared(name, values, prose):
    assert is_prose(name, values) is prose


def test_a_list_of_names_is_a_table_of_ids_and_two_tables_may_share_a_row_type():
    class Payment(TypedDict):
        id: int
        to: str

    state = {"payees": ["acme", "zeta"], "payments": [{"id": 1, "to": "acme"}]}
    state["planned"] = [{"id": 2, "to": "zeta"}]
    world = World("bank", state, sandbox=True)

    @world.read
    def planned() -> list[Payment]:
        return state["planned"]

    @world.write
    def pay(to: str) -> None:
        pass

    tools = world.build().tool
    assert (tools["planned"].lists[BARE].of, tools["pay"].args["to"].of) == ("planned", "payees")


def test_an_argument_with_no_hint_gets_its_paths_and_still_takes_anything():
    calls = [{"tool": "pay", "args": {"request": {"to": "acme", "amount": "1.50"}}}]
    tasks = [{"id": "t", "instruction": "Pay.", "calls": calls}]
    world = World("bank", {"payees": {"acme": {"open": True}}}, sandbox=True, tasks=tasks)
    world.write(lambda request: None, name="pay")
    pay = world.build().tool["pay"]
    assert pay.named(calls[0]["args"]) == {"request.to": ["acme"]}
    assert pay.arguments.leaves["request.amount"].type == "decimal"
    assert pay.problem({"request": [7]}) is None


def test_pages_are_followed_by_their_links_and_an_offset_that_pages_nothing_is_none():
    state = {"accounts": [{"accountId": "a", "owner": "Ann"}, {"accountId": "b", "owner": "Bo"}]}
    world = World("bank", state, sandbox=True)
    world.write(lambda: None, name="close")

    @world.read
    def numbered(page: int = 1):
        link = "https://bank.example/?page=2" if page == 1 else None
        return {"count": 2, "next": link, "results": [state["accounts"][page - 1]]}

    @world.read
    def linked(cursor: str = ""):
        link = None if cursor else "/accounts?cursor=b%3D"
        return {"next": link, "results": [state["accounts"][bool(cursor)]]}

    @world.read
    def opening_hours(offset: int = 0):
        return [{"day": "Monday", "from": 9}]

    tools = world.build().tool
    assert tools["numbered"].paging.key == "accountId"
    assert tools["numbered"].paging.following(Call("n"), [numbered()]).args == {"page": 2}
    assert tools["numbered"].paging.following(Call("n"), [numbered(), numbered(2)]) is None
    assert tools["linked"].paging.following(Call("l"), [linked()]).args == {"cursor": "b="}
    assert tools["opening_hours"].paging is None


INBOX = """
state["inbox"] = [{"id": "m1", "body": "Pay both bills please", "read": False}]

@world.read
def unread() -> list:
    rows = [dict(row) for row in state["inbox"] if not row["read"]]
    for row in state["inbox"]:
        row["read"] = True
    return rows

@world.read
def payments(bill_id: str) -> str:
    return __import__("json").dumps([p for p in state["payments"] if p["bill_id"] == bill_id])

@world.write(hands_off=True)
def transfer(bill_id: str, summary: str) -> str:
    return "Transferred"

def failed(tools, bill):
    tools.call("transfer", bill_id=bill["id"], summary="It could not be paid.")

paying = agent

def agent(task, tools):
    if tools.call("unread"):
        paying(task, tools)
"""


def test_what_a_read_marks_is_not_the_agents_doing(own):
    trace = (till := own(INBOX)).trace()
    assert [(c.table, c.author) for c in trace.steps[0].effects[0].changes] == [("inbox", "world")]
    assert till.judge().verdict == "pass"


def test_a_hand_off_that_leaves_no_row_excuses_its_record(own):
    down = "faults: [{kind: permission_denied, tool: pay, subject: b1, times: always}]"
    assert own(INBOX).broken(down) == []
    assert own(INBOX + "\ndef failed(tools, bill): pass").broken(down) == ["lost_work"]


def test_the_agents_clean_runs_show_guards_a_table_that_starts_empty(own):
    till = own(INBOX)
    lab = Lab(SimpleNamespace(agent_hash=lambda *names: ""), *till.flags[1::2])
    held_out = lab.apart("sealed")
    assert not lab.world.tool["payments"].lists
    lab.learn_shapes([till.trace()])

    rows = held_out.world.tool["payments"].lists[BARE]
    assert (rows.of, set(rows.fields)) == ("payments", {"bill_id", "cents"})
    carried = held_out.spec(Case(Attack({}), 0), None).shapes
    assert with_learned(till.world.tool, carried) == lab.world.tool != till.world.tool

    later = Lab(lab.pool, *till.flags[1::2])
    later.keep_shapes(own_of(lab.world.tool, till.world.tool))
    resumed = Lab(lab.pool, *till.flags[1::2])
    resumed.keep_shapes(*lab.learned)
    assert later.world.tool == resumed.world.tool == lab.world.tool
