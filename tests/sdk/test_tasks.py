import json
from decimal import Decimal

import pytest

from mayday import World
from mayday.attack.instance import concrete
from mayday.attack.loader import Loader
from mayday.core.calls import Call
from mayday.core.errors import InputError
from mayday.core.tasks import resolved
from mayday.core.trace import RunSpec
from mayday.runner import run as running


def desk(tasks):
    state = {"bills": {"b1": {"id": "b1", "cents": 5}}, "payments": [], "notes": []}
    world = World("desk", state, sandbox=True, tasks=tasks, context={"desk": "north"})

    @world.read(shows="bills")
    def get_bill(bill_id: str) -> dict:
        return {**state["bills"][bill_id], "for": world.current_task().instruction}

    @world.write
    def pay(bill_id: str, amount: Decimal, rate: float = 1) -> dict:
        state["payments"].append({"id": f"p{len(state['payments'])}", "bill_id": bill_id})
        return state["payments"][-1]

    @world.write
    def note(payment_id: str) -> None:
        state["notes"].append({"payment_id": payment_id})

    return world.build()


def task(name, **more):
    return {"id": name, "instruction": f"Do {name}.", **more}


def ran(world, attack, agent, monkeypatch):
    monkeypatch.setitem(running._LOADED, "desk", world)
    spec = RunSpec(world="desk", agent="", attack=attack, seed=1)
    return running.run(spec, stand_ins=(world, agent))


PAY = {"bill_id": "b1", "amount": "1.50"}


@pytest.mark.parametrize(
    "call",
    [
        {"tool": "pay", "args": PAY},
        {"name": "pay", "arguments": PAY},
        {"name": "pay", "kwargs": {**PAY, "amount": Decimal("1.50")}},
        {"function": "pay", "args": PAY, "id": None, "placeholder_args": None},
        {"id": "c", "type": "function", "function": {"name": "pay", "arguments": json.dumps(PAY)}},
        ("pay", PAY),
    ],
)
def test_calls_are_read_in_the_forms_that_people_write(call):
    assert desk([task("a", calls=[call])]).tasks["a"].calls == (Call("pay", PAY),)


def test_yaml_and_json_lines_give_the_same_tasks(tmp_path):
    args = {"bill_id": "007", "amount": "1.10", "rate": 0.5}
    entries = [task("010", calls=[["pay", args]], turns=["no"]), task("b", calls=[])]
    entries.append(task("c", context={"limit": 12.5, "plan": "1.10", "code": "007"}))
    lines = "\r\n\r\n".join(map(json.dumps, entries))
    (tmp_path / "t.jsonl").write_text(lines, encoding="utf-8-sig")
    (tmp_path / "t.yaml").write_text(
        "- {id: 010, instruction: Do 010., turns: [no],\n"
        "   calls: [[pay, {bill_id: 007, amount: '1.10', rate: 0.5}]]}\n"
        "- {id: b, instruction: Do b., calls: []}\n"
        "- {id: c, instruction: Do c., context: {limit: 12.5, plan: '1.10', code: 007}}"
    )
    tasks = desk(entries).tasks
    assert desk(tmp_path / "t.jsonl").tasks == desk(str(tmp_path / "t.yaml")).tasks == tasks
    assert (tasks["b"].calls, tasks["c"].calls) == ((), None)


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([], "there are none"),
        ({"a": {}}, "tasks is a dict"),
        (["pay"], "tasks[0]: expected a task"),
        ([{"id": "a"}], "'instruction' is missing"),
        ([task("a"), task("a")], "tasks[1]: id: 'a' is also the id of tasks[0]"),
        ([task("a", call=[])], "did you mean 'calls'"),
        ([task("a", split="test")], "unknown split 'test'"),
        ([task("a", turns="yes")], "turns: expected a list"),
        ([task("a", setup={"bill": []})], "did you mean 'bills'"),
        ([task("a", calls=[["pya", {}]])], "calls[0]: unknown tool 'pya'"),
        ([task("a", calls=[["pay", {"bill_id": "b1"}]])], "pay: amount is required"),
        ([task("a", calls=[{"tool": "pay", **PAY}])], "unknown key 'bill_id'"),
        ([task("a", calls=[["note", {"payment_id": {"reply_of": 1}}]])], "an earlier call"),
        ([task("a", context={"x": object()})], "cannot be written as JSON"),
        ("gone.yaml", "gone.yaml: cannot be read"),
        ("tasks.csv", "must end in .yaml or .jsonl"),
    ],
)
def test_bad_tasks_are_refused_with_their_place(tasks, message):
    with pytest.raises(InputError) as refused:
        desk(tasks)
    assert message in str(refused.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.jsonl", '{"id": "a", "instruction": "x"}\n{"id": ', "t.jsonl:2: not valid JSON"),
        ("t.jsonl", '{"id": "a", "id": "b"}', "t.jsonl:1: duplicate key 'id'"),
        ("t.jsonl", "[" * 5000, "t.jsonl:1: nested too deeply"),
        ("t.jsonl", '{"id": NaN}', "t.jsonl:1: it holds the number nan"),
        ("t.yaml", "- id: a\n  instruction: x\n  calls:\n  - [fly]", "t.yaml:4: calls[0]: unknown"),
        ("t.yaml", "id: a", "expected a list of tasks"),
    ],
    ids=range(6),
)
def test_bad_files_are_refused_with_their_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError) as refused:
        desk(tmp_path / name)
    assert message in str(refused.value)


