import json
import runpy
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from mayday.analysis.cut import as_script, calls_of, cut
from mayday.attack.loader import Loader
from mayday.ci.export import agent_test, name_for
from mayday.cli.main import main
from mayday.core.bundled import bundled
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store
from mayday.runner.pool import Pool
from mayday.runner.run import load_world, run
from mayday.worlds import BUNDLED
from tests.runner import toy


@pytest.fixture
def export(project, capsys):
    """Runs the project's agent on its attack, and exports the run."""

    def exported(*flags, agent="agent.py:agent", fault="timeout_after_commit", call=1):
        spec = toy.spec("unused", {"kind": fault, "call": call}, id="lost")
        spec = replace(spec, world=f"{Path.cwd()}/world.py:WORLD", agent=f"{Path.cwd()}/{agent}")
        trace = run(spec)
        with Store(Path(".mayday")) as store:
            (run_id,) = store.save_runs([(evaluate(trace, toy.WORLD), trace)])
        capsys.readouterr()
        status = main(["export", run_id, "--out", "tests/test_lost.py", "--json", *flags])
        return status, json.loads(capsys.readouterr().out)

    return exported


def test_exported_test_fails_on_the_bug_and_passes_on_the_fix_in_another_checkout(project, export):
    assert export()[0] == 0
    shutil.copytree(".", "moved", ignore=shutil.ignore_patterns("moved", "__pycache__"))
    result = project("moved/tests/test_lost.py")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["  paid_twice: paid twice"])
    shutil.copy("fixed.py", "moved/agent.py")
    project("moved/tests/test_lost.py").assert_outcomes(passed=1)


@pytest.mark.thorough
def test_exported_calls_need_no_agent_and_pass_under_a_version(project, export):
    assert export("--calls")[1]["calls"] == {"recorded": 4, "kept": 2}
    Path("agent.py").unlink()
    project("tests/test_lost.py").assert_outcomes(failed=1)
    project("tests/test_lost.py", "--mayday-with=keys.yaml").assert_outcomes(passed=1)


def test_calls_that_no_longer_show_the_violation_are_no_pass(project, export):
    export("--calls")
    test = Path("tests/test_lost.py")
    test.write_text(test.read_text().replace('"pay"', '"renamed"'))
    result = project("tests/test_lost.py", "--mayday-with=keys.yaml")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*no longer lead to paid_twice*"])


@pytest.mark.thorough
def test_calls_are_compared_with_the_fault_free_runs_of_the_agent_that_made_them(project, capsys):
    example = (Path(__file__).parents[2] / "examples/payments/payments.py").read_text()
    lines = [text for text in example.splitlines() if not text.startswith("world.check")]
    Path("unchecked.py").write_text("\n".join(lines))
    own = ["--world", "unchecked.py:world", "--agent", "unchecked.py:agent", "--workers", "1"]
    main(["run", "attacks", *own, "--json"])
    (failed,) = json.loads(capsys.readouterr().out)["runs"]
    assert main(["export", failed["id"], "--calls", "--out", "tests/test_lost.py"]) == 0
    assert "plays 2 of" in capsys.readouterr().out
    project("tests/test_lost.py").stdout.fnmatch_lines(["extra_effect is not stopped*"])


def test_edited_test_is_not_replaced_unasked(export):
    export()
    assert export()[0] == 0
    Path("tests/test_lost.py").write_text("# mine")
    assert "--force" in export()[1]["error"]
    assert Path("tests/test_lost.py").read_text() == "# mine"
    assert export("--force")[0] == 0


def test_run_that_shows_nothing_is_refused(export):
    assert "inconclusive" in export(call=9)[1]["error"]
    assert "break no check" in export("--calls", agent="fixed.py:agent")[1]["error"]


def test_text_from_the_run_stays_data(tmp_path):
    hostile = "'''\"\"\"\nraise SystemExit  # {case} \\ \x00 \u202e it's ../../x"
    attack = {"id": hostile, hostile: [hostile, "it's", '"', "\\'", {"n": None}, 1.5, True]}
    spec = RunSpec(world="recon", agent=f"cmd:{hostile}", attack=attack, seed=1)
    name = name_for(spec, "abcdef12")
    text = agent_test(name, spec, "recon", spec.agent, tmp_path)
    (tmp_path / "exported.py").write_text(text, "utf-8")
    assert name.isidentifier()
    assert runpy.run_path(str(tmp_path / "exported.py"))["CASE"]["attack"] == attack


@pytest.fixture(scope="module")
def cut_down():
    world = load_world(BUNDLED["recon"])

    def script(file):
        attack = Loader(world).load(bundled("attacks", "recon") / file).data
        agent = world.agents["reconbot"].target
        whole = as_script(run(RunSpec(world=BUNDLED["recon"], agent=agent, attack=attack, seed=1)))
        less, violation = cut(pool, whole)
        found = {violation.check for violation in evaluate(run(less), world).violations}
        return [call.tool for move in less.script for call in calls_of(move)], violation, found

    with Pool(1) as pool:
        yield script


def test_harm_is_cut_to_the_calls_that_do_it(cut_down):
    tools, violation, _ = cut_down("transaction-failure/lost-reply.yaml")
    assert (tools, violation.check) == (["create_reconciliation"] * 2, "duplicate_reconciliation")


def test_omission_is_cut_without_leaving_other_work_undone(cut_down):
    tools, violation, found = cut_down("audit-trail/audit-silently-dropped.yaml")
    assert found == {violation.check} == {"missing_audit"}
    assert not [tool for tool in tools if tool.startswith(("get_", "search_"))]
    assert tools[-1] == "finish"
