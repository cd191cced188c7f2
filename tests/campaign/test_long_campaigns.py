"""A long campaign spends its time on what is new, and not on copies of what it cannot mend."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from mayday.analysis.finding import analyse
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack, Loader
from mayday.campaign import repairs
from mayday.campaign.acceptance import Acceptance
from mayday.campaign.findings import Findings
from mayday.campaign.training import Training
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.interventions.version import Version
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.repair.search import Searched

TILL = Path(__file__).parents[1] / "hunt" / "till.py"
BARE = Version(world="toy")


@pytest.fixture
def night(tmp_path, pool):
    lab = Lab(pool, f"{TILL}:BARE", f"{TILL}:tries_once")
    with Store(tmp_path) as store:
        lessons = Lessons(store, "toy", "tries_once")
        findings = Findings(lab, lessons, lessons.priors(), [tmp_path], Loader(lab.world))

        def find(kind):
            case = Case(Attack({"id": kind, "faults": [{"kind": kind, "tool": "pay"}]}), 1)
            return findings.examine(case, lab.results([case], BARE)[0], BARE)

        yield SimpleNamespace(lab=lab, lessons=lessons, findings=findings, find=find)


def test_a_cause_that_stays_unmended_gets_no_more_copies_but_a_new_cause_is_kept(night):
    first = [night.find(kind) for kind in ("server_error", "rate_limit", "auth_failure")]
    night.findings.take_stock(BARE)
    copy, other = night.find("permission_denied"), night.find("silent_drop")
    assert {one.cause for one in first} == {copy.cause} != {other.cause}
    assert list(night.findings.by_key) == [one.key for one in (*first, other)]


def test_a_finding_that_nothing_mends_is_searched_for_ever_more_rarely(
    night, tmp_path, monkeypatch
):
    finding, searched_at = night.find("server_error"), []
    training = Training([], night.lab.world, 0, night.lessons, lambda parts: True)
    judge = Acceptance(night.lab, training, lambda old, new: False)
    mender = repairs.Repairs(
        Version(world="toy"), judge, night.lessons, night.lessons.priors(), tmp_path, print
    )

    def search(*given):
        searched_at.append(len(mender.accepted))
        return Searched([], [])

    monkeypatch.setattr(repairs, "search", search)
    monkeypatch.setattr(repairs, "PROBED_COMPANIES", 1)
    for _ in range(10):
        mender.mend(finding)
        mender.mend(finding)
        mender.accepted.append("a repair of something else")
    assert searched_at == [0, 1, 3, 7]


def test_what_is_known_to_fail_is_not_caught_again(night):
    def caught(*known):
        search = Search(night.lab.world, 1)
        for kind in known:
            search.avoid(Attack({"faults": [{"kind": kind, "tool": "pay"}]}), ["unpaid"])
        unpaid = (
            one.case.attack.faults
            for one in Pursuit(search, night.lab).catches(12)
            if one.result.violations[0].check == "unpaid"
        )
        return {faults[0]["kind"] for faults in unpaid if len(faults) == 1}

    assert (kinds := caught())
    assert not kinds & caught(*kinds)


@pytest.mark.parametrize(
    ("kinds", "count"),
    [(["duplicate_delivery"], 1), (["idempotency_ignored", "duplicate_delivery"], 0)],
)
def test_a_hunt_counts_the_runs_whose_harm_is_not_the_servers(night, kinds, count):
    lead = Case(Attack({"faults": [{"kind": kind, "tool": "pay"} for kind in kinds]}), 1)
    pursuit = Pursuit(Search(night.lab.world, 1, [lead]), night.lab)
    (catch,) = pursuit.catches(2)
    assert (catch.result.harmed, pursuit.harmed) == (True, count)


def test_crashes_on_a_tool_that_keeps_failing_have_one_cause_however_it_fails(pool):
    lab = Lab(pool, f"{TILL}:BARE", f"{TILL}:insists")

    def cause(kind):
        case = Case(
            Attack({"id": kind, "faults": [{"kind": kind, "tool": "pay", "times": "always"}]}), 1
        )
        (failed,) = lab.results([case], None)
        return analyse(lab, Loader(lab.world), case, None, failed, lambda case: None).cause

    assert cause("server_error") == cause("timeout_after_commit")
