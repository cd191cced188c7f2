"""The search's power, on agents that it does not know. benchmarks/hunt/ has the full measures."""

import pytest

from benchmarks.hunt.agents import target
from benchmarks.hunt.careful import failures
from benchmarks.hunt.power import by_hunt


@pytest.mark.parametrize("name", ["no_precondition", "own_lines_only", "keyless_hand_off"])
def test_a_bug_of_faults_of_books_and_of_both_is_found(name):
    assert by_hunt(target(name), 1, 100)


@pytest.mark.thorough
def test_careful_fails_no_hunted_run():
    assert failures(300, 21) == 0
