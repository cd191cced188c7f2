"""What a newcomer gets wrong is refused with its cause, and what is merely unusual goes in."""

import logging
import re
import threading
from dataclasses import dataclass, field
from ipaddress import IPv4Address
from pathlib import Path
from uuid import UUID

import pytest
from pydantic import HttpUrl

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
