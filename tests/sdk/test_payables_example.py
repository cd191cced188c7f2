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
