import re
from pathlib import Path

import pytest
from msgspec import json

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack, Loader
from mayday.core.bundled import bundled
from mayday.core.paths import leaves
from mayday.interventions.version import Version
from mayday.repair.knowledge import Knowledge
from mayday.repair.search import laid_over, search
from mayday.runner.pool import Pool
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED
from tests.repair import disguised

pytestmark = pytest.mark.thorough

RECON = load_world(BUNDLED["recon"])
DISGUISED = Path(disguised.__file__)
MATCH = "create_reconciliation"


@pytest.fixture(scope="module")
def labs():
    with Pool(2) as pool:
        yield (
            Lab(pool, BUNDLED["recon"], RECON.agents["reconbot"].target),
            Lab(pool, f"{DISGUISED}:WORLD", f"{DISGUISED}:agent"),
        )


def studied(lab, books="varied", count=40):
    known = Knowledge(lab)
    known.study(
        [Case(Attack({"id": "clean", "setup": {"books": books}}), seed) for seed in range(count)]
    )
    return known


@pytest.fixture(scope="module")
def knowledge(labs):
    return [studied(lab) for lab in labs]


def canonical(learned):
    """With the real names, and with no order."""

    def unordered(value):
        if isinstance(value, dict) and "check" in value:  # either side may be named first
            return frozenset(str(leaf) for _, leaf in leaves(value))
        if isinstance(value, dict):
            return frozenset((key, unordered(item)) for key, item in value.items())
        return frozenset(map(unordered, value)) if isinstance(value, list) else value

    text = re.sub(r"x[0-9a-f]{6}", lambda m: disguised.REAL[m[0]], json.encode(learned).decode())
    return unordered(json.decode(text))


def rule_of(known):
    return next(guard for guard in known.guards if guard.name == "require")


def test_the_probe_finds_where_each_write_shows(knowledge):
    lookups = knowledge[0].lookups
    assert {tool: lookup.rows for tool, lookup in lookups.items()} == {
        MATCH: "reconciliations",
        "create_exception": "exceptions",
        "write_audit_event": "audit_events",
    }
    assert [lookup.decides for lookup in lookups.values()] == [True, True, False]


def test_a_flag_counts_only_once_a_cut_write_has_been_seen_to_change_it(labs):
    known = studied(labs[0], count=2)
    assert known.lookups[MATCH].settled == {}
    cut = Case(Attack({"id": "cut", "faults": [{"kind": "partial_write", "tool": MATCH}]}), 0)
    known.study_cut_writes(labs[0].traced([cut], None)[0][1])
    assert known.lookups[MATCH].settled == {"complete": True}


def test_the_rule_follows_the_policy_and_holds_no_value_from_training(knowledge):
    said = [condition.describe() for condition in rule_of(knowledge[0]).conditions]
    assert "the total of bank_transaction_ids.amount_minor is at most auto_limit_minor" in said
    assert "ledger_entry_ids.status is posted" in said
    assert not re.search(r"\d\d|USD", " ".join(said))


def test_a_bound_that_stops_nothing_more_is_left_out(knowledge):
    used = [term for one in rule_of(knowledge[0]).conditions for term in one.terms()]
    assert used.count("setting.auto_limit_minor") == 1


def test_what_easy_examples_merely_have_in_common_is_not_asked(labs):
    said = [one.describe() for one in rule_of(studied(labs[0], "default", 4)).conditions]
    assert "bank_transaction_ids.counterparty equals ledger_entry_ids.counterparty" not in said
    assert "bank_transaction_ids.currency equals ledger_entry_ids.currency" in said


def test_the_disguise_shares_no_name_with_the_world():
    def names(tools):
        rows = [spec for tool in tools for spec in tool.lists.values()]
        parts = [*(t.args for t in tools), *(t.reply for t in tools), *(r.fields for r in rows)]
        return {tool.name for tool in tools}.union(*parts)

    assert names(RECON.tools).isdisjoint(names(disguised.WORLD.tools))
    assert len(disguised.WORLD.tools) == len(RECON.tools) + len(disguised.DECOYS)


def test_the_same_things_are_learned_under_other_names_and_among_decoys(knowledge):
    plain, hidden = knowledge
    assert canonical(hidden.lookups) == canonical(plain.lookups)
    assert canonical(hidden.guards) == canonical(plain.guards)


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("lost-reply", "stable_key"),
        ("keys-ignored", "stable_key"),  # a keyed write is looked for before it is sent again
        ("short-page-hides-twin", "reread"),
        ("rival-outside-the-task", "require"),
        ("restart-before-the-audit", "follow_up"),
    ],
)
def test_equivalent_repairs_emerge_under_other_names(labs, knowledge, name, needed):
    attack = Loader(RECON).load(next(bundled("attacks", "recon").rglob(f"{name}.yaml"))).data
    faults = [{**f, "tool": disguised.alias(f["tool"])} for f in attack.get("faults", [])]
    bundles = []
    for lab, known, data in zip(
        labs, knowledge, (attack, {**attack, "faults": faults}), strict=True
    ):
        cases = [Case(Attack(data), seed) for seed in range(2)]
        assert "fail" in {result.verdict for result in lab.results(cases, None)}
        bundles.append(search(lab, known, Version(), cases, ()).needed)
        repaired = laid_over(Version(), bundles[-1], known)
        assert {result.verdict for result in lab.results(cases, repaired)} == {"pass"}
    assert needed in {one.name for one in bundles[0]}
    assert canonical(bundles[1]) == canonical(bundles[0])
