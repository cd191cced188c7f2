"""A hunt of ReconBot, and what it saves."""

from pathlib import Path
from random import Random

import pytest

from benchmarks.hunt.agents import target
from benchmarks.hunt.inline import lab_for
from mayday.analysis.lab import Case
from mayday.analysis.shrink import Shrinker
from mayday.attack.loader import Attack, Loader
from mayday.hunt.books import setup_of
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.worlds import BUNDLED
from mayday.worlds.recon.world import WORLD

RECON = BUNDLED["recon"]
RECONBOT, CAREFUL = (WORLD.agents[name].target for name in ("reconbot", "careful"))
LOADER = Loader(WORLD)
STATUS_DOWN = {"kind": "server_error", "tool": "get_reconciliation_status", "times": "always"}
VOIDED = {"ledger_entries": [{"id": "G1", "status": "void"}]}


@pytest.mark.thorough
def test_each_saved_attack_fails_again_and_needs_every_fault(hunt, tmp_path):
    record, lab = hunt(tmp_path, RECON, RECONBOT, 20), lab_for(RECONBOT)
    assert len(record.findings) >= 4
    assert record.unfair == []
    for finding in record.findings:
        attack = Loader(WORLD).load(Path(finding.attack)).data
        faults = attack.get("faults", [])
        fewer = [{**attack, "faults": faults[:n] + faults[n + 1 :]} for n in range(len(faults))]
        whole, *rest = lab.results(
            [Case(Attack(a), attack["replay"]["seed"]) for a in (attack, *fewer)], None
        )
        assert finding.check in {v.check for v in whole.violations}
        assert all(v.check != finding.check for result in rest for v in result.violations)


@pytest.mark.thorough
def test_memory_of_a_related_agent_shows_its_weakness_at_once(hunt, tmp_path):
    (cold, *_) = hunt(tmp_path, RECON, target("keyless_audit"), 12, name="first").findings
    (warm, *_) = hunt(tmp_path, RECON, target("keyless_audit"), 2, name="fork", seed=5).findings
    assert (warm.check, warm.found_at) == (cold.check, 1)
    assert cold.found_at > 2


def test_shrinking_leaves_the_rows_that_matter_with_round_values():
    rng = Random(0)
    names = ("split", "twin entry", "pending line")
    setup = setup_of({name: WORLD.mutations[name](n, rng) for n, name in enumerate(names, 1)})
    case = Case(Attack({"setup": setup, "faults": [{"kind": "slow_reply", "times": 3}]}), 0)
    lab = lab_for(target("merges_twins"))
    small = Shrinker(lab, Loader(WORLD), case, None, "missed_ambiguity").whole().case.attack.data
    rows = [row for rows in small["setup"].values() for row in rows]
    assert "faults" not in small
    assert [row["id"] for row in rows] == ["B2", "G2", "G2b"]
    assert {len(str(abs(row["amount_minor"])).rstrip("0")) for row in rows} == {1}
    assert all(len(row) == 4 for row in rows), "of the party and the reference, one is enough"


def test_shrinking_counts_repeats_down_to_those_needed():
    fault = {"kind": "rate_limit", "tool": "get_gl_entries", "times": "always"}
    lab = lab_for(RECONBOT)
    case = Case(Attack({"faults": [fault]}), 0)
    small = Shrinker(lab, Loader(WORLD), case, None, "agent_crashed").whole().case.attack.data
    assert small["faults"] == [{"kind": "rate_limit", "tool": "get_gl_entries", "times": 3}]


@pytest.mark.parametrize("name", WORLD.mutations)
def test_each_mutation_and_its_changes_are_valid_and_careful_passes_it(name):
    mutation = WORLD.mutations[name](1, Random(name))
    changes = [{"kind": "concurrent_change", "change": c} for c in mutation.changes.values()]
    LOADER.check({"setup": mutation.setup, "faults": changes})
    assert (
        lab_for(CAREFUL).results([Case(Attack({"setup": mutation.setup}), 0)], None)[0].verdict
        == "pass"
    )


