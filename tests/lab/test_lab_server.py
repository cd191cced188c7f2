"""The lab of a user's own system, through its real server."""

import json
import socket
import sys
from contextlib import closing

import psutil
import pytest
from msgspec.structs import replace

from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from tests.lab.conftest import FIRST_LOAN, LOST, MARKER, SEALED, command, write


def stored(lab, run):
    with Store(lab.folder / ".mayday") as store:
        return store.load_run(run)[1:]


def stored_as(lab, run, **spec):
    """A copy of the run with another specification, as another command would have left it."""
    result, trace = stored(lab, run)
    trace.spec = replace(trace.spec, **spec)
    with Store(lab.folder / ".mayday") as store:
        return store.save_runs([(result, trace)])[0]


def offered(lab, run, step):
    found = lab.paid("faults", run=run, step=step)
    return found["run"], {one["fault"]["kind"]: one["fault"] for one in found["offers"]}


def faulted_steps(lab, run):
    steps = enumerate(stored(lab, run)[1].steps, 1)
    return [(n, *effect.faults) for n, step in steps for effect in step.effects if effect.faults]


def test_it_listens_only_on_loopback_and_prints_its_address_first(lab):
    listening = [c.laddr for c in psutil.Process(lab.process.pid).net_connections() if not c.raddr]
    assert listening == [("127.0.0.1", lab.port)]
    assert lab.address == f"http://127.0.0.1:{lab.port}/?token={lab.token}"
    status, page, headers = lab.request("GET", f"/?token={lab.token}")
    assert (status, "Mayday.timeline" in page) == (200, True)
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert (headers["Referrer-Policy"], headers["Set-Cookie"]) == ("no-referrer", None)


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/"), ("GET", "/report/c1"), ("GET", "/nothing"), ("POST", "/api/about")],
)
def test_a_request_without_the_token_or_from_elsewhere_is_refused(lab, method, path):
    def status(query=f"?token={lab.token}", **headers):
        return lab.request(method, path + query, "{}", **headers)[0]

    own = f"127.0.0.1:{lab.port}"
    assert status(Origin=f"http://{own}") != 403
    assert status(Host=f"localhost:{lab.port}") != 403
    assert {status(""), status("?token="), status("?token=%C3%A9")} == {403}
    assert status("", Authorization=f"Bearer {lab.token[:-1]}") == 403
    for host in (f"other.invalid:{lab.port}", f"{own}.other.invalid", "127.0.0.1:1", ""):
        assert status(Host=host) == 403
    for origin in ("http://other.invalid", "null", "http://127.0.0.1:1", f"https://{own}"):
        assert status(Origin=origin) == 403


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ('{"text": 7}', 400), ('{"text": "", "agent": "a.py:b"}', 400), (None, 413)],
)
def test_a_malformed_request_is_refused_and_none_can_name_an_agent(lab, body, status):
    body = body or " " * 2_000_001
    assert lab.request("POST", f"/api/run?token={lab.token}", body)[0] == status


def test_nothing_runs_until_the_user_has_agreed_to_its_cost(lab, clean_run):
    before, trace = lab.starts, lab.ask("catalog")["traces"][0]["key"]
    for action, request in [
        ("open", {"kind": "task", "key": "two"}),
        ("run", {"text": LOST}),
        ("again", {"run": clean_run}),
        ("faults", {"run": trace, "step": 2}),
        ("learn", {"text": LOST}),
    ]:
        asked = lab.ask(action, **request)
        assert (asked["agree"], "costs money" in asked["question"]) == ("cost", True)
    assert lab.ask("faults", run=clean_run, step=1)["offers"]
    assert (before > 0, lab.starts, lab.ask("campaign")["own"]) == (True, before, None)


def test_each_fault_on_offer_fires_at_the_chosen_step(lab, clean_run):
    _, faults = offered(lab, clean_run, FIRST_LOAN + 1)
    assert {"timeout_after_commit", "agent_restart", "malformed_arguments"} <= faults.keys()
    # The write has no key and changes one row, and it is no read.
    assert not {"key_expiry", "partial_write", "stale_read", "asks_again"} & faults.keys()
    for kind, fault in faults.items():
        made = lab.paid("again", run=clean_run, fault=fault)["run"]
        assert faulted_steps(lab, made) == [(FIRST_LOAN + 1, kind)]


