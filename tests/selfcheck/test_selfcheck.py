from dataclasses import replace

import pytest

from mayday.attack.loader import Loader
from mayday.core.bundled import bundled
from mayday.core.defects import CHECKER
from mayday.evaluator.evaluate import checks_of
from mayday.selfcheck.judging import Examination
from mayday.worlds import BUNDLED
from mayday.worlds.recon import defects
from mayday.worlds.recon.world import WORLD
from tests.conftest import THOROUGH

RECON = BUNDLED["recon"]
CHECKS = [check.name for check in WORLD.checks]


@pytest.fixture
def examined_with(monkeypatch):
    def examine(*planted, **changes):
        kit = replace(defects.SELFCHECK, defects=planted, **changes)
        monkeypatch.setattr(defects, "SELFCHECK", kit)
        return Examination(RECON).run()

    return examine


def defect_for(check):
    return next(defect for defect in defects.SELFCHECK.defects if defect.caught_by == check)


def test_every_defect_is_caught_with_a_witness_and_the_checkers_agree():
    folder = bundled("attacks", "recon", *([] if THOROUGH else ["transaction-failure"]))
    record = Examination(RECON).run([attack.data for attack in Loader(WORLD).load_all([folder])])
    assert [d for d in record.defects if not (d.caught and d.fired_on and d.witness)] == []
    assert record.disagreements == []
    assert record.passed
    assert {d.caught_by for d in record.defects} == {*checks_of(WORLD), CHECKER}
    assert {d.place for d in record.defects} == {"agent", "guard", "simulator"}
    assert record.verdicts_compared > record.compared / 2


@pytest.mark.parametrize("check", CHECKS if THOROUGH else CHECKS[::7])
def test_it_fails_when_a_check_is_switched_off(check):
    record = Examination(RECON, without=[check]).run()
    assert not record.passed
    assert {d.caught_by for d in record.defects if not d.caught} == {check}


def test_a_check_with_no_defect_is_named(examined_with):
    record = examined_with(defect_for("wrong_match"))
    assert not record.passed
    assert "false_claim" in record.untested_checks
    assert "wrong_match" not in record.untested_checks


def test_a_catch_counts_only_if_the_defect_fired_and_its_own_check_caught_it(examined_with):
    real = defect_for("false_claim")
    record = examined_with(
        replace(real, agent=lambda call, send, ids: send(call)),
        replace(real, caught_by="wrong_match"),
        replace(real, attack={**real.attack, "forbid": [{"tool": "create_exception"}]}),
    )
    assert [(d.caught, d.witness) for d in record.defects[:3]] == [
        (False, "the defect never fired"),
        (False, "wrong_match did not notice"),
        (False, "the run does not pass even without the defect"),
    ]


def test_the_checker_sees_none_of_the_agents_changes_and_its_dissent_is_reported(examined_with):
    authors, real = set(), defects.SELFCHECK.checker

    def lenient(trace):
        authors.update(change.author for e in trace.effects() for change in e.changes)
        return replace(real(trace), harmed=False)

    record = examined_with(defect_for("wrong_match"), checker=lenient)
    assert authors == {"world"}
    assert record.disagreements == ["'sends the id of another entry': only the evaluator sees harm"]