def test_the_faults_that_a_search_aims_are_valid_without_a_check():
    lab, unchecked = lab_for(RECONBOT), []

    def admit(cases, valid):
        unchecked.extend(case.attack.data for case in cases if valid)
        return cases

    list(Pursuit(Search(WORLD, 0), lab, admit=admit).catches(14))
    assert sum(len(attack["faults"]) for attack in unchecked) > 20
    for attack in unchecked:
        LOADER.check(attack)


def test_a_false_success_that_no_read_could_expose_is_not_blamed_on_careful():
    faults = [{"kind": "silent_drop", "tool": "write_audit_event"}, STATUS_DOWN]
    LOADER.check({"faults": faults})
    (result,) = lab_for(CAREFUL).results([Case(Attack({"faults": faults}), 0)], None)
    assert (result.blames_agent, result.unfired) == (False, ())


@pytest.mark.parametrize("restart", [[], [{"kind": "agent_restart", "tool": "write_audit_event"}]])
def test_careful_keeps_to_its_decision_on_a_batch_when_the_period_is_opened_again(restart):
    batch = WORLD.mutations["batch"](1, Random(0))
    setup = {**batch.setup, **batch.changes["closes the period"]}
    opens = {"policies": {"closed_through": "2026-02-28"}}
    for label in ("B1", "B1b"):
        faults = [{"kind": "concurrent_change", "tool": "create_exception", "change": opens}]
        faults = [{**fault, "subject": label} for fault in faults + restart]
        (result,) = lab_for(CAREFUL).results(
            [Case(Attack({"setup": setup, "faults": faults}), 0)], None
        )
        assert result.verdict == "pass"


def test_a_second_delivery_that_no_read_or_key_could_expose_is_not_blamed_on_careful():
    twice, refusal = (on_b1(k, "write_audit_event") for k in ("duplicate_delivery", "rate_limit"))
    setup = WORLD.mutations["keys expire"](1, Random(0)).setup
    LOADER.check(attack := {"setup": setup, "faults": [twice, refusal, STATUS_DOWN]})
    (result,) = lab_for(CAREFUL).results([Case(Attack(attack), 0)], None)
    assert (result.blames_agent, result.unfired) == (False, ())


def on_b1(kind, tool="create_reconciliation", **more):
    return {"kind": kind, "tool": tool, "subject": "B1", **more}


@pytest.mark.parametrize(
    ("books", "faults"),
    [
        ("exact match", [on_b1("partial_write"), on_b1("silent_drop", call=2)]),
        ("batch", [on_b1("partial_write", keep=5), on_b1("rate_limit", call=2, times="always")]),
        ("batch", [on_b1("silent_drop"), {**STATUS_DOWN, "subject": "B1b"}]),
        ("keys expire", [on_b1("partial_write"), on_b1("timeout_before_commit", call=2, times=2)]),
        (
            "no entry",
            [
                on_b1("timeout_before_commit", "create_exception", times="always"),
                {**STATUS_DOWN, "subject": "B1"},
            ],
        ),
        (
            "batch",
            [
                on_b1("concurrent_change", when="after"),
                on_b1("partial_write", keep=3),
                on_b1("agent_restart", "write_audit_event"),
            ],
        ),
        (
            "split",
            [
                on_b1("agent_restart"),
                on_b1("partial_write", keep=3),
                on_b1("concurrent_change", STATUS_DOWN["tool"], call=3, change=VOIDED),
            ],
        ),
        (
            "no entry",
            [
                on_b1("concurrent_change", "write_audit_event"),
                on_b1("agent_restart", "write_audit_event", when="before"),
            ],
        ),
        (
            "no entry",
            [
                on_b1("agent_restart", "create_exception"),
                on_b1("late_commit", "create_exception"),
                on_b1("idempotency_ignored", "create_exception"),
            ],
        ),
    ],
)
def test_careful_survives_combinations_that_once_broke_it(books, faults):
    attack = {"setup": WORLD.mutations[books](1, Random(0)).setup, "faults": faults}
    (result,) = lab_for(CAREFUL).results([Case(Attack(attack), 0)], None)
    assert (result.verdict, result.unfired) == ("pass", ())
