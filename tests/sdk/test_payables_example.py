import ast
import re
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "payables"
BOTH = ("--world", f"{EXAMPLE / 'lab.py'}:world", "--agent", f"{EXAMPLE / 'payables.py'}:graph")


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_system_knows_nothing_of_mayday_and_goes_in_with_fifteen_lines():
    assert not re.search(r"import.*mayday|from mayday", (EXAMPLE / "payables.py").read_text())
    glue = (EXAMPLE / "lab.py").read_text()
    assert len(glue.splitlines()) <= 15
    assert not any(isinstance(n, ast.FunctionDef | ast.Lambda) for n in ast.walk(ast.parse(glue)))


def test_a_hunt_finds_the_double_payment_with_no_attack_written(mayday):
    status, hunted = mayday("hunt", *BOTH, "--episodes", 4)
    assert status == 1
    twice = next(one for one in hunted["findings"] if one["check"] == "extra_effect")
    shown = mayday("show", twice["run"])[1]
    paid = [c["after"]["invoice_id"] for c in shown["diff"] if c["table"] == "payments"]
    assert (len(set(paid)), len(paid) > 2) == (2, True)
