"""A hunt in a small world that declares nothing but its tools and checks."""

from io import BytesIO
from pathlib import Path
from pickle import Pickler, Unpickler

import pytest
from msgspec import structs

from benchmarks.hunt.inline import InlinePool
from mayday.analysis.lab import Lab
from mayday.hunt import sweep
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.hunt import Depth, hunt_report, statement
from mayday.report.text import plain
from mayday.runner.pool import Pool

TILL = Path(__file__).with_name("till.py")


def at(name):
    return f"{TILL}:{name}"


@pytest.fixture(scope="module")
def naive(hunt, tmp_path_factory):
    home = tmp_path_factory.mktemp("naive")
    return home, hunt(home, at("BARE"), at("naive"), 80)


def test_faults_alone_find_a_double_payment_and_fairness_is_unproved(naive):
    _, record = naive
    forms = [form for f in record.findings if f.check == "paid_twice" for form in f.forms]
    assert "timeout_after_commit on pay" in forms
    assert {finding.fair for finding in record.findings} == {None}
    assert "fairness unproved" in plain(hunt_report(record, ""))


def test_failures_with_one_cause_are_one_finding_with_one_file(naive):
    home, record = naive
    (unknown,) = [f for f in record.findings if f.explanation.cause == "unknown_outcome"]
    assert {"timeout_after_commit on pay", "late_commit on pay"} <= set(unknown.forms)
    assert sorted(map(str, (home / "agent").iterdir())) == sorted(f.attack for f in record.findings)


def test_harm_is_ranked_above_work_left_undone(naive):
    harms = [finding.harm for finding in naive[1].findings]
    assert harms == sorted(harms, reverse=True)
    assert set(harms) == {True, False}


def test_coverage_blames_only_the_faults_that_a_failure_needs(naive):
    cells = {cell.kind: cell for cell in naive[1].coverage}
    assert cells["timeout_after_commit"].failed > 0
    assert cells["slow_reply"].survived > 0 == cells["slow_reply"].failed
    assert "concurrent_change" not in cells, "this world has no colleagues"
    assert statement(naive[1]) is None


def test_what_a_hunt_tried_counts_as_trained_on(naive):
    with Store(naive[0]) as store:
        trained = set().union(*Lessons(store, "toy", "someone else").trained_parts())
    assert trained >= {f"{cell.kind} on pay" for cell in naive[1].coverage}


def test_what_careful_fails_too_is_listed_apart_and_not_learned(hunt, tmp_path):
    record = hunt(tmp_path, at("WITH_CAREFUL"), at("keyed"), 40)
    assert record.findings == []
    assert "silent_drop on pay" in [form for one in record.unfair for form in one.forms]
    assert all(Path(one.attack).is_file() for one in record.unfair)
    assert not (tmp_path / "agent").exists()
    assert f"{len(record.unfair)} listed apart" in plain(hunt_report(record, ""))
    with Store(tmp_path) as store:
        assert Lessons(store, "toy", "agent").leads() == []


def test_survival_is_claimed_only_for_a_finished_depth(hunt, tmp_path):
    short = hunt(tmp_path, at("UNBREAKABLE"), at("keyed"), 10)
    assert short.episodes == 10
    assert statement(short) is None
    long = hunt(tmp_path, at("UNBREAKABLE"), at("keyed"), 200)
    singles, *deeper = long.systematic
    assert singles.complete
    assert statement(long).startswith(f"Survived all {singles.survived} single")
    assert deeper[0].survived > 0
    cut = structs.replace(long, systematic=[singles, Depth(2, 7, 0, False), Depth(3, 9, 0, True)])
    assert statement(cut).startswith(f"Survived all {singles.survived} single faults")


def test_a_crashed_check_is_reported_and_nothing_is_claimed(hunt, tmp_path):
    record = hunt(tmp_path, at("CHECK_CRASHES"), at("keyed"), 60)
    assert sum(record.inconclusive.values()) == record.episodes
    assert statement(record) is None
    assert not any(cell.survived for cell in record.coverage)


def test_a_failure_on_clean_books_does_not_hide_the_others(hunt, tmp_path):
    record = hunt(tmp_path, at("ALWAYS_WRONG"), at("naive"), 30)
    faults = {finding.check: finding.faults for finding in record.findings}
    assert faults["always_wrong"] == []
    assert faults["paid_twice"]


def test_a_search_with_nothing_left_stops_early(hunt, tmp_path):
    record = hunt(tmp_path, at("BARE"), at("tries_once"), 100_000)
    assert record.exhausted
    assert record.episodes < 1_000


def test_a_forbidden_part_is_never_run_and_leaves_the_search_incomplete():
    def allows(attack):
        return all(fault["kind"] != "late_commit" for fault in attack.faults)

    lab = Lab(InlinePool(), at("UNBREAKABLE"), at("keyed"))
    pursuit = Pursuit(Search(lab.world, 0, allows=allows), lab)
    assert list(pursuit.catches(200)) == []
    assert ("pay", "silent_drop") in pursuit.coverage
    assert ("pay", "late_commit") not in pursuit.coverage
    assert len(pursuit.search.sweep.levels) > 1
    assert not any(level.complete for level in pursuit.search.sweep.levels)


def test_the_number_of_workers_changes_nothing(hunt, naive, tmp_path):
    def told(record):
        return [(f.name, f.found_at, f.forms) for f in record.findings], record.coverage

    with Pool(2) as pool:
        assert told(hunt(tmp_path, at("BARE"), at("naive"), 80, pool=pool)) == told(naive[1])


def test_a_search_that_was_pickled_goes_on_as_it_would_have():
    lab = Lab(InlinePool(), at("UNBREAKABLE"), at("keyed"))
    search, saved = Search(lab.world, 0), BytesIO()
    assert list(Pursuit(search, lab).catches(60)) == []
    writer = Pickler(saved)
    writer.persistent_id = lambda part: "world" if part is lab.world else None
    writer.dump(search)
    reader = Unpickler(BytesIO(saved.getvalue()))
    reader.persistent_load = lambda name: lab.world

    def next_cases(search):
        cases = []
        list(Pursuit(search, lab, admit=lambda some, _: cases.extend(some) or some).catches(40))
        return cases

    assert next_cases(reader.load()) == next_cases(search) != []


def test_a_depth_too_wide_to_finish_is_sampled_and_never_called_complete(monkeypatch):
    monkeypatch.setattr(sweep, "MOST_WAITING", 3)
    monkeypatch.setattr(sweep, "SAMPLED_RUNS", 4)
    lab = Lab(InlinePool(), at("UNBREAKABLE"), at("keyed"))
    search = Search(lab.world, 0)
    assert list(Pursuit(search, lab).catches(600)) == []
    singles, doubles, *deeper = search.sweep.levels
    assert singles.complete
    assert doubles.survived > 4
    assert len(deeper) >= 2
    assert all(level.survived <= 4 and not level.complete for level in deeper)
