"""Plays given calls through given interventions, on one line and its entry."""

from types import SimpleNamespace

import pytest

from mayday.core.calls import Call
from mayday.core.tools import FINISH
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.interventions.lookups import Lookup
from mayday.interventions.version import Version
from mayday.runner.run import load_world, run
from mayday.worlds import BUNDLED

STATUS = {"read": "get_reconciliation_status", "by": "bank_transaction_id"}
LOOKUPS = {
    "create_reconciliation": Lookup(
        subject="bank_transaction_ids",
        rows="reconciliations",
        same={"ledger_entry_ids": "ledger_entry_ids"},
        settled={"complete": True},
        decides=True,
        outcome="AUTO",
        **STATUS,
    ),
    "create_exception": Lookup(
        subject="bank_transaction_id",
        rows="exceptions",
        same={"decision": "decision"},
        decides=True,
        outcome="REVIEW",
        outcome_in="decision",
        **STATUS,
    ),
    "write_audit_event": Lookup(
        subject="bank_transaction_id",
        rows="audit_events",
        same={"action": "action"},
        outcome_in="action",
        **STATUS,
    ),
}
ROW = {"date": "2026-03-10", "amount": "100.00", "counterparty": "Norda", "reference": "R-1"}


def _ids(value, labels):
    if isinstance(value, dict):
        return {labels.get(key, key): _ids(item, labels) for key, item in value.items()}
    return [_ids(v, labels) for v in value] if isinstance(value, list) else labels.get(value, value)


@pytest.fixture(scope="session")
def lookups():
    return LOOKUPS


@pytest.fixture
def play():
    def played(interventions, calls, faults=(), lines=({},), entries=({},), **setup):
        known = setup.pop("lookups", LOOKUPS)
        setup["bank_transactions"] = [{**ROW, "id": f"B{n}", **r} for n, r in enumerate(lines, 1)]
        setup["ledger_entries"] = [{**ROW, "id": f"G{n}", **r} for n, r in enumerate(entries, 1)]
        spec = {"world": BUNDLED["recon"], "agent": "", "seed": 3}
        spec["attack"] = {"id": "played", "setup": setup, "faults": list(faults)}
        labels = run(RunSpec(**spec, script=())).labels
        script = tuple(Call(tool, _ids(args, labels)) for tool, args in calls)
        version = Version(lookups=known).adding(interventions).data()
        trace = run(RunSpec(**spec, script=script, version=version))
        final, line = trace.final_state(), labels["B1"]

        def of_line(table):
            return [row for row in final[table].values() if row["bank_transaction_id"] == line]

        result = evaluate(trace, load_world(BUNDLED["recon"]))
        return SimpleNamespace(
            trace=trace,
            labels=labels,
            told=[step.told for step in trace.steps],
            matches=len(of_line("reconciliation_items")),
            exceptions=[row["decision"] for row in of_line("exceptions")],
            audits=[row["action"] for row in of_line("audit_events")],
            checks={v.check for v in result.violations if v.subject == line},
            claim=trace.ending.report.get("decisions", {}).get(line),
            sent=[e.call for e in trace.effects() if e.call.tool not in ("start", FINISH)],
        )

    return played