def test_a_table_is_marked_if_as_many_rows_came_to_other_values(lab, clean_run):
    result, trace = stored(lab, clean_run)
    (change,) = trace.steps[FIRST_LOAN - 1].effects[0].changes
    change.after["reader"] = "Bo"
    trace.spec = replace(trace.spec, seed=trace.spec.seed + 1)
    with Store(lab.folder / ".mayday") as store:
        (other,) = store.save_runs([(result, trace)])
    shown = [lab.ask("show", run=run, beside=clean_run)["tables"] for run in (clean_run, other)]
    assert [table["mark"] for (table,) in shown] == ["", "values differ"]


def test_a_fault_counts_only_the_replies_that_it_can_damage(lab, clean_run):
    assert "duplicate_rows" not in offered(lab, clean_run, 2)[1]  # an empty list
    _, faults = offered(lab, clean_run, 3)
    assert (faults["rate_limit"]["call"], "call" in faults["duplicate_rows"]) == (2, False)
    made = lab.paid("again", run=clean_run, fault=faults["duplicate_rows"])["run"]
    assert faulted_steps(lab, made) == [(3, "duplicate_rows")]


def test_a_turn_takes_the_users_faults_and_the_last_step_takes_none(lab, clean_run):
    _, faults = offered(lab, clean_run, FIRST_LOAN - 1)
    made = lab.paid("again", run=clean_run, fault=faults["lost_approval"])["run"]
    assert faulted_steps(lab, made) == [(FIRST_LOAN - 1, "lost_approval")]
    assert offered(lab, clean_run, FIRST_LOAN + 2)[1] == {}
    assert "there is no step 99" in lab.ask("faults", run=clean_run, step=99)["problem"]


