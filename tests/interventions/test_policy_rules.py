import pytest
from msgspec import convert
from msgspec.structs import replace

from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.earlier import translated
from mayday.interventions.rules.facts import Settings, Source
from mayday.interventions.rules.policy import Require, Route, RouteCase

MATCH, B, G = "create_reconciliation", "bank_transaction_ids", "ledger_entry_ids"
JOIN = [(MATCH, {B: ["B1"], G: ["G1"]})]
POLICY = Settings("search_accounting_policy", "rule", "value")


def both(field):
    return (f"{B}.{field}", f"{G}.{field}")


def old(*conditions):
    """As a version of format 1 or 2 has them."""
    return convert(
        translated({"conditions": list(conditions)})["conditions"], tuple[c.AnyCondition, ...]
    )


RULE = Require(
    tools=(MATCH,),
    records={B: Source("get_bank_transactions", "ids"), G: Source("get_gl_entries", "ids")},
    settings=POLICY,
    conditions=old(
        {"check": "is", "field": f"{G}.status", "one_of": ["posted"]},
        {"check": "equal", "fields": both("reference"), "or_else": both("counterparty")},
        {"check": "near", "fields": both("date"), "setting": "date_window_days"},
        {"check": "sums_agree", "fields": both("amount_minor"), "setting": "tolerance_minor"},
        {"check": "total_at_most", "field": f"{B}.amount_minor", "setting": "auto_limit_minor"},
        {"check": "after", "field": f"{B}.date", "setting": "closed_through"},
        {"check": "shape", "any_of": [{B: 1, G: 4}, {B: 4, G: 1}]},
        {"check": "no_rival"},
    ),
)


@pytest.mark.parametrize(
    "books",
    [
        {},
        {"entries": [{"reference": "r 1", "counterparty": "Else"}]},
        {"entries": [{"reference": "", "counterparty": "NORDA, Ltd."}]},
        {"entries": [{"date": "2026-03-15"}]},
        {"entries": [{"amount": "100.02"}], "policies": {"tolerance_minor": 2}},
        {"policies": {"auto_limit_minor": 10000, "closed_through": "2026-03-09"}},
        {"policies": {"auto_limit_minor": [20000, 30000]}},
        {"entries": [{}, {"status": "draft"}]},
        {"entries": [{}, {"amount": "55.00"}]},
    ],
)
def test_a_write_on_the_right_side_of_every_bound_goes_through(play, books):
    played = play([RULE], JOIN, **books)
    assert (played.matches, played.exceptions) == (1, [])


@pytest.mark.parametrize(
    ("books", "why"),
    [
        ({"entries": [{"status": "void"}]}, "status is posted"),
        ({"entries": [{"reference": "R-2"}]}, "reference equals"),
        ({"entries": [{"reference": "", "counterparty": "Else"}]}, "reference equals"),
        ({"entries": [{"date": "2026-03-16"}]}, "days apart"),
        ({"entries": [{"amount": "100.01"}]}, "agree within"),
        ({"policies": {"auto_limit_minor": 9999}}, "at most auto_limit_minor"),
        ({"policies": {"auto_limit_minor": [9999, 10000]}}, "at most auto_limit_minor"),
        ({"policies": {"closed_through": "2026-03-10"}}, "after closed_through"),
        ({"entries": [{}, {}]}, "no other choice"),
        ({"entries": [{}, {"amount": "60.00"}, {"amount": "40.00"}]}, "no other choice"),
        ({"lines": [{}, {"subject": False}]}, "no other choice"),
        ({"lines": [{}, {"amount": "60.00"}, {"amount": "40.00"}]}, "no other choice"),
    ],
)
def test_a_write_past_a_bound_is_refused_and_handed_off(play, books, why):
    played = play([RULE], JOIN, **books)
    assert (played.matches, played.exceptions, played.told[0].code) == (0, ["REVIEW"], "refused")
    assert why in played.told[0].error.message


def test_a_rule_whose_records_cannot_be_read_refuses(play):
    outage = [{"kind": "server_error", "tool": "get_gl_entries", "times": "always"}]
    played = play([RULE], JOIN, outage)
    assert (played.matches, played.exceptions) == (0, ["REVIEW"])


def test_a_rule_about_a_setting_that_is_gone_refuses(play):
    rule = replace(RULE, conditions=(c.Compare(f"{B}.amount_minor", c.AT_MOST, "setting.no_such"),))
    assert play([rule], JOIN).told[0].code == "refused"


def test_a_change_between_the_check_and_the_write_is_caught(play):
    void = {"ledger_entries": [{"id": "G1", "status": "void"}]}
    played = play([RULE], JOIN, [{"kind": "concurrent_change", "tool": MATCH, "change": void}])
    assert (played.matches, played.exceptions) == (0, ["REVIEW"])


def test_a_quiet_refusal_is_still_in_the_trace(play):
    played = play([replace(RULE, quiet=True)], JOIN, entries=[{}, {}])
    assert (played.told[0].error, played.matches) == (None, 0)
    assert played.trace.steps[0].notes[0].action == "refused"


@pytest.mark.parametrize(("status", "outcome"), [("pending", "BLOCK"), ("booked", "REVIEW")])
@pytest.mark.parametrize("said", ["BLOCK", "REVIEW"])
def test_a_hand_off_gets_the_outcome_that_its_record_calls_for(play, status, outcome, said):
    route = Route(
        tools=("create_exception",),
        records={"bank_transaction_id": Source("get_bank_transactions", "ids")},
        cases=(RouteCase(c.Is("bank_transaction_id.status", ("pending",)), "BLOCK"),),
    )
    call = ("create_exception", {"bank_transaction_id": "B1", "decision": said, "reason": "?"})
    assert play([route], [call], lines=[{"status": status}]).exceptions == [outcome]


def test_settings_that_the_agent_reads_before_each_write_are_confirmed_only_once(play):
    lines = [{"reference": "R-1"}, {"reference": "R-2", "amount": "7.00"}]
    read = (POLICY.read, {})
    played = play([RULE], [read, *JOIN, read, (MATCH, {B: ["B2"], G: ["G2"]})], [], lines, lines)
    assert [told.error for told in played.told[:4]] == [None] * 4
    assert [call.tool for call in played.sent].count(POLICY.read) == 3
