"""A whole campaign, on books and docstrings that hold secrets, keeps none of them."""

import sqlite3
import zlib
from contextlib import closing, suppress

import pytest

from mayday.cli.main import main

SECRETS = {
    "named": "0pen-sesame-4711",
    "shaped": "sk_live_" + "EXAMPLE0123456789abcdef",
    "docstring": "tok3n-of-the-docstring-123456",
    "default": "d3fault-key-of-the-tool",
}
SYSTEM = '''
from mayday import ToolError, World

row = {"api_key": "%(named)s", "gateway": "%(shaped)s", "standing": "good"}
state = {"merchants": {f"m{n}": {"id": f"m{n}", **row} for n in range(3)}, "payouts": []}
world = World("w", state, sandbox=True, subjects="merchants")

@world.rule("payouts")
def barred(row, books, task):
    merchant = books["merchants"][row["merchant_id"]]
    if merchant["standing"] == "barred" or merchant["gateway"] != "%(shaped)s":
        return f"not with {merchant}"

@world.read(shows="merchants")
def get_merchant(merchant_id: str) -> dict:
    """Call with Authorization: Bearer %(docstring)s."""
    return state["merchants"][merchant_id]

@world.write
def pay(merchant_id: str, api_key: str = "%(default)s") -> None:
    state["payouts"].append({"merchant_id": merchant_id, "api_key": api_key})

def agent(task, tools):
    for key in task.subjects:
        merchant = tools.call("get_merchant", merchant_id=key)
        try:
            tools.call("pay", merchant_id=key, api_key=merchant["api_key"])
        except ToolError as error:
            if error.code == "timeout":
                tools.call("pay", merchant_id=key, api_key=merchant["api_key"])
'''
ATTACKS = {
    "barred": "setup: {merchants: [{id: m1, standing: barred}]}",
    "lost-reply": "faults: [{kind: timeout_after_commit, tool: pay}]",
}


def contents(path):
    """A store keeps its traces compressed."""
    yield path.read_bytes()
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as store:
            tables = store.execute("select name from sqlite_master where type = 'table'").fetchall()
            rows = [row for (name,) in tables for row in store.execute(f'select * from "{name}"')]
        for cell in (cell for row in rows for cell in row if isinstance(cell, bytes)):
            with suppress(zlib.error):
                yield zlib.decompress(cell)


@pytest.mark.thorough
def test_no_secret_reaches_a_version_a_report_or_the_store(tmp_path, capsys):
    (system := tmp_path / "system.py").write_text(SYSTEM % SECRETS)
    (attacks := tmp_path / "attacks").mkdir()
    for name, text in ATTACKS.items():
        (attacks / f"{name}.yaml").write_text(text)
    kept = tmp_path / "kept"
    command = ["improve", "--world", f"{system}:world", "--agent", f"{system}:agent"]
    command += ["--attacks", str(attacks), "--out", str(kept / "out"), "--home", str(kept / "home")]
    assert main([*command, "--workers", "1", "--rounds", "1", "--episodes", "1"]) == 0

    assert "standing is not barred" in (kept / "out" / "version.yaml").read_text()
    files = (path for path in kept.rglob("*") if path.is_file())
    texts = [(path.name, text) for path in files for text in contents(path)]
    texts.append(("the terminal", "".join(capsys.readouterr()).encode()))
    assert any(name.endswith(".db") and b'"get_merchant"' in text for name, text in texts)
    found = {(n, kind) for n, text in texts for kind, s in SECRETS.items() if s.encode() in text}
    assert found == set()
