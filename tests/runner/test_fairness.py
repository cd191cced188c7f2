from mayday.runner.fairness import Fairness, prove_fair
from tests.runner.toy import HERE

LOST_REPLY = {"kind": "timeout_after_commit"}
NEVER = {"kind": "server_error", "call": 50}


def proof(pool, *faults, world="WORLD", also=""):
    attacks = [{"faults": list(faults)}]
    return prove_fair(pool, f"{HERE}:{world}", attacks, [4, 5], also and f"{HERE}:{also}")[0]


def test_attack_that_fires_and_is_survived_is_fair(pool):
    assert proof(pool, LOST_REPLY) == Fairness(True)


def test_fault_that_never_fires_is_named(pool):
    result = proof(pool, LOST_REPLY, NEVER)
    assert (result.proved, result.fault) == (False, 1)


def test_fault_may_fire_on_the_other_agent_only(pool):
    assert proof(pool, LOST_REPLY, NEVER, also="uses_threads").fault == 1
    assert proof(pool, LOST_REPLY, NEVER | {"call": 9}, also="uses_threads").proved


def test_failure_of_careful_is_reported_even_when_it_is_the_agent_in_use(pool):
    result = proof(pool, {"kind": "silent_drop"}, NEVER, also="careful")
    assert result == Fairness(False, "careful does not pass it on seed 4: unpaid: not paid")


def test_without_a_careful_agent_fairness_is_unproved_but_no_problem(pool):
    assert proof(pool, LOST_REPLY, world="NO_CAREFUL") == Fairness(False)
    assert proof(pool, LOST_REPLY, world="NO_CAREFUL", also="naive") == Fairness(False)


def test_reordering_is_fair_where_it_fires_on_an_agent_with_parallel_calls(pool):
    reorder = {"kind": "reordered_replies"}
    assert proof(pool, reorder, also="is_async") == Fairness(True)
    assert "parallel calls" in proof(pool, reorder).problem
