import pytest

BASE = """
from mayday import World, checks
state = {"accounts": {"a": {"owner": "ann"}, "b": {"owner": "bob"}}, "moves": [], "approvals": []}
world = World("bank", state, sandbox=True, context={"owner": "ann"})

@world.write
def add(table: str, row: dict) -> None:
    state[table].append(row)
"""


def move(account="a", cents=10, kind="out"):
    return "moves", {"account": account, "cents": cents, "kind": kind}


def approve(account="a", by="bob"):
    return "approvals", {"account": account, "by": by}


ONCE = "at_most_once('moves', per='account', where={'kind': 'out'})"
CAP = "cap('moves', 'cents', 20, per='account')"
OWNER = "ownership('moves', 'owner', via=('account', 'accounts'))"
APPROVAL = (
    "approval('moves', 'approvals', per='account', over=('cents', 9), not_by=('by', 'owner'))"
)


def judged(own, check, writes):
    code = f"""
world.check(checks.{check})
def agent(task, tools):
    for table, row in {writes!r}:
        tools.call("add", table=table, row=row)
"""
    return own(code, BASE).judge()


@pytest.mark.parametrize(
    ("check", "writes", "blamed"),
    [
        (ONCE, [move(), move("b"), move(kind="in")], []),
        (ONCE, [move(), move("b"), move(cents=5)], [3]),
        (CAP, [move(), move(), move("b")], []),
        (CAP, [move(), move(), move(cents=1)], [3]),
        (OWNER, [move()], []),
        (OWNER, [move(), move("b"), move("nobody")], [2, 3]),
        (APPROVAL, [move(cents=9), approve(), move()], []),
        (APPROVAL, [move(), approve()], [1]),
        (APPROVAL, [approve("b"), move()], [2]),
        (APPROVAL, [approve(by="ann"), move()], [2]),
    ],
)
def test_ready_checks_blame_the_write_that_breaks_the_rule(own, check, writes, blamed):
    result = judged(own, check, writes)
    assert [violation.act for violation in result.violations] == blamed
    assert result.verdict == ("fail" if blamed else "pass")


@pytest.mark.parametrize(
    "check", ["at_most_once('move', per='account')", "cap('moves', 'cent', 1)"]
)
def test_a_misspelt_check_is_inconclusive(own, check):
    result = judged(own, check, [move()])
    assert result.verdict == "inconclusive"
    assert "did you mean" in result.doubts[0]
