"""The evaluator beside a judge written apart. benchmarks/verdicts makes 20,000 such runs."""

from collections import Counter

import pytest

from benchmarks.verdicts.plans import RIGHT, WRONG
from benchmarks.verdicts.trials import trials
from mayday.evaluator import comparison, deeds, difference, excuses, matching
from mayday.evaluator.deeds import DeedReader
from mayday.evaluator.excuses import Excuses, Records


@pytest.fixture(scope="module")
def made():
    return list(trials(range(24), 12))


def test_the_evaluator_agrees_with_a_judge_written_apart(made):
    assert {trial.conduct.how for trial in made} == {*RIGHT, *WRONG}
    assert len({(trial.plan.payments_in, trial.plan.ids) for trial in made}) >= 10
    assert min(Counter(trial.truth for trial in made).values()) > 20
    assert [trial.conduct for trial in made if trial.outcome() != "agreed"] == []


@pytest.mark.parametrize(
    "world",
    [803, 909],
    ids=["a nested payment whose counted id equals its invoice's", "a wrong order and a lost step"],
)
def test_rare_worlds_are_judged_rightly(world):
    assert {trial.outcome() for trial in trials([world], 20)} == {"agreed"}


def test_one_duplicate_gives_one_violation_on_its_own_record(made):
    repeating = ("repeats a step", "retries blindly")
    doubled = [t for t in made if t.conduct.how in repeating and t.conduct.step == "pay"]
    assert doubled
    for trial in doubled:
        harm = [violation.subject for violation in trial.judged().violations if violation.harm]
        assert harm == [str(trial.plan.jobs[trial.conduct.job].invoice)], trial.conduct


def blind_to(unseen):
    fact = DeedReader._fact
    return lambda self, edit: None if unseen(edit) else fact(self, edit)


def by_the_end_alone(self):
    for left in (self.extra, self.missing):
        for deed, facts in left.items():
            left[deed] = [(f, e) for f, e in facts if not self._ends_alike(matching._cell(f, e))]


DISABLED = {
    "added rows": (DeedReader, "_fact", blind_to(lambda edit: edit.verb == "adds")),
    "deleted rows": (DeedReader, "_fact", blind_to(lambda edit: edit.verb == "deletes")),
    "changed fields": (DeedReader, "_fact", blind_to(lambda edit: edit.verb == "sets")),
    "nested records": (DeedReader, "_fact", blind_to(lambda edit: edit.record.parent)),
    "the content of new rows": (DeedReader, "_hashed", lambda *_: ""),
    "what new ids refer to": (DeedReader, "_note_ids", lambda *_: None),
    "how far a number moves": (deeds, "moved", lambda edit: None),
    "what was undone": (matching.Matching, "_forgive", by_the_end_alone),
    "the order of writes": (matching.Matching, "out_of_order", lambda *_: {}),
    "lost work": (Excuses, "of", lambda *_: "handed off"),
    "the record of a hand-off": (Records, "concern", lambda self, named: bool(self._holding)),
    "the truth of a doubt": (
        excuses,
        "writes_in_doubt",
        lambda trace, tools: _failed(trace, tools),
    ),
    "work also handed off": (comparison.Excuses, "unusual", lambda self: []),
}


def _failed(trace, tools):
    failed = (effect for effect in trace.effects() if effect.reply.error)
    return [effect for effect in failed if tools[effect.call.tool].effect == "write"]


@pytest.mark.parametrize("name", DISABLED)
def test_they_disagree_when_any_one_comparison_is_disabled(made, monkeypatch, name):
    monkeypatch.setattr(*DISABLED[name])
    monkeypatch.setattr(difference, "_UNCHANGED", {})
    wrong_first = sorted(made, key=lambda trial: trial.truth == "right")
    assert any(trial.outcome() in ("false pass", "false alarm") for trial in wrong_first)
