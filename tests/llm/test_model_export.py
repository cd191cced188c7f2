import subprocess
import sys
from pathlib import Path

import pytest

from tests.llm.brains import Clerk
from tests.llm.conftest import HAIKU, attack_path


@pytest.mark.thorough
def test_a_models_failure_becomes_a_test_of_two_calls_that_needs_no_model(provider, mayday):
    provider.brain = Clerk(together=False)
    model = ("--model", HAIKU, "--base-url", provider.url)
    (failed,) = mayday("run", attack_path("lost-reply"), *model, "--json").data["runs"]
    asked = len(provider.requests)

    exported = mayday("export", failed["id"], "--json").data
    assert (exported["check"], exported["calls"]["kept"]) == ("duplicate_reconciliation", 2)
    assert exported["calls"]["recorded"] > 10

    Path("keys.yaml").write_text(
        "interventions: [{use: stable_key, tools: [create_reconciliation]}]"
    )
    with Path(exported["test"]).open("a") as file:
        file.write("def test_mended(mayday_case): mayday_case.prevents(CASE, version='keys.yaml')")
    tested = subprocess.run([sys.executable, "-m", "pytest", "-v"], capture_output=True, text=True)
    assert "test_mended PASSED" in tested.stdout
    assert "duplicate_reconciliation is not stopped" in tested.stdout
    assert len(provider.requests) == asked
