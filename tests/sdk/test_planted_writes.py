"""`mayday selfcheck` on a world that declares nothing for it."""

RULE = "world.check(checks.at_most_once('payments', per='bill_id'))"
CALLS = """
calls = [{"tool": "pay", "args": {"bill_id": "b1", "cents": 100}}]
world.tasks = [{"id": "t", "instruction": "Pay b1.", "calls": calls, "split": "train"}]
"""


def kinds(record, table):
    return {
        (p["kind"], p["field"]): p["caught_by"] for p in record["plants"] if p["table"] == table
    }


def test_wrong_extra_and_missing_writes_are_planted_and_caught(own, mayday):
    status, record = mayday("selfcheck", *own(RULE).flags)
    assert (status, record["unnoticed"]) == (0, [])
    assert kinds(record, "payments") == {
        ("wrong", "bill_id"): ["extra_effect", "lost_work"],
        ("wrong", "cents"): ["extra_effect", "lost_work"],
        ("extra", ""): ["payments_at_most_once", "extra_effect"],
        ("missing", ""): ["lost_work"],
    }
    assert record["unnoticed_with_no_fault"] == ["bills", "payments"]
    assert record["never_written"] == ["bills", "notes"]


def test_it_names_the_tables_in_which_a_wrong_write_would_go_unnoticed(own, mayday):
    status, record = mayday("selfcheck", *own(RULE).flags, "--without", "extra_effect")
    assert (status, record["unnoticed"]) == (1, ["bills"])


def test_with_the_tasks_own_calls_it_needs_no_agent_and_nothing_is_taken_as_right(own, mayday):
    status, record = mayday("selfcheck", *own(CALLS).flags[:2])
    assert (status, record["unnoticed_with_no_fault"], len(record["plants"])) == (0, [], 5)


def test_an_agent_that_writes_nothing_gives_nothing_to_plant_in(own, mayday):
    status, record = mayday("selfcheck", *own("def agent(task, tools): pass").flags)
    assert (status, "no sound run" in str(record)) == (2, True)
