import json
import sys
from pathlib import Path

import pytest

from tests.runner import toy

ROOT = Path(__file__).parents[2]
BUGGY = "from tests.runner.toy import naive as agent\n"
FIXED = "from tests.runner.toy import careful as agent\n"
LOST_REPLY = json.dumps({"faults": [{"kind": "timeout_after_commit"}]})


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    """A user's project: a world, a buggy and a fixed agent, one attack, and one version.

    Gives a function that runs pytest there. Pytester would unload the libraries that it imports.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    files = {
        "world.py": f"from {toy.__name__} import WORLD\n",
        "agent.py": BUGGY,
        "fixed.py": FIXED,
        "attacks/build/lost.yaml": LOST_REPLY,
        "keys.yaml": "interventions: [{use: stable_key, tools: [pay]}]",
        "tests/test_own.py": "def test_own(): pass",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def session(*arguments):
        capsys.readouterr()
        status = pytest.main(["--capture=sys", "-p", "no:cacheprovider", *arguments])
        for name in ("test_own", "test_lost"):
            sys.modules.pop(name, None)
        out, err = capsys.readouterr()
        return pytest.RunResult(status, out.splitlines(), err.splitlines(), 0)

    return session
