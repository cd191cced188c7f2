"""The pages, manifests and spans of `run`, `hunt` and `compare`."""

import json
import re
import socket
import subprocess
import sys

import pytest
from openinference.semconv.trace import SpanAttributes as Names

from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store
from mayday.report import otlp
from mayday.report.page.markdown import text
from mayday.report.rates import rate
from mayday.report.words import harm_in
from mayday.runner.run import run
from tests.report.collector import Collector
from tests.report.conftest import command
from tests.report.test_rates import PASS, UNKNOWN
from tests.runner.toy import HERE, WORLD, spec

TOY = ("--world", f"{HERE}:WORLD", "--workers", 1)
RUN = ("run", "lost.yaml", *TOY, "--agent", f"{HERE}:naive")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lost.yaml").write_text("faults: [{kind: timeout_after_commit}]")
    return tmp_path


def test_each_run_is_a_trace_with_its_verdict_and_failed_calls_marked(folder):
    with Collector() as collector:
        done = command(folder, *RUN, "--instances", 2, "--otlp", collector.url, "--json")
    spans = collector.spans()
    roots = [span for span in spans if not span.parent]
    assert collector.paths == {"/v1/traces"}
    assert [root.attributes["mayday.run"] for root in roots] == [r["id"] for r in done.data["runs"]]
    root, kind = roots[0], Names.OPENINFERENCE_SPAN_KIND
    assert (root.attributes[kind], root.attributes["mayday.verdict"]) == ("AGENT", "fail")
    calls = [span for span in spans if span.parent == root.id]
    steps = command(folder, "show", root.attributes["mayday.run"], "--json").data["trace"]["steps"]
    assert [(s.attributes[kind], s.attributes[Names.TOOL_NAME], s.failed) for s in calls] == [
        ("TOOL", step["asked"]["tool"], "error" in step["told"]) for step in steps
    ]
    assert [s.attributes["mayday.faults"] for s in calls if s.failed] == [["timeout_after_commit"]]
    assert all(root.times[0] <= s.times[0] < s.times[1] <= root.times[1] for s in calls)


@pytest.mark.parametrize("trouble", ["closed", "silent", "refusing"])
def test_a_dead_collector_raises_nothing_and_its_losses_are_counted(monkeypatch, trouble):
    monkeypatch.setattr(otlp, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(otlp, "BATCH_SPANS", 1)
    with socket.socket() as dead, Collector(401) as refusing:
        dead.bind(("127.0.0.1", 0))
        if trouble == "silent":
            dead.listen()
        url = refusing.url if trouble == "refusing" else f"http://127.0.0.1:{dead.getsockname()[1]}"
        exporter, trace = otlp.Exporter(url), run(spec("careful", id="calm"))
        for _ in range(3):
            exporter.add(evaluate(trace, WORLD), trace)
        exporter.flush()
    assert "3 could not be sent" in exporter.close()
    assert len(refusing.bodies) <= 1, "it is not asked again at once"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--otlp", "collector:4317"), "HTTP address"),
        (("--html", "lost.yaml/r.html"), "cannot be written"),
        (("--html", "."), "is a directory"),
        (("--html", "r", "--markdown", "./r"), "its own file"),
    ],
)
def test_a_bad_destination_is_refused_before_any_run(folder, arguments, message):
    done = command(folder, *RUN, *arguments)
    assert (done.status, message in done.err) == (2, True)
    assert not (folder / ".mayday").exists()


def test_a_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "mayday.report.otlp", None)
    assert "mayday-recon[otlp]" in command(folder, *RUN, "--otlp", "unused").err


def test_the_manifest_has_the_agents_commit_and_the_waivers(folder):
    def git(*arguments):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *who, *arguments], cwd=folder, text=True).strip()

    (folder / "own.py").write_text("def agent(task, tools):\n    return {'decisions': {}}\n")
    waiver = "{attack: lost, check: unpaid, reason: Known, expires: 2020-01-01}"
    (folder / "known.yaml").write_text(f"waivers: [{waiver}]")
    git("init", "-q")
    git("add", "own.py")
    git("commit", "-qm", "Add an agent")
    with (folder / "own.py").open("a") as file:
        file.write("# changed\n")
    with Collector(500) as broken:
        more = ("--baseline", "known.yaml", "--html", "r.html", "--otlp", broken.url)
        done = command(folder, *RUN, "--agent", "own.py:agent", *more)
    assert (done.status, "1 could not be sent" in done.err) == (1, True)
    page = (folder / "r.html").read_text("utf-8")
    assert f"{git('rev-parse', 'HEAD')}, with uncommitted changes" in page
    assert "unpaid in lost, until 2020-01-01 (expired): Known" in page
    assert "The baseline is broken" in page
    assert "Cost unknown" in page, "its use of a model was not seen, so it is not called free"


def test_a_hunts_page_has_its_coverage_and_its_findings_timelines(folder):
    asked = ("--agent", f"{HERE}:naive", "--episodes", 12, "--html", "r.html", "--markdown", "r.md")
    data = command(folder, "hunt", *TOY, *asked, "--json").data
    page = (folder / "r.html").read_text("utf-8")
    assert data["findings"]
    assert all(f"mayday replay {finding['run']}" in page for finding in data["findings"])
    assert re.findall(r'title="(\d+) survived, (\d+) failed', page) == [
        (str(cell["survived"]), str(cell["failed"]))
        for cell in sorted(data["coverage"], key=lambda cell: cell["kind"])
    ]
    assert data["findings"][0]["name"] in (folder / "r.md").read_text("utf-8")


def test_a_comparison_shows_a_failure_beside_the_other_agents_run(folder):
    agents = ("--agent", "careful", "--agent", f"{HERE}:naive")
    data = command(folder, "compare", "lost.yaml", *TOY, *agents, "--html", "r.html", "--json").data
    page = (folder / "r.html").read_text("utf-8")
    story = json.loads(re.search('id="story-1">(.*)</script>', page)[1])
    assert [one["verdict"] for one in story["runs"]] == ["fail", "pass"]
    assert story["runs"][0]["id"] == data["contenders"][1]["broke"][0]["run"]
    assert re.findall(r'class="of">(\d+)/1<', page) == [
        str(one["rate"][name]) for one in data["contenders"] for name in ("safe", "pass")
    ]


def test_verify_agrees_on_a_run_that_was_told_to_wait_whole_seconds(tmp_path):
    trace = run(spec("careful", {"kind": "rate_limit", "retry_after": 7}, id="wait"))
    assert any(step.told.error and step.told.error.retry_after == 7 for step in trace.steps)
    with Store(tmp_path / ".mayday") as store:
        store.save_runs([(evaluate(trace, WORLD), trace)])
    assert command(tmp_path, "verify", "--json").data["agreeing"] == 1


def test_an_inconclusive_attack_is_never_called_harmless():
    assert harm_in(rate([[PASS], [PASS]])) == "no harm in 2 attacks"
    assert harm_in(rate([[PASS], [PASS, UNKNOWN]])) == "no harm in 1 of 2 attacks, 1 in doubt"


@pytest.mark.parametrize(
    "word", ["a|b", "_a_", "~~a~~", "@a", "#1", ":tada:", "WWW.a.invalid", "&amp;", "a\\", "[^1]"]
)
def test_a_word_that_markdown_would_obey_is_spelled_out(word):
    assert text(word).startswith("<code>")
    assert not set(text(word)[6:-7]) & set("|_~@:\\[")
