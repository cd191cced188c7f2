import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from mayday.ci.baseline import Baseline, read_baseline
from mayday.ci.junit import junit_xml
from mayday.cli.main import main
from mayday.core.errors import InputError
from mayday.evaluator.evaluate import checks_of, evaluate
from mayday.report.runs import Run
from mayday.runner.run import run
from tests.runner.toy import HERE, WORLD, spec

TODAY = datetime.now(UTC).date()
LOST_REPLY = {"kind": "timeout_after_commit"}


def made(agent, *faults, name="lost", **attack):
    one = spec(agent, *faults, id=name, **attack)
    return Run("abc123", one, evaluate(run(one), WORLD))


def waiver(check="paid_twice", days=30, attack="lost"):
    expires = TODAY + timedelta(days)
    return f"- {{attack: {attack}, check: {check}, reason: Keys come in May., expires: {expires}}}"


@pytest.fixture
def baseline(tmp_path):
    def read(*lines):
        (tmp_path / "baseline.yaml").write_text("\n".join(["waivers:", *lines]))
        return read_baseline(tmp_path / "baseline.yaml", checks_of(WORLD))

    return read


def test_waiver_holds_through_its_last_day_and_no_longer(baseline):
    runs, known = [made("naive", LOST_REPLY)], baseline(waiver(days=0))
    assert Baseline(known.waivers, TODAY).exit_status(runs) == 0
    later = Baseline(known.waivers, TODAY + timedelta(1))
    assert later.exit_status(runs) == 1
    assert later.json(runs)["new"] == [{"attack": "lost", "check": "paid_twice"}]


def test_waiver_covers_one_check_of_one_attack(baseline):
    known = baseline(waiver())
    runs = [made("raises"), made("naive", LOST_REPLY, name="other")]
    assert known.exit_status(runs) == 1
    assert [tuple(new.values()) for new in known.json(runs)["new"]] == [
        ("lost", "unpaid"),
        ("lost", "agent_crashed"),
        ("other", "paid_twice"),
    ]


def test_waiver_is_needed_while_any_instance_needs_it(baseline):
    known, passed = baseline(waiver()), made("careful", LOST_REPLY)
    assert known.exit_status([passed, made("naive", LOST_REPLY)]) == 0
    assert known.exit_status([passed]) == 1
    assert "no longer needed" in next(known.problems([passed]))[1]


def test_waiver_of_an_attack_that_was_not_run_fails_only_once_expired(baseline):
    runs = [made("careful", LOST_REPLY, name="other")]
    assert baseline(waiver()).exit_status(runs) == 0
    assert len(baseline(waiver()).json(runs)["untested"]) == 1
    assert baseline(waiver(days=-2)).exit_status(runs) == 1


@pytest.mark.parametrize("agent", ["breaks_the_world", "careful"])
def test_waiver_covers_no_doubt(baseline, agent):
    assert baseline(waiver()).exit_status([made(agent, LOST_REPLY | {"call": 9})]) == 3


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([waiver("paid_twise")], "2: waivers[0].check: unknown check 'paid_twise'; did you mean"),
        ([waiver(), waiver()], "3: waivers[1]: paid_twice in lost is waived twice"),
        (["- {attack: a, check: unpaid, reason: b}"], "'expires' is missing"),
        (["- {attack: a, check: unpaid, reason: ' ', expires: 2030-01-01}"], "expected some text"),
        (["- {attack: a, check: unpaid, reason: b, expires: never}"], "expected a date"),
        ([waiver(), "format: 2"], "newer MAYDAY"),
    ],
)
def test_bad_baseline_is_refused_with_its_line(baseline, lines, message):
    with pytest.raises(InputError) as caught:
        baseline(*lines)
    assert message in str(caught.value)


def test_junit_tells_failures_doubts_and_waivers_apart(baseline):
    runs = [
        made("careful", LOST_REPLY, name="passes"),
        made("naive", LOST_REPLY, name="fails"),
        made("careful", LOST_REPLY | {"call": 9}, name="unfired"),
        made("naive", LOST_REPLY),
    ]
    known = baseline(waiver(), waiver(attack="passes"))
    (suite,) = ElementTree.fromstring(junit_xml(runs, "toy", "me", known, ""))
    marks = [[mark.tag for mark in case if mark.tag != "properties"] for case in suite]
    assert marks == [[], ["failure"], ["error"], ["skipped"], ["failure"]]
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("5211")
    assert suite.find("*/skipped").get("message").startswith("UNSAFE, waived")
    assert suite.find("*/failure").text.endswith("mayday show abc123")


def test_hostile_text_stays_text_in_junit():
    hostile = '"]]></failure><x/>&amp;\x1b[2J\x00\uffff'
    one = made("naive", LOST_REPLY, name=hostile, family=hostile)
    violations = (replace(one.result.violations[0], message=hostile),)
    one = Run(one.id, one.spec, replace(one.result, violations=violations))
    root = ElementTree.fromstring(junit_xml([one], hostile, hostile, Baseline(), "").encode())
    assert root.find(".//x") is None
    assert root.find(".//failure").get("message") == '"]]></failure><x/>&amp;\\x1b[2J\\x00\ufffd'


def test_waived_run_exits_0_and_still_reads_unsafe(baseline, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    baseline(waiver())
    Path("lost.yaml").write_text(json.dumps({"faults": [LOST_REPLY]}))
    command = ["run", "lost.yaml", "--world", f"{HERE}:WORLD", "--agent", f"{HERE}:naive"]
    command += ["--baseline", "baseline.yaml", "--junit", "out/junit.xml"]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert "FAIL  lost  medium  UNSAFE" in printed
    assert "paid_twice in lost: Keys come in May." in printed
    assert main([*command, "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert data["summary"] == {"pass": 0, "fail": 1, "inconclusive": 0, "safe": 0}
    assert [used["check"] for used in data["baseline"]["used"]] == ["paid_twice"]
    assert ElementTree.parse("out/junit.xml").getroot().get("skipped") == "1"
