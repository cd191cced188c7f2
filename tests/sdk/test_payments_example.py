from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "payments"
WORLD = ("--world", f"{EXAMPLE / 'payments.py'}:world")
BOTH = (*WORLD, "--agent", f"{EXAMPLE / 'payments.py'}:agent")


@pytest.fixture(scope="module", autouse=True)
def _elsewhere(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("payments"))
        yield


def test_the_example_is_under_sixty_lines():
    assert len((EXAMPLE / "payments.py").read_text().splitlines()) < 60


@pytest.mark.thorough
def test_improve_finds_the_double_charge_repairs_it_and_learns_the_limit(mayday):
    unhunted = ("--rounds", 1, "--episodes", 0)
    status, record = mayday("improve", "--attacks", EXAMPLE / "attacks", *BOTH, *unhunted)
    assert status == 0
    found = {finding["check"]: finding["status"] for finding in record["findings"]}
    assert found == {"double_charge": "repaired", "over_limit": "repaired"}
    (rule,) = (one for one in record["accounts"] if "call.amount is at most 50000" in one["does"])
    assert "Accepted for over-limit-" in rule["evidence"]
    assert record["clean_work"]["after"]["pass"] == record["clean_work"]["after"]["runs"]
    fresh = ("--instances", 4, "--seed", 500, "--workers", 4, "--with", record["version"])
    assert mayday("run", EXAMPLE / "attacks", *BOTH, *fresh)[1]["summary"]["pass"] == 8


def test_a_new_attack_validates_fails_and_is_shown_and_explained(mayday):
    assert mayday("new", "mine", *WORLD)[0] == 0
    assert mayday("validate", "mine.yaml", *BOTH, "--instances", 1)[0] == 0
    status, ran = mayday("run", "mine.yaml", *BOTH)
    assert status == 1
    run = ran["runs"][0]["id"]
    assert [change["table"] for change in mayday("show", run)[1]["diff"]] == ["charges"] * 4
    assert mayday("explain", run)[1]["cause"] == "unknown_outcome"
