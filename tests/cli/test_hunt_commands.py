from pathlib import Path

TILL = Path(__file__).parents[1] / "hunt" / "till.py"
NAIVE = ("--world", f"{TILL}:BARE", "--agent", f"{TILL}:naive", "--workers", 1)


def test_hunt_saves_attacks_that_fail_under_run(mayday):
    hunted = mayday("hunt", *NAIVE, "--episodes", 12, "--out", "found", "--json")
    assert (hunted.status, hunted.data["episodes"]) == (1, 12)
    for finding in hunted.data["findings"]:
        assert 1 < finding["found_at"] <= 12
        assert [fault["tool"] for fault in finding["faults"]] == ["pay"]
    ran = mayday("run", "found", *NAIVE, "--json")
    assert ran.data["summary"]["fail"] == len(ran.data["runs"]) == len(hunted.data["findings"]) > 0


def test_a_hunt_that_ends_while_it_still_finds_things_says_so(mayday):
    assert "more --episodes" in mayday("hunt", *NAIVE, "--episodes", 4).out


def test_selfcheck_refuses_what_it_cannot_do(mayday):
    bare = mayday("selfcheck", "--world", f"{TILL}:BARE")
    assert (bare.status, "cannot be selfchecked" in bare.err) == (2, True)
    misspelt = mayday("selfcheck", "--without", "wrong_mach")
    assert (misspelt.status, "did you mean 'wrong_match'" in misspelt.err) == (2, True)
