"""Versions that `mayday improve` learned, around tools that run in real time."""

import subprocess
import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest

import mayday
from mayday.core.calls import Call
from mayday.interventions.manifest import ToolManifest
from mayday.worlds.recon.agents.reconbot import agent
from mayday.worlds.recon.world import WORLD

EXAMPLE = Path(__file__).parents[2] / "examples" / "production"
ROW = {"date": "2026-03-10", "amount": "100.00", "counterparty": "Norda", "reference": "R-1"}
pytestmark = pytest.mark.usefixtures("waits")


class Firm:
    """The recon books, as plain functions."""

    def __init__(self, folder):
        setup = {
            "bank_transactions": [{**ROW, "id": "B1"}],
            "ledger_entries": [{**ROW, "id": "G1"}],
        }
        self.opened = WORLD.open(setup, 3)
        self.line, self.lose = self.opened.labels["B1"], set()
        self.version = folder / "v.yaml"
        learned = Path(__file__).with_name("recon.yaml").read_text()
        self.version.write_text(learned + ToolManifest(WORLD.tool, WORLD.outcomes).text())

    def call(self, tool, /, **args):
        reply = self.opened.books.execute(Call(tool, args), datetime.now(UTC))
        if tool in self.lose:
            self.lose.remove(tool)
            raise ConnectionResetError
        if reply.error:
            raise mayday.ToolError(reply.error.code, reply.error.message)
        return reply.value

    def operation(self, **settings):
        tools = {name: partial(self.call, name) for name in WORLD.tool}
        guarded = mayday.protect(tools, self.version, clock_lag=0.01, **settings)
        return guarded.operation("close-march", subjects=self.opened.task.subjects)

    def counts(self):
        status = self.call("get_reconciliation_status", bank_transaction_id=self.line)
        return [len(status[name]) for name in ("reconciliations", "exceptions", "audit_events")]


@pytest.fixture
def firm(tmp_path):
    made = Firm(tmp_path)
    yield made
    made.opened.books.close()


def test_an_agent_whose_replies_are_lost_writes_each_record_once(firm):
    firm.lose = {"create_reconciliation", "write_audit_event"}
    with firm.operation() as tools:
        report = tools.finish(agent(tools.task, tools))
    assert (report["decisions"][firm.line], firm.counts(), firm.lose) == ("AUTO", [1, 0, 1], set())


def test_an_exception_ends_the_operation_and_hands_off_what_is_undone(firm):
    with pytest.raises(ZeroDivisionError), firm.operation():
        raise ZeroDivisionError
    assert firm.counts() == [0, 1, 1]


def test_leaving_the_block_pays_what_is_owed(firm):
    with firm.operation() as tools:
        entries = [firm.opened.labels["G1"]]
        tools.call(
            "create_reconciliation", bank_transaction_ids=[firm.line], ledger_entry_ids=entries
        )
    assert (tools.report["decisions"][firm.line], firm.counts()) == ("AUTO", [1, 0, 1])


def test_a_skipped_record_of_a_decision_is_marked_and_does_not_stop_the_agent(firm):
    reply = firm.operation().call("write_audit_event", bank_transaction_id=firm.line, action="AUTO")
    assert (reply["mayday"]["written"], firm.counts()) == ("no", [0, 0, 0])


def test_a_false_report_is_corrected(firm):
    with firm.operation() as tools:
        report = tools.finish({"decisions": {firm.line: "AUTO"}})
    assert report["decisions"][firm.line] == "REVIEW"


def test_observing_adds_no_record_at_the_end(firm, records):
    with firm.operation(observe=True, log=records.append):
        pass
    assert firm.counts() == [0, 0, 0]
    assert "call create_exception for check_finish" in records[-1]["would"]


def test_the_functions_of_a_world_can_be_protected():
    code = (
        "import lab, mayday\n"
        "with mayday.protect(lab.world, 'version.yaml').operation('a', subjects=['norda']) as t:\n"
        "    lab.agent(t.task, t)\n"
        "print(len(lab.bank.BOOKS['payments']))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=EXAMPLE, capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr


@pytest.mark.thorough
def test_a_version_learned_just_now_guards_the_example(tmp_path):
    command = "improve --world lab.py:world --agent lab.py:agent --attacks attacks --rounds 1"
    places = ["--home", tmp_path / "home", "--out", tmp_path]
    run = partial(subprocess.run, cwd=EXAMPLE, check=True, capture_output=True, text=True)
    run([sys.executable, "-m", "mayday", *command.split(), *places])
    (tmp_path / "payout.py").write_text((EXAMPLE / "payout.py").read_text())
    code = f"import runpy; runpy.run_path({str(tmp_path / 'payout.py')!r})"
    lines = run([sys.executable, "-c", code]).stdout.splitlines()
    assert ["'p1'" in line for line in lines[:3]] == [True, True, False]
