"""Rows that could be taken for a write's own, and what a baseline costs on long lists."""

from contextlib import suppress

import pytest

import mayday
from mayday import ToolError
from mayday.production import setting

pytestmark = pytest.mark.usefixtures("waits")
WRITE = """
    effect: write
    idempotency: key
    args:
      member: {type: id, of: members}
      cents: {type: money}
      card_token: {type: id, of: cards}
      key: {type: code, optional: true}
"""
LOOKUP = """
    read: charges
    rows: items
    same: {member: member, cents: cents, card_token: card_token}
    among_others: true
"""
VERSION = f"""
format: 3
tools:
  charges:
    effect: read
    args: {{cursor: {{type: code, optional: true}}}}
    reply:
      next: {{type: code, optional: true}}
      items:
        type: rows
        fields:
          id: {{type: id, of: charges}}
          member: {{type: id, of: members}}
          cents: {{type: money}}
          card_token: {{type: code}}
    paging: {{items: items, cursor: cursor, next: next}}
  charge: {WRITE}
  surcharge: {WRITE}
lookups:
  charge: {LOOKUP}
  surcharge: {LOOKUP}
"""
ARGS = {"member": "m1", "cents": 100, "card_token": "tok_4242abcd"}


class Killed(BaseException):
    pass


class Billing:
    """Lists the newest first, each only after `lag` seconds."""

    def __init__(self, folder):
        self.rows, self.calls, self.lag, self.before, self.after = [], [], 0, [], []
        self._folder = folder

    def guarded(self, use="look_before_retry"):
        path, on = self._folder / "v.yaml", "tools: [charge, surcharge]"
        path.write_text(f"{VERSION}interventions: [{{use: {use}, {on}}}]")
        tools = {"charges": self.charges, "charge": self.charge, "surcharge": self.charge}
        ledger = self._folder / "intents.db"
        return mayday.protect(tools, path, ledger=ledger, late_write=0, read_lag=self.lag)

    def charges(self, cursor: str | None = None):
        self.calls.append("charges")
        start, shown = int(cursor or 0), setting.TIME.now() - self.lag
        page = [row for at, row in self.rows[::-1][start : start + 50] if at <= shown]
        return {"items": page, "next": str(start + 50) if len(self.rows) > start + 50 else None}

    def charge(self, member: str, cents: int, card_token: str, key: str = ""):
        self.calls.append("charge")
        if self.before:
            raise self.before.pop()
        row = {"id": f"c{len(self.rows)}", "member": member, "cents": cents}
        self.rows.append((setting.TIME.now(), {**row, "card_token": card_token}))
        if self.after:
            raise self.after.pop()


@pytest.fixture
def billing(tmp_path):
    return Billing(tmp_path)


def test_a_write_whose_secret_the_ledger_lacks_is_not_cleared_by_a_look(billing, waits):
    billing.after = [Killed()]
    with pytest.raises(Killed):
        billing.guarded().operation("op").call("charge", **ARGS)
    waits.append(100)
    assert billing.guarded().operation("op").call("charge", **ARGS)["id"] == "c0"
    assert billing.calls.count("charge") == 1


@pytest.mark.parametrize("first", ["charge", "surcharge"])
def test_the_late_row_of_an_earlier_equal_write_is_not_taken_for_this_one(billing, first):
    billing.lag, told = 5, None
    guarded = billing.guarded()
    guarded.operation("one").call(first, **ARGS)
    billing.before = [TimeoutError()]
    with suppress(ToolError):
        told = guarded.operation("two").call("charge", **ARGS)
    assert (told, len(billing.rows)) == (None, 1)


@pytest.mark.parametrize("rows", [1_000, 100_000])
@pytest.mark.parametrize(("use", "reads"), [("stable_key", 0), ("look_before_retry", 1)])
def test_a_clean_write_costs_the_same_however_long_the_list_is(billing, rows, use, reads):
    billing.rows = [(0, {"id": f"c{n}", **ARGS}) for n in range(rows)]
    with billing.guarded(use).operation("op") as tools:
        tools.call("charge", **ARGS)
    assert billing.calls == ["charges"] * reads + ["charge"]


def test_a_field_that_already_has_its_value_is_set_again_and_needs_no_person(tmp_path):
    (path := tmp_path / "v.yaml").write_text("""
format: 3
tools:
  plan: {effect: read, args: {member: {type: id, of: members}}, reply: {name: {type: code}}}
  move: {effect: write, args: {member: {type: id, of: members}, name: {type: code}}}
lookups: {move: {subject: member, read: plan, by: member, rows: ., sets: {name: name}}}
writes: {move: {safe_to_repeat: true}}
interventions: [{use: look_before_retry, tools: [move]}, {use: retry_write, tools: [move]}]
""")
    troubles = [TimeoutError()]

    def move(member, name):
        if troubles:
            raise troubles.pop()

    guarded = mayday.protect({"plan": lambda member: {"name": "gold"}, "move": move}, path)
    with guarded.operation("op") as tools:
        tools.call("move", member="m1", name="gold")
    assert tools.report == {}
