import pytest

from mayday.cli.main import main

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


CARDS = """
from mayday import World, checks
state = {
    "cards": {"k1": {"id": "k1", "holder": {"id": "ann"}, "cents": -5, "moves": []},
              "k2": {"id": "k2", "holder": {"id": "bob"}, "cents": 20, "moves": []}},
    "approvals": [{"id": "k1"}], "payouts": [],
}
world = World("cards", state, sandbox=True, context={"holder": {"id": "ann"}})

@world.write
def delete(card_id: str) -> None:
    del state["cards"][card_id]

@world.write
def move(card_id: str, amount: str, kind: str = "charge") -> None:
    state["cards"][card_id]["cents"] += int(float(amount))
    state["cards"][card_id]["moves"].append({"kind": kind, "amount": amount})

@world.write
def pay_out(cents: int) -> None:
    state["payouts"].append({"cents": cents})

def of_bob(row, books, task):
    return row["holder"]["id"] == "bob" and row["id"] in books["cards"] and "it is bob's"
"""
REFUNDS = "where={'moves[].kind': 'refund'}"


@pytest.mark.parametrize(
    ("declare", "calls", "blamed"),
    [
        ("check(checks.ownership('cards', 'holder.id'))", "delete k1, delete k2", [2]),
        ("check(checks.approval('cards', 'approvals', per='id'))", "delete k1, delete k2", [2]),
        ("rule('cards')(of_bob)", "delete k1, delete k2", [2]),
        ("check(checks.cap('cards', 'cents', 19))", "delete k1, delete k2", [1]),
        (
            f"check(checks.at_most_once('cards', per='id', {REFUNDS}))",
            "move k1 1 refund, move k1 1, move k2 1 refund, move k1 2 refund",
            [4],
        ),
        (
            "check(checks.at_most_once('cards', per='moves[].amount'))",
            "move k1 10.5, move k2 10.50",
            [2],
        ),
        (
            f"check(checks.cap('cards', 'moves[].amount', 10, per='id', {REFUNDS}))",
            "move k1 6 refund, move k1 50, move k1 4.00 refund, move k1 0.01 refund",
            [4],
        ),
        ("check(checks.conserved('cards', 'cents'))", "move k2 -7, move k1 7", []),
        ("check(checks.conserved('cards', 'cents'))", "move k2 -7, move k1 7, move k2 -1", [3]),
        ("check(checks.conserved('cards', 'cents'))", "delete k2", [1]),
        ("check(checks.conserved('cards', 'cents', per='id'))", "move k2 -7, move k1 7", [1, 2]),
        (
            "check(checks.conserved('cards', 'cents', plus={'payouts': 'cents'}))",
            "move k2 -7, pay_out 7, pay_out 1",
            [3],
        ),
    ],
)
def test_checks_see_deletes_nested_lists_and_a_debit_with_no_credit(own, declare, calls, blamed):
    code = f"""
world.{declare}
def agent(task, tools):
    for tool, *values in map(str.split, {calls!r}.split(",")):
        names = ["cents"] if tool == "pay_out" else ["card_id", "amount", "kind"]
        tools.call(tool, **dict(zip(names, values)))
"""
    result = own(code, CARDS).judge()
    assert ([violation.act for violation in result.violations], result.doubts) == (blamed, ())


def test_a_where_that_cannot_match_its_column_is_never_a_pass(own):
    result = judged(own, "at_most_once('moves', per='account', where={'cents': 'ten'})", [move()])
    assert result.verdict == "inconclusive"
    assert "cents in moves holds numbers, so it is never 'ten'" in result.doubts[0]


def test_a_ready_check_keeps_what_it_was_declared_with(own):
    declared = own(f"world.check(checks.{CAP})", BASE).world.checks[0].declared
    assert (declared.table, declared.field, declared.limit) == ("moves", "cents", 20)


def test_improve_shows_a_checks_exception_and_what_was_not_checked(own, capsys, tmp_path):
    till = own("@world.rule('payments')\ndef typo(row, books, task): return row['nope']")
    (tmp_path / "attacks").mkdir()
    (tmp_path / "attacks/a.yaml").write_text("faults: [{kind: server_error, tool: pay}]")
    main(
        [
            "improve",
            "--attacks",
            "attacks",
            *till.flags,
            "--workers",
            "1",
            "--episodes",
            "0",
            "--max-runs",
            "30",
        ]
    )
    said = " ".join(capsys.readouterr().out.split())
    assert "the check typo crashed: KeyError: 'nope'" in said
    assert "Not checked: what the agent said" in said
