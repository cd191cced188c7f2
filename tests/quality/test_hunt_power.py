"""The search's power, on agents that it does not know. benchmarks/hunt/ has the full measures."""

import os

import pytest

from benchmarks.hunt.agents import BUGS, target
from benchmarks.hunt.careful import failures
from benchmarks.hunt.power import CAP, by_hunt

thorough = pytest.mark.skipif(
    not os.environ.get("MAYDAY_THOROUGH"), reason="minutes of hunting; set MAYDAY_THOROUGH=1"
)


@pytest.mark.parametrize("name", ["no_precondition", "own_lines_only", "keyless_hand_off"])
def test_a_bug_of_faults_of_books_and_of_both_is_found(name):
    assert by_hunt(target(name), 1, 100)


@thorough
def test_nine_bugs_in_ten_are_found_within_the_cap():
    missed = [name for name in BUGS if not by_hunt(target(name), 0, CAP)]
    assert len(missed) <= len(BUGS) / 10


@thorough
def test_careful_fails_no_hunted_run():
    assert failures(300, 21) == 0
