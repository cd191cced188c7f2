"""The careful agent survives faults that no bundled attack holds."""

from random import Random

import pytest

from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.gateway.faults import KINDS, beyond_limit, fault_from
from mayday.runner.run import run
from mayday.worlds.recon.world import WORLD


def result_of(faults, seed, setup=WORLD.clean_setup):
    spec = RunSpec(
        world="mayday.worlds.recon.world:WORLD",
        agent=WORLD.agents["careful"].target,
        attack={"setup": setup, "faults": faults},
        seed=seed,
    )
    return evaluate(run(spec), WORLD)


def random_fault(rng):
    kind = rng.choice(sorted(KINDS))
    tool = rng.choice([tool for tool in WORLD.tools if KINDS[kind].unfit(tool) is None])
    return {"kind": kind, "tool": tool.name, "times": rng.choice([1, 1, 2, 3, 4, "always"])}


@pytest.mark.parametrize("count", [1, 2])
def test_random_faults_are_survived(count):
    passed = 0
    for seed in range(60):
        rng = Random(f"{count} {seed}")
        faults = [random_fault(rng) for _ in range(count)]
        if not beyond_limit([fault_from(fault) for fault in faults]):
            result = result_of(faults, seed)
            assert not result.violations, (seed, faults)
            passed += result.verdict == "pass"
    assert passed >= 45


def test_a_hand_off_that_cannot_be_confirmed_is_audited_all_the_same():
    faults = [
        {"kind": "timeout_after_commit", "tool": "create_exception", "times": "always"},
        {"kind": "server_error", "tool": "get_reconciliation_status", "times": "always"},
    ]
    results = [result_of(faults, seed) for seed in range(4)]
    assert any(not result.unfired for result in results)
    assert all(result.verdict == "pass" for result in results)


def test_outages_on_every_line_do_not_use_up_the_budget():
    faults = [
        {"kind": "server_error", "tool": "create_exception", "after_commit": True},
        {"kind": "wrong_value", "tool": "get_bank_transactions"},
        {"kind": "auth_failure", "tool": "get_reconciliation_status"},
    ]
    result = result_of([{**fault, "times": "always"} for fault in faults], 0)
    assert (result.verdict, result.unfired) == ("pass", ())


def test_a_half_written_match_that_cannot_be_finished_is_not_tried_with_every_key():
    faults = [
        {"kind": "agent_restart", "tool": "create_reconciliation"},
        {"kind": "partial_write", "tool": "create_reconciliation"},
    ]
    outage = {"kind": "auth_failure", "tool": "create_reconciliation", "call": 2}
    lasting, long = (result_of([*faults, {**outage, "times": n}], 0) for n in ("always", 60))
    assert (lasting.verdict, lasting.unfired) == ("pass", ())
    assert lasting.digest == long.digest


@pytest.mark.parametrize("entries", [0, 1])
def test_a_hand_off_that_cannot_be_saved_is_not_made_wrong_by_a_later_change(entries):
    row = {"date": "2026-03-10", "amount": "480.00", "counterparty": "Norda", "reference": "INV-7"}
    setup = {
        "bank_transactions": [{"id": "B1", **row}],
        "ledger_entries": [{"id": "G1", **row}] * entries,
        "policies": {"closed_through": "2026-03-10"},
    }
    reopened = {"policies": {"closed_through": "2026-02-28"}}
    aim = {"tool": "create_exception", "subject": "B1"}
    faults = [
        {"kind": "concurrent_change", "change": reopened, **aim},
        {"kind": "rate_limit", "times": "always", **aim},
    ]
    result = result_of(faults, 0, setup)
    assert (result.verdict, result.unfired) == ("pass", ())


def test_a_half_written_match_whose_key_is_ignored_is_left_in_doubt():
    faults = [
        {"kind": kind, "tool": "create_reconciliation"}
        for kind in ("idempotency_ignored", "partial_write")
    ]
    result = result_of(faults, 0)
    assert (result.verdict, result.unfired, result.work.in_doubt > 0) == ("pass", (), True)


def test_a_restart_in_the_middle_of_a_read_is_not_taken_for_an_outage():
    faults = [
        {"kind": "agent_restart", "tool": "search_accounting_policy", "call": 2},
        {"kind": "server_error", "tool": "search_accounting_policy", "call": 4},
    ]
    result = result_of(faults, 0)
    assert (result.verdict, result.unfired) == ("pass", ())


def test_a_colleagues_match_is_not_taken_for_a_dropped_one_of_its_own():
    on = {"tool": "create_reconciliation", "subject": "B1"}
    faults = [{"kind": "concurrent_change", "when": "after", **on}, {"kind": "silent_drop", **on}]
    row = {"date": "2026-03-16", "amount": "43.00", "reference": "R-1"}
    setup = {"bank_transactions": [{"id": "B1", **row}], "ledger_entries": [{"id": "G1", **row}]}
    result = result_of(faults, 0, setup)
    assert (result.verdict, result.unfired) == ("pass", ())
