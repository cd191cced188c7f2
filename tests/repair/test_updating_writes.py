"""A write that makes no row, and only changes a field of its subject."""

import pytest
from msgspec.structs import replace

from benchmarks.hunt.inline import InlinePool
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.interventions.desk.workflow import Once
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version
from mayday.interventions.writes import LookBeforeRetry, RetryWrite
from mayday.repair.knowledge import Knowledge
from mayday.repair.search import laid_over
from mayday.runner.pool import Pool

DOORS = """
from typing import TypedDict
from mayday import World

class Door(TypedDict):
    id: str
    locked: bool
    turns: int
    fitter: str
    inspector: str

state = {"doors": {}}

def reset(rng):
    for key in "abc":
        one, other = rng.sample("pqrstuvw", 2)
        state["doors"][key] = Door(id=key, locked=False, turns=0, fitter=one, inspector=other)

def answers(books, task):
    fit = [key for key, door in books["doors"].items() if door["fitter"] != door["inspector"]]
    return {key: ("LOCKED", "lock", {"door_id": key}) for key in fit}

world = World("doors", state, reset=reset, sandbox=True, subjects="doors", answer_key=answers)

@world.rule("doors")
def uninspected(row, books, task):
    return "its fitter inspected it" if row["fitter"] == row["inspector"] else None

@world.read
def get_door(door_id: str) -> Door:
    return state["doors"][door_id]

@world.write
def lock(door_id: str) -> None:
    state["doors"][door_id].update(locked=True, turns=state["doors"][door_id]["turns"] + 1)

def agent(task, tools):
    for door in task.subjects:
        tools.call("lock", door_id=door)
"""
LOCK = ("lock",)
PARCELS = """
from mayday import World

state = {"orders": {"o1": {"id": "o1", "returned": [], "labels": 0}}}
state["orders"]["o2"] = {"id": "o2", "returned": ["cup", "pot"], "labels": 0}
tasks = [
    {"id": key, "instruction": "Return them.", "calls": [["send_back", args]]}
    for key in state["orders"]
    for args in [{"order_id": key, "items": ["pot", "cup"]}]
]
world = World("parcels", state, sandbox=True, tasks=tasks)

@world.read
def get_order(order_id: str) -> dict:
    return state["orders"][order_id]

@world.write
def send_back(order_id: str, items: list[str]) -> None:
    order = state["orders"][order_id]
    order.update(returned=sorted(items), labels=order["labels"] + 1)
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    path = tmp_path_factory.mktemp("doors") / "doors.py"
    path.write_text(DOORS)
    with Pool(1) as pool:
        yield Lab(pool, f"{path}:world", f"{path}:agent")


@pytest.fixture
def known(lab):
    known = Knowledge(lab)
    known.study([Case(Attack({}), seed) for seed in range(4)])
    return known


def turns(lab, kind, version):
    attack = {"faults": [{"kind": kind, "tool": "lock", "subject": "b"}]}
    ((_, trace),) = lab.traced([Case(Attack(attack), 9)], version)
    return [door["turns"] for door in trace.final_state()["doors"].values()]


def test_the_value_that_a_write_leaves_is_its_lookup(known):
    lookup = known.lookups["lock"]
    assert (lookup.read, lookup.rows, lookup.leaves) == ("get_door", ".", {"locked": True})


@pytest.mark.parametrize("kind", ["timeout_after_commit", "agent_restart"])
def test_with_that_lookup_the_update_is_made_exactly_once(lab, known, kind):
    blind = [RetryWrite(tools=LOCK)]
    looking = [*blind, LookBeforeRetry(tools=LOCK, confirm=True), Once(tools=LOCK)]
    assert turns(lab, kind, laid_over(Version(), blind, known)) != [1, 1, 1]
    assert turns(lab, kind, laid_over(Version(), looking, known)) == [1, 1, 1]


@pytest.mark.parametrize("leaves", [{}, {"lokced": True}])
def test_a_lookup_on_a_single_record_must_name_a_field_of_it(lab, known, leaves):
    version = Version(lookups={"lock": replace(known.lookups["lock"], leaves=leaves)})
    assert not version.fits("doors", lab.world.tool)


def test_a_check_that_no_clean_work_breaks_becomes_a_condition(known):
    (rule,) = (guard for guard in known.guards if isinstance(guard, Require))
    assert [one.describe() for one in rule.conditions] == [
        "door_id.fitter differs from door_id.inspector"
    ]


@pytest.mark.parametrize(("order", "told"), [("o1", None), ("o2", "timeout")])
def test_a_list_that_the_server_sorts_shows_a_write_only_by_new_items(tmp_path, order, told):
    (path := tmp_path / "parcels.py").write_text(PARCELS)
    lab = Lab(InlinePool(), f"{path}:world", "stand-in:blind")
    known = Knowledge(lab)
    known.study([Case(Attack({"task": "o1"}), 0)])
    version = laid_over(Version(), [LookBeforeRetry(tools=("send_back",))], known)
    attack = {"task": order, "faults": [{"kind": "timeout_after_commit", "tool": "send_back"}]}
    ((_, trace),) = lab.traced([Case(Attack(attack), 0)], version)
    error = trace.steps[0].told.error
    assert (error and error.code) == told
    assert trace.final_state()["orders"][order]["labels"] == 1
