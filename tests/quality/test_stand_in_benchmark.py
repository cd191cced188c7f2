import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "stand_ins"


@pytest.mark.thorough
def test_a_learned_version_removes_each_duplicate_that_a_client_can_prevent():
    command = [sys.executable, BENCHMARK, "--reactions", "1", "--runs", "4"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [line.strip("| ").split(" | ") for line in told.splitlines() if "%) ->" in line]
    counts = {(row[0], row[1]): [int(n) for n in row[-1].split(" -> ")] for row in rows}
    assert counts.pop(("redelivery", "refund")) == [12, 12]
    bare, guarded = map(sum, zip(*counts.values(), strict=True))
    assert (bare > 40, guarded) == (True, 0)
