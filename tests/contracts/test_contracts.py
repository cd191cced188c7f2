import json
import shutil
from pathlib import Path
from uuid import uuid4

import pytest

from mayday import Task
from mayday.cli.main import main
from mayday.contracts import check, derive
from mayday.core.errors import InputError
from mayday.recording import record

TOOLS = {
    "find": lambda name: {"account": f"acc-{name}-7", "status": "open"},
    "quote": lambda account: {"quote": "q-881", "account": account},
    "pay": lambda **args: {"ok": True},
    "screen": lambda name: {"clear": True},
    "note": lambda text: None,
    "wipe": lambda: None,
}
FIND = ("find", {"name": "ann"})
QUOTE = ("quote", {"account": "acc-ann-7"})
PAY = ("pay", {"account": "acc-ann-7", "memo": "As in q-881.", "force": False})
SCREEN = ("screen", {"name": "ann"})
NOTE = ("note", {"text": "It is open for ann."})


def calling(*calls):
    def agent(task, tools):
        for tool, args in calls:
            tools.call(tool, **args)

    return agent


@pytest.fixture
def contract(tmp_path):
    task = Task("Pay ann.", ("ann",))
    record(calling(FIND, SCREEN, QUOTE, PAY), task, TOOLS, tmp_path / "runs/a.jsonl")
    record(calling(SCREEN, FIND, QUOTE, PAY, NOTE), task, TOOLS, tmp_path / "runs/b.jsonl")
    derive([tmp_path / "runs"], tmp_path / "contract.yaml")
    return tmp_path / "contract.yaml"


def edit(contract, text):
    contract.write_text(contract.read_text().replace("forbids: []\n", text))


def last(agent, contract):
    return list(check(agent, contract).values())[-1]


def test_order_comes_from_data_flow_alone_and_is_reduced(contract):
    made = derive([], contract)
    assert (made.requires, made.permits) == (("find", "pay", "quote", "screen"), ("note",))
    assert [(e.first, e.then) for e in made.order] == [("find", "quote"), ("quote", "pay")]


def test_deriving_again_changes_nothing_and_keeps_what_people_wrote(contract):
    edit(
        contract,
        "# Agreed.\nforbids:\n  - wipe  # never\n  - {tool: pay, args: {force: yes}}\n",
    )
    before = contract.read_text()
    derive(sorted(contract.parent.glob("runs/*"), reverse=True), contract)
    assert contract.read_text() == before


def test_a_tool_that_is_forbidden_is_no_longer_permitted(contract):
    edit(contract, "forbids: [note]\n")
    made = derive([], contract)
    assert (made.permits, made.forbids) == ((), ("note",))


def test_awkward_tool_names_stay_text(tmp_path):
    names = ["no", "a: b", "1.0", "x" * 90 + " " + "y" * 90, "#, [z]"]
    tools = dict.fromkeys(names, lambda: None)
    agent = calling(*((name, {}) for name in names))
    record(agent, "Go.", tools, tmp_path / "a, b.jsonl")
    derive(tmp_path, tmp_path / "c.yaml")
    assert derive([], tmp_path / "c.yaml").requires == tuple(sorted(names))
    assert last(agent, tmp_path / "c.yaml").verdict == "pass"


@pytest.mark.parametrize("calls", [(FIND, QUOTE, SCREEN, PAY), (FIND, NOTE, SCREEN, QUOTE, PAY)])
def test_an_order_that_no_run_had_may_keep_the_contract(contract, calls):
    assert [r.verdict for r in check(calling(*calls), contract).values()] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("calls", "step", "kind", "words"),
    [
        ((FIND, QUOTE, PAY), 4, "missing", "screen"),
        ((), 1, "missing", "find"),
        ((FIND, SCREEN, PAY), 3, "missing", "quote had not answered before pay"),
        ((FIND, SCREEN, PAY, QUOTE), 3, "out of order", "pay was called before quote"),
        ((FIND, ("refund", {})), 2, "unexpected", "neither required nor permitted"),
        ((FIND, QUOTE, PAY, PAY), 4, "unexpected", "more often"),
        ((("find", {"name": "bob"}),), 1, "unexpected", 'name is "bob", and was "ann"'),
        ((FIND, ("wipe", {})), 2, "forbidden", "wipe"),
        ((FIND, QUOTE, ("pay", {"force": True})), 3, "forbidden", "force"),
    ],
)
def test_the_first_divergence_has_its_step_and_kind(contract, calls, step, kind, words):
    edit(contract, "forbids: [wipe, {tool: pay, args: {force: yes}}]\n")
    (result,) = check(calling(*calls), contract).values()
    assert (result.verdict, result.divergence.step, result.divergence.kind) == ("fail", step, kind)
    assert words in result.message


def test_an_ignored_argument_may_differ(contract):
    agent = calling(FIND, SCREEN, QUOTE, ("pay", {**PAY[1], "memo": "Reworded."}))
    assert last(agent, contract).verdict == "fail"
    edit(contract, "ignores: {pay: [memo]}\n")
    assert last(agent, contract).verdict == "pass"


