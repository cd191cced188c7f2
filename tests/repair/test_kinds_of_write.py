"""What experiments find out about writes that declare nothing but their functions."""

import pytest

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.interventions.writes import Traits
from mayday.repair.knowledge import Knowledge
from mayday.repair.proposals import write_once
from mayday.runner.pool import Pool

SYSTEM = """
from mayday import World

state = {"users": {}, "mail": [], "wires": [], "tips": [], "tags": []}


def reset(rng):
    state["users"]["u1"] = {"id": "u1", "city": "A", "points": 0, "account": {"charges": []}}


world = World("w", state, sandbox=True, reset=reset, subjects="users")


@world.read
def get_user(user_id: str) -> dict:
    return state["users"][user_id]


@world.read
def inbox(person: str) -> list:
    return [row["body"] for row in state["mail"] if row["to"] == person]


@world.write
def move(user_id: str, town: str) -> None:
    state["users"][user_id]["city"] = town


@world.write
def charge(user_id: str, cents: int) -> None:
    row = {"amount": cents, "livemode": False, "status": "paid"}
    state["users"][user_id]["account"]["charges"].append(row)


@world.write
def send(recipient: str, words: str) -> None:
    state["mail"].append({"to": recipient, "body": words})


@world.write
def reward(user_id: str) -> None:
    state["users"][user_id]["points"] += 1


@world.write(idempotency="key")
def wire(cents: int, key: str = "") -> None:
    state["wires"].append({"cents": cents})


@world.write
def tag(names: list[str], ranked: list[str]) -> None:
    state["tags"] += [{"name": name, "best": ranked[0]} for name in names]


def agent(task, tools):
    tools.call("move", user_id="u1", town="Bergen")
    tools.call("charge", user_id="u1", cents=1250)
    tools.call("send", recipient="ann", words="Hello")
    tools.call("reward", user_id="u1")
    tools.call("reward", user_id="u1")
    tools.call("wire", cents=70)
    tools.call("tag", names=["red", "blue"], ranked=["gold", "tin"])
"""


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    path = tmp_path_factory.mktemp("kinds") / "system.py"
    path.write_text(SYSTEM)
    with Pool(1) as pool:
        lab = Lab(pool, f"{path}:world", f"{path}:agent")
        known = Knowledge(lab)
        known.study([Case(Attack({}), 0)])
        return known, lab.world


def test_a_write_that_only_sets_a_field_is_safe_to_repeat_and_shows_there(learned):
    known, _ = learned
    assert known.lookups["move"].sets == {"city": "town"}
    assert [name for name, traits in known.traits.items() if traits.safe_to_repeat] == ["move"]


def test_a_row_in_a_nested_list_is_a_witness_and_a_constant_flag_is_not(learned):
    lookup = learned[0].lookups["charge"]
    assert (lookup.rows, lookup.same) == ("account.charges", {"amount": "cents"})
    assert (lookup.settled, lookup.statuses) == ({}, {"status": ("paid",)})


def test_a_read_by_a_name_that_lists_plain_text_is_a_witness(learned):
    lookup = learned[0].lookups["send"]
    assert (lookup.read, lookup.subject, lookup.same) == ("inbox", "recipient", {".": "words"})


def test_repeats_and_idle_order_are_found(learned):
    traits = learned[0].traits
    assert (traits["reward"], traits["tag"]) == (Traits(repeats=True), Traits(unordered=("names",)))


def test_a_write_that_ignores_its_key_is_blind(learned):
    known, world = learned
    assert known.traits["wire"].ignores_key
    assert [one.name for one in write_once("wire", world, known)] == ["hold_repeats", "retry_write"]


def test_no_guard_that_decides_for_a_subject_is_learned_without_outcomes(learned):
    assert {one.kind for one in learned[0].guards} <= {"policy rule"}
