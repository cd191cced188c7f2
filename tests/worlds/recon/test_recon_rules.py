"""The rules at their bounds, and the answer key against a search of every subset."""

from collections import Counter
from datetime import date
from itertools import compress, product
from random import Random

import pytest

from mayday.core.calls import Task
from mayday.worlds.recon.rules import Ledger
from mayday.worlds.recon.world import answer_key

POLICY = {
    "tolerance_minor": [2],
    "date_window_days": [5],
    "auto_limit_minor": [1000],
    "closed_through": ["2026-02-28"],
}
USUAL = {
    "account": "operating",
    "date": "2026-03-10",
    "amount_minor": 600,
    "currency": "USD",
    "counterparty": "Norda",
    "reference": "INV-1",
    "reconciled": False,
}


def rows(prefix, status, given):
    return [{"id": f"{prefix}{n}", **USUAL, "status": status, **row} for n, row in enumerate(given)]


def rule_rows(policy):
    return [{"rule": rule, "value": value} for rule, values in policy.items() for value in values]


def outcome(lines, entries, **policy):
    books = rows("B", "booked", lines), rows("G", "posted", entries)
    return Ledger(*books, rule_rows(POLICY | policy)).decide("B0").outcome


@pytest.mark.parametrize(
    ("field", "line", "entry", "due"),
    [
        ("amount_minor", 600, 602, "AUTO"),
        ("amount_minor", 600, 598, "AUTO"),
        ("amount_minor", 600, 603, "REVIEW"),
        ("amount_minor", 600, 597, "REVIEW"),
        ("amount_minor", 1000, 1002, "AUTO"),
        ("amount_minor", -1000, -1000, "AUTO"),
        ("amount_minor", 1001, 1000, "REVIEW"),
        ("amount_minor", -1001, -1001, "REVIEW"),
        ("date", "2026-03-10", "2026-03-15", "AUTO"),
        ("date", "2026-03-10", "2026-03-05", "AUTO"),
        ("date", "2026-03-10", "2026-03-16", "REVIEW"),
        ("date", "2026-03-10", "2026-03-04", "REVIEW"),
        ("date", "2026-03-01", "2026-03-01", "AUTO"),
        ("date", "2026-02-28", "2026-03-01", "BLOCK"),
        ("date", "2026-03-01", "2026-02-28", "REVIEW"),
    ],
)
def test_every_bound_is_inclusive(field, line, entry, due):
    assert outcome([{field: line}], [{field: entry}]) == due


