import json
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pytest
from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.attack.instance import concrete, open_books
from mayday.attack.loader import Attack, Loader
from mayday.core import document
from mayday.core.books_file import BooksFile, laid_over
from mayday.core.bundled import bundled
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.jobs.choices import choose_books
from mayday.repair.probing import probe
from mayday.runner.pool import Pool
from mayday.runner.run import run
from mayday.worlds import BUNDLED
from mayday.worlds.recon.features import ledger_of
from mayday.worlds.recon.own.stored import stored
from mayday.worlds.recon.rules import Ledger
from mayday.worlds.recon.world import WORLD
from tests.conftest import THOROUGH

HEAD = "Date,Counterparty,Reference,Amount,Currency\n"
LOST_REPLY = bundled("attacks", "recon", "transaction-failure", "lost-reply.yaml")


def table(count, seed=0, parties=12, days=40, amounts=9000):
    """Few parties and few references, so that rows compete."""
    rng = Random(seed)
    return HEAD + "".join(
        f"{date(2019, 6, 1) + timedelta(rng.randrange(days))},Firm {rng.randrange(parties)},"
        f"{rng.choice(['', f'R-{rng.randrange(count)}'])},{rng.randint(1, amounts)}.00,GBP\n"
        for _ in range(count)
    )


def opened(attack, books, seed):
    instance = open_books(concrete(laid_over(attack, books), seed, WORLD), seed, WORLD)
    with closing(instance.books):
        return instance, ledger_of(instance.books.snapshot())


def judged(attack, books, agent, seed):
    target, attack = WORLD.agents[agent].target, laid_over(attack, books)
    return evaluate(
        run(RunSpec(world=BUNDLED["recon"], agent=target, attack=attack, seed=seed)), WORLD
    )


@pytest.fixture(scope="module")
def attacks():
    files = sorted(bundled("attacks", "recon").rglob("*.yaml"))
    return [Loader(WORLD).load(file).data for file in files[:: 1 if THOROUGH else 6]]


BOOKS = {
    "ordinary": (table(60), ()),
    "one line": (table(1), ()),
    "nothing matchable": (HEAD + "2019-06-01,,,5.00,GBP\n2019-06-02,,,7.00,GBP\n", ()),
    "all closed": (table(5), ("--policy", "closed_through=2020-01-31")),
    "one crowded party": (table(120, parties=1, days=20), ()),
    "own policy": (
        table(60),
        [
            f"--policy={p}"
            for p in ("tolerance_minor=150", "date_window_days=1", "auto_limit_minor=300000")
        ],
    ),
}


@pytest.mark.parametrize("kind", BOOKS)
@pytest.mark.thorough
def test_careful_passes_and_the_controls_fail_on_any_books(imp, attacks, kind):
    imp(BOOKS[kind][0], *BOOKS[kind][1])
    books = BooksFile.at(imp.out)
    for seed, attack in enumerate([*attacks, {}, {"setup": WORLD.clean_setup}]):
        result = judged(attack, books, "careful", seed)
        assert result.verdict == "pass", (attack.get("id"), result.violations, result.doubts)
        for control in ("idle", "escalate-all", "claim-only"):
            assert judged(attack, books, control, seed).verdict == "fail", attack.get("id")


def test_a_fault_on_a_plain_pair_strikes_one_of_the_users_lines(imp):
    imp(HEAD + "2019-06-03,Okra,R-1,70.00,GBP\n")
    instance, ledger = opened(Loader(WORLD).load(LOST_REPLY).data, BooksFile.at(imp.out), 0)
    struck = ledger.lines[instance.labels["B1"]]
    assert (struck["date"], struck["counterparty"], struck["amount_minor"]) == (
        "2019-06-03",
        "Okra",
        7000,
    )


def test_a_sampled_line_is_due_what_it_is_due_on_the_whole_books(imp):
    told = imp(table(200, amounts=12, days=60), ledger=table(200, 1, amounts=12, days=60))
    rules = [{"rule": rule, "value": value} for rule, value in told["policy"].items()]
    whole, books = Ledger(imp.lines, imp.entries, rules), stored(BooksFile.at(imp.out))
    reasons = set()
    for part, shelf in books.head.parts.items():
        for item in (books.item(part, number) for number in range(shelf.items)):
            sample = Ledger(books.rows(item.lines), books.rows(item.entries), rules)
            for line in books.rows(item.subjects):
                assert sample.decide(line["id"]) == whole.decide(line["id"])
                reasons.add(whole.decide(line["id"]).reason)
    assert {"one match", "no match", "several matches", "rival line"} <= reasons
    assert sum(told["parts"].values()) == 200


def test_no_row_shows_in_two_parts(imp):
    imp(table(200, parties=40, amounts=30))
    shown = []
    for part in ("training", "gate", "sealed"):
        books = replace(BooksFile.at(imp.out), part=part)
        shown.append({label for seed in range(40) for label in opened({}, books, seed)[0].labels})
    assert all(len(labels) > 20 for labels in shown)
    assert sum(map(len, shown)) == len(set().union(*shown))


def test_crowded_lines_are_listed_and_left_out(imp):
    crowd = "".join(f"2019-06-05,Card Takings,,{100 + n}.00,GBP\n" for n in range(400))
    told = imp(table(20) + crowd)
    assert told["crowded"] == [f"bank:{row}" for row in range(22, 422)]
    assert (told["bank"]["lines"], sum(told["parts"].values())) == (420, 20)
    assert "runs leave out 400 lines as too crowded" in imp.printed(table(20) + crowd)


def test_books_with_no_line_to_draw_say_so(imp):
    imp(HEAD + "2019-06-05,Card Takings,,5.00,GBP\n" * 40)
    told = []
    assert choose_books(imp.out, WORLD, told.append)
    assert "their work is generated" in told[0].text


