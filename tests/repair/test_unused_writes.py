"""A write that no training task makes is tried with made-up calls, and guarded as its kind asks."""

import pytest

from benchmarks.hunt.inline import InlinePool
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.interventions.version import Version
from mayday.repair.knowledge import Knowledge
from mayday.repair.proposals import precautions

SYSTEM = """
from mayday import ToolError, World

state = {"users": {"u1": {"id": "u1", "city": "A", "open": True}}, "mail": [], "wires": []}
state["rooms"] = {"hall": {"name": "hall", "posts": []}}
calls = [["send", {"room": "hall", "words": "Hello"}]]
world = World("w", state, sandbox=True, tasks=[{"id": "t", "instruction": "Hi.", "calls": calls}])

@world.read
def list_users() -> list[dict]:
    return list(state["users"].values())

@world.read
def list_posts(room: str) -> list[dict]:
    return state["rooms"][room]["posts"]

@world.write
def send(room: str, words: str) -> None:
    state["mail"].append({"room": room, "words": words})

@world.write
def post(room: str, title: str, likes: int = 0) -> None:
    if room not in state["rooms"]:
        raise ToolError("not_found", room)
    state["rooms"][room]["posts"].append({"heading": title, "likes": likes})

@world.write
def move(user_id: str, town: str = "") -> None:
    state["users"][user_id]["city"] = town

@world.write
def wire(cents: int) -> None:
    state["wires"].append({"cents": cents})

@world.write
def close(user_id: str) -> None:
    if not state["users"][user_id].pop("open", False):
        raise ToolError("conflict", "it is closed")

@world.write
def unlock(code: str) -> None:
    raise ToolError("invalid", "that is not the code")
"""


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    (path := tmp_path_factory.mktemp("unused") / "system.py").write_text(SYSTEM)
    lab = Lab(InlinePool(), f"{path}:world", "stand-in:blind")
    known = Knowledge(lab)
    known.study([Case(Attack({"task": "t"}), 0)])
    return known, lab.world


def test_a_made_up_call_finds_the_witness_and_the_kind(learned):
    known, _ = learned
    assert known.lookups["post"].same == {"heading": "title", "likes": "likes"}
    assert known.traits["move"].safe_to_repeat


def test_only_a_write_that_a_repeat_doubles_is_guarded_unasked(learned):
    known, world = learned
    offered = {(one.tools[0], one.name) for one in precautions([], world, known, Version())}
    assert {pair for pair in offered if pair[1] != "retry_write"} == {
        ("send", "hold_repeats"),
        ("post", "look_before_retry"),
        ("wire", "hold_repeats"),
    }


def test_a_made_up_call_is_no_evidence_for_a_rule(learned):
    assert learned[0].basis("post") == (0, 0)
