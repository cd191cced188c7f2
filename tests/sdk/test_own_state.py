"""The tracking of changes in a user's objects, held against a plain reading of the whole state."""

import copy
import heapq
import pickle
import random
import threading
from array import array
from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
import yaml
from pydantic import BaseModel, PlainSerializer, PrivateAttr

from mayday.core.errors import WorldError
from mayday.core.trace import applied
from mayday.sdk.state.cells import Telling
from mayday.sdk.state.keeper import content, force
from mayday.sdk.state.objects import ObjectKeeper
from mayday.sdk.state.snapshots import Snapshots
from mayday.sdk.state.watch import LARGE


@dataclass
class Account:
    name: str
    cents: int = field(compare=False)


@dataclass(slots=True)
class Slotted:
    cents: Decimal
    tags: list[str]


class Plain:
    def __init__(self, **fields):
        vars(self).update(fields)
        self._lock = threading.Lock()


class Transfer(BaseModel):
    id: int
    amount: Decimal
    note: str | None = None


class Bank(BaseModel):
    balance: Decimal
    transfers: list[Transfer]
    inbox: dict[str, list[str]]
    _issued: int = PrivateAttr(0)


class World:
    """A state, and references into it that tools took before MAYDAY saw it."""

    def __init__(self, size):
        orders = {
            f"o{n}": {"cents": n, "tags": [1], "to": {"zip": n}, "due": date(2026, 1, 1)}
            for n in range(size)
        }
        self.bank = Bank(balance="1.0", transfers=[{"id": 1, "amount": "2.50"}], inbox={"a": []})
        self.state = {
            "orders": orders,
            "open": [orders["o0"], orders["o1"], orders["o1"]],
            "holds": [{"order": n % 3, "on": {"n": 1}} for n in range(size)],
            "numbered": {1: {"cents": Decimal("1.0")}, 2: 7},
            "refunds": [{"id": "r", "cents": 1}, {"id": "r", "cents": 2}],
            "count": 0,
            "accounts": {"a": Account("A", 5), "b": {"inner": Account("B", 1)}},
            "slotted": [Slotted(Decimal(1), [])],
            "pair": (1, [2]),
            "seen": {"x"},
            "queue": deque([{"n": 1}]),
            "ordered": OrderedDict(a={"n": 1}),
            "bank": self.bank,
            "till": Plain(float=1, coins=[Plain(cents=Decimal(1))]),
            "shop": {"name": "S", "sales": [{"cents": 1}], "staff": {"s": {"pay": 1}}},
        }
        self.row, self.address = orders["o2"], orders["o3"]["to"]
        self.holds, self.transfers = self.state["holds"], self.bank.transfers
        self.later = {}

    def order(self, n):
        orders = [row for row in self.state["orders"].values() if isinstance(row, dict)]
        return orders[n % len(orders)] if orders else {}

    def hold(self, n):
        return self.state["holds"][n % len(self.state["holds"])] if self.state["holds"] else {}


def take(rows, n):
    return rows and rows.pop(n % len(rows))


