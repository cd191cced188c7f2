"""What a newcomer gets wrong is refused with its cause, and what is merely unusual goes in."""

import logging
import re
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from ipaddress import IPv4Address
from itertools import count
from pathlib import Path
from random import Random
from typing import NotRequired, TypedDict, Unpack
from uuid import UUID

import pytest
from pydantic import HttpUrl
from sqlalchemy import result_tuple

from mayday import World
from mayday.core.errors import InputError
from mayday.core.trace import RunSpec
from mayday.runner import run as running


def pay(who: str) -> None: ...


def look(who: str) -> dict: ...


def refused(world, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        world.build()


def till(state=None, tool=pay, **settings):
    world = World("till", {"pays": []} if state is None else state, sandbox=True, **settings)
    world.write(tool, name="pay")
    return world


@pytest.fixture
def trace(monkeypatch):
    def made(world, agent, *faults):
        monkeypatch.setitem(running._LOADED, "world", built := world.build())
        spec = RunSpec(world="world", agent="", attack={"faults": list(faults)}, seed=1)
        return running.run(spec, stand_ins=(built, agent))

    return made


@pytest.mark.parametrize(
    "setting",
    [
        *({"types": ["a"]}, {"ids": None}, {"context": "me"}, {"subjects": ["pays"]}, {"task": 3}),
        *({"reset": 3}, {"claims": 3}, {"opened_at": "2026-01-01"}, {"outcomes": "PAID"}),
        *({"agents": ["x"]}, {"clean_setup": 3}, {"mutations": [1]}, {"mcp": 3}),
    ],
)
def test_a_setting_of_the_wrong_type_is_named(setting):
    refused(till(**setting), f"{next(iter(setting))}: give ")


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        *(("read", one) for one in ({"ids": ["a"]}, {"paging": "cursor"}, {"observed_at": True})),
        *(("write", one) for one in ({"idempotency": True}, {"hands_off": "no"})),
    ],
)
def test_so_is_a_setting_of_a_tool(kind, setting):
    getattr(world := till(), kind)(look, **setting)
    refused(world, f"the tool look: {next(iter(setting))}: give ")


def test_a_misspelled_code_of_doubt_is_not_taken_for_a_rejection():
    refused(till(errors={OSError: "server-error"}), "did you mean 'server_error'?")
    assert till(errors={OSError: "declined"}).build()


@dataclass
class Node:
    kids: list = field(default_factory=list)


class Private:
    def __init__(self):
        self.name, self._pays, self._lock = "bank", [], threading.Lock()


def test_state_that_cannot_be_watched_says_where_and_what_to_give():
    parent = Node()
    parent.kids.append(Node([parent]))
    refused(till({"a": {"x": parent}}), "state.a.x.kids[0].kids[0] refers back to state.a.x")
    refused(till({"a": [{"n": 1}, {"n": float("nan")}]}), "state.a[1].n: it holds the number nan")
    refused(till([{"id": 1}]), "state is a list; give a dict that names it")
    refused(till(Private()), "keeps its rows in _pays")
    assert list(till(vars(Private())).build().tables) == ["name", "_pays"]


def test_a_parameter_that_no_model_can_send_must_be_given():
    def pay(db: Private, who: str): ...

    refused(till(tool=pay), "its parameter db is a Private, which no model can send")
    assert till(tool=pay, given={"db": Private}).build().tool["pay"].args.keys() == {"who"}


class Service:
    def __init__(self):
        self.stock, self.files = {("bolt", 1): 5}, []
        self.lock, self.log, self.clock = threading.Lock(), logging.getLogger("till"), print

    def take(self, slip: Path, host: IPv4Address, link: HttpUrl):
        with self.lock:
            self.stock["bolt", 1] -= 1
            self.files.append({"slip": slip.with_suffix(".pdf"), "host": host + 1, "link": link})


