import json
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.json import encode

from mayday.attack.loader import Loader
from mayday.cli.main import main
from mayday.core.bundled import bundled
from mayday.core.secrets import Secrets
from mayday.core.stored import packed_if_clean, result_without_secrets, trace_without_secrets
from mayday.core.trace import RunSpec
from mayday.evaluator import evaluate as evaluator
from mayday.runner.run import load_world, run, unmade
from mayday.worlds import BUNDLED
from tests.conftest import THOROUGH

WORLD = """
import os
from mayday import ToolError, World

books = {
    "invoices": {"i1": {"id": "i1", "amount": 5}},
    "logins": {"l1": {"id": "l1", "password": "planted-state"}},
    "charges": {},
}
world = World("shop", books, sandbox=True, subjects="invoices")

@world.read
def sign_in(api_key: str, headers: dict) -> dict:
    return {"access_token": "planted-reply"}

@world.read
def balance() -> dict:
    raise RuntimeError("planted-argument is refused by db://app:planted-error@db")

@world.write
def charge(invoice_id: str, note: str) -> dict:
    key = f"c{len(books['charges'])}"
    books["charges"][key] = {"id": key, "invoice_id": invoice_id, "note": note}
    return {"id": key}

@world.rule("charges")
def twice(row, before, task):
    return f"again, with {row['note']}" if before["charges"] else None

def agent(task, tools):
    headers = {"Authorization": "Bearer planted-header"}
    token = tools.call("sign_in", api_key="planted-argument", headers=headers)["access_token"]
    print(token, os.environ["SHOP_TOKEN"])
    for _ in range(2):
        try:
            tools.call("charge", invoice_id="i1", note=f"{token} planted-header")
            return None
        except ToolError:
            pass
        try:
            tools.call("balance")
        except ToolError:
            pass
"""

ATTACK = """
setup: {logins: [{id: L2, password: planted-setup}]}
faults: [{kind: timeout_after_commit, tool: charge}]
"""


def test_nothing_that_the_commands_keep_or_print_holds_a_secret(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_TOKEN", "planted-variable")
    Path("shop.py").write_text(WORLD)
    Path("lost.yaml").write_text(ATTACK)
    own = ["--world", "shop.py:world", "--agent", "shop.py:agent", "--workers", "1"]
    assert main(["run", "lost.yaml", *own, "--junit", ".mayday/junit.xml", "--json"]) == 1
    printed = "".join(told := capfd.readouterr())
    (made,) = json.loads(told.out)["runs"]
    assert "again, with [secret] [secret]" in json.dumps(made["violations"])
    assert main(["show", made["id"], "--json"]) == 0
    assert main(["improve", "--attacks", "lost.yaml", *own, "--rounds", "1", "--json"]) == 0
    printed += "".join(capfd.readouterr())
    kept = [path.read_bytes() for path in Path(".mayday").rglob("*") if path.is_file()]
    with closing(sqlite3.connect(".mayday/memory.db")) as db:
        traces = [zlib.decompress(row[0]) for row in db.execute("SELECT trace FROM runs")]
    assert list(Path(".mayday").rglob("twice-*.yaml"))
    assert all(b'"scrubbed":true' in trace for trace in traces)
    assert not [text for text in (printed.encode(), *kept, *traces) if b"planted" in text]


def test_no_run_of_the_bundled_world_is_touched(monkeypatch):
    monkeypatch.setattr(Secrets, "suspects", lambda self, encoded: True)
    monkeypatch.setattr(evaluator, "result_without_secrets", lambda result, trace: result)
    world = load_world(BUNDLED["recon"])
    agent = next(iter(world.agents.values())).target
    files = sorted(bundled("attacks", "recon").rglob("*.yaml"))
    for attack in Loader(world).load_all(files[:: 1 if THOROUGH else 10]):
        trace = run(RunSpec(world=BUNDLED["recon"], agent=agent, attack=attack.data, seed=0))
        result = evaluator.evaluate(trace, world)
        assert trace_without_secrets(trace) is trace
        assert result_without_secrets(result, trace) == result


def test_a_traces_own_field_names_do_not_set_off_the_slow_search():
    trace = unmade(RunSpec(world="w", agent="a", attack={}, seed=0), "")
    assert not Secrets().suspects(encode(trace))


@pytest.mark.parametrize(
    "text",
    [
        "sk-" + "a1" * 12,
        "7,{ghp_" + "0" * 24,
        "AKIA" + "1" * 16,
        "Api-Key=hunter22",
        "db://app:12345678@db",
        "1 API_KEY: 22334455",
        "a,{b}77planted",
    ],
)
def test_trace_that_may_hold_a_secret_is_not_packed_away_from_the_store(text):
    trace = unmade(RunSpec(world="w", agent="a", attack={"id": "x"}, seed=0), "")
    result, secrets = evaluator.evaluate(trace, load_world(BUNDLED["recon"])), Secrets(["a,{b}77p"])
    assert zlib.decompress(packed_if_clean(result, trace, secrets).trace) == encode(trace)
    trace.output = text
    assert packed_if_clean(result, trace, secrets) is None
