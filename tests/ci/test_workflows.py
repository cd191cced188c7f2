import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from mayday.cli.run import run

FOLDER = Path(__file__).parents[2] / "examples/github"
WORKFLOWS = [FOLDER / "pull-request.yml", FOLDER / "nightly.yml"]


def options_of(workflow):
    (job,) = yaml.safe_load(workflow.read_text())["jobs"].values()
    (command,) = [step["run"] for step in job["steps"] if "mayday run" in step.get("run", "")]
    return run.make_context("run", shlex.split(command)[2:]).params


def test_the_gate_names_no_model_and_the_nightly_run_has_a_budget():
    gate, nightly = map(options_of, WORKFLOWS)
    assert gate["model"] is None
    assert nightly["model"].startswith("bedrock:")
    assert nightly["budget_usd"]
    assert not any("secrets." in workflow.read_text() for workflow in WORKFLOWS)


@pytest.mark.skipif(
    not shutil.which("actionlint") and os.environ.get("CI") != "true",
    reason="actionlint is not installed",
)
def test_actionlint_accepts_the_workflows():
    linted = subprocess.run(["actionlint", *WORKFLOWS], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