CHANGES = [
    lambda w, s, n: s["orders"].update({f"n{n}": {"cents": n, "tags": []}}),
    lambda w, s, n: s["orders"].__setitem__(f"n{n}", n),
    lambda w, s, n: s["orders"].pop(f"o{n % 6}", None),
    lambda w, s, n: s["orders"] and s["orders"].popitem(),
    lambda w, s, n: s["orders"].update({f"o{n % 6}": s["orders"].pop(f"o{n % 6}", {})}),
    lambda w, s, n: s["orders"].update({f"alias{n}": w.order(n)}),
    lambda w, s, n: s["orders"].update({f"o{n % 6}": copy.deepcopy(w.order(n % 6))}),
    lambda w, s, n: s.update(orders=dict(s["orders"])),
    lambda w, s, n: s.update(orders=copy.deepcopy(s["orders"])),
    lambda w, s, n: w.order(n).update(cents=n),
    lambda w, s, n: w.order(n).__ior__({"cents": Decimal(n)}),
    lambda w, s, n: w.order(n).pop("due", None),
    lambda w, s, n: w.order(n).clear(),
    lambda w, s, n: w.order(n).setdefault("tags", []).append(n),
    lambda w, s, n: heapq.heappush(w.order(n).get("tags", []), n),
    lambda w, s, n: w.order(n).get("to", {}).update(zip=-n),
    lambda w, s, n: w.order(n).update(to=w.address),
    lambda w, s, n: w.row.update(cents=n),
    lambda w, s, n: w.address.update(zip=n),
    lambda w, s, n: w.later.update(row=w.order(n)),
    lambda w, s, n: w.later.update(row=w.hold(n)),
    lambda w, s, n: w.later.get("row", {}).update(later=n),
    lambda w, s, n: s["open"].append(w.later.get("row", {"n": n})),
    lambda w, s, n: take(s["open"], n),
    lambda w, s, n: take(s["holds"], n),
    lambda w, s, n: w.holds.append({"order": n % 3, "on": {"n": 1}}),
    lambda w, s, n: s["holds"].insert(n, {"order": 0, "on": {"n": 1}}),
    lambda w, s, n: s["holds"].sort(key=lambda row: row["order"]),
    lambda w, s, n: s.update(holds=[row for row in s["holds"] if row["order"] != n % 7]),
    lambda w, s, n: s.update(holds=[dict(row) for row in s["holds"]]),
    lambda w, s, n: s["holds"] and s["holds"].__setitem__(0, dict(s["holds"][0])),
    lambda w, s, n: w.hold(n % 2).get("on", {}).update(n=n),
    lambda w, s, n: w.hold(n).update(order=n),
    lambda w, s, n: s["numbered"][1].update(cents=Decimal("1." + "0" * (n % 3 + 1))),
    lambda w, s, n: s["numbered"].update({n + 2: n}),
    lambda w, s, n: s["refunds"].append({"id": f"r{n % 5}", "cents": n}),
    lambda w, s, n: s["refunds"].append({"cents": None}),
    lambda w, s, n: s["refunds"] and s["refunds"][0].update(id=f"r{n % 5}"),
    lambda w, s, n: take(s["refunds"], n),
    lambda w, s, n: s.update(count=n),
    lambda w, s, n: s.pop("count", None),
    lambda w, s, n: s.setdefault("fresh", {}).update({f"k{n}": {"n": n}}),
    lambda w, s, n: setattr(s["accounts"]["a"], "cents", n),
    lambda w, s, n: s["accounts"].update(a=Account("A", n)),
    lambda w, s, n: s["accounts"].update(b={"inner": Account("B", n)}),
    lambda w, s, n: setattr(s["slotted"][0], "cents", Decimal(n)),
    lambda w, s, n: s["slotted"][0].tags.append(str(n)),
    lambda w, s, n: s["pair"][1].append(n),
    lambda w, s, n: s["seen"].symmetric_difference_update({f"s{n % 3}"}),
    lambda w, s, n: s["queue"].appendleft({"n": n}),
    lambda w, s, n: s["ordered"]["a"].update(n=n),
    lambda w, s, n: setattr(w.bank, "balance", Decimal(n)),
    lambda w, s, n: w.transfers.append(Transfer(id=n, amount=n)),
    lambda w, s, n: w.bank.transfers and setattr(w.bank.transfers[0], "note", str(n)),
    lambda w, s, n: setattr(w.bank, "transfers", w.bank.transfers[1:]),
    lambda w, s, n: w.bank.inbox.setdefault(f"u{n % 2}", []).append("hello"),
    lambda w, s, n: s["shop"]["sales"].append({"cents": n}),
    lambda w, s, n: s["shop"]["staff"]["s"].update(pay=n),
    lambda w, s, n: s["shop"].update(name=str(n)),
    lambda w, s, n: setattr(s["till"], "float", n),
    lambda w, s, n: setattr(s["till"].coins[0], "cents", Decimal(n)),
    lambda w, s, n: s["till"].coins.append(Plain(cents=n)),
]
LISTS = ("open", "holds", "refunds", "seen", "queue", "bank.transfers", "shop.sales")


def read_whole(state):
    return Snapshots(lambda: state, "").start("")


def plain(tables):
    """The keys of a list's rows depend on its history, so its rows are counted."""
    return {
        name: Counter(map(content, rows.values())) if name in LISTS else rows
        for name, rows in tables.items()
        if rows
    }


def started(keeper):
    keeper.prepare()
    return keeper.start("")


@pytest.mark.parametrize("size", [5, LARGE + 8])
def test_no_change_is_missed_and_each_run_starts_from_the_first_state(size):
    world, rng = World(size), random.Random(size)
    first, spelled = read_whole(world.state), repr({**world.state, "seen": 0})
    keeper, changed = ObjectKeeper(world.state), 0
    assert isinstance(world.state["orders"]["o4"], Telling) is (size >= LARGE)
    for _ in range(60):
        known = started(keeper)
        assert known == first
        assert repr({**world.state, "seen": 0}) == spelled
        assert world.state["orders"]["o2"] is world.row
        assert world.state["open"][1] is world.state["orders"]["o1"]
        for _ in range(8):
            for change in rng.sample(CHANGES, rng.randint(1, 3)):
                change(world, world.state, rng.randrange(50))
            made = keeper.changes()
            assert all(c.before == known.get(c.table, {}).get(c.key) != c.after for c in made)
            known = applied(known, made)
            assert plain(known) == plain(read_whole(world.state))
            changed += bool(made)
        if rng.random() < 0.5:  # or else the run is cut short
            assert keeper.last_changes() == []
        else:
            rng.choice(CHANGES)(world, world.state, 3)
    assert changed > 400