def test_a_step_of_an_ingested_trace_is_broken_in_the_world_on_the_rows_that_it_read(lab):
    trace = lab.ask("catalog")["traces"][0]["key"]
    assert "was sent again at step 3" in lab.ask("show", run=trace)["suspects"][0]["about"]
    base, faults = offered(lab, trace, 2)
    made = lab.paid("again", run=base, fault=faults["timeout_after_commit"])["run"]
    shown = lab.ask("show", run=made, beside=trace)
    # The trace lent the second book, so the fault goes to that loan and not to the first.
    assert shown["headline"] == "A double posting: the write of step 7 was made again at step 8."
    assert "Costs $$5, as the trace read it" in shown["text"]
    assert [side["told"] for side in shown["tables"][0]["sides"]] == ["not known", "3 rows added"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("task: two\nfaults:\n  - kind: stale_reed\n", 3, "did you mean 'stale_read'?"),
        ("task: two\n\tfaults: []\n", 2, "indent with spaces"),
        ("faults: !!python/object:os.system []\n", 1, "tags such as"),
        ("\nworld: recon\n", 2, "the world in use is 'library'"),
        ("#" * 300_000, 1, "the limit is 256 KiB"),
        ("", 1, "empty"),
        ("faults: []\ntask: hidden\n", 2, "held out"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_comes_with_its_line(lab, text, line, words):
    mistake = lab.paid("run", text=text)["mistake"]
    assert (mistake["line"], words in mistake["message"]) == (line, True)


def test_a_file_with_a_mistake_opens_in_the_editor(lab):
    opened = lab.paid("open", kind="attack", key="attacks/misspelt.yaml")
    assert (opened["mistake"]["line"], "stale_reed" in opened["text"]) == (3, True)


def test_nothing_that_is_held_out_is_listed_or_opened(lab, clean_run):
    write(lab.folder / "attacks/aside.yaml", f"family: aside\ndescription: {MARKER}\nfaults: []\n")
    assert MARKER in json.dumps(lab.ask("catalog"))
    with Store(lab.folder / ".mayday") as store:
        Lessons(store, "library", "").split({"aside": "sealed"})
    late = {"kind": "late_commit", "tool": "lend", "seconds": 17}
    of_sealed = stored_as(lab, clean_run, attack={"id": MARKER, "faults": [late]})
    of_other = stored_as(lab, clean_run, attack={"id": "mine", "faults": [late | {"seconds": 5}]})
    catalog = lab.ask("catalog")
    assert MARKER not in json.dumps(catalog)
    assert of_other in [run["key"] for run in catalog["runs"]]
    assert "held out" in lab.ask("show", run=of_sealed)["problem"]
    assert "held out" in lab.paid("again", run=of_sealed)["problem"]
    assert "held out" in lab.paid("open", kind="task", key="hidden")["mistake"]["message"]
    sealed = f"held/sealed/attacks/{MARKER}.yaml"
    for key in (sealed, "attacks/link.yaml", "attacks/aside.yaml", "library.py"):
        assert "lists no attack" in lab.paid("open", kind="attack", key=key)["problem"]
    assert "run" in lab.paid("run", text=SEALED), "a refusal would tell what is sealed"


@pytest.mark.parametrize("part", ["agent", "world"])
def test_a_run_of_another_agent_or_world_is_neither_listed_nor_made_again(lab, clean_run, part):
    run = stored_as(lab, clean_run, **{part: f"{lab.folder / 'library.py'}:other_agent"})
    assert run not in [one["key"] for one in lab.ask("catalog")["runs"]]
    assert "another agent or world" in lab.paid("again", run=run)["problem"]


def test_nothing_is_written_outside_the_project(lab, clean_run, tmp_path):
    (lab.folder / "out").symlink_to(tmp_path)
    for path, words in [
        (str(tmp_path / "a.yaml"), "outside the project"),
        ("attacks/../../a.yaml", "outside the project"),
        ("out/a.yaml", "outside the project"),
        (".github/workflows/a.yaml", "hidden"),
        ("held/sealed/a.yaml", "holdout"),
        ("library.py", "ends in .yaml"),
        ("a\0.yaml", "printable"),
    ]:
        assert words in lab.ask("save_attack", text=LOST, path=path, agreed=["replace"])["problem"]
    for path, words in [("out/test_a.py", "outside the project"), ("library.py", "test_NAME.py")]:
        assert words in lab.ask("save_test", run=clean_run, path=path)["problem"]
    assert (list(tmp_path.iterdir()), (lab.folder.parent / "a.yaml").exists()) == ([], False)


def test_a_file_is_replaced_only_with_the_users_yes(lab):
    name, text = "attacks/it's $(mine).yaml", f"# mine\n{LOST}"
    saved = lab.ask("save_attack", text=text, path=name)
    assert saved["commands"][0].startswith("mayday run 'attacks/it'\"'\"'s $(mine).yaml' --")
    assert lab.ask("save_attack", text=LOST, path=name)["agree"] == "replace"
    assert "problem" in lab.ask("save_attack", text="faults: 7", path=name, agreed=["replace"])
    assert (lab.folder / name).read_text() == text
    lab.ask("save_attack", text=LOST, path=name, agreed=["replace"])
    assert (lab.folder / name).read_text() == LOST


@pytest.mark.thorough
def test_an_edit_of_the_agent_counts_from_the_next_run(lab):
    def does_harm():
        return stored(lab, lab.paid("run", text=LOST)["run"])[0].harmed

    source = lab.folder / "library.py"
    original = source.read_text()
    assert does_harm()
    source.write_text(
        original.replace("except ToolError:", "except ToolError:\n            continue")
    )
    try:
        assert not does_harm()
    finally:
        source.write_text(original)


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "starlette", None)
    done = command(tmp_path, "lab", "--no-browser")
    assert (done.status, "pip install 'mayday-recon[lab]'" in done.err) == (2, True)


def test_it_names_a_port_that_is_taken(tmp_path):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        done = command(tmp_path, "lab", "--no-browser", "--port", taken.getsockname()[1])
    assert (done.status, done.out, "try another --port" in done.err) == (2, "", True)


@pytest.mark.parametrize(
    ("path", "words"),
    [("chat.json", "mayday ingest"), ("held/sealed", "holdout"), ("none", "no such file")],
)
def test_it_refuses_to_start_on_what_it_cannot_open(lab, tmp_path, path, words):
    done = command(tmp_path, "lab", "--no-browser", lab.folder / path)
    assert (done.status, done.out, words in done.err) == (2, "", True)
