"""What each release stored opens whole in this one, through the commands that users type."""

import lzma
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

import mayday as package
from mayday.evaluator.evaluate import evaluate
from mayday.memory.database import HEAD
from mayday.memory.store import Store
from mayday.production.ledger import SharedLedger
from mayday.runner.run import load_world
from mayday.runner.run import run as run_spec
from mayday.worlds import BUNDLED
from tests.formats.sets import SETS, each_format_of, numbers

ONE = ("--workers", 1)
LOST_REPLY = "attacks/lost-reply.yaml"
NEVER_READ = {"LOG"}


def lost(then, now, where=""):
    """Where today's JSON lacks or alters something of the earlier. It may hold more."""
    if isinstance(then, dict) and isinstance(now, dict):
        gone = [f"{where}.{key}" for key in then if key not in now]
        kept = [key for key in then if key in now and key != "format"]
        return gone + [p for key in kept for p in lost(then[key], now[key], f"{where}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [p for n, one in enumerate(then) for p in lost(one, now[n], f"{where}[{n}]")]
    return [] if then == now else [where]


def test_every_format_number_up_to_todays_has_a_kept_file():
    source = "".join(path.read_text() for path in Path(package.__file__).parent.rglob("*.py"))
    today = {"STORE": HEAD, **dict(re.findall(r"^(\w+)_FORMAT = (\d+)$", source, re.M))}
    missing = [
        (name, number)
        for name in today.keys() - NEVER_READ
        for number in range(1, int(today[name]) + 1)
        if all(numbers(kept).get(name) != number for kept in SETS)
    ]
    assert not missing, "run `python tests/formats/make.py`; list a new format in sets.py"


@pytest.mark.parametrize("kept", SETS, ids=lambda path: path.name)
def test_no_kept_file_names_the_machine_that_made_it(kept):
    for path in filter(Path.is_file, kept.rglob("*")):
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        assert not re.search(rb"""["' ]/(tmp|home|root|work|Users|var|private)/""", content), path


@each_format_of("STORE", "REPORT")
def test_a_campaign_and_its_memory_read_as_they_did(mayday, printed):
    assert lost(printed["report"], mayday("report", "--html", "page.html").data) == []
    assert lost(printed["memory"], mayday("memory").data) == []
    page = Path("page.html").read_text("utf-8")
    runs = [finding["run"] for finding in printed["report"]["findings"]]
    assert len(runs) > 1
    assert [run for run in runs if f"mayday replay {run}" not in page] == []
    assert [one["attack"] for one in mayday("report", "--reveal").data["revealed"]] == [
        "made-up-delay"
    ]


@each_format_of("STORE", "TRACE")
def test_every_run_reads_as_it_did_and_is_judged_the_same(mayday, printed):
    for run, then in printed["show"].items():
        assert lost(then, mayday("show", run).data) == [], run
    verified = mayday("verify")
    assert (verified.status, verified.data["agreeing"]) == (0, len(printed["show"])), verified.data


@each_format_of("TRACE")
def test_every_scripted_run_is_made_again_with_the_same_digest(project, printed):
    with Store(project / ".mayday") as store:
        stored = [store.load_run(one) for one in printed["show"]]
    for name, result, trace in stored:
        if trace.spec.world in BUNDLED.values() and not trace.spec.model:
            again = evaluate(run_spec(trace.spec), load_world(trace.spec.world))
            since = {n: getattr(result, n) for n in ("unchecked", "waited_ms", "edition")}
            if trace.spec.version:  # today's guards reach the same end with other calls
                since |= {"calls": result.calls, "digest": result.digest}
            assert replace(again, **since) == result, name


@pytest.mark.thorough
@each_format_of("TRACE")
def test_a_run_of_each_agent_replays(mayday, printed):
    specs = {run: shown["trace"]["spec"] for run, shown in printed["show"].items()}
    for run in {spec["agent"]: run for run, spec in specs.items()}.values():
        assert mayday("replay", run).data.get("reproduced"), run


@each_format_of("ATTACK", "VERSION")
def test_regressions_still_fail_and_the_version_still_repairs_them(mayday, printed):
    findings = {finding["name"]: finding["check"] for finding in printed["report"]["findings"]}
    bare = mayday("run", "repair/regressions", *ONE).data["runs"]
    assert {run["attack"] for run in bare} == findings.keys()
    for run in bare:
        assert findings[run["attack"]] in {violation["check"] for violation in run["violations"]}
    repaired = mayday("run", "repair/regressions", "--with", "repair/version.yaml", *ONE)
    assert repaired.data["summary"]["pass"] == len(findings)


@each_format_of("RESULTS")
def test_a_campaigns_results_are_matched_by_the_same_agent_today(mayday):
    compared = mayday("compare", "--against", "c1", *ONE)
    then, now = compared.data["contenders"]
    assert (compared.status, now["broke"], now["fixed"]) == (0, [], [])
    costs = {"calls": 0, "waited_ms": 0}
    assert then["rate"] | costs == now["rate"] | costs
    assert then["rate"]["runs"] == 12


@pytest.mark.thorough
@each_format_of("STORE", "RESERVED")
def test_a_further_campaign_builds_on_the_home(mayday, printed):
    chosen = ("--attacks", LOST_REPLY, "--holdout", "holdout", "--rounds", 1, "--episodes", 0)
    again = mayday("improve", *chosen, *ONE).data
    assert (again["campaign"], again["holdout"]["opened"]) == ("c2", 2)
    assert again["training"]["after"]["pass"] == again["training"]["after"]["runs"]
    assert {one["name"] for one in again["findings"]} <= {
        one["name"] for one in printed["report"]["findings"]
    }
    assert lost(printed["report"], mayday("report", "c1").data) == []


@each_format_of("LEDGER")
def test_a_ledger_still_knows_what_has_landed_and_what_is_in_doubt(mayday, printed):
    assert len(printed["intents"]["intents"]) == 1
    assert lost(printed["intents"], mayday("intents", "--ledger", "intents.db").data) == []
    with closing(SharedLedger("intents.db")) as ledger:
        (paid,) = ledger.find("operation", "norda")
    assert (paid.fate, paid.reply["id"]) == ("landed", "p1")


@each_format_of("BASELINE")
def test_a_baseline_still_waives(mayday):
    done = mayday("run", LOST_REPLY, "--baseline", "baseline.yaml", *ONE)
    assert (done.status, done.data["summary"]["fail"]) == (0, 1)


@pytest.mark.thorough
@each_format_of("BOOKS", "SETTINGS")
def test_books_and_the_options_that_made_them_give_the_same_run(mayday, printed):
    mayday("import", "--bank", "bank.csv", "--options", "import.yaml", "--out", "again.jsonl")
    for books in ("books.jsonl", "again.jsonl"):
        (run,) = mayday("run", LOST_REPLY, "--books", books, *ONE).data["runs"]
        assert run["digest"] == printed["on books"]


@pytest.mark.thorough
@each_format_of("BOOKS", "ATTACK")
def test_regressions_find_their_books_in_another_checkout(mayday, project, monkeypatch):
    (old,) = mayday("run", "on-books", *ONE).data["runs"]
    made = Path(mayday("explain", old["id"], "--out", "made", *ONE).data["regression"])
    assert "path: ../books.jsonl" in made.read_text()
    monkeypatch.chdir(project.parent)
    shutil.move(project, "moved")
    (new,) = mayday("run", "moved" / made, *ONE).data["runs"]
    assert new["verdict"] == old["verdict"] == "fail"
    with Path("moved/books.jsonl").open("a") as books:
        books.write("\n")
    assert "have changed" in mayday("run", "moved" / made).err
    assert mayday("run", "moved/on-books").status == 2


@each_format_of("RECORDING", "CONTRACT")
def test_recordings_replay_and_their_contract_tells_a_good_agent_from_a_bad(mayday):
    for path in Path("recordings").iterdir():
        assert mayday("recording", "show", path).status == 0
        shown = mayday("show", path, "--json").data
        kept_steps = [(one["asked"], one["told"]) for one in shown["steps"]]
        assert [(one["asked"], one["told"]) for one in shown["trace"]["steps"]] == kept_steps != []
        assert mayday("recording", "replay", path, "--agent", "kept_upgrader:agent").status == 0
    assert mayday("contract", "check", "--agent", "kept_upgrader:agent").status == 0
    assert mayday("contract", "check", "--agent", "kept_upgrader:hasty").status == 1


@pytest.mark.thorough
@each_format_of("EXPORT")
def test_exported_tests_fail_until_the_version_is_laid_over(project, capsys):
    asked = ["--capture=sys", "-p", "no:cacheprovider", "--import-mode=importlib", "-q"]
    asked += ["exported/agent.py", "exported/calls.py"]
    pytest.main(asked)
    told = capsys.readouterr().out
    assert ("2 failed" in told, "duplicate_reconciliation is not stopped" in told) == (True, True)
    assert pytest.main([*asked, "--mayday-with", "repair/version.yaml"]) == 0


@pytest.mark.thorough
@each_format_of("JOURNAL")
def test_an_unfinished_campaign_reads_as_it_did_and_goes_on_as_a_new_one(mayday, printed):
    home, stopped = ("--home", "unfinished"), printed["unfinished"]
    assert lost(stopped, mayday("report", *home).data) == []
    ended = mayday("improve", "--resume", *home).data
    assert (ended["campaign"], ended["state"], ended["rounds"]) == ("c2", "ended", 1)
    assert ended["accepted"]
    assert mayday("report", "c1", *home).data["state"] == "superseded"