@pytest.mark.parametrize("size", [5, LARGE + 8])
def test_changes_can_be_undone_and_made_again(size):
    world, rng = World(size), random.Random(size)
    keeper = ObjectKeeper(world.state)
    for change in CHANGES * 2:
        started(keeper)
        keeper.describe()
        before = read_whole(world.state)
        change(world, world.state, rng.randrange(50))
        made, after = keeper.changes(), read_whole(world.state)
        for changes, wanted in ([c.inverse() for c in reversed(made)], before), (made, after):
            force(keeper, changes)
            assert all(keeper.row(c.table, c.key) == c.after for c in changes)
            assert plain(read_whole(world.state)) == plain(wanted)
        assert isinstance(world.bank.balance, Decimal)
        assert all(isinstance(row, Transfer) for row in world.bank.transfers)


def test_write_that_a_dict_cannot_tell_of_is_found_by_the_last_look():
    world = World(LARGE)
    keeper = ObjectKeeper(world.state)
    started(keeper)
    dict.__setitem__(world.state["orders"]["o9"], "cents", -1)
    assert [(c.key, c.after["cents"]) for c in keeper.last_changes()] == [("o9", -1)]
    assert started(keeper)["orders"]["o9"]["cents"] == world.state["orders"]["o9"]["cents"] == 9


def test_object_that_cannot_be_watched_is_read_at_every_look():
    class Series(BaseModel, arbitrary_types_allowed=True):
        points: Annotated[array, PlainSerializer(list)]

    state = {"series": {"s": Series(points=array("i", [1]))}}
    keeper = ObjectKeeper(state)
    started(keeper)
    assert keeper.changes() == []
    state["series"]["s"].points.append(2)
    assert [change.after for change in keeper.changes()] == [{"points": [1, 2]}]


def test_row_that_tells_of_its_changes_is_a_plain_dict_to_a_tool():
    state = {"orders": {f"o{n}": {"cents": n} for n in range(LARGE)}}
    ObjectKeeper(state)
    row = state["orders"]["o1"]
    assert isinstance(row, Telling)
    copies = [copy.copy(row), copy.deepcopy(row), pickle.loads(pickle.dumps(row)), row | {}]
    assert [(type(one), one) for one in copies] == [(dict, {"cents": 1})] * 4
    assert (repr(row), yaml.safe_dump(row)) == ("{'cents': 1}", "cents: 1\n")


@pytest.mark.parametrize("kind", ["objects", "snapshots"])
def test_rows_with_no_id_keep_their_keys(kind):
    holds = [{"order": order} for order in "abbc"]
    state = {"holds": holds}
    keeper = ObjectKeeper(state) if kind == "objects" else Snapshots(lambda: state, "")
    started(keeper)

    def made():
        return [(c.key, c.before, c.after) for c in keeper.changes()]

    del holds[0]
    assert made() == [("1", {"order": "a"}, None)]
    holds.append({"order": "b"})
    assert made() == [("5", None, {"order": "b"})]
    holds[2] = {"order": "d"}
    assert made() == [("4", {"order": "c"}, {"order": "d"})]
    holds.reverse()
    assert made() == []


def test_row_that_a_reset_replaced_by_its_equal_is_still_watched():
    state = {"holds": [{"order": "a"}]}
    keeper = ObjectKeeper(state)
    keeper.prepare()
    state["holds"][:] = [{"order": "a"}, {"order": "b"}]
    keeper.start("")
    state["holds"][0]["order"] = "c"
    assert [(c.key, c.after) for c in keeper.changes()] == [("1", {"order": "c"})]


def test_removed_row_goes_back_to_its_place():
    state = {"holds": [{"order": order} for order in "abc"]}
    keeper = ObjectKeeper(state)
    started(keeper)
    row = state["holds"].pop(1)
    keeper.write([change.inverse() for change in keeper.changes()])
    assert [hold["order"] for hold in state["holds"]] == ["a", "b", "c"]
    assert state["holds"][1] is row


def test_documents_and_models_make_a_table_of_each_list_and_map():
    world = World(4)
    keeper = ObjectKeeper(world.state)
    tables = started(keeper)
    assert tables["bank"] == {"value": {"balance": "1.0"}}
    assert tables["bank.transfers"] == {"1": {"id": 1, "amount": "2.50", "note": None}}
    assert tables["shop.sales"] == {"1": {"cents": 1}}
    assert tables["shop.staff"] == {"s": {"pay": 1}}
    world.bank._issued = 9
    assert keeper.changes() == []
    started(keeper)
    assert world.bank._issued == 0


@pytest.mark.parametrize("value", [float("nan"), [None, float("inf")], object()])
def test_changed_row_that_is_not_json_is_refused(value):
    world = World(4)
    keeper = ObjectKeeper(world.state)
    started(keeper)
    world.row["cents"] = value
    with pytest.raises(WorldError, match="not JSON"):
        keeper.changes()
