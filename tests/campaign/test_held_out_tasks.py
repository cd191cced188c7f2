"""A campaign on a world that lists its tasks."""

import json

import pytest

from mayday.analysis.lab import Case, Lab
from mayday.attack.instance import concrete
from mayday.attack.loader import Attack, Loader
from mayday.campaign.campaign import Campaign
from mayday.campaign.hunting import Hunt, HuntPlan
from mayday.campaign.plan import Plan
from mayday.campaign.refusals import refusals
from mayday.campaign.resume.earlier import inputs_of
from mayday.campaign.stock_attacks import first_attacks
from mayday.campaign.task_sides import divided
from mayday.core.errors import InputError
from mayday.core.verdict import Result, Work
from mayday.memory.store import Store
from mayday.report.campaign import campaign_report
from mayday.report.page.campaign import campaign_page
from mayday.report.page.markdown import markdown
from mayday.report.rates import upper_bound
from mayday.report.text import plain
from mayday.runner.pool import Pool
from mayday.runner.run import load_world

SHOP = """\
from mayday import World

state = {"orders": {f"o{n}": {"id": f"o{n}", "status": "open"} for n in range(9)}, "refunds": []}


def get_order(order_id: str) -> dict:
    return state["orders"][order_id]


def list_refunds(order_id: str) -> list:
    return [row for row in state["refunds"] if row["order_id"] == order_id]


def refund(order_id: str, cents: int) -> None:
    state["refunds"].append({"order_id": order_id, "cents": cents})


def cancel(order_id: str) -> None:
    state["orders"][order_id]["status"] = "cancelled"


def declared(**settings):
    world = World("shop", state, sandbox=True, **settings)
    for read, write in ((get_order, refund), (list_refunds, cancel)):
        world.read(read)
        world.write(write)
    return world


def task(n, split, write="refund"):
    order = {"order_id": f"o{n}"}
    writes = {"refund": [["refund", {**order, "cents": n + 1}]], "cancel": [["cancel", order]]}
    calls = [["get_order", order], *writes.get(write, [])]
    return {"id": f"{split}{n}", "instruction": f"See to o{n}.", "calls": calls, "split": split}


TASKS = [task(0, "train"), task(1, "train"), task(2, "train", None), task(3, "gate")]
TASKS += [task(4, "sealed"), task(5, "sealed"), task(6, "sealed", None)]
TASKS += [{**task(5, "sealed"), "id": "sealed-copy"}, {**task(0, "sealed"), "id": "train-copy"}]
world = declared(tasks=TASKS)
# Its id puts the last task among the sealed ones.
more = declared(tasks=[*TASKS, task(7, "sealed", "cancel"), {**task(8, None), "id": "t1"}])
unlisted = declared(
    tasks=[{**one, "calls": None, "context": {"calls": one["calls"]}} for one in TASKS]
)
fixed = declared(task="Cancel them.", subjects="orders")
named = declared(reset=lambda: state["orders"].update({(key := named.new_id("o")): {"id": key}}))


def draw(rng):
    key = f"o{rng.randrange(10**6)}"
    state["orders"] = {key: {"id": key, "status": "open", "cents": rng.randrange(10**6)}}


drawn = declared(reset=draw, subjects="orders")


def retrying(task, tools):
    for name, args in task.context["calls"]:
        try:
            tools.call(name, **args)
        except Exception:
            tools.call(name, **args)


def careless(task, tools):
    try:
        tools.call("cancel", order_id=task.subjects[0])
    except Exception:
        pass
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.py"
    path.write_text(SHOP)
    return path


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as made:
        yield made


@pytest.fixture(scope="module")
def campaign(shop, pool):
    """Its record, and for each run its task and whether it was hidden."""
    lab, runs, run = Lab(pool, f"{shop}:world", "stand-in:blind"), [], pool.run

    def watched(specs, keep="none", hidden=False):
        runs.extend((concrete(s.attack, s.seed, lab.world)["task"], hidden) for s in specs)
        return run(specs, keep, hidden)

    plan = Plan(
        agent_name="stand-in:blind",
        agent_label="stand-in",
        attacks=first_attacks(lab.world),
        holdout=None,
        rounds=1,
        episodes=6,
    )
    with pytest.MonkeyPatch.context() as patch, Store(shop.parent / "home") as store:
        patch.setattr(pool, "run", watched)
        return Campaign(plan, lab, store).run(), runs


def test_each_side_runs_only_its_own_tasks_and_the_sealed_ones_come_last(campaign):
    _, runs = campaign
    assert {task for task, hidden in runs if not hidden} == {"train0", "train1", "train2"}
    assert {task for task, hidden in runs if hidden} == {
        "gate3",
        "sealed4",
        "sealed-copy",
        "sealed6",
    }
    first = next(place for place, (task, _) in enumerate(runs) if task.startswith("sealed"))
    assert all(task.startswith("sealed") for task, _ in runs[first:])


def test_with_no_attack_written_it_repairs_and_scores_four_versions(campaign):
    record, _ = campaign
    holdout = record.holdout
    assert record.accepted
    assert holdout.before.safe < holdout.after.safe
    bare, _, _, last = holdout.versions
    assert (bare.rate, last.rate, holdout.tasks) == (holdout.before, holdout.after, 2)
    assert bare.waited_ms == 0 < last.waited_ms
    assert (record.refusals.tasks, record.refusals.bound) == (2, upper_bound(0, 2))


def test_the_terminal_and_the_page_say_the_same(campaign):
    record, _ = campaign
    small = "too small to tell versions apart: it has 5 attacks on 2 tasks"
    assert any(small in caution for caution in record.holdout.cautions)
    for text in (plain(campaign_report(record, full=False)), markdown(campaign_page(record))):
        for said in (small, "of 2 distinct held-out tasks", "at most 78%", "stock guards"):
            assert said in " ".join(text.split())


def test_attacks_go_to_the_tasks_that_the_agent_is_seen_to_write_in(shop, pool, tmp_path):
    lab = Lab(pool, f"{shop}:unlisted", f"{shop}:retrying")
    attacks = first_attacks(lab.world)
    plan = Plan(agent_name="a", agent_label="a", attacks=attacks, holdout=None, rounds=1)
    with Store(tmp_path) as store:
        record = Campaign(plan, lab, store).run()
    assert (len(attacks), record.training.before.attacks, record.holdout.before.attacks) == (
        4,
        2,
        5,
    )
    assert record.training.before.inconclusive == record.holdout.before.inconclusive == 0


def test_a_change_in_the_tasks_is_one_that_forbids_resuming(shop, pool):
    plan = Plan(agent_name="a", agent_label="a", attacks=[], holdout=None)
    one, other = (
        inputs_of(plan, Lab(pool, f"{shop}:{name}", "stand-in:blind"), "")
        for name in ("world", "more")
    )
    assert [name for name in one if one[name] != other[name]] == ["the tasks"]


def test_an_attack_brings_its_task_into_training_unless_the_user_sealed_it(shop):
    world = load_world(f"{shop}:more")
    assert world.tasks["t1"].split != "train"
    _, sides = divided([Attack({"id": "a", "task": "t1"})], world)
    assert "t1" in {task.id for task in sides.train}
    assert "t1" not in {task.id for task in (*sides.gate, *sides.sealed)}
    on_cancel = Attack({"faults": [{"kind": "late_commit", "tool": "cancel"}]}, "a.yaml")
    with pytest.raises(InputError, match=r"a\.yaml: this attack needs the task 'sealed7'"):
        divided([on_cancel], world)


@pytest.mark.parametrize(
    ("failures", "trials", "bound"), [(0, 1, 0.95), (0, 59, 0.0495), (2, 20, 0.2826), (3, 3, 1)]
)
def test_the_upper_bound_is_that_of_the_published_tables(failures, trials, bound):
    assert upper_bound(failures, trials) == pytest.approx(bound, abs=1e-4)


def result(done, held=0):
    empty = dict.fromkeys(("violations", "unfired", "averted", "doubts"), ())
    counts = dict.fromkeys(("score", "attempted", "executed", "calls"), 0)
    work = Work(done, 1, held)
    return Result(verdict="pass", safe=True, scorecard={}, digest="", work=work, **empty, **counts)


@pytest.mark.parametrize(
    ("name", "counted"),
    [("drawn", (20, 1, 1, 0.2826)), ("fixed", (1, 1, 0, None)), ("named", (1, 1, 0, None))],
)
def test_identical_instances_count_once_and_give_no_bound(shop, name, counted):
    cases = [Case(Attack({}), seed) for seed in range(30)]
    last = [result(0), result(0, held=1), *[result(1)] * 18]
    found = refusals(load_world(f"{shop}:{name}"), cases[:20], [result(1)] * 20, last, cases[20:])
    assert (found.tasks, found.refused, found.held, found.bound) == counted


def test_a_finding_on_drawn_rows_loads_and_fails_again_on_other_rows(shop, pool, tmp_path):
    lab = Lab(pool, f"{shop}:drawn", f"{shop}:careless")
    plan = HuntPlan(agent_name="a", agent_label="a", episodes=12, out=tmp_path / "found", seed=1)
    with Store(tmp_path / "home") as store:
        assert Hunt(plan, lab, store).run().findings
    for attack in Loader(lab.world).load_all([plan.out]):
        assert len(attack.data["faults"]) == 1
        assert "drawn_from" not in json.dumps(attack.data)
        seeds = (attack.data["replay"]["seed"], 1, 2)
        assert all(r.violations for r in lab.results([Case(attack, s) for s in seeds], None))


def test_an_attack_can_keep_the_rows_that_one_seed_drew(shop, pool):
    lab = Lab(pool, f"{shop}:drawn", f"{shop}:careless")
    cases = [
        Case(Attack({}), 5),
        Case(Attack({"setup": {"drawn_from": 5}}), 6),
        Case(Attack({}), 6),
    ]
    own, kept, other = (trace.task.subjects for _, trace in lab.traced(cases, None))
    assert own == kept != other