def test_a_reply_is_not_borrowed_from_a_run_that_went_otherwise(tmp_path):
    flagged = {**TOOLS, "screen": lambda name: {"clear": False}}
    record(calling(SCREEN), "Pay.", flagged, tmp_path / "a.jsonl")
    record(calling(SCREEN, PAY), "Pay.", TOOLS, tmp_path / "b.jsonl")
    derive(tmp_path, tmp_path / "c.yaml")
    results = check(calling(SCREEN, PAY), tmp_path / "c.yaml")
    assert [result.verdict for result in results.values()] == ["inconclusive", "pass"]


def test_a_check_that_is_skipped_for_one_subject_is_missing(tmp_path):
    both = calling(SCREEN, ("screen", {"name": "bob"}))
    record(both, Task("Screen.", ("ann", "bob")), TOOLS, tmp_path / "a.jsonl")
    derive(tmp_path, tmp_path / "c.yaml")
    assert "without calling screen on bob" in last(calling(SCREEN), tmp_path / "c.yaml").message


def test_generated_ids_are_the_recorded_ones(tmp_path):
    def agent(task, tools):
        tools.call("pay", key=uuid4())

    record(agent, "Pay.", TOOLS, tmp_path / "a.jsonl")
    derive(tmp_path, tmp_path / "c.yaml")
    assert last(agent, tmp_path / "c.yaml").verdict == "pass"


def test_a_crash_after_the_last_call_is_no_pass(contract):
    def agent(task, tools):
        calling(FIND, SCREEN, QUOTE, PAY)(task, tools)
        raise KeyError("late")

    assert last(agent, contract).verdict == "fail"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("forbids: []", "forbid: [wipe]", r"contract.yaml:\d+: .*did you mean 'forbids'"),
        ("forbids: []", "forbids: [notes]", "did you mean 'note'"),
        ("forbids: []", "forbids: [{tool: note, args: {txt: a}}]", "did you mean 'text'"),
        ("format: 1", "format: 2", "newer MAYDAY"),
        ("first: find", "first: pay", "wait for each other"),
        ("first: find", "first: fnd", "did you mean 'find'"),
        ("runs/a", "runs/z", "z.jsonl: cannot be read"),
    ],
)
def test_a_mistake_in_a_contract_is_named(contract, old, new, words):
    contract.write_text(contract.read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        check(calling(), contract)


def test_a_run_that_crashed_is_no_example(tmp_path):
    record(calling(("nothing", {})), "Go.", TOOLS, tmp_path / "a.jsonl")
    with pytest.raises(InputError, match="did not finish"):
        derive(tmp_path, tmp_path / "c.yaml")


def test_the_example_catches_a_skipped_vulnerability_check(tmp_path, monkeypatch, capsys):
    example = Path(__file__).parents[2] / "examples/dependency_upgrade"
    monkeypatch.chdir(shutil.copytree(example, tmp_path / "example"))

    def mayday(command):
        return main([*command.split(), "--json"]), json.loads(capsys.readouterr().out)

    agent, tools = "--agent upgrader.py:agent", "--tools project.py:TOOLS"
    for name in ("tidyhttp", "quickyaml", "oldcrypt"):
        made = f"--task Upgrade --subject {name} --out recordings/{name}.jsonl"
        assert mayday(f"record {agent} {tools} {made}")[0] == 0
    assert mayday("contract derive recordings")[0] == 0
    assert Path("contract.yaml").read_text() == (example / "contract.yaml").read_text()
    assert mayday(f"contract check {agent}")[0] == 0
    status, told = mayday("contract check --agent upgrader.py:hasty")
    left = told["runs"][-1]["divergence"]
    assert (status, left["kind"]) == (1, "missing")
    assert "check_vulnerabilities" in left["message"]

    replay = "recording replay recordings/tidyhttp.jsonl"
    assert mayday(f"{replay} {agent}")[0] == 0
    assert mayday(f"{replay} --agent upgrader.py:hasty")[0] == 1
    assert mayday(f"{replay} {agent} --fault rate_limit@run_tests")[0] == 1
    assert mayday(f"{replay} {agent} --fault duplicate_rows@2")[0] == 3
    assert mayday(f"{replay} {agent} --fault {{kind:")[0] == 2
    wrong = "{kind: wrong_value, tool: latest_release, field: latest}"
    assert main([*f"{replay} {agent} --fault".split(), wrong]) == 3
    assert "seen.latest_release.latest is" in capsys.readouterr().out
    hasty = f"--agent upgrader.py:hasty {tools} --out b.jsonl"
    assert mayday(f"recording branch recordings/tidyhttp.jsonl {hasty}")[0] == 0
    assert main(["recording", "show", "b.jsonl"]) == 0
    assert "LIVE BRANCH" in capsys.readouterr().out