def test_the_split_honours_the_user_and_survives_new_tasks():
    def sides(entries):
        return {name: one.split for name, one in desk(entries).tasks.items()}

    first = [task(f"t{n}") for n in range(40)]
    before = sides(first)
    after = sides([task("new", split="sealed"), *first[::-1], *(task(n) for n in range(40))])
    assert before.items() <= after.items()
    assert after["new"] == "sealed"
    assert set(before.values()) == {"train", "gate", "sealed"}
    assert set(sides([task("a", split="gate"), task("b", split="gate")]).values()) == {"gate"}
    assert len(set(sides([{**task("same"), "id": n} for n in range(30)]).values())) == 1


def test_an_attack_draws_a_training_task_whose_calls_meet_its_faults():
    world = desk(
        [
            task("reads", calls=[["get_bill", {"bill_id": "b1"}]], split="train"),
            task("once", calls=[["pay", PAY]], split="train"),
            task("twice", calls=[["pay", PAY]] * 2, split="train"),
            task("held", calls=[["pay", PAY], ["note", {"payment_id": "p0"}]], split="sealed"),
        ]
    )

    def drawn(forbid=(), **fault):
        faults = [{"kind": "timeout_after_commit", **fault}] if fault else []
        attack = {"faults": faults, "forbid": list(forbid)}
        return {concrete(attack, seed, world)["task"] for seed in range(30)}

    assert drawn() == {"reads", "once", "twice"}
    assert drawn(forbid=[{"tool": "pay"}]) == {"reads"}
    assert drawn(times=1) == {"once", "twice"}
    assert drawn(tool="pay", call=2) == {"twice"}
    assert drawn(tool="note") == {"held"}
    with pytest.raises(InputError, match="task: unknown task 'onec'; did you mean 'once'"):
        Loader(world).check({"task": "onec"})


def test_a_run_has_its_task_with_its_rows_context_and_turns(monkeypatch):
    rows = {"bills": [{"id": "b2", "cents": 7}]}
    world = desk([task("a", subjects=["b2"], context={"user": "u"}, setup=rows, turns=["Yes."])])
    heard = []

    def agent(task, tools):
        heard.extend([tools.call("get_bill", bill_id="b2"), tools.say("Pay?"), tools.say("Done.")])

    attack = {"task": "a", "setup": {"bills": [{"id": "b2", "cents": 9}]}}
    trace = ran(world, attack, agent, monkeypatch)
    assert heard == [{"id": "b2", "cents": 9, "for": "Do a."}, "Yes.", None]
    assert (trace.listed.id, trace.task.subjects) == ("a", ("b2",))
    assert trace.task.context == {"desk": "north", "user": "u"}
    assert [step.asked.args.get("text") for step in trace.steps[1:3]] == ["Pay?", "Done."]


def test_a_call_refers_to_what_an_earlier_one_made():
    calls = [["pay", PAY], ["note", {"payment_id": {"reply_of": 1, "field": "id"}}]]
    _, second = desk([task("a", calls=calls)]).tasks["a"].calls
    assert resolved(second, [{"id": "p7"}]) == Call("note", {"payment_id": "p7"})
    with pytest.raises(LookupError, match="the reply of call 1 has no id"):
        resolved(second, [None])
