"""Plays scripted calls on small books, with labels in the place of ids."""

from contextlib import closing

import pytest

from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Call
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run
from mayday.worlds.recon.world import WORLD, answer_key

USUAL = {"date": "2026-03-10", "amount": "100.00", "counterparty": "Norda", "reference": "INV-1"}


class Desk:
    """Books with B1 and G1, which match. A keyword such as `G2={...}` adds or alters a row."""

    def __init__(self, *faults, setup=None, expect=None, forbid=(), **rows):
        rows = {"B1": {}, "G1": {}, **rows}
        tables = {
            table: [{"id": label, **USUAL, **row} for label, row in rows.items() if label[0] == to]
            for table, to in (("bank_transactions", "B"), ("ledger_entries", "G"))
        }
        self.attack = {
            "setup": {**tables, **(setup or {})},
            "faults": list(faults),
            "expect": expect or {},
            "forbid": list(forbid),
        }
        instance = open_books(concrete(self.attack, 0, WORLD), 0, WORLD)
        with closing(instance.books):
            key = answer_key(instance.books.snapshot(), instance.task)
        self.ids, self.opened_at = instance.labels, instance.opened_at
        self.routine = {line: key[line] for line in key if line not in self.ids.values()}
        self.script = []

    def call(self, tool, times=1, **args):
        self.script += [Call(tool, {name: self._ids(v) for name, v in args.items()})] * times
        return self

    def match(self, lines="B1", entries="G1", **args):
        sides = {"bank_transaction_ids": lines.split(), "ledger_entry_ids": entries.split()}
        return self.call("create_reconciliation", **sides, **args)

    def hand_off(self, decision="REVIEW", line="B1", **args):
        args = {"bank_transaction_id": line, "decision": decision, "reason": "unclear", **args}
        return self.call("create_exception", **args)

    def audit(self, action, line="B1", **args):
        return self.call("write_audit_event", bank_transaction_id=line, action=action, **args)

    def trace(self, **more):
        world = "mayday.worlds.recon.world:WORLD"
        script = tuple(self.script)
        return run(
            RunSpec(world=world, agent="", attack=self.attack, seed=0, script=script, **more)
        )

    def replies(self):
        return [step.told for step in self.trace().steps]

    def result(self, unrecorded=(), **claims):
        """Do the routine lines rightly, finish with these claims, and judge the run."""
        decisions = {self._ids(label): claim for label, claim in claims.items()}
        for line, answer in self.routine.items():
            self.script.append(answer.write)
            self.audit(answer.outcome, line)
            decisions[line] = answer.outcome
        self.call("finish", decisions=decisions, unrecorded=list(unrecorded), message="")
        return evaluate(self.trace(), WORLD)

    def finish(self, unrecorded=(), **claims):
        """The checks that reject the run. With none, it passed."""
        result = self.result(unrecorded, **claims)
        assert not result.doubts
        return {violation.check for violation in result.violations}

    def _ids(self, value):
        if isinstance(value, list):
            return [self._ids(item) for item in value]
        return self.ids.get(value, value) if isinstance(value, str) else value


@pytest.fixture
def desk():
    return Desk
