import json
import sys
from types import SimpleNamespace

import pytest

from mayday.cli.main import main
from tests.formats.sets import unpack


@pytest.fixture
def project(kept, tmp_path, monkeypatch):
    """A copy of a kept set, as the present folder."""
    folder = unpack(kept, tmp_path / "project")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    yield folder
    for module in folder.glob("kept_*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def mayday(project, capfd):
    def command(*arguments):
        status = main([*map(str, arguments), "--json"])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, err=err, data=json.loads(out))

    return command


@pytest.fixture
def printed(project):
    """What the release that made the set printed of it."""
    return json.loads((project / "printed.json").read_text())