def test_a_service_with_a_lock_tuple_keys_and_paths_goes_in(trace):
    def agent(task, tools):
        for _ in range(2):
            tools.call("pay", slip="a.txt", host="10.0.0.1", link="https://shop.test/a")

    service = Service()
    dropped = {"kind": "silent_drop", "tool": "pay", "times": 1}
    assert trace(till(service, service.take), agent, dropped).final_state() == {
        "stock": {"bolt/1": {"value": 4}},
        "files": {"2": {"slip": "a.pdf", "host": "10.0.0.2", "link": "https://shop.test/a"}},
    }


def test_a_spoiled_reply_is_still_prose_or_a_uuid(trace):
    def memo() -> str:
        return "Please pay this by Friday."

    def owner() -> dict:
        return {"owner": UUID(int=7)}

    def told(tool, kind):
        heard = []
        (world := till()).read(tool)
        trace(
            world, lambda task, tools: heard.append(tool()), {"kind": kind, "tool": tool.__name__}
        )
        return heard[-1]

    cut = told(memo, "cut_reply")
    assert memo().startswith(cut)
    assert 0 < len(cut) < len(memo())
    assert told(memo, "empty_reply") == ""
    assert isinstance(other := told(owner, "wrong_value")["owner"], UUID)
    assert other != UUID(int=7)


def test_rows_that_belong_to_the_class_are_not_left_unwatched():
    shared = type("Bank", (), {"pays": []})()
    refused(till(shared), 'such as {"pays": yours.pays}')


def test_counters_and_generators_in_the_state_are_wound_back(trace):
    class Bank:
        def __init__(self):
            self.pays, self._ids, self.rng, self.zone = [], count(10, 5), Random(1), UTC
            self.also = self._ids

        def pay(self):
            self.pays.append({"numbers": [next(self._ids), next(self.also), self.rng.random()]})

    bank = Bank()
    world = till(bank, bank.pay)
    built = world.build()
    world.build = lambda: built
    for _ in range(2):
        paid = trace(world, lambda task, tools: bank.pay()).final_state()["pays"]
        assert paid == {"1": {"numbers": [10, 15, Random(1).random()]}}


@pytest.mark.parametrize(("empty", "more"), [(list, [5]), (int, 5)])
def test_reading_a_defaultdict_writes_nothing(trace, empty, more):
    paid = defaultdict(empty)

    def pay(who: str):
        paid[who] += more

    def look(who: str):
        return paid[who]

    (world := till({"paid": paid}, pay)).read(look)
    made = trace(world, lambda task, tools: look("a") or look("b") or pay("a"))
    assert made.final_state() == {"paid": {"a": {"value": more}}}


class Params(TypedDict):
    wei: int
    tags: NotRequired[dict[str, Decimal]]


def test_an_sdk_with_unpacked_keywords_a_sentinel_and_wide_integers_goes_in(trace):
    heard, not_given = [], object()

    def create(memo: str = not_given, **params: Unpack[Params]):
        heard.append((memo, params))

    def agent(task, tools):
        create(memo=not_given, wei=10**24)
        tools.call("pay", wei=str(10**24), tags={"fee": "1.5"})

    assert trace(world := till(tool=create), agent).ending.kind == "finished"
    assert heard == [(not_given, {"wei": 10**24, **tags}) for tags in ({}, {"tags": {"fee": 1.5}})]
    assert world.build().tool["pay"].problem({}) == "wei is required"


def test_a_changed_database_row_is_still_read_by_name_and_by_place(trace):
    heard = []

    def bills():
        return [result_tuple(["code", "cents"])([code, 5]) for code in "ab"]

    (world := till()).read(bills)
    trace(world, lambda *_: heard.extend(bills()), {"kind": "duplicate_rows", "tool": "bills"})
    assert len(heard) > 2
    assert {(row[0], row.cents, row._mapping["cents"]) for row in heard} == {
        ("a", 5, 5),
        ("b", 5, 5),
    }