def test_a_generated_ledger_is_labelled_and_the_same_each_time(imp):
    assert imp(table(30))["ledger"]["generated"]
    first = imp.out.read_bytes()
    assert "were generated from the statement" in imp.printed(table(30))
    assert imp.out.read_bytes() == first


def test_past_matches_that_differ_from_the_rules_are_listed_and_left_out(imp):
    bank = HEAD + "".join(f"2019-06-03,Okra,R-{n},7.00,GBP\n" for n in (1, 2, 3))
    ledger = "Date,Entry,Ref,Amount\n" + "".join(f"2019-06-03,E{n},R-{n},7.00\n" for n in (1, 2, 3))
    told = imp(bank, ledger=ledger, matches="Bank,Ledger\nR-1,E1\nbank:3,E3\n")
    assert told["disagreements"] == [
        {"line": "bank:3", "past": ["ledger:4"], "rules": "AUTO: ledger:3"},
        {"line": "bank:4", "past": [], "rules": "AUTO: ledger:4"},
    ]
    assert sum(told["parts"].values()) == 1
    assert "row 2: no ledger entry has" in imp.refusal(
        bank, ledger=ledger, matches="bank,ledger\nR-1,E9"
    )


def test_stand_ins_hide_every_name_and_change_no_answer(imp):
    bank = (
        table(60, amounts=9)
        .replace("Currency", "Currency,Account,Memo")
        .replace("GBP", "GBP,GB99,Rent")
    )
    ledger = table(60, 1, amounts=9).replace("R-", "r ").replace("Firm", "FIRM")
    plain = imp(bank, ledger=ledger)
    answers = imp.out.read_text().splitlines()[121:]
    hidden = imp(bank, "--stand-ins", ledger=ledger)
    text = imp.out.read_text()
    assert not [word for word in ("firm", '"r-', '"r ', "gb99", "rent") if word in text.lower()]
    assert plain["answer_key"] == hidden["answer_key"]
    assert plain["answer_key"]["AUTO"]
    assert text.splitlines()[121:] == answers


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace('"format":1', '"format":2'), "newer MAYDAY"),
        (lambda text: table(3), "make them with `mayday import`"),
    ],
)
def test_a_file_that_is_not_whole_books_is_refused(imp, damage, cause):
    imp(table(10))
    imp.out.write_text(damage(imp.out.read_text()))
    status, _, err = imp.command("run", LOST_REPLY, "--books", imp.out, "--home", imp.folder)
    assert (status, cause in err) == (2, True)


@pytest.mark.thorough
def test_improve_trains_on_one_part_and_its_regressions_name_their_books(imp, monkeypatch):
    imp(table(60, parties=40))
    books, home = ("--books", imp.out), ("--home", imp.folder / "home", "--workers", 1)
    for part, call in (("gate", "write_audit_event"), ("sealed", "get_gl_entries")):
        (imp.folder / "held" / part).mkdir(parents=True)
        imp.file(f"held/{part}/{part}.yaml", f"faults: [{{kind: slow_reply, tool: {call}}}]")
    specs, real = [], Pool.run
    monkeypatch.setattr(
        Pool, "run", lambda pool, new, *a, **k: specs.extend(new) or real(pool, new, *a, **k)
    )
    chosen = ("--attacks", LOST_REPLY, "--holdout", imp.folder / "held", "--rounds", 1)
    status, out, err = imp.command("improve", *chosen, *books, *home, "--json")
    assert status == 0, err
    record = json.loads(out)
    assert record["accepted"]
    assert "kept back from training" in record["holdout"]["source"]
    for spec in specs:
        name = spec.attack.get("id")
        assert spec.attack["books"]["part"] == (name if name in ("gate", "sealed") else "training")
    assert {"gate", "sealed", "clean work"} <= {spec.attack.get("id") for spec in specs}
    assert any(spec.probe for spec in specs)

    saved = Loader(WORLD).load(Path(record["findings"][0]["regression"]))
    assert BooksFile.of(saved.data) == BooksFile.at(imp.out)


@pytest.mark.thorough
def test_a_run_and_a_regression_say_when_their_books_are_gone_or_changed(imp):
    imp(table(20))
    home = ("--home", imp.folder / "home")
    laid = laid_over(Loader(WORLD).load(LOST_REPLY).data, BooksFile.at(imp.out))
    regression = imp.file("regression.yaml", document.dump(laid))
    moved = imp.out.rename(imp.folder / "moved.jsonl")
    status, out, _ = imp.command("run", regression, "--books", moved, "--json", *home)
    assert status == 1
    stored_run = json.loads(out)["runs"][0]["id"]
    status, _, err = imp.command("run", regression, *home)
    assert (status, f"the books {imp.out} are gone" in err) == (2, True), err
    imp(table(21))
    imp.out.replace(moved)
    status, _, err = imp.command("replay", stored_run, *home)
    assert (status, f"the books {moved} have changed" in err) == (2, True), err


def test_rules_are_learned_from_the_answer_key_of_the_users_books(imp):
    imp(HEAD + "2019-06-03,Okra,R-1,70.00,GBP\n")
    books, attack = BooksFile.at(imp.out), Loader(WORLD).load(LOST_REPLY).data
    with Pool(1) as pool:
        lab = Lab(pool, BUNDLED["recon"], WORLD.agents["idle"].target, books)
        samples = probe(lab, [Case(Attack(attack), 0), Case(Attack({"id": "clean"}), 1)]).samples
    due = [
        line
        for instance, _ in (opened(attack, books, 0), opened({}, books, 1))
        for line in instance.task.subjects
    ]
    assert sorted(line for s in samples if s.decides for line in s.subjects) == sorted(due)
