import pytest

from mayday.analysis.explain import causes
from mayday.analysis.finding import analyse, regression_text
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Loader
from mayday.core import document
from mayday.gateway.faults import ALL_KINDS
from mayday.runner.pool import Pool
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

WORLD = load_world(BUNDLED["recon"])
CLUTTERED = """
vary:
  amount: {money: [50.00, 900.00]}
  other: {money: [1000.00, 2000.00]}
setup:
  policies: {date_window_days: 7}
  bank_transactions:
    - {id: B1, date: 2026-03-10, amount: $amount, counterparty: "NO", reference: 0012}
    - {id: B2, date: 2026-03-11, amount: $other, counterparty: Else, reference: X}
  ledger_entries:
    - {id: G1, date: 2026-03-10, amount: $amount, counterparty: "NO", reference: 0012}
    - {id: G2, date: 2026-03-11, amount: $other, counterparty: Else, reference: X}
faults:
  - {kind: slow_reply, tool: get_gl_entries}
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
  - {kind: reordered_rows, tool: get_bank_transactions}
expect:
  B2: {decision: AUTO, match: [G2]}
"""


@pytest.fixture(scope="module")
def lab():
    with Pool(1) as pool:
        yield Lab(pool, BUNDLED["recon"], WORLD.agents["reconbot"].target)


def found(lab, text, fair=lambda case: True):
    loader = Loader(WORLD)
    case = Case(loader.from_document(document.parse(text, "a.yaml"), "a"), 5)
    return analyse(lab, loader, case, None, lab.results([case], None)[0], fair)


def test_shrinking_keeps_only_what_the_violation_needs(lab):
    attack = found(lab, CLUTTERED).case.attack.data
    assert [fault["kind"] for fault in attack["faults"]] == ["timeout_after_commit"]
    assert {key: [row["id"] for row in rows] for key, rows in attack["setup"].items()} == {
        "bank_transactions": ["B1"],
        "ledger_entries": ["G1"],
    }
    assert "other" not in attack.get("vary", {})


def test_the_shrunk_run_still_holds_ordinary_work(lab):
    assert found(lab, CLUTTERED).result.work.due > 1


def test_the_explanation_cites_the_steps_that_show_it(lab):
    finding = found(lab, CLUTTERED)
    first, second = (finding.trace.steps[item.step - 1] for item in finding.explanation.evidence)
    assert finding.explanation.cause == "unknown_outcome"
    assert first.told.code == "timeout"
    assert second.asked == first.asked
    assert (
        "timeout_after_commit on create_reconciliation, the run passes"
        in (finding.explanation.necessary[0])
    )


def test_a_saved_regression_reads_back_the_same(lab):
    finding = found(lab, CLUTTERED)
    source = document.parse(regression_text(finding), "saved.yaml")
    assert Loader(WORLD).from_document(source, "saved") == finding.case.attack


def test_a_shrunk_attack_that_nobody_could_survive_is_not_kept(lab):
    finding = found(lab, CLUTTERED, fair=lambda case: len(case.attack.faults) == 3)
    assert (len(finding.case.attack.faults), finding.fair) == (3, True)


def test_every_kind_of_fault_has_one_root_cause():
    listed = [kind for cause in causes().values() for kind in cause.get("faults", ())]
    assert sorted(listed) == sorted(ALL_KINDS)
