"""A finding ends in words that name the user's own tools, and come from what its run shows."""

from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

from mayday.analysis.finding import Signs, analyse
from mayday.analysis.lab import Case, Lab
from mayday.analysis.next_step import Adviser
from mayday.attack.loader import Attack, Loader
from mayday.core.tools import Field, Tool
from mayday.gateway.faults import ALL_KINDS
from mayday.interventions.lookups import Lookup
from mayday.interventions.version import Version
from mayday.interventions.writes import Traits
from mayday.runner.pool import Pool

TILL = Path(__file__).parents[1] / "hunt" / "till.py"
PAY = Tool(name="pay", effect="write", args={"bill": Field("id"), "token": Field("code")})
SHOWN = Version(lookups={"pay": Lookup(read="payments", by="of", subject="bill", rows="rows")})


@pytest.fixture(scope="module")
def found():
    with Pool(1) as pool:
        lab = Lab(pool, f"{TILL}:BARE", f"{TILL}:naive")

        def find(*kinds, name="a", **settings):
            faults = [{"kind": kind, "tool": "pay", **settings} for kind in kinds]
            case = Case(Attack({"id": name, "family": name, "faults": faults}), 1)
            (failed,) = lab.results([case], None)
            return analyse(lab, Loader(lab.world), case, None, failed, lambda case: None)

        yield find


def told(finding, tool=PAY, version=SHOWN):
    step = Adviser({"pay": tool}, version, has_probed=True).open([finding], tried=["A retry."])
    return " ".join(step.lacking), " ".join(step.fix)


def test_a_write_with_no_key_and_no_read_lacks_both_and_must_not_be_sent_again(found):
    lacking, fix = told(found("timeout_after_commit"), version=Version())
    assert "An idempotency key on pay" in lacking
    assert "A read that shows what pay has written" in lacking
    assert "do not send it again" in fix


def test_a_write_that_a_read_shows_is_looked_for_there_within_the_declared_bounds(found):
    finding = found("timeout_after_commit")
    lacking, fix = told(finding)
    assert "A declared late_write and read_lag for pay" in lacking
    assert "call payments for the same bill and look for the write for 60 s" in fix
    lacking, fix = told(finding, replace(PAY, late_write=20, read_lag=5))
    assert ("declared" in lacking, "for 25 s" in fix) == (False, True)


def test_a_look_is_not_advised_before_a_resend_if_the_write_landed_after_its_end(found):
    finding = found("very_late_commit", seconds=4000)
    _, fix = told(finding)
    assert "A look of 60 s is not enough, since here the write landed 4,000 s late" in fix
    assert ("do not send it again" in fix, "Send it again" in fix) == (True, False)
    assert "for 5000 s. Send it again" in told(finding, replace(PAY, late_write=5000))[1]
    assert "for 60 s. Send it again" in told(found("late_commit", seconds=60))[1]


def test_nor_if_the_read_that_shows_the_write_lagged_with_no_bound(found):
    finding = replace(found("timeout_after_commit"))
    fired = (("timeout_after_commit", "pay"), ("lagging_read", "payments"))
    finding.__dict__["signs"] = Signs(fired, "pay", {})
    tools = {"pay": PAY, "payments": Tool(name="payments", effect="read")}
    fix = " ".join(Adviser(tools, SHOWN).open([finding]).fix)
    assert ("payments can lag" in fix, "Send it again" in fix) == (True, False)


def test_after_a_restart_elsewhere_the_fix_is_for_the_write_that_was_made_twice(found):
    finding = replace(found("timeout_after_commit"))
    finding.__dict__["signs"] = Signs((("agent_restart", "bills"),), "pay", {})
    step = Adviser({"pay": PAY, "bills": Tool(name="bills", effect="read")}, SHOWN).open([finding])
    assert step.fix[0].startswith("Where it calls pay: after a timeout, a 5xx or a restart")
    assert "an idempotency key on pay" in step.first


def test_one_changed_row_is_told_in_the_singular(found):
    cited = found("timeout_after_commit").explanation.evidence[0]
    assert cited.text.endswith("the books took 1 row change by this call")


def test_a_keyed_write_is_told_its_own_argument(found):
    lacking, fix = told(found("timeout_after_commit"), replace(PAY, idempotency="token"))
    assert "Where it calls pay: pass as token a hash" in fix
    assert ("key_lifetime for pay" in lacking, "An idempotency key" in lacking) == (True, False)


def test_a_key_that_the_server_was_seen_to_ignore_is_not_advised(found):
    ignoring = structs.replace(SHOWN, writes={"pay": Traits(ignores_key=True)})
    lacking, fix = told(found("timeout_after_commit"), replace(PAY, idempotency="token"), ignoring)
    assert ("honours every token" in lacking, "key_lifetime" in lacking) == (True, False)
    assert ("call payments for the same bill" in fix, "a hash" in fix) == (True, False)


def test_the_words_do_not_depend_on_what_the_attack_is_called(found):
    assert told(found("late_commit", name="stale-read")) == told(found("late_commit"))


def test_harm_that_is_the_servers_asks_nothing_of_the_agent(found):
    finding = found("duplicate_delivery")
    harm = structs.replace(finding.violation, lacks="a key on pay")
    result = structs.replace(finding.result, violations=(harm,))
    lacking, fix = told(replace(finding, violation=harm, result=result))
    assert (lacking.startswith("On the server: a key on pay."), fix) == (True, "")


def test_failures_have_one_cause_only_if_they_do_the_same_harm_in_the_same_way(found):
    lost, late, twice = map(found, ("timeout_after_commit", "late_commit", "duplicate_delivery"))
    other_harm = replace(lost, violation=structs.replace(lost.violation, check="another"))
    assert lost.key != late.key
    assert lost.cause == late.cause
    assert len({lost.cause, twice.cause, other_harm.cause}) == 3


def test_every_kind_of_fault_has_a_fix_of_its_own(found):
    finding = replace(found("timeout_after_commit"))
    tools = {"pay": PAY, "bills": Tool(name="bills", effect="read")}
    for kind in ALL_KINDS:
        fixes = []
        for name in tools:
            finding.__dict__["signs"] = Signs(((kind, name),), "", {})
            fixes += Adviser(tools, SHOWN).open([finding]).fix
        assert any(
            fix.startswith(("Where it calls", "Just before", "Between turns")) for fix in fixes
        ), kind
