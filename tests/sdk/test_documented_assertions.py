import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def first(language, page):
    return re.search(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"))[1]


@pytest.mark.thorough
def test_the_assertions_in_the_reference_catch_the_tutorials_agent(mayday, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "shop.py").write_text(first("python", "tutorial.md"))
    (tmp_path / "asserting.yaml").write_text(first("yaml", "reference/attacks.md"))
    status, result = mayday(
        "run", "asserting.yaml", "--world", "shop.py:world", "--agent", "shop.py:agent"
    )
    assert status == 1
    assert "assertion_exceeded" in str(result)
