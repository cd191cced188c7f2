import pytest

from mayday.core.sources import code_hash

FILES = {
    "bot.py": "import json, yaml, logic\ndef agent():\n    from desk.late import x\n",
    "logic.py": "import importlib, bot\nimportlib.import_module('named')\n",
    "named.py": "",
    "desk/__init__.py": "",
    "desk/late.py": "from . import near\nfrom .deep.far import y\n",
    "desk/near.py": "",
    "desk/deep/far.py": "from ..above import z\n",
    "desk/above.py": "this is not Python",
    "unused.py": "",
}


@pytest.mark.parametrize("edited", FILES)
def test_the_hash_covers_each_module_that_is_imported_and_no_other(tmp_path, monkeypatch, edited):
    monkeypatch.syspath_prepend(tmp_path)  # as loading the file would
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    before = code_hash(f"{tmp_path / 'bot.py'}:agent")
    (tmp_path / edited).write_text(f"{FILES[edited]}# changed\n")
    assert (code_hash(f"{tmp_path / 'bot.py'}:agent") == before) == (edited == "unused.py")
