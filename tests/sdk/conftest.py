import json
import textwrap
from itertools import count

import pytest
from msgspec.structs import replace

from mayday.attack.loader import Loader
from mayday.cli.main import main
from mayday.core import document
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import load_world, run

TILL = """
from mayday import *
from mayday import checks

state = {"bills": {"b1": {"id": "b1", "cents": 100}, "b2": {"id": "b2", "cents": 250}},
         "payments": [], "notes": []}
world = World("till", state, sandbox=True, subjects="bills")

@world.read(shows="bills")
def get_bill(bill_id: str) -> dict:
    return state["bills"][bill_id]

@world.write
def pay(bill_id: str, cents: int) -> None:
    state["payments"].append({"bill_id": bill_id, "cents": cents})

@world.write(hands_off=True)
def tell(bill_id: str, why: str) -> None:
    state["notes"].append({"bill_id": bill_id, "why": why})

def failed(tools, bill):
    pass

def agent(task, tools):
    for subject in task.subjects:
        bill = tools.call("get_bill", bill_id=subject)
        try:
            tools.call("pay", bill_id=subject, cents=bill["cents"])
        except ToolError:
            failed(tools, bill)
"""


class Own:
    """A world and an agent in one file, run in this process."""

    def __init__(self, path):
        self.path = path
        self.flags = ["--world", f"{path}:world", "--agent", f"{path}:agent"]

    @property
    def world(self):
        return load_world(f"{self.path}:world")

    def load(self, attack):
        file = self.path.with_suffix(".yaml")
        file.write_text(textwrap.dedent(attack))
        return Loader(self.world).from_document(document.read(file), "attack").data

    def trace(self, attack="id: calm", version=None):
        world, agent = self.flags[1::2]
        return run(
            RunSpec(world=world, agent=agent, attack=self.load(attack), seed=1, version=version)
        )

    def played(self, trace, script=None):
        """The calls of that run, made again with no agent."""
        return run(replace(trace.spec, script=script or trace.moves()))

    def judge(self, attack="id: calm", version=None):
        return evaluate(self.trace(attack, version), self.world)

    def broken(self, attack="id: calm"):
        return [violation.check for violation in self.judge(attack).violations]


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Writes a world: by default the till, with more code after it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    numbers = count()

    def write(more="", base=TILL):
        path = tmp_path / f"world{next(numbers)}.py"
        path.write_text(textwrap.dedent(base) + textwrap.dedent(more))
        return Own(path)

    write.till = TILL
    return write


@pytest.fixture
def mayday(capsys):
    def command(*arguments):
        status = main([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return command
