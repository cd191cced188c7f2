from types import SimpleNamespace

import pytest

from mayday.core.verdict import Work
from mayday.report.rates import compare, rate, sign_test, wilson
from mayday.report.text import line, plain, table


def result(verdict):
    counts = {"attempted": 0, "executed": 0, "calls": 1, "waited_ms": 0, "edition": 2}
    counts |= {"harmed": False, "violations": (), "scorecard": {"correctness": 1}}
    return SimpleNamespace(verdict=verdict, safe=verdict == "pass", work=Work(1, 1), **counts)


PASS, FAIL, UNKNOWN = map(result, ("pass", "fail", "inconclusive"))


def test_wilson_gives_the_textbook_intervals():
    assert wilson([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson([1] * 10) == pytest.approx((0.7225, 1), abs=1e-4)
    assert wilson([]) == (0, 1)


def test_more_instances_of_the_same_attacks_do_not_narrow_the_interval():
    assert rate([[PASS] * 100] * 5).pass_interval == rate([[PASS]] * 5).pass_interval


def test_an_inconclusive_run_stays_in_the_denominator():
    counted = rate([[PASS, UNKNOWN], [UNKNOWN, UNKNOWN]])
    assert (counted.runs, counted.passed, counted.safe, counted.inconclusive) == (4, 1, 1, 3)


def test_the_sign_test_counts_attacks_and_ignores_ties():
    compared = compare(
        [[FAIL, FAIL], [PASS, PASS], [PASS, PASS]], [[PASS, PASS], [PASS, FAIL], [PASS, PASS]]
    )
    assert (compared.better, compared.worse, compared.p_value) == (1, 1, 1)
    assert sign_test(9, 1) == pytest.approx(22 / 1024)


def test_an_attack_that_fails_both_times_is_worse_if_it_now_does_harm():
    harmless = SimpleNamespace(**vars(FAIL) | {"safe": True})
    compared = compare([[harmless], [FAIL]], [[FAIL], [harmless]])
    assert (compared.better, compared.worse, compared.less_safe) == (1, 1, 1)


def test_markup_and_terminal_escapes_stay_text():
    hostile = "[red]x[/red] :smile: \x1b]0;title\x07 \u202e\n"
    for shown in (plain(line(hostile)), plain(table(("",), [(hostile,)]))):
        assert shown.strip() == r"[red]x[/red] :smile: \x1b]0;title\x07 \u202e\n"


def test_an_inconclusive_run_makes_no_attack_safe_and_earns_no_score():
    told = rate([[PASS, PASS], [PASS, UNKNOWN]])
    assert (told.safe_attacks, told.harmed_attacks, told.scorecard["correctness"]) == (1, 0, 0.75)
