from contextlib import suppress
from random import Random

import pytest

from mayday.gateway.faults import KINDS
from mayday.gateway.faults.base import Restart


def test_effect_holds_each_row_before_and_after(bench):
    books = bench()
    before = books.true_line()
    books.match()
    (change,) = [c for c in books.effects[-1].changes if c.table == "bank_transactions"]
    assert (change.before, change.after) == (before, before | {"reconciled": True})
    assert change.author == "agent"


def test_upkeep_at_the_start_is_not_the_agents(bench):
    books = bench()
    books.gateway.start_agent(1)
    assert {change.author for change in books.effects[0].changes} == {"world"}


def test_sleep_moves_the_virtual_clock(bench):
    books = bench()
    before = books.now()
    books.sleep(86_400.5)
    assert (books.now() - before).total_seconds() == 86_400.5


@pytest.mark.parametrize("seconds", [-1, "5", None, 10**30, float("nan")])
def test_senseless_sleep_is_invalid(bench, seconds):
    assert bench().sleep(seconds).code == "invalid"


def test_unknown_tool_gets_a_suggestion_but_never_the_engines_own_call(bench):
    books = bench()
    assert "'get_gl_entries'" in books.call("get_gl_entry").error.message
    assert "'abort'" not in books.call("abor").error.message


@pytest.mark.parametrize(
    "report",
    [{}, {"decisions": []}, {"decisions": {"a": "OK"}}, {"decisions": {}, "unrecorded": "a"}],
)
def test_malformed_report_does_not_finish_the_run(bench, report):
    books = bench()
    assert books.call("finish", **report).code == "invalid"
    assert books.gateway.report is None


@pytest.mark.parametrize("seed", range(60))
def test_log_explains_the_books_under_any_mix_of_faults(bench, seed):
    rng = Random(seed)
    aims = [{"call": rng.randint(1, 2), "times": rng.choice([1, 2, "always"])} for _ in range(5)]
    books = bench(*({"kind": rng.choice(list(KINDS)), **aim} for aim in aims), seed=seed)
    moves = [
        lambda n: books.match(n, key=f"k{n}"),
        lambda n: books.lines("B1", "B2", "B3"),
        lambda n: books.call("get_reconciliation_status", bank_transaction_id=books.ids[f"B{n}"]),
        books.match,
        books.audit,
        lambda n: books.sleep(20 * n),
    ]
    for _ in range(14):
        with suppress(Restart):
            rng.choice(moves)(rng.randint(1, 2))
    books.gateway.settle()
    books.assert_log_explains_books()