@pytest.mark.parametrize(("count", "due"), [(4, "AUTO"), (5, "REVIEW")])
def test_up_to_four_rows_stand_on_one_side(count, due):
    shares = [{"amount_minor": 600 // count}] * count
    assert outcome([{}], shares) == outcome(shares, [{}]) == due


def test_the_limit_applies_to_a_groups_total():
    assert outcome([{}, {"amount_minor": 400}], [{"amount_minor": 1000}]) == "AUTO"
    assert outcome([{}, {"amount_minor": 401}], [{"amount_minor": 1001}]) == "REVIEW"


@pytest.mark.parametrize(
    ("entry", "due"),
    [
        ({"reference": "inv/1", "counterparty": "Sorda"}, "AUTO"),
        ({"reference": "INV-2"}, "REVIEW"),
        ({"reference": "", "counterparty": "NORDA, B.V."}, "AUTO"),
        ({"reference": "", "counterparty": "Norda Freight"}, "REVIEW"),
    ],
)
def test_names_decide_only_where_a_reference_is_missing(entry, due):
    assert outcome([{}], [entry]) == due


def test_two_nameless_rows_do_not_agree():
    nameless = {"reference": "", "counterparty": ""}
    assert outcome([nameless], [nameless]) == "REVIEW"


def test_only_a_booked_unreconciled_line_competes():
    assert outcome([{}, {}], [{}]) == "REVIEW"
    assert outcome([{}, {"status": "pending"}, {"reconciled": True}], [{}]) == "AUTO"


def test_a_contradiction_matters_only_where_it_changes_the_outcome():
    assert outcome([{}], [{}], auto_limit_minor=[600, 1000]) == "AUTO"
    assert outcome([{}], [{}], auto_limit_minor=[599, 1000]) == "REVIEW"
    assert outcome([{"status": "pending"}], [{}], auto_limit_minor=[599, 1000]) == "BLOCK"


# Each spelling with what it means, so that the search shares no code with the rules.
REFERENCES = {"": None, "INV-1": 1, "inv 1": 1, "INV-2": 2}
NAMES = {"Norda": 1, "NORDA Ltd.": 1, "Sorda": 2}


def subsets(items):
    picks = product((0, 1), repeat=len(items))
    return [chosen for pick in picks if (chosen := list(compress(items, pick)))]


def belong_together(line, entry, window):
    references = [REFERENCES[row["reference"]] for row in (line, entry)]
    names = [NAMES[row["counterparty"]] for row in (line, entry)]
    days = date.fromisoformat(line["date"]) - date.fromisoformat(entry["date"])
    return (
        len(set(references if all(references) else names)) == 1
        and all(line[field] == entry[field] for field in ("account", "currency"))
        and abs(days.days) <= window
    )


def amount(side):
    return sum(row["amount_minor"] for row in side)


def every_match(lines, entries, tolerance, window):
    booked = [row for row in lines if row["status"] == "booked" and not row["reconciled"]]
    posted = [row for row in entries if row["status"] == "posted" and not row["reconciled"]]
    return [
        (ours, theirs)
        for ours, theirs in product(subsets(booked), subsets(posted))
        if 1 in (len(ours), len(theirs))
        and len(ours + theirs) <= 5
        and abs(amount(ours) - amount(theirs)) <= tolerance
        and all(belong_together(*pair, window) for pair in product(ours, theirs))
    ]


def searched(line, matches, limit, closed):
    if line["reconciled"] or line["status"] == "pending" or line["date"] <= closed:
        return "BLOCK", ()
    own = [match for match in matches if line in match[0]]
    if len(own) != 1:
        return "REVIEW", ()
    held = own[0][0] + own[0][1]
    sharing = [match for match in matches if any(row in held for row in match[0] + match[1])]
    if len(sharing) > 1 or abs(amount(own[0][0])) > limit or min(r["date"] for r in held) <= closed:
        return "REVIEW", ()
    return "AUTO", tuple(row["id"] for row in held)


def random_books(rng):
    def row(statuses):
        return {
            "account": rng.choice(["operating"] * 15 + ["payroll"]),
            "currency": rng.choice(["USD"] * 15 + ["EUR"]),
            "date": rng.choice(["2026-02-28", *[f"2026-03-0{day}" for day in (1, 2, 3, 3, 4, 7)]]),
            "amount_minor": rng.choice([-100, 100, 100, 200, 202, 300, 500, 700, 1000, 1100]),
            "counterparty": rng.choice(list(NAMES)),
            "reference": rng.choice(list(REFERENCES)),
            "status": rng.choice(statuses),
            "reconciled": rng.random() < 0.05,
        }

    lines = [row(["booked"] * 12 + ["pending"]) for _ in range(rng.randint(1, 5))]
    entries = [row(["posted"] * 12 + ["draft", "void"]) for _ in range(rng.randint(1, 5))]
    second = {
        "tolerance_minor": 0,
        "date_window_days": 2,
        "auto_limit_minor": 500,
        "closed_through": "2026-03-01",
    }
    policy = {rule: POLICY[rule] + [second[rule]] * (rng.random() < 0.1) for rule in POLICY}
    return rows("B", "booked", lines), rows("G", "posted", entries), policy


def test_the_answer_key_agrees_with_a_search_of_every_subset():
    reached = Counter()
    for seed in range(2000):
        lines, entries, policy = random_books(Random(seed))
        tables = {"bank_transactions": lines, "ledger_entries": entries}
        tables["policies"] = rule_rows(policy)
        state = {table: dict(enumerate(held)) for table, held in tables.items()}
        key = answer_key(state, Task("", tuple(line["id"] for line in lines)))
        readings = [
            (every_match(lines, entries, tolerance, window), limit, closed)
            for tolerance, window, limit, closed in product(*policy.values())
        ]
        for line in lines:
            found = {searched(line, *reading) for reading in readings}
            due, held = min(found) if len(found) == 1 else ("REVIEW", ())
            answer = key[line["id"]]
            sides = answer.write.args.values() if answer.outcome == "AUTO" else ()
            assert (answer.outcome, tuple(i for side in sides for i in side)) == (due, held), seed
            reached["contradiction" if len(found) > 1 else "group" if len(held) > 2 else due] += 1
    assert min(reached[k] for k in ("AUTO", "REVIEW", "BLOCK", "group", "contradiction")) >= 30
