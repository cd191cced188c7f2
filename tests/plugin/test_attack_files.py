import subprocess
import sys
from pathlib import Path

import pytest

INI = """
[pytest]
testpaths = tests
mayday_attacks = attacks
mayday_world = world.py:WORLD
mayday_agent = agent.py:agent
"""
COST = """
import sys

def test_only_the_entry_point_is_loaded():
    loaded = {name for name in sys.modules if name.split(".")[0] in ("mayday", "msgspec")}
    assert loaded == {"mayday", "mayday.plugin"}
"""
WAIVER = "waivers: [{attack: lost, check: paid_twice, reason: Keys come in May., expires: %s}]"


@pytest.mark.thorough
def test_project_that_does_not_ask_collects_nothing_and_imports_nothing(project):
    Path("test_cost.py").write_text(COST)
    result = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert " 2 passed in " in result.stdout, result.stdout
    assert not Path(".mayday").exists()


def test_attack_outside_testpaths_fails_with_its_story(project):
    Path("pytest.ini").write_text(INI)
    result = project()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        ["FAIL  lost*UNSAFE", "  paid_twice: paid twice", "  mayday show *"]
    )
    assert Path(".mayday").is_dir()


@pytest.mark.parametrize("fix", ["--mayday-agent=fixed.py:agent", "--mayday-with=keys.yaml"])
def test_attack_passes_once_mended_and_leaves_nothing_behind(project, fix):
    Path("pytest.ini").write_text(INI)
    project(fix, "-m", "mayday").assert_outcomes(passed=1, deselected=1)
    assert not Path(".mayday").exists()


@pytest.mark.thorough
def test_naming_other_tests_leaves_the_attacks_out(project):
    Path("pytest.ini").write_text(INI)
    project("tests").assert_outcomes(passed=1)


@pytest.mark.thorough
def test_inconclusive_attack_fails(project):
    Path("late.yaml").write_text("faults: [{kind: server_error, call: 9}]")
    result = project("--mayday=late.yaml", "--mayday-world=world.py:WORLD")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["INCONCLUSIVE  late", "  none of the attack's faults fired"])


@pytest.mark.parametrize(
    ("expires", "agent", "outcome", "told"),
    [
        ("2999-01-01", "agent", "xfailed", "*UNSAFE, waived*Keys come in May."),
        ("2001-01-01", "agent", "failed", "*expired on 2001-01-01*"),
        ("2999-01-01", "fixed", "failed", "*no longer needed*"),
    ],
)
@pytest.mark.thorough
def test_baseline_holds_here_as_on_the_command_line(project, expires, agent, outcome, told):
    Path("pytest.ini").write_text(INI + "mayday_baseline = known.yaml")
    Path("known.yaml").write_text(WAIVER % expires)
    result = project("attacks", "-rx", f"--mayday-agent={agent}.py:agent")
    result.assert_outcomes(**{outcome: 1})
    result.stdout.fnmatch_lines([told])


def test_bad_attack_is_an_error_with_its_line(project):
    Path("pytest.ini").write_text(INI)
    Path("attacks/bad.yaml").write_text("faults: [{kind: stale_reed}]")
    result = project()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*bad.yaml:1: faults*did you mean 'stale_read'?"])


@pytest.mark.parametrize(
    ("option", "told"),
    [
        ("--mayday=tests", "no attacks"),
        ("--mayday-agent=absent.py:agent", "there is no file"),
        ("--mayday-instances=0", "mayday_instances: 0 is not in the range"),
    ],
)
@pytest.mark.thorough
def test_bad_setting_stops_the_session(project, option, told):
    Path("pytest.ini").write_text(INI)
    result = project(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert told in result.stderr.str()
