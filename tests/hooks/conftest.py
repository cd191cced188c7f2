"""A bank whose replies can be lost, and the examples' refund desk."""

import importlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import mayday
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.rules.conditions import Origin
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version, version_text
from mayday.interventions.writes import HoldRepeats, StableKey
from mayday.runner import run as running

EXAMPLES = Path(__file__).parents[2] / "examples" / "frameworks"


def needs(package):
    if not (os.environ.get("CI") or find_spec(package)):
        pytest.skip(f"{package} is not installed")


class Bank:
    def __init__(self, folder):
        self.state, self.lost_replies, self.log = {"paid": []}, 0, []
        self.paid, self._folder = self.state["paid"], folder
        self.tools = [self.find, self.pay]

    def find(self, name: str) -> dict:
        """Finds a supplier."""
        return {"account": "GB29NWBK"}

    def pay(self, account: str, key: str | None = None) -> dict:
        """Pays."""
        if not (key and any(row["key"] == key for row in self.paid)):
            self.paid.append({"account": account, "key": key})
        if self.lost_replies:
            self.lost_replies -= 1
            raise TimeoutError
        return {"account": account}

    def guarded(self, keyed=True, origin=False, tools=None):
        """Each call is as a new process would make it: only the ledger's file is shared."""
        world = mayday.World("bank", self.state, sandbox=True)
        world.read(self.find)
        world.write(self.pay, **({"idempotency": "key"} if keyed else {}))
        guards = [(StableKey if keyed else HoldRepeats)(tools=("pay",))]
        guards += [Require(tools=("pay",), conditions=(Origin("call.account"),))] * origin
        path, ledger = self._folder / "version.yaml", self._folder / "intents.db"
        path.write_text(
            version_text(Version().adding(guards), "", ToolManifest(world.build().tool))
        )
        return mayday.protect(tools or self.tools, path, ledger=ledger, log=self.log.append)

    @property
    def ended(self):
        """How each turn was ended."""
        return [one["tool"] for one in self.log if one.get("tool") in ("finish", "abort")]


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path)


@pytest.fixture
def lab(monkeypatch):
    worlds = {}

    def run(world, agent, *faults, version=None):
        if id(world) not in worlds:  # a later build would start from what a run has left
            worlds[id(world)] = world.build()
        built = worlds[id(world)]
        monkeypatch.setitem(running._LOADED, "world", built)
        monkeypatch.setattr("mayday.runner.reference._KEPT", {})
        monkeypatch.setattr("mayday.runner.reference._ALIKE", {})
        monkeypatch.setattr("mayday.agents.python.load_agent", lambda target: agent)
        attack = {"faults": list(faults)}
        spec = RunSpec(world="world", agent="it", attack=attack, seed=1, version=version)
        trace = running.run(spec)
        return evaluate(trace, built), trace

    return run


@pytest.fixture
def example(monkeypatch, tmp_path):
    """Imports a module of the examples, with a desk of its own."""
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    for name in (
        "LANGSMITH_TRACING",
        "LANGSMITH_TRACING_V2",
        "OTEL_SDK_DISABLED",
        "PYDANTIC_AI_NO_BANNER",
    ):
        monkeypatch.setenv(name, "")  # so that what the desk sets is put back
    yield importlib.import_module
    if desk := sys.modules.get("desk"):
        desk.engine.dispose()
    for path in EXAMPLES.glob("*.py"):
        sys.modules.pop(path.stem, None)
