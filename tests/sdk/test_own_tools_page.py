import re
import shlex
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "own-tools.md").read_text()


def first(language, under=""):
    return re.search(rf"(?s)```{language}\n(.*?)```", PAGE[PAGE.index(under) :])[1]


@pytest.mark.thorough
def test_the_page_does_what_it_says(mayday, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "shop.py").write_text(first("python"))
    commands = [shlex.split(line)[1:] for line in first("sh").splitlines()]
    assert [mayday(*command)[0] for command in commands] == [0, 1, 0, 0]
    (tmp_path / "attacks" / "asserting.yaml").write_text(first("yaml", "## Attacks"))
    assert mayday(*commands[-1])[1]["summary"]["pass"] == 2
