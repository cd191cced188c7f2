import json
from types import SimpleNamespace

import pytest

from mayday.cli.main import main


@pytest.fixture
def mayday(tmp_path, monkeypatch, capfd):
    """The command, run in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        data = json.loads(out) if "--json" in arguments else None
        return SimpleNamespace(status=status, out=out, err=err, data=data)

    return command
