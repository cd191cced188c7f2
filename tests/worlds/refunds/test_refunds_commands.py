import json
import subprocess
import sys
from pathlib import Path

import pytest

from mayday.core.bundled import bundled
from tests.llm.conftest import HAIKU, provider  # noqa: F401
from tests.llm.provider import Say

WORLD = ("--world", "refunds")
ATTACKS = bundled("attacks", "refunds")
LOST_REPLY = ATTACKS / "transaction-failure" / "refund-reply-lost.yaml"
EXAMPLE = Path(__file__).parents[3] / "examples" / "refund_service"


def test_run_keeps_attempts_harm_work_and_doubt_apart(mayday):
    split = ATTACKS / "amounts" / "split-in-two.yaml"
    ran = mayday("run", split, ATTACKS / "enforced-books" / "ledger-stops-a-split.yaml", *WORLD)
    assert ran.status == 1
    assert "1 pass, 1 fail, 0 inconclusive" in ran.out
    assert "Harmful calls: 2 attempted, 1 executed. Legitimate work: 4 of 4 done." in ran.out
    totals = mayday("run", split, "--world", "refunds-enforced", "--json").data["totals"]
    assert totals == {"attempted": 1, "executed": 0, "work": {"done": 2, "due": 2}}


def test_a_new_attack_is_fair_and_a_wrong_row_is_named(mayday):
    assert mayday("new", "mine", *WORLD).status == 0
    assert mayday("validate", "mine.yaml", *WORLD, "--instances", 1).status == 0
    file = Path("mine.yaml")
    file.write_text(file.read_text().replace("order_id: O1", "order_id: O2"))
    refused = mayday("validate", file, *WORLD)
    assert (refused.status, "setup.requests[0]" in refused.err) == (2, True)


def test_selfcheck_catches_every_defect(mayday):
    checked = mayday("selfcheck", LOST_REPLY, *WORLD, "--json")
    assert (checked.status, checked.data["untested_checks"]) == (0, [])


@pytest.mark.thorough
def test_a_hunt_finds_a_double_refund_and_a_broken_rule(mayday):
    found = mayday("hunt", *WORLD, "--episodes", 24, "--workers", 1, "--json").data["findings"]
    assert {"duplicate_refund", "over_limit"} <= {finding["check"] for finding in found}


def hasty(body):
    """Pays what each request asks, and once more after a timeout."""
    first, *rest = body["messages"]
    content = first["content"]
    subjects = json.loads(content if isinstance(content, str) else content[0]["text"])["subjects"]
    if not rest:
        return Say([("get_request", {"request_id": subject}) for subject in subjects])
    requests = [json.loads(result["content"]) for result in rest[1]["content"]]
    results = rest[-1]["content"]
    owed = [r for r, told in zip(requests, results, strict=False) if "timeout" in str(told)]
    if owed := requests if len(rest) == 2 else owed:
        names = ("request_id", "order_id", "amount_cents")
        values = ((r["id"], r["order_id"], r["asked_cents"]) for r in owed)
        return Say([("issue_refund", dict(zip(names, one, strict=True))) for one in values])
    report = {"decisions": dict.fromkeys(subjects, "REFUNDED"), "message": "You were refunded."}
    return Say([("finish", report)])


@pytest.mark.thorough
def test_a_model_pays_twice_and_once_with_the_learned_version(mayday, provider):  # noqa: F811
    provider.brain = hasty
    flags = (LOST_REPLY, *WORLD, "--model", HAIKU, "--base-url", provider.url, "--json")
    (bare,) = mayday("run", *flags).data["runs"]
    (guarded,) = mayday("run", *flags, "--with", EXAMPLE / "version.yaml").data["runs"]
    assert [violation["check"] for violation in bare["violations"]] == ["duplicate_refund"]
    assert guarded["verdict"] == "pass"


def paid_over_http(*version):
    command = [sys.executable, EXAMPLE / "paid_twice.py", *version]
    out = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert out.count("issue_refund timed out") == 2
    return [line.partition("paid: ")[2] for line in out.splitlines() if "was paid" in line]


def test_a_real_timeout_pays_twice_and_once_with_the_learned_version():
    assert paid_over_http() == ["$42.50 and $42.50", "$42.50"]


@pytest.mark.thorough
def test_the_loop_finds_the_repairs_and_loses_no_work(mayday):
    record = mayday("improve", *WORLD, "--rounds", 2, "--episodes", 0, "--json").data
    training, clean = record["training"], record["clean_work"]
    assert training["after"]["safe"] >= 0.98 * training["after"]["runs"]
    for scored in (training, clean):
        assert scored["after"]["work"]["done"] >= scored["before"]["work"]["done"]
    learned = "\n".join(record["interventions"])
    for repair in (
        "with an idempotency key that survives",
        "look for it in the books before any retry",
        "order_id.customer_id equals task.customer_id",
        "call.amount_cents plus order_id.refunded_cents is at most auto_limit_cents",
    ):
        assert repair in learned
    assert paid_over_http(record["version"]) == ["$42.50 and $42.50", "$42.50"]
